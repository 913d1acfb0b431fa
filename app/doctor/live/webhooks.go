package live

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/lists"
)

const deliveries = "GET /app/hook/deliveries"

// loggedChange is the log's entry for something that the session did.
type loggedChange struct {
	wait
	gjson.Result
}

func (t *trial) log(query string) []gjson.Result {
	return t.must(t.send(asApp, deliveries+"?per_page=100"+query, nil)).Array()
}

func entryID(entry gjson.Result) int64 { return entry.Get("id").Int() }

// awaitEntry does something, and waits for a new entry about the repository with that event and action.
func (t *trial) awaitEntry(event, action string, do func()) *loggedChange {
	var change loggedChange
	earlier := lists.Map(t.log(""), entryID)
	do()
	change.wait = t.await(t.Patience.Log, func() bool {
		return slices.ContainsFunc(t.log(""), func(entry gjson.Result) bool {
			change.Result = entry
			return entry.Get("event").Str == event && entry.Get("action").Str == action &&
				entry.Get("repository_id").Int() == t.repo.Get("id").Int() && !slices.Contains(earlier, entryID(entry))
		})
	})
	return &change
}

// withLog watches the log once for all who need it, since that can take long. It never changes the
// webhook, on which a server may depend.
func (t *trial) withLog(try func(leadsNowhere bool) finding) finding {
	hook := t.send(asApp, "GET /app/hook/config", nil)
	if hook.status == http.StatusNotFound || t.must(hook).Get("url").Str == "" {
		return untried.saw("The App has no webhook. Make it active in the App's settings.")
	} else if !t.installation.Get(`events.#(=="pull_request")`).Exists() {
		return untried.saw("The App does not hear of pull requests. Run `sluice doctor`.")
	}
	if t.entry == nil {
		p := t.newPull("log")
		entry := t.awaitEntry("pull_request", "edited", func() { t.call("PATCH "+p.address(""), fields{"body": "Edited."}) })
		if t.err != nil {
			return finding{}
		}
		t.entry = entry
	}
	target, err := url.Parse(hook.Get("url").Str)
	return try(err == nil && strings.HasSuffix(strings.ToLower(target.Hostname()), ".invalid"))
}

var (
	hasAddress = untried.saw("The App's webhook has a real address. Use an App that polls.")
	logIsLate  = untried.saw("The log did not show an earlier event. Try again later.")
)

func tryLogDelay(t *trial) finding {
	return t.withLog(func(bool) finding { return t.entry.finding("Logged") })
}

func tryInvalidHook(t *trial) finding {
	return t.withLog(func(leadsNowhere bool) finding {
		switch {
		case !leadsNowhere:
			return hasAddress
		case !t.entry.met:
			return differs.saw("The App has that address, but its event was not logged.")
		}
		return holds.saw("Its event was logged with the status %d.", t.entry.Get("status_code").Int())
	})
}

func tryLoggedPayload(t *trial) finding {
	return t.withLog(func(leadsNowhere bool) finding {
		switch {
		case !leadsNowhere:
			return hasAddress
		case !t.entry.met:
			return logIsLate
		case !t.must(t.send(asApp, fmt.Sprint(deliveries, "/", entryID(t.entry.Result)), nil)).Get("request.payload.pull_request").Exists():
			return differs.saw("It has none, so polling can't work.")
		}
		return holds.saw("It has the payload.")
	})
}

func tryFailureFilter(t *trial) finding {
	return t.withLog(func(bool) finding {
		// The filter is read second, so that it has had the time for every entry. Only the
		// newer half is judged, which later failures can't have pushed off its page.
		all := t.log("")
		filtered := lists.Map(t.log("&status=failure"), entryID)
		statuses := map[int64]bool{}
		for _, entry := range lists.First(all, 50) {
			status, listed := entry.Get("status_code").Int(), slices.Contains(filtered, entryID(entry))
			if listed != (status >= http.StatusBadRequest) {
				return differs.saw("An entry with the status %d is %s.", status, map[bool]string{true: "listed", false: "missing"}[listed])
			} else if status/100 != 2 {
				statuses[status] = true
			}
		}
		if len(statuses) == 0 {
			return untried.saw("No delivery has failed lately. Stop the server, and try again.")
		}
		return holds.saw("It is so for the failures in the log, which have the statuses %v.", slices.Sorted(maps.Keys(statuses)))
	})
}

func tryRerun(t *trial) finding {
	return t.withLog(func(bool) finding {
		if t.permission("checks") != "write" {
			return untried.saw("The App may not write checks. Give it that permission.")
		} else if !t.entry.met {
			return logIsLate
		}
		c := t.change(quiet, t.tip)
		t.push("rerun", c)
		suite := t.call("POST ~/check-runs", fields{"name": "sluice doctor", "head_sha": c, "conclusion": "failure"}).Get("check_suite.id").Int()
		return t.awaitEntry("check_suite", "rerequested", func() {
			t.call(fmt.Sprintf("POST ~/check-suites/%d/rerequest", suite), nil)
		}).finding("Asked for through the API, as only a person can press the button. Logged")
	})
}

func tryAppLimit(t *trial) finding {
	read := func() (limit, left int) {
		r := t.send(asApp, "GET /app", nil)
		t.must(r)
		limit, _ = strconv.Atoi(r.header.Get("X-Ratelimit-Limit")) // No header is no limit.
		left, _ = strconv.Atoi(r.header.Get("X-Ratelimit-Remaining"))
		return limit, left
	}
	limit, before := read()
	if _, after := read(); after != before {
		return differs.saw("They count against a limit of %d.", limit)
	} else if limit > 0 {
		return holds.saw("The replies name a limit of %d, but a request did not count against it.", limit)
	}
	return holds.saw("The replies name no limit.")
}
