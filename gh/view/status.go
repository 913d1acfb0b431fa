package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
)

// unfolded is how many tasks, or things to do, the status comment shows without a click.
const unfolded = 25

// Status is the issue's one status comment. It is empty until there is a run.
func (v View) Status() string {
	run := v.Issue.Latest()
	if run == nil {
		return ""
	}
	r := v.of(run)
	return write(r.logURL(nil), func(p *page) {
		progress := fmt.Sprintf("**%d/%d** tasks decided.", len(only(run.Tasks, hasDecision)), len(run.Tasks))
		p.add("## Sluice: "+string(run.Phase()), joined(" ", progress, r.standing(p)))
		p.section("What to do next", r.nextSteps(p))
		p.section("Tasks", r.taskTables(p)...)
		p.add(r.graph(p)...)
		earlier := slices.Clone(v.Issue.Runs[:len(v.Issue.Runs)-1])
		slices.Reverse(earlier)
		p.section("Earlier runs", bullets(p, earlier[:min(len(earlier), unfolded)], earlierRun))
		p.add(joined(" · ", "Run "+run.Name, around("from ", r.commit(run.Start), ""), cost(run.Cost()),
			link("Log", r.logURL(nil)), "All commands: `/help`"))
	})
}

func hasDecision(t *workflow.Task) bool { return t.Decision != nil }

// standing says in a sentence or two where the workflow is.
func (r runView) standing(p *page) string {
	run := r.run
	switch {
	case run.Decision != nil:
		return "The workflow was " + decided(run.Decision) + ". " + r.outcome(p)
	case !run.Place.Turn:
		queue := "the queue " + p.name(run.Plan.Queue)
		if owner, personal := strings.CutPrefix(run.Plan.Queue, "@"); personal {
			queue = person(owner) + "'s queue"
		}
		if run.Place.Ahead == 0 {
			return "It is about to take its place in " + queue + "."
		}
		return fmt.Sprintf("Number %d in %s%s.", run.Place.Ahead+1, queue, around(", behind ", number(run.Place.After), ""))
	}
	return around("The delivery pull request is ", number(run.Pull.Number), ".")
}

// outcome says what became of the work of a decided run.
func (r runView) outcome(p *page) string {
	run, pull := r.run, number(r.run.Pull.Number)
	switch {
	case run.Pull.State == workflow.PullMerged:
		return "It was delivered to " + p.name(run.Target) + " in " + pull + "."
	case !run.Ended() && run.Ready() && pull != "":
		return "The result is in " + pull + "."
	case !run.Ended() && run.Hold != nil:
		return "Its delivery is on hold."
	case !run.Ended() && run.OnlyAwaitsPlaces():
		return "It waits for " + freePlace + "."
	case !run.Ended() && run.Verifying != nil:
		return "Its `verify` runs on the merged result."
	case !run.Ended() && run.FollowUpOpen():
		return "A follow-up is open" + around(" in ", pull, "") + "."
	case !run.Ended():
		return "The result is being put together."
	case !run.Delivers && run.Ready() && run.Base == run.Head.Commit && run.Base != run.Start:
		return "There is nothing to deliver: " + p.name(run.Target) + " has all of the work already."
	case !run.Delivers && run.Ready():
		return "There is nothing to deliver: no file differs from the start."
	case run.Reopened:
		return "The run is over, but " + pull + " has been reopened. Merging it delivers the work as it is."
	}
	return joined(" ", "Nothing was delivered.", r.keptWork())
}

func (r runView) keptWork() string {
	if !r.run.Delivers || r.run.Discard {
		return ""
	}
	return "The work so far is kept on " + r.branch(r.run.Integration) + "."
}

