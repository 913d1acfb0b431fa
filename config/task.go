package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// task is a task's plan, and where its parts were written.
type task struct {
	plan.Task
	written object
	needs   []field // one for each of Dependencies
}

func (r *reader) readTasks(items []field) {
	var tasks []task
	for _, item := range items {
		if o, ok := item.object(taskShape); ok {
			t := r.readTask(o)
			tasks, r.plan.Tasks = append(tasks, t), append(r.plan.Tasks, t.Task)
		}
	}
	if len(tasks) == 1 && r.plan.Verify != "" { // The task's result is the workflow's, so the task's verify applies to both.
		r.plan.Verify = tasks[0].verifyOfResult()
	}
	checkGraph(tasks)
	r.checkBranches(tasks)
}

// verifyOfResult returns the `verify` that can check the task's commit alone. There is none if the task names it
// after a command of its own, since it may need that command's output.
func (t task) verifyOfResult() string {
	at := slices.IndexFunc(t.Stages, func(s plan.Stage) bool { return s.Verifies })
	if at > 0 && t.Stages[at-1].Kind == plan.RunStage && t.written.get("verify").present() {
		return ""
	}
	return t.Verify()
}

func (r *reader) readTask(o object) task {
	agents := r.agentLevels.then(readAgent(o, r.agents))
	t := task{written: o, Task: plan.Task{
		ID:             workflow.TaskID(o.get("id").count()),
		Title:          o.get("title").label(),
		Stages:         r.readRoute(o, agents),
		Gated:          cmp.Or(o.get("autoAccepted").oneOf(always, none), r.fields.TaskAutoAccepted) == none,
		Agent:          agents.agent(),
		AsksFirst:      o.get("mode").oneOf("auto", "ask", "yolo", "bypassPermissions") == "ask",
		Branch:         o.get("branchName").matching(isRefName, "a name that git takes for a branch"),
		Criteria:       each(o.get("criteria"), criterion),
		Reviewers:      o.get("reviewers").reviewers(),
		RequirePreview: o.get("requirePreview").flag(),
		Timeout:        cmp.Or(o.get("timeout").duration(), defaultTimeout),
		Budget:         o.get("budget").budget(),
	}}
	r.checkBudget(o.get("budget"), t.Budget, r.budgetedAgents(t.Task))
	if o.lacks("id") {
		o.fault(o.line, "This task needs an `id`: a whole number above zero.")
	}
	if len(t.Stages) > 0 {
		t.Title = cmp.Or(t.Title, textutil.Headline(t.Stages[0].Text), fmt.Sprintf("Task %d", t.ID))
		if !slices.ContainsFunc(t.Stages, func(s plan.Stage) bool { return s.Kind == "" || s.HasAgent() }) {
			o.refuse("on a task in which no agent works", "mode")
		}
	}
	seen := map[workflow.TaskID]bool{0: true}
	for _, need := range o.get("dependencies").list() {
		if id := workflow.TaskID(need.count()); !seen[id] {
			seen[id], t.Dependencies, t.needs = true, append(t.Dependencies, id), append(t.needs, need)
		}
	}
	return t
}

func criterion(f field) string {
	if f.is(yaml.MappingNode) {
		f.fault(f.line, "A criterion must be text: put one that holds `: ` in quotes.")
		return ""
	}
	return oneLine(f.prose())
}

func (r *reader) checkBranches(tasks []task) {
	var named []task
	for _, t := range tasks {
		if t.Branch == "" {
			continue
		}
		f, name := t.written.get("branchName"), textutil.Ticked(t.Branch)
		other := slices.IndexFunc(named, func(other task) bool { return collide(t.Branch, other.Branch) })
		switch {
		case r.plan.Shared:
			f.wrong("has no effect in a shared workspace, which has no task branches.")
		case collide(strings.ToLower(t.Branch), "sluice"):
			f.wrong("can't be %s: the branches under `sluice/` are Sluice's own.", name)
		case strings.HasPrefix(t.Branch, "refs/"):
			f.wrong("can't be %s: give the branch's name without `refs/`.", name)
		case collide(t.Branch, strings.TrimPrefix(r.plan.BaseRef, "refs/heads/")) || collide(t.Branch, r.DefaultBranch):
			f.wrong("can't be %s, which collides with `baseRef` or the default branch.", name)
		case other >= 0:
			f.wrong("can't be %s, which collides with the branch of task %d.", name, named[other].ID)
		}
		named = append(named, t)
	}
}

// longestRef is the most bytes that GitHub takes in a branch's name.
const longestRef = 255 - len("refs/heads/")

// refusedInRef is what git check-ref-format --branch refuses.
var refusedInRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[./]$|(^|/)\.|\.lock(/|$)|^(@|HEAD)$`)

func isRefName(name string) bool { return len(name) <= longestRef && !refusedInRef.MatchString(name) }

// collide reports whether git can't hold both branches: one is the other, or a folder of it.
func collide(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
