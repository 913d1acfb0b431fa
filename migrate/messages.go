package migrate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mailboxName renames the mailboxes that have a new name.
func mailboxName(name string) string {
	if rest, ok := strings.CutPrefix(name, "line/"); ok {
		return "queue/" + rest
	} else if name == "recovery/sweep" {
		return "recovery/redelivery"
	}
	return name
}

// jobKinds gives the new name of each kind of job by the old names of its request and its outcome.
var jobKinds = []struct{ request, outcome, kind string }{
	{"begin", "begun", "begin"},
	{"prepare", "prepared", "prepare"},
	{"work", "worked", "work"},
	{"refresh", "refreshed", "update-task"},
	{"tidy", "tidied", "roll-back"},
	{"measure", "measured", "list-changes"},
	{"land", "landed", "land"},
	{"resolve", "resolved", "resolve"},
	{"consult", "consulted", "consult"},
	{"study", "studied", "write-plan"},
	{"probe", "probed", "probe"},
	{"verify", "verified", "verify"},
	{"read-ci", "ci-read", "read-ci"},
	{"read-reviews", "reviews-read", "read-reviews"},
	{"forget", "", "delete-blobs"},
	{"sweep", "swept", "clean-up"},
}

var otherEvents = map[string]string{
	"placed": "repositioned", "overtaken": "decided-ahead", "strayed": "branches-found", "lost": "failed", "moved-on": "state-outdated",
}

// newName renames a stored event or effect.
func newName(old string) string {
	for _, k := range jobKinds {
		switch old {
		case k.request:
			return k.kind
		case k.outcome:
			return k.kind + "-done"
		}
	}
	return cmp.Or(otherEvents[old], old)
}

// convertTagged converts an event or an effect, which is stored as {"is": NAME, "data": FIELDS}.
func convertTagged(tagged object) {
	old, data := tagged.text("is"), tagged.at("data")
	if old == "" || data == nil {
		return
	}
	tagged["is"] = newName(old)
	data.move(paths{"hold": "failure", "site": "environment", "taken": "mergedTarget", "slips": "late", "slipped": "late", "misfit": "problem"})
	delete(data.at("environment"), "generation")
	for _, turn := range []object{data.at("turn"), data.at("resolver")} {
		turn.move(paths{"story": "fullPrompt", "notes": "instructions"})
		for _, name := range []string{"prompt", "fullPrompt"} {
			if text := turn.text(name); text != "" { // Nothing tells its task from the rest, so none of it may be cut.
				turn[name] = []object{{"texts": []string{text}, "whole": true}}
			} else {
				delete(turn, name)
			}
		}
	}
	switch old {
	case "worked":
		if data["committed"] == true { // Without this, half of an interrupted command would not be undone.
			data["captured"] = true
		}
	case "thread-reply":
		delete(data.at("thread"), "text")
	case "placed":
		convertPosition(data)
	case "overtaken":
		data.move(paths{"run": "behind", "leaver": "run", "queue": ""})
	case "moved-on":
		convertSigns(data)
	case "forget":
		data.set("subject.run", "")
	case "read-reviews":
		data.move(paths{"submitter": "", "inherits": ""})
	case "reviews-read":
		if data.take("given") == true { // the login was not stored, and the rules only ask that it is no submitter's
			data["approvers"] = []string{"another writer"}
		}
	}
}

func convertPosition(o object) {
	o.move(paths{"place": "position"}).at("position").move(paths{"turn": "mayStart"})
}

// threadMessage converts a message to a thread, whether it waits, is a timer, reports a job's delay or is set aside.
func threadMessage(body []byte) ([]byte, error) {
	return rewritten(body, func(message object) object {
		convertTagged(message.at("event"))
		return message.move(paths{"look": "readHead"})
	})
}

// queueMessage converts an arrival, a departure or a queue's timer.
func queueMessage(body []byte) ([]byte, error) {
	return rewritten(body, func(message object) object {
		message.at("departure").move(paths{"leaver": "run"})
		return message
	})
}

// queueState converts a queue of workflows. Those that are being gathered have no position yet.
func queueState(state fields) (_ fields, err error) {
	if old := state["line"]; old != nil {
		delete(state, "line")
		state["queue"], err = rewritten(old, func(queue object) object {
			for _, member := range queue.objects("members") {
				convertPosition(member)
			}
			return queue
		})
	}
	return state, err
}

// convertJob converts a job's body, its recorded push and its signals. Its id stays, since the marker of a reply's comment holds it.
func convertJob(old oldJob) (next oldJob, err error) {
	if !json.Valid(old.body) {
		return old, nil
	}
	converting := func(field string) func(object) object {
		return func(o object) object {
			convertTagged(o.at(field))
			return o
		}
	}
	next, next.checkpoints, next.signals = old, maps.Clone(old.checkpoints), slices.Clone(old.signals)
	if next.body, err = rewritten(old.body, converting("effect")); err != nil {
		return next, err
	}
	if push := old.checkpoints["push"]; push != nil {
		if next.checkpoints["push"], err = rewritten(push, converting("outcome")); err != nil {
			return next, fmt.Errorf("its recorded push: %w", err)
		}
	}
	for n, signal := range old.signals {
		if next.signals[n], err = rewritten(signal, func(o object) object { return o.move(paths{"note": "instruction"}) }); err != nil {
			return next, fmt.Errorf("a signal: %w", err)
		}
	}
	return next, nil
}
