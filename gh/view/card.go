package view

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// card is all that a reviewer needs to know of a task.
func (r runView) card(p *page, t *state.Task) {
	r.situation(p, t)
	r.agentReviews(p, t)
	p.section("The agent's summary", p.quote(t.Output.Summary))
	p.section("Changed files", changedFiles(p, t)...)
	omissions(p, t)
	r.evidence(p, t)
	r.resolutions(p, r.conflictsOf(t))
	p.section("Added requirements", bullets(p, t.Feedback.Amended, func(a workflow.Remark) string {
		return paragraphs("From "+person(a.By), p.quote(a.Text))
	}))
	applied := lists.Keep(t.Feedback.Proposals, func(a state.Proposal) bool { return a.AppliedBy != "" })
	p.section("Applied proposals", bullets(p, applied, func(a state.Proposal) string {
		return paragraphs("The arbiter's, applied by "+person(a.AppliedBy), p.quote(a.Text))
	}))
	p.section("History", bullets(p, t.Feedback.Items, func(q state.FeedbackItem) string { return r.request(p, q) }))
	p.section("Details", r.details(p, t))
}

// omissions lists what did not get from the task to its commit, or from people to its agent.
func omissions(p *page, t *state.Task) {
	p.section("Not delivered", bullets(p, t.Output.LeftOut, func(l workflow.LeftOut) string { return p.name(l.Path) + ": " + p.text(l.Why()) }))
	p.section("Not given to the agent", bullets(p, t.Output.Unfetched, func(f workflow.Fetch) string { return p.name(f.Address) + ": " + p.text(f.Cause) }))
}

// situation gives the state of a task or the workflow, why it is so, and what can be done.
func (r runView) situation(p *page, t *state.Task) {
	n, decision, accepted := r.need(t), r.run.Decision, ""
	if t != nil {
		if decision = t.Decision(); decision != nil {
			accepted = around(" at ", r.commit(decision.Commit), "")
		}
	}
	if decision != nil && n.state == state.State(decision.Verdict) {
		p.add(looks[n.state].icon+" "+bold(capital(decided(decision)))+accepted, p.quote(decision.Note))
		return
	}
	p.add(joined(" · ", looks[n.state].icon+" "+bold(inline(n.headline)), r.activity(p, t)))
	r.explain(p, n)
	p.add(around("Comment with one of these:\n\n", actionList(n.actions, r.onThread(t)), ""))
	if t == nil {
		return
	}
	for _, f := range t.OpenForms() {
		if r.answerable(t, f) && len(f.Questions) > 0 {
			asked := r.formNeed(t, f)
			p.add(bold(asked.headline) + ": " + p.title(f.Questions[0].Text) + " (see Sluice's comment)")
		}
	}
}

// activity says what a working task, or the workflow, is at.
func (r runView) activity(p *page, t *state.Task) string {
	switch {
	case r.state(t) == state.Queued && (t == nil || r.waitsFor(t) == freeWorker):
		return "waits for " + freeWorker
	case r.state(t) != state.Working:
		return ""
	case t == nil && r.run.Verifying():
		return "runs " + p.name(r.run.Plan.Verify) + " on the merged result"
	case t == nil:
		return ""
	}
	if waits := r.waitsFor(t); waits != "" {
		return "waits for " + waits
	}
	if stage := t.CurrentStage(); stage != nil && len(t.Plan.Stages) > 1 {
		return "in the stage " + p.name(stage.Name)
	}
	return ""
}

func changedFiles(p *page, t *state.Task) []string {
	if t.ZeroOutput() {
		return []string{"None: `zero output`."}
	}
	if len(t.Output.Changes) == 0 {
		return nil
	}
	files := table(p, []string{"File", "Change", "Lines"}, t.Output.Changes, func(c workflow.FileChange) []string {
		lines := fmt.Sprintf("+%d -%d", c.Added, c.Removed)
		if c.Binary {
			lines = "binary"
		}
		return []string{p.name(c.Path), string(c.Kind) + around(" from ", p.optionalName(c.From), ""), lines}
	})
	if len(t.Output.Changes) > unfolded {
		return []string{folded(changeTotals(t.Output.Changes), files)}
	}
	return []string{files}
}

