package view

import (
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

var advice = map[workflow.HoldReason]string{
	workflow.LoopCeiling:            "No model starts until the limit is raised.",
	workflow.BaseRewritten:          "No new task starts until you go on. The delivery will then have the work as one commit, on top of the new history.",
	workflow.EnvironmentUnavailable: "A run keeps the repository's settings and the image that it began with, so a change of those needs a new run.",
	workflow.NoProgress:             "A higher limit alone does not lift this hold. It takes an instruction.",
}

// explainHold gives a hold's cause, its output, and what is left to do.
func (r runView) explainHold(p *page, n need) {
	hold, t := n.hold, n.task
	p.add(p.text(hold.Cause))
	if hold.Merge != nil {
		p.add(r.mergeByHand(p, hold.Merge))
	}
	if hold.Reason == workflow.LoopCeiling || hold.Reason == workflow.NoProgress {
		p.add(around("**The lead's next assignment**\n\n", p.quote(hold.Output), ""))
	} else {
		p.add(p.output(hold.Output))
	}
	if m := hold.Merge; m != nil {
		p.add(around("**Files in conflict**\n\n", bullets(p, m.Paths, p.name), ""), mergeScript(m))
	}
	p.add(advice[hold.Reason])
	switch {
	case t == nil || hold.Reason == workflow.StateRestored: // what remains of its work is not known
	case !t.Started():
		p.add("The work has not started, so all of it remains.")
	default:
		p.add(leftToDo(p, t)...)
		if proposal := t.Proposal(); proposal != nil {
			p.add("**The arbiter proposes**", p.quote(proposal.Text))
		}
	}
}

func (r runView) mergeByHand(p *page, m *workflow.Merge) string {
	return "The branch " + p.name(m.Branch) + " needs " + r.commit(m.Theirs) + " merged into it by hand."
}

func mergeScript(m *workflow.Merge) string {
	return fenced("sh", strings.Join([]string{
		"git fetch origin",
		"git switch --detach " + shellWord("origin/"+m.Branch),
		"git merge " + shellWord(string(m.Theirs)),
		"# edit the files until no conflict marker is left",
		"git commit --all --no-edit",
		"git push origin " + shellWord("HEAD:"+m.Branch),
	}, "\n"))
}

func leftToDo(p *page, t *state.Task) []string {
	stages := bullets(p, t.Plan.Stages[min(t.Route.At, len(t.Plan.Stages)):], func(s plan.Stage) string {
		return "The stage " + p.name(s.Name)
	})
	return []string{
		around("**Work that remains**\n\n", joined("\n", stages, bullets(p, t.Output.Account.Remaining, p.text)), ""),
		around("**Open blockers**\n\n", bullets(p, t.Output.Account.Blockers, p.text), ""),
		openCriteria(p, t),
	}
}

func openCriteria(p *page, t *state.Task) string {
	open := lists.Keep(t.Criteria(), func(c state.Criterion) bool { return c.Status != state.Met })
	return around("**Open criteria**\n\n", bullets(p, open, func(c state.Criterion) string {
		return p.text(c.Text) + ": " + bold(string(c.Status))
	}), "")
}