func (r runView) nextSteps(p *page) string {
	if r.run.Ended() {
		again := "`/submit`"
		if r.run.Resumable() {
			again += ", or `/submit --resume` to skip what was accepted"
		}
		return "Nothing. To start another run, comment " + again + ". If the issue is closed, reopen it first."
	}
	needs := r.needs()
	if len(needs) == 0 {
		return r.meanwhile()
	}
	steps := bullets(p, needs[:min(len(needs), unfolded)], func(n need) string {
		var remark string
		switch {
		case n.hold != nil:
			remark = p.title(n.hold.Cause)
			if n.hold.Merge != nil {
				remark += " " + r.mergeByHand(p, n.hold.Merge)
			}
		case n.state == workflow.Accepted:
			remark = cmp.Or(r.obstacle(p), "Review it, and merge it to deliver the work to "+p.name(r.run.Target)+".")
		}
		return joined("\n", r.needLine(p, n), remark, actionList(brief(n.actions), r.onIssue))
	})
	if left := len(needs) - unfolded; left > 0 {
		return paragraphs(steps, fmt.Sprintf("… and %d more, which come first in the table.", left))
	}
	return steps
}

// meanwhile says what a person can do about a run that does not wait for one.
func (r runView) meanwhile() string {
	switch place := r.run.Place; {
	case r.run.LacksDelivery() && r.run.Ready():
		return "Sluice is trying to open the delivery pull request. To end the run without one: `/cancel --workflow`"
	case !place.Turn && place.Ahead > 0:
		return fmt.Sprintf("It cannot start before the workflow of %s has its decision, and that one may be waiting for a person. "+
			"See to it there, or start this one at once: `/continue --now`", number(cmp.Or(place.First, place.After)))
	}
	return "Nothing for now. You will get a comment when Sluice needs you."
}

func (r runView) taskTables(p *page) []string {
	list := func(tasks []*workflow.Task) string {
		return table(p, []string{"Task", "State", "PR", "Waits for", "Cost"}, tasks, func(t *workflow.Task) []string {
			return []string{numbered(p, t.Plan), r.badge(t), number(r.pullNumber(t)), r.waitsFor(t), cost(t.Cost)}
		})
	}
	if len(r.run.Tasks) <= unfolded {
		return []string{list(r.run.Tasks)}
	}
	tasks := byUrgency(r.run.Tasks)
	rest := tasks[unfolded:]
	return []string{r.tally(tasks), list(tasks[:unfolded]), folded(counted(len(rest), "more task"), list(rest))}
}

// tally counts tasks by state, in the order in which the states first appear.
func (r runView) tally(tasks []*workflow.Task) string {
	var states []workflow.State
	counts := map[workflow.State]int{}
	for _, t := range tasks {
		state := r.state(t)
		counts[state]++
		if counts[state] == 1 {
			states = append(states, state)
		}
	}
	return strings.Join(each(states, func(state workflow.State) string {
		return fmt.Sprintf("%s %s: %d", looks[state].icon, looks[state].headline, counts[state])
	}), " · ")
}

const freePlace = "a free place"

func (r runView) waitsFor(t *workflow.Task) string {
	switch {
	case t.Over() || r.run.Ended():
		return ""
	case t.NeedsPerson():
		return "you"
	case t.State == workflow.Blocked:
		return taskIDs(r.run.WaitsFor(t))
	case t.State == workflow.Queued && !r.run.Place.Turn:
		return "the queue"
	case t.State == workflow.Queued && (r.run.Halt != "" || r.run.Hold != nil):
		return "the workflow to go on"
	case t.State == workflow.Queued && r.run.AwaitsUpdate(t):
		return "the update"
	case t.State == workflow.Queued || r.run.AwaitsPlace(t):
		return freePlace
	case t.Conflict != "":
		return "a conflict's resolution"
	case t.AwaitsPreview:
		return "its preview"
	}
	return ""
}

func earlierRun(run *workflow.Run) string {
	verdict, delivery := "ended", "nothing delivered"
	if run.Decision != nil {
		verdict = decided(run.Decision)
	}
	if run.Pull.State == workflow.PullMerged {
		delivery = "delivered in " + number(run.Pull.Number)
	}
	return fmt.Sprintf("Run %s: %s, %s", run.Name, verdict, delivery)
}
