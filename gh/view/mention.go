package view

import (
	"cmp"
	"fmt"

	"sluice/lists"
	"sluice/workflow/effect"
	"sluice/workflow/state"
)

// mentionStatus is the status comment on a person's pull request, which has no card, check or label of Sluice's.
func (r runView) mentionStatus() string {
	run := r.run
	return write(r.logURL(run.Current()), func(p *page) {
		p.add("## Sluice: " + string(run.Phase()))
		p.add(table(p, []string{"Task", "State", "Cost"}, run.Tasks[max(0, len(run.Tasks)-unfolded):], func(t *state.Task) []string {
			return []string{link(fmt.Sprint(t.ID), t.Mention.Origin.URL) + ". " + p.title(t.Plan.Title), r.mentionState(t), cost(t.Cost)}
		}))
		if len(r.needs()) > 0 {
			p.section("What to do next", r.nextSteps(p))
		}
		omissions(p, run.Current())
		var total string
		if len(run.Tasks) > 1 {
			total = cost(run.Cost())
		}
		p.add(joined(" · ", total, link("Log", r.logURL(run.Current())), "All commands: `/help`"))
	})
}

func (r runView) mentionState(t *state.Task) string {
	switch m := t.Mention; {
	case t.AwaitsAppend():
		return looks[state.Working].icon + " On its way to " + code(r.run.Workspace.Branch)
	case m.Outcome == state.Added:
		return looks[state.Accepted].icon + " Added " + r.commit(m.Commit)
	case m.Outcome == state.Answered && t.Plan.OnlyReviews() && t.CurrentStage() != nil:
		return looks[state.Cancelled].icon + " Not reviewed"
	case m.Outcome == state.Answered && t.Plan.OnlyReviews():
		return looks[state.Accepted].icon + " Reviewed"
	case m.Outcome == state.Answered:
		return looks[state.Accepted].icon + " Answered"
	case m.Outcome == state.Reverted:
		return looks[state.Cancelled].icon + " Reverted " + r.commit(m.Commit)
	case m.Outcome == state.NotAdded:
		return looks[state.Cancelled].icon + " Not added" + around(": kept on ", joined(", ", lists.Map(t.Work.Snapshots, r.kept)...), "")
	case t.Undecided() && !t.Started() && !r.run.IsNext(t):
		return looks[state.Queued].icon + " " + looks[state.Queued].headline
	}
	return joined(" · ", r.badge(t), r.waitingWork(t))
}

// waitingWork links to what an undecided task has on Sluice's branch.
func (r runView) waitingWork(t *state.Task) string {
	if t == nil || !t.Active() || t.Work.Head.Commit == t.Work.Baseline {
		return ""
	}
	changes := link("See the changes", fmt.Sprintf("%s/compare/%s...%s", r.Web, t.Work.Baseline, t.Work.Head.Commit))
	if len(t.Output.Changes) == 0 {
		return changes
	}
	return changes + " (" + changeTotals(t.Output.Changes) + ")"
}

// MentionReply answers a request on a person's pull request.
func (v View) MentionReply(r effect.MentionReply) string {
	return write(v.LogURL(r.Subject), func(p *page) {
		var outcome string
		switch obstacle := sentences(p.clip(r.Obstacle)); {
		case r.Reverts != "" && r.Obstacle != "":
			outcome = v.commit(r.Reverts) + " was not reverted. " + obstacle
		case r.Reverts != "" && r.Commit == "":
			outcome = "The branch no longer has the changes of " + v.commit(r.Reverts) + ", so there was nothing to revert."
		case r.Reverts != "":
			outcome = fmt.Sprintf("Reverted %s in %s.", v.commit(r.Reverts), v.commit(r.Commit))
		case r.Obstacle != "":
			outcome = bold("The work was not added to this pull request.") + " " + obstacle + " Once that is out of the way, ask again."
		case r.Commit != "":
			outcome = "Added " + v.commit(r.Commit) + " to this pull request. Pull it before you push."
		case r.HadIt:
			outcome = "The branch has these changes already, so nothing was added."
		case r.Summary == "":
			outcome = "The agent changed no file, and gave no reply."
		}
		p.add(joined(" ", call(r.To.By), cmp.Or(outcome, "The agent changed no file, and replies:")), p.quote(r.Summary))
	})
}
