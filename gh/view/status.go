package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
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
	if run.OnPersonsPull() {
		return r.mentionStatus()
	}
	return write(r.logURL(nil), func(p *page) {
		progress := fmt.Sprintf("**%d/%d** tasks decided.", len(lists.Keep(run.Tasks, hasDecision)), len(run.Tasks))
		p.add("## Sluice: "+string(run.Phase()), joined(" ", progress, r.standing(p)))
		p.section("What to do next", r.nextSteps(p))
		if run.Single() {
			t := run.Tasks[0]
			p.section("The task", joined(" · ", r.badge(t), p.title(t.Plan.Title), around("waits for ", r.waitsFor(t), "")))
		} else {
			p.section("Tasks", r.taskTables(p)...)
		}
		p.add(r.graph(p)...)
		earlier := slices.Clone(v.Issue.Runs[:len(v.Issue.Runs)-1])
		slices.Reverse(earlier)
		p.section("Earlier runs", bullets(p, lists.First(earlier, unfolded), earlierRun))
		p.add(joined(" · ", "Run "+run.Name, around("from ", r.commit(run.Integration.Start), ""), cost(run.Cost()),
			link("Log", r.logURL(nil)), "All commands: `/help`"))
	})
}

func hasDecision(t *state.Task) bool { return t.Decision() != nil }

// standing says in a sentence or two where the workflow is.
func (r runView) standing(p *page) string {
	run := r.run
	switch {
	case run.Decision != nil:
		return "The workflow was " + decided(run.Decision) + ". " + r.outcome(p)
	case !run.Position.MayStart:
		queue := "the queue " + p.name(run.Plan.Queue)
		if owner, personal := strings.CutPrefix(run.Plan.Queue, "@"); personal {
			queue = person(owner) + "'s queue"
		}
		if run.Position.Ahead == 0 {
			return "It is about to take its place in " + queue + "."
		}
		return fmt.Sprintf("Number %d in %s%s.", run.Position.Ahead+1, queue, around(", behind ", number(run.Position.After), ""))
	}
	return around("The delivery pull request is ", number(run.Workspace.Pull.Number), ".")
}

// outcome says what became of the work of a decided run.
func (r runView) outcome(p *page) string {
	run, pull := r.run, number(r.run.Workspace.Pull.Number)
	switch {
	case run.Workspace.Pull.State == workflow.PullMerged:
		return "It was delivered to " + p.name(run.Workspace.Base) + " in " + pull + "."
	case !run.Ended() && run.Ready() && pull != "":
		return "The result is in " + pull + "."
	case !run.Ended() && run.Hold != nil:
		return "Its delivery is on hold."
	case run.DeliveryAwaitsCI():
		return "Its CI waits for a person."
	case !run.Ended() && run.OnlyAwaitsWorkers():
		return "It waits for " + freeWorker + "."
	case !run.Ended() && run.Verifying():
		return "Its `verify` runs on the merged result."
	case !run.Ended() && run.FollowUpOpen():
		return "A follow-up is open" + around(" in ", pull, "") + "."
	case !run.Ended():
		return "The result is being put together."
	case !run.Integration.Delivers && run.Ready() && run.Target.Commit == run.Integration.Head.Commit && run.Target.Commit != run.Integration.Start:
		return "There is nothing to deliver: " + p.name(run.Workspace.Base) + " has all of the work already."
	case !run.Integration.Delivers && run.Ready():
		return "There is nothing to deliver: no file differs from the start."
	case run.Delivery.Reopened:
		return "The run is over, but " + pull + " has been reopened. Merging it delivers the work as it is."
	}
	return joined(" ", "Nothing was delivered.", r.keptWork())
}

func (r runView) keptWork() string {
	if !r.run.Integration.Delivers || r.run.Integration.Discard {
		return ""
	}
	return "The work so far is kept on " + r.branch(r.run.Workspace.Branch) + "."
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
	steps := bullets(p, lists.First(needs, unfolded), func(n need) string {
		var remark string
		switch {
		case n.hold != nil:
			remark = p.title(n.hold.Cause)
			if n.hold.Merge != nil {
				remark += " " + r.mergeByHand(p, n.hold.Merge)
			}
		case n.state == state.Accepted:
			remark = cmp.Or(r.obstacle(p), "Review it, and merge it to deliver the work to "+p.name(r.run.Workspace.Base)+".")
		}
		return joined("\n", r.needLine(p, n), remark, actionList(lists.First(n.actions, 3), r.onIssue)) // the likeliest come first
	})
	if left := len(needs) - unfolded; left > 0 {
		return paragraphs(steps, fmt.Sprintf("… and %d more, which come first in the table.", left))
	}
	return steps
}