func changeTotals(changes []workflow.FileChange) string {
	added, removed := 0, 0
	for _, c := range changes {
		added, removed = added+c.Added, removed+c.Removed
	}
	return fmt.Sprintf("%s, +%d -%d", counted(len(changes), "file"), added, removed)
}

// conflictsOf lists the conflicts that were resolved for t, or between the results that it starts from.
func (r runView) conflictsOf(t *state.Task) []*state.Conflict {
	return lists.Keep(r.run.Conflicts, func(c *state.Conflict) bool {
		foreign := func(id workflow.TaskID) bool { return !slices.Contains(t.Plan.Dependencies, id) }
		return c.For == t.ID || !c.Private && len(c.Tasks) > 0 && !slices.ContainsFunc(c.Tasks, foreign)
	})
}

func (r runView) request(p *page, q state.FeedbackItem) string {
	kinds := map[state.FeedbackKind]string{
		state.ChangesRequested: "Changes requested",
		state.Requested:        "Asked for",
		state.Reworked:         "Rework requested",
		state.SentBack:         "Sent back",
		state.Instructed:       "Instructed",
	}
	automatic := map[state.FeedbackKind]string{
		state.Repaired:   "Sent back by failing CI",
		state.Unverified: "Started because `verify` failed on the merged result",
	}
	what := cmp.Or(automatic[q.Kind], link(kinds[q.Kind], q.URL)+" by "+person(q.By))

	var round string
	switch {
	case q.To == "" || q.From == "":
	case q.From == q.To:
		round = "that round changed nothing"
	default:
		// Two dots: a folded round's commit replaces the one before it.
		round = link("what that round changed", fmt.Sprintf("%s/compare/%s..%s", r.Web, q.From, q.To))
	}
	return paragraphs(joined(" · ", what, round), p.quote(q.Text))
}

func (r runView) details(p *page, t *state.Task) string {
	upstream := few(t.Plan.Dependencies, func(id workflow.TaskID) string {
		parent := r.run.Task(id)
		var without string
		if parent.Over() && !isAccepted(parent) {
			without = string(parent.State()) + ", so not included"
		}
		return fmt.Sprintf("task %d%s", id, around(" (", joined(", ", number(parent.Workspace.Pull.Number), without), ")"))
	})
	var unpushed string
	if t.Work.Unpushed != nil {
		unpushed = r.kept(workflow.Snapshot{Bundle: t.Work.Unpushed.Bundle, Commit: t.Work.Unpushed.Commit})
	}
	facts := []string{
		around("Base commit: ", r.commit(t.Work.Baseline), ""),
		around("Upstream: ", upstream, ""),
		around("Snapshots: ", joined(", ", lists.Map(t.Work.Snapshots[max(0, len(t.Work.Snapshots)-p.items):], r.kept)...), ""),
		around("Work that could not be pushed: ", unpushed, ""),
		around("Hosts that it was refused: ", few(t.Output.RefusedHosts, p.name),
			". To allow one for this run, comment `/allow HOST`. For every run, add it to `allowHosts` in `.github/sluice.yml`."),
		around("Cost: ", costOf(t), ""),
		link("Whole log", r.logURL(t)),
	}
	return joined("\n", lists.Map(facts, func(fact string) string { return around("- ", fact, "") })...)
}

// kept links to work that was set aside.
func (v View) kept(s workflow.Snapshot) string {
	if s.Branch != "" {
		return v.branch(s.Branch)
	}
	return link("a git bundle of "+code(s.Commit.Short()), v.BundleURL(s.Bundle))
}
