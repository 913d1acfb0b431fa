package rules_test

import (
	"cmp"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/job"
)

// unreachable is a script's word for an agent that fails before the prompt gets to it.
const unreachable workflow.HoldReason = "no-contact"

var forms = map[string]workflow.Form{
	"questions": {Kind: workflow.Questions, Questions: []workflow.Question{
		{Text: "Which store?", Type: workflow.OneChoice, Required: true, Options: []workflow.Option{{Label: "Redis"}, {Label: "Files"}}},
		{Text: "Which systems?", Type: workflow.SeveralChoices, Other: true, Options: []workflow.Option{{Label: "Linux"}, {Label: "macOS"}}},
		{Text: "Anything else?", Type: workflow.FreeText},
	}},
	"a number": {Kind: workflow.Questions, Questions: []workflow.Question{
		{Text: "How many?", Type: workflow.OneChoice, Required: true, Options: []workflow.Option{{Label: "2"}, {Label: "4"}}},
	}},
	"confirmation": {Kind: workflow.Confirmation, Questions: []workflow.Question{
		{Text: "Drop the table?", Type: workflow.OneChoice, Options: []workflow.Option{{Label: "Confirm"}, {Label: "Decline", Declines: true}}},
	}},
	"permission": {Kind: workflow.Permission, Questions: []workflow.Question{
		{Text: "Run make?", Type: workflow.OneChoice, Options: []workflow.Option{{Label: "Always", Dangerous: true}, {Label: "Once"}, {Label: "No", Declines: true}}},
	}},
	"consent": {Kind: workflow.Elicitation, Detail: "May I go on?"},
}

// running finds the job of a task's agent or command.
func (w *world) running(id string, test func(workflow.Effect) bool) *openJob {
	at := slices.IndexFunc(w.jobs, func(j *openJob) bool {
		return j.issue == w.current && j.ticket.Job != 0 && int(j.ticket.Subject.Task) == number(id) && !w.needsNobody(j) && test(j.effect)
	})
	if at < 0 {
		return nil
	}
	return w.jobs[at]
}

// act has an agent or a command do things, with " and " between them. Its step then ends,
// unless the last is one that it does in mid-turn.
func (w *world) act(words []string) bool {
	j := w.running(words[1], func(eff workflow.Effect) bool {
		work, works := workOf(eff)
		return works && (work.Turn != nil) == (words[0] == "agent") && !reviews(eff)
	})
	if j == nil {
		return false
	}
	done, goesOn := job.Worked{Output: "Summary of " + words[1] + "."}, false
	for deed := range strings.SplitSeq(words[2], " and ") {
		does, what, _ := strings.Cut(deed, " ")
		goesOn = does == "edits" || does == "awaits" || does == "uses"
		switch form := forms[what]; does {
		case "changes", "edits":
			if what != "nothing" && turnOf(j.effect).Role != workflow.Lead {
				j.edits = append(j.edits, w.git.edit(what)...)
			}
		case "passes":
		case "yields":
			done.Interrupted = true
		case "reaches":
			j.outside = !j.adopted
		case "forgets":
			done.Afresh = true
		case "replies":
			done.Account.AddReplies(workflow.ThreadReply{Thread: int64(number(what)), Text: "Because."})
		case "spends":
			done.Cost = workflow.Cost{Tokens: int64(number(what)), USDUnknown: true}
		case "uses":
			w.send(j.issue, job.Spending{Ticket: j.ticket, Cost: workflow.Cost{Tokens: int64(number(what))}})
		case "fails":
			usual := map[string]string{"agent": "agent-failed", "command": "check-failed"}[words[0]]
			done.Failure = &workflow.Hold{Reason: workflow.HoldReason(cmp.Or(strings.TrimPrefix(what, "with "), usual)), Cause: "It broke.", Output: "boom"}
			done.Output = ""
		case "lacks":
			done.RefusedHosts = append(done.RefusedHosts, what)
		case "loses":
			done.LeftOut = append(done.LeftOut, workflow.LeftOut{Path: what, Reason: workflow.InSubmodule})
		case "ignores":
			done.LeftOut = append(done.LeftOut, workflow.LeftOut{Path: what, Reason: workflow.Ignored})
		case "asks":
			done.Form = &form
		case "awaits":
			w.send(j.issue, job.Asked{Ticket: j.ticket, Form: &form})
		case "is":
			done.Released = true
		case "wants":
			done.Account.ReviewRequest = "Please look."
		case "meets", "misses":
			done.Account.Claims = append(done.Account.Claims, workflow.Claim{Criterion: number(what), Met: does == "meets", Evidence: "I ran it."})
		case "claims":
			done.Account.Claims = append(done.Account.Claims, workflow.Claim{Criterion: number(what), Met: true})
		case "assigns":
			done.Assignment = what
		case "finishes":
			done.Done = true
		default:
			w.fail("an agent cannot do this: %s", deed)
		}
	}
	if done.Failure != nil {
		done.Failure.Hosts = done.RefusedHosts
	}
	if !goesOn {
		w.finishWork(j, done)
	}
	return true
}

// conclude ends the run of a resolver, a talker or an arbiter.
func (w *world) conclude(words []string) bool {
	j := w.running(words[1], func(eff workflow.Effect) bool { return string(turnOf(eff).Role) == words[0] })
	if j == nil {
		return false
	}
	w.remove(j)
	switch e := j.effect.(type) {
	case job.Consult:
		done := job.Consulted{Result: e.Result(), Text: words[3]}
		if words[2] == "fails" {
			done.Failure = &workflow.Hold{Reason: workflow.AgentFailed, Cause: "It broke."}
		}
		w.post(j.issue, done)
	case job.Resolve:
		done, ours := job.Resolved{Result: e.Result()}, w.git.commit(nil, e.Clash.Ours...)
		if w.git.branches[e.Branch] = ours; words[2] == "fails" {
			done.Failure = &workflow.Hold{Reason: workflow.MergeConflict, Merge: &workflow.Merge{Branch: e.Branch, Theirs: e.Clash.Theirs}}
		} else {
			done.Commit = w.git.commit(nil, ours, e.Clash.Theirs)
			w.git.branches[e.Branch] = done.Commit
		}
		w.post(j.issue, done)
	}
	return true
}

// turnOf returns the agent's turn in an effect, or the zero turn.
func turnOf(eff workflow.Effect) job.Turn {
	switch e := eff.(type) {
	case job.Work:
		if e.Turn != nil {
			return *e.Turn
		}
	case job.WorkAhead:
		return turnOf(e.Work)
	case job.Resolve:
		return e.Turn
	case job.Consult:
		return e.Turn
	}
	return job.Turn{}
}
