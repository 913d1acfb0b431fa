package ruleset

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
)

// signerEmail is the committer's address in a commit that GitHub has signed.
const signerEmail = "noreply@github.com"

// Work is what the rules may forbid in a run, beside the names of its branches.
type Work struct {
	Own     []Commit          // those that Sluice words itself, and keeps off the target branch
	Results []Commit          // those of the tasks with no agent, which are named after their titles
	Joins   []workflow.TaskID // the tasks that start from a merge of results
}

// Commit is a commit whose message is known before the run.
type Commit struct {
	Task    workflow.TaskID
	Text    string
	Stamp   string
	SignOff bool
}

// message has the trailers that the commit will have, since a pattern may ask for one or forbid it.
func (c Commit) message(email string) string {
	text := c.Text + "\n\n"
	text += "Sluice-Task: " + c.Stamp + "\n"
	if c.SignOff {
		name, _, _ := strings.Cut(email[strings.Index(email, "+")+1:], "@")
		text += fmt.Sprintf("Signed-off-by: %s <%s>\n", name, email)
	}
	return text
}

func (c Commit) skippingCI() Commit {
	c.Text += "\n\n[skip ci]"
	return c
}

// barsPushes has the rules under which no commit can be pushed to a branch, as GitHub's settings name them.
var barsPushes = map[Type]string{
	NoCreation:   "Restrict creations",
	NoUpdate:     "Restrict updates",
	PullRequest:  "Require a pull request before merging",
	StatusChecks: "Require status checks to pass",
	Deployments:  "Require deployments to succeed",
	Workflows:    "Require workflows to pass before merging",
	CodeScanning: "Require code scanning results",
	MergeQueue:   "Require merge queue",
}

// Obstacles says which rules Sluice can't work within, and what to change. It names each rule once.
func (f Found) Obstacles(work Work) (obstacles []string) {
	named := map[Rule]bool{}
	add := func(rule Rule, obstacle string) {
		if obstacle != "" && !rule.MayBypass && !named[rule] {
			named[rule], obstacles = true, append(obstacles, rule.source()+" "+obstacle)
		}
	}
	for _, rule := range f.OnTarget {
		add(rule, f.obstacleOnTarget(rule, work))
	}
	signed := f.Rules().Own.Signed
	for _, branch := range f.Own {
		for _, rule := range branch.binding() {
			if !named[rule] {
				add(rule, f.obstacleOn(branch.Name, rule, work, signed))
			}
		}
	}
	return obstacles
}

func (r Rule) source() string {
	if r.Ruleset == "" {
		return "Branch protection"
	}
	return "The ruleset " + textutil.Ticked(r.Ruleset)
}

func (f Found) obstacleOnTarget(rule Rule, work Work) string {
	target := textutil.Ticked(f.Target)
	switch p := rule.Pattern; {
	case rule.Type == AuthorPattern && !p.Allows(f.Email):
		return fmt.Sprintf("says that a commit's author address on %s %s, and the App's is `%s`. Change the pattern to allow that.", target, p, f.Email)
	case rule.Type == CommitterPattern && !p.Allows(f.Email) && !p.Allows(signerEmail): // a squash is committed by GitHub
		return fmt.Sprintf("says that a committer's address on %s %s, and a delivery's is `%s` or `%s`. Change the pattern to allow those.",
			target, p, f.Email, signerEmail)
	case rule.Type == MessagePattern:
		return f.badTitles(p, work, target)
	}
	return ""
}

func (f Found) breaking(p Pattern, commits []Commit) []Commit {
	return lists.Keep(commits, func(c Commit) bool { return !p.Allows(c.message(f.Email)) })
}

func (f Found) badTitles(p Pattern, work Work, branch string) string {
	bad := f.breaking(p, work.Results)
	if len(bad) == 0 {
		return ""
	}
	remedy := "Change the title"
	if slices.ContainsFunc(bad, func(c Commit) bool { c.SignOff = true; return p.Allows(c.message(f.Email)) }) {
		remedy = "Set `signOff: true` in the repository's settings"
	}
	return fmt.Sprintf("says that a commit's message on %s %s. With no agent, a task's title is its message, and that breaks the rule in %s. %s.",
		branch, p, tasks(lists.Map(bad, func(c Commit) workflow.TaskID { return c.Task })), remedy)
}

func (f Found) obstacleOn(name string, rule Rule, work Work, signed bool) string {
	branch, committer, remedy := textutil.Ticked(name), f.Email, rule.exemption(name)
	if signed {
		committer = signerEmail
	}
	switch p := rule.Pattern; {
	case barsPushes[rule.Type] != "":
		return fmt.Sprintf("has the rule \"%s\" on %s, so Sluice could not push there. %s.", barsPushes[rule.Type], branch, remedy)
	case rule.Type == LinearHistory && len(work.Joins) > 0:
		return fmt.Sprintf("has the rule \"Require linear history\" on %s, and Sluice must merge independent results to start %s. "+
			"%s. Or set `executionMode: shared-workspace`.", branch, tasks(work.Joins), remedy)
	case rule.Type == NamePattern && !p.Allows(name):
		return fmt.Sprintf("says that a branch's name %s, and Sluice needs %s. %s.", p, branch, remedy)
	case rule.Type == AuthorPattern && !p.Allows(f.Email):
		return fmt.Sprintf("says that a commit's author address on %s %s, and the App's is `%s`. %s.", branch, p, f.Email, remedy)
	case rule.Type == CommitterPattern && !p.Allows(committer):
		return fmt.Sprintf("says that a committer's address on %s %s, and Sluice's commits have `%s`. %s.", branch, p, committer, remedy)
	case rule.Type == MessagePattern:
		if bad := f.breaking(p, lists.Map(work.Own, Commit.skippingCI)); len(bad) > 0 {
			return fmt.Sprintf("says that a commit's message on %s %s, and Sluice makes commits of its own there, such as %s. %s.",
				branch, p, textutil.Ticked(bad[0].Text), remedy)
		}
		return f.badTitles(p, work, branch)
	}
	return ""
}

// exemption says how to free a branch from the rule. In GitHub's patterns, ** crosses a slash only if one follows it.
func (r Rule) exemption(branch string) string {
	switch {
	case r.Ruleset == "":
		return "Change its pattern so that it leaves that branch out"
	case InRunFolder(branch):
		return "Exclude `sluice/**/*` from that ruleset, or put the App on its bypass list"
	}
	return "Choose another `branchName`, exclude that branch from the ruleset, or put the App on its bypass list"
}

// tasks names the first few of some tasks.
func tasks(ids []workflow.TaskID) string {
	const few = 5
	if len(ids) == 1 {
		return fmt.Sprint("task ", ids[0])
	}
	names := lists.Map(lists.First(ids, few), func(id workflow.TaskID) string { return fmt.Sprint(id) })
	if len(ids) > few {
		names = append(names, fmt.Sprint(len(ids)-few, " more"))
	}
	return "tasks " + textutil.Listed(names, "and")
}
