package doctor

import (
	"context"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

const (
	rulesSubject = "rules"
	mostRepos    = 100 // of each installation, at two requests or more for each
	reposAtOnce  = 8
)

// exampleRun has each kind of branch and commit: two agents' tasks, and a third that joins their results.
func exampleRun() *state.Run {
	task := func(id workflow.TaskID, after ...workflow.TaskID) plan.Task {
		return plan.Task{ID: id, Title: "Example", Dependencies: after, Stages: []plan.Stage{{Kind: plan.PromptStage}}}
	}
	return (&state.Issue{Number: 1}).NextRun(&plan.Plan{Tasks: []plan.Task{task(1), task(2), task(3, 1, 2)}}, ruleset.Rules{})
}

// checkRules holds the rules of an account's repositories against a run that delivers to the default branch.
func (d *Doctor) checkRules(ctx context.Context, app *gh.App, account string, repos []workflow.Repo, total int) {
	run := exampleRun()
	found, failures := make([]ruleset.Found, len(repos)), make([]error, len(repos))
	var group errgroup.Group
	group.SetLimit(reposAtOnce)
	for n, repo := range repos {
		group.Go(func() error {
			found[n], failures[n] = app.Repo(repo).Rules(ctx, repo.DefaultBranch, run.OwnBranches())
			return nil
		})
	}
	_ = group.Wait() // each has its own failure
	fit := 0
	for n, repo := range repos {
		name := repo.FullName()
		if failures[n] != nil {
			d.advise(rulesSubject, "%s: GitHub did not tell its rules (%.200s).", name, gh.Reason(failures[n]))
		} else if d.reportRules(name, found[n], run) {
			fit++
		}
	}
	if fit > 0 {
		d.ok(rulesSubject, "Sluice can work within the rules of %d of %s's %d repositories.", fit, account, total)
	}
	if total > len(repos) {
		d.advise(rulesSubject, "Only the first %d were read. Say `/validate` on an issue to check another.", len(repos))
	}
}

// reportRules reports false if the rules bar every run. What bars only some workflows is no fault.
func (d *Doctor) reportRules(repo string, found ruleset.Found, run *state.Run) bool {
	faults := found.Obstacles(ruleset.Work{})
	for _, fault := range faults {
		d.fault(rulesSubject, "%s: %s", repo, fault)
	}
	for _, obstacle := range lists.Without(found.Obstacles(run.ForeseenWork(func(*state.Task) bool { return false })), faults...) {
		d.advise(rulesSubject, "%s would refuse an example workflow: %s", repo, obstacle)
	}
	if kept := keptRules(found.Rules()); len(kept) > 0 && len(faults) == 0 {
		d.advise(rulesSubject, "%s: Sluice will %s.", repo, textutil.Listed(kept, "and"))
	}
	return len(faults) == 0
}

func keptRules(rules ruleset.Rules) (kept []string) {
	if rules.Signed() {
		kept = append(kept, "have its commits signed")
	}
	if rules.Linear() {
		kept = append(kept, "keep merges out of the delivery")
	}
	if rules.Own.AppendOnly {
		kept = append(kept, "never force-push")
	}
	for _, pattern := range rules.MessagePatterns() {
		kept = append(kept, "tell agents that a commit's message "+pattern.String())
	}
	return kept
}