// meanwhile says what a person can do about a run that does not wait for one.
func (r runView) meanwhile() string {
	switch position := r.run.Position; {
	case r.run.LacksDelivery() && r.run.Ready():
		return "Sluice is trying to open the delivery pull request. To end the run without one: `/cancel --workflow`"
	case !position.MayStart && position.Ahead > 0:
		return fmt.Sprintf("It cannot start before the workflow of %s has its decision, and that one may be waiting for a person. "+
			"See to it there, or start this one at once: `/continue --now`", number(cmp.Or(position.First, position.After)))
	}
	return "Nothing for now. You will get a comment when Sluice needs you."
}

func (r runView) taskTables(p *page) []string {
	list := func(tasks []*state.Task) string {
		return table(p, []string{"Task", "State", "PR", "Waits for", "Cost"}, tasks, func(t *state.Task) []string {
			return []string{numbered(p, t.Plan), joined(" · ", r.badge(t), r.ahead(t)), number(r.pullNumber(t)), r.waitsFor(t), costOf(t)}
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
func (r runView) tally(tasks []*state.Task) string {
	var states []state.State
	counts := map[state.State]int{}
	for _, t := range tasks {
		states = lists.Union(states, r.state(t))
		counts[r.state(t)]++
	}
	return strings.Join(lists.Map(states, func(s state.State) string {
		return fmt.Sprintf("%s %s: %d", looks[s].icon, looks[s].headline, counts[s])
	}), " · ")
}

const freeWorker = "a free worker"

func (r runView) waitsFor(t *state.Task) string {
	switch {
	case t.Over() || r.run.Ended():
		return ""
	case t.NeedsPerson():
		return "you"
	case t.State() == state.Blocked:
		return taskIDs(lists.Map(r.run.WaitsFor(t), func(u *state.Task) workflow.TaskID { return u.ID }))
	case t.State() == state.Queued && !r.run.Position.MayStart:
		return "the queue"
	case t.State() == state.Queued && (r.run.Halt != "" || r.run.Hold != nil):
		return "the workflow to go on"
	case t.State() == state.Queued && r.run.AwaitsUpdate(t):
		return "the update"
	case t.State() == state.Queued || r.run.AwaitsWorker(t):
		return freeWorker
	case t.Conflict() != "":
		return "a conflict's resolution"
	case t.AwaitsPreview():
		return "its preview"
	}
	return ""
}

func earlierRun(run *state.Run) string {
	verdict, delivery := "ended", "nothing delivered"
	if run.Decision != nil {
		verdict = decided(run.Decision)
	}
	if run.Workspace.Pull.State == workflow.PullMerged {
		delivery = "delivered in " + number(run.Workspace.Pull.Number)
	}
	return fmt.Sprintf("Run %s: %s, %s", run.Name, verdict, delivery)
}

// Label is a label of the repository.
type Label struct {
	Name        string
	Color       string // six hex digits
	Description string
}

// SubmitLabel is the label that submits an issue.
var SubmitLabel = Label{Name: "sluice", Color: "8250df", Description: "Has Sluice do this issue"}

// Labels lists every label that Label can return.
func Labels() []Label {
	return []Label{
		{LabelName(state.PhaseQueued), "d0d7de", "Waits for the workflows ahead of it, or for a free worker"},
		{LabelName(state.PhaseWorking), "0969da", "Tasks are running"},
		{LabelName(state.PhaseNeedsYou), "fbca04", "Waits for a review, an answer, a decision or a correction"},
		{LabelName(state.PhaseReady), "8250df", "The delivery pull request waits for its merge"},
		{LabelName(state.PhaseDone), "1a7f37", "The run has ended"},
		{LabelName(state.PhaseRejected), "cf222e", "The workflow was rejected"},
	}
}

// Label is the one label that the issue should have. It is zero if there is no run, and no workflow to correct.
func (v View) Label() Label {
	var phase state.Phase
	if v.Issue.AwaitsCorrection() {
		phase = state.PhaseNeedsYou
	} else if run := v.Issue.Latest(); run != nil {
		phase = run.Phase()
	}
	for _, label := range Labels() {
		if label.Name == LabelName(phase) {
			return label
		}
	}
	return Label{}
}

// LabelName names the label of a phase.
func LabelName(phase state.Phase) string { return "sluice: " + string(phase) }
