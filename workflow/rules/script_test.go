package rules_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/rules/commands"
	"sluice/workflow/state"
)

// verb is one kind of line in a script. It reports false if the line does not apply now.
type verb struct {
	pattern *regexp.Regexp
	do      func(w *world, words []string) bool
}

func newVerb(pattern string, do func(*world, []string) bool) verb {
	const where = `(issue|delivery|the first delivery|task \d+)`
	return verb{regexp.MustCompile("^" + strings.ReplaceAll(pattern, "WHERE", where) + "$"), do}
}

// verbs is the language of the scripts; testdata/README.md describes it.
var verbs []verb

func init() {
	verbs = []verb{
		newVerb(`(\w+) (submits|resumes|validates|labels|edits)((?: [\w=,]+)*): (.*)`, (*world).submit),
		newVerb(`\w+ opens a pull request((?: [\w=,]+)*)`, (*world).openPersonsPull),
		newVerb(`\w+ (pushes|rebases and pushes) (\S+) to her branch`, (*world).pushToTheirs),
		newVerb(`her branch (gets protected|is free)`, func(w *world, words []string) bool { w.protected = words[0] != "is free"; return true }),
		newVerb(`(\w+) on WHERE(?:, (\d+) minutes? ago)?: (.*)`, (*world).comment),
		newVerb(`(\w+) (approves|requests changes on) WHERE(?: at (c\d+))?(?: about ([\w. ]+))?(?:: (.*))?`, (*world).review),
		newVerb(`(\w+) (says|asks) on WHERE(?: about (\S+))?: (.*)`, (*world).say),
		newVerb(`\w+ resolves (\S+) on WHERE`, (*world).resolveThread),
		newVerb(`CI (fails|passes) (\w+) on WHERE(?: at (c\d+))?`, (*world).runCI),
		newVerb(`a suspension ends`, func(w *world, _ []string) bool { w.send(w.current, event.CIUnknown{}); return true }),
		newVerb(`a review is required`, func(w *world, _ []string) bool { w.guarded = true; return true }),
		newVerb(`CI has a secret`, func(w *world, _ []string) bool { w.risky = true; return true }),
		newVerb(`a rule bars force-pushes`, func(w *world, _ []string) bool { w.rules.Own.AppendOnly = true; return true }),
		newVerb(`the approval of (\w+) is dismissed`, (*world).dismiss),
		newVerb(`\w+ pushes (\S+) to (main|dev)`, (*world).moveBase),
		newVerb(`\w+ updates the delivery by hand`, (*world).mergeBase),
		newVerb(`\w+ (quietly )?purges (\S+) from main`, (*world).purge),
		newVerb(`(\w+) (quietly )?(deletes|merges and deletes|restores) (dev)`, (*world).deleteBase),
		newVerb(`verify (passes|fails)(?: with (\S+))?(?: for lack of (\S+))?`, (*world).verify),
		newVerb(`(\w+) presses (\S+) on (an old check of )?(workflow|task \d+)`, (*world).press),
		newVerb(`(\w+) ticks ([\w. ]+) on task (\d+)(?: in form (\d+))?`, (*world).tick),
		newVerb(`(\S+) (merges|closes|reopens) WHERE`, (*world).handle),
		newVerb(`(\w+) (pushes|slips) (\S+) to WHERE`, (*world).push),
		newVerb(`(\w+) pushes a resolution`, (*world).pushResolution),
		newVerb(`(agent|command) (\d+) (.*)`, (*world).act),
		newVerb(`reviewer (\d+) (.*)`, (*world).finishReview),
		newVerb(`(resolver|talker|arbiter) (\d+) (succeeds|fails|says (.*))`, (*world).conclude),
		newVerb(`task (\d+) (waits for|gets) a place`, (*world).delay),
		newVerb(`preview of task (\d+) is (\w+)`, (*world).deploy),
		newVerb(`the next (begin|prepare|push|rollback|land|linearize|release|probe|reading|signal) fails(?: with (\S+))?`, (*world).planFault),
		newVerb(`show (prompt|story|branches|criteria|workspace) ?(\d*)`, (*world).show),
		newVerb(`in #(\d+)`, func(w *world, words []string) bool { w.current = number(words[0]); return true }),
		newVerb(`git (is slow|catches up)`, func(w *world, words []string) bool { w.slow = words[0] == "is slow"; return true }),
		newVerb(`GitHub (refuses|takes) pull requests`, func(w *world, words []string) bool { w.refuses = words[0] == "refuses"; return true }),
		newVerb(`job (\d+) runs`, func(w *world, words []string) bool { return w.perform(number(words[0])) }),
		newVerb(`outcome (\d+) arrives`, func(w *world, words []string) bool { return w.deliver(number(words[0])) }),
		newVerb(`GitHub is updated`, func(w *world, _ []string) bool { return w.project() }),
		newVerb(`event (\d+) comes again`, (*world).repeat),
		newVerb(`an hour passes`, (*world).wait),
	}
}

// do carries out one line of a script, a minute after the last.
func (w *world) do(line string) bool {
	before := w.now
	w.script, w.now = append(w.script, line), w.now.Add(time.Minute).Truncate(time.Minute)
	for _, v := range verbs {
		if words := v.pattern.FindStringSubmatch(line); words != nil {
			if !v.do(w, words[1:]) {
				w.script, w.now = w.script[:len(w.script)-1], before
				return false
			}
			if !w.slow {
				w.drain()
			}
			if w.checked && w.run() != nil {
				w.checkMergeable(w.run())
			}
			return true
		}
	}
	w.fail("no such line: %s", line)
	return false
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(text, "task "))
	return n
}

func (w *world) task(id string) *state.Task {
	if w.run() == nil {
		return nil
	}
	return w.run().Task(workflow.TaskID(number(id)))
}

// origin is a new act. Everybody but eve and the bots may write.
func (w *world) origin(gesture workflow.Gesture, by string, thread int) workflow.Origin {
	w.acts++
	o := workflow.Origin{Gesture: gesture, ID: fmt.Sprint("act ", w.acts), Thread: thread, By: by,
		Writer: by != "eve" && !strings.HasSuffix(by, "[bot]"), At: w.now.Truncate(time.Second)}
	if gesture == workflow.ByComment || gesture == workflow.ByReview {
		o.Node = o.ID
	}
	return o
}

// thread finds the issue or a pull request. It returns zero for one that does not exist.
func (w *world) thread(where string) int {
	switch t := w.task(where); {
	case where == "issue":
		return w.current
	case where == "delivery" && w.run() != nil:
		return w.run().Workspace.Pull.Number
	case where == "the first delivery" && w.run() != nil:
		return w.issue(w.current).Runs[0].Workspace.Pull.Number
	case t != nil:
		return t.Workspace.Pull.Number
	}
	return 0
}

func (w *world) comment(words []string) bool {
	thread := w.thread(words[1])
	if thread == 0 {
		return false
	}
	o := w.origin(workflow.ByComment, words[0], thread)
	o.At = o.At.Add(-time.Duration(number(words[2])) * time.Minute)
	w.write(o, strings.ReplaceAll(words[3], `\n`, "\n"))
	return true
}

// write parses a comment and hands in its command.
func (w *world) write(o workflow.Origin, text string) []workflow.Effect {
	place := command.OnIssue
	if p := w.pull(o.Thread); p != nil && p.subject.Task != 0 {
		place = command.OnTaskPull
	}
	switch c, problem := command.Read(text, "sluice", place); {
	case problem != nil:
		return w.send(w.current, event.BadCommand{Origin: o, Problem: *problem})
	case c != nil && (c.Name == command.Submit || c.Name == command.Review) && w.issue(w.current).IsPull:
		return w.mention(o, *c)
	case c != nil && c.Name == command.Submit:
		return w.submitAgain(o, *c)
	case c != nil:
		return w.command(event.Commanded{Invocation: workflow.Invocation{Origin: o, Command: *c}})
	}
	return nil
}

// submitAgain hands in the last run's workflow as it is, which can be done only on the issue.
func (w *world) submitAgain(o workflow.Origin, c command.Command) []workflow.Effect {
	if o.Thread != w.current {
		return nil
	}
	p := &plan.Plan{Tasks: []plan.Task{{ID: 1, Stages: []plan.Stage{{Kind: plan.RunStage}}}}}
	if w.run() != nil {
		p = throughJSON(w, w.run().Plan)
		p.Tasks = p.Tasks[:len(w.run().Own())]
	}
	return w.send(w.current, event.Submitted{Origin: o, Plan: p, Resume: c.Resume, Resubmit: c})
}

// command hands in a command as the runner does: the real heads go first.
func (w *world) command(e event.Commanded) []workflow.Effect {
	if p := w.pull(e.Origin.Thread); p != nil {
		e.Subject = p.subject
	}
	run, branches := commands.Branches(w.issue(w.current), e.Command, e.Subject, e.Origin.Gesture)
	for _, branch := range branches {
		w.look(w.current, run, branch)
	}
	w.readConversations(&e)
	w.watch.discards = w.watch.discards || e.Command.Code == command.CodeDiscard
	if !w.checked {
		return w.send(w.current, e)
	}
	before, refused := w.stored(w.current), w.issue(w.current).ToldNoRight
	effects := w.send(w.current, e)
	w.checkAnswer(e, effects, before, refused)
	return effects
}

func (w *world) review(words []string) bool {
	p := w.pull(w.thread(words[2]))
	if p == nil {
		return false
	}
	o := w.origin(workflow.ByReview, words[0], p.Number)
	if o.Commit = workflow.Commit(words[3]); o.Commit == "" {
		o.Commit = w.git.branches[p.head]
	}
	o.URL = o.ID
	for path := range strings.FieldsSeq(words[4]) {
		o.Threads = append(o.Threads, w.remark(o.By, p.Number, path, "Why "+path+"?"))
	}
	c := command.Command{Name: command.Accept, Message: words[5]}
	if words[1] != "approves" {
		c.Name, c.AfterStep = command.RequestChanges, true
	}
	w.command(event.Commanded{Invocation: workflow.Invocation{Origin: o, Command: c}})
	w.recordVerdict(p, o.By, c.Name == command.Accept)
	return true
}

// press presses a check's button: a command's name, or the number of a form's option.
func (w *world) press(words []string) bool {
	r, t := w.run(), w.task(words[3])
	if r == nil || words[3] != "workflow" && (t == nil || !t.Started()) {
		return false
	}
	e := event.Commanded{Subject: workflow.Subject{Run: r.Name}}
	e.Origin, e.Command.Name = w.origin(workflow.ByButton, words[0], 0), command.Name(words[1])
	head := r.Integration.Head
	if e.Origin.Epoch = r.Epoch; t != nil {
		e.Subject.Task, e.Origin.Epoch, head = t.ID, t.Epoch, t.Work.Head
	}
	if e.Origin.Commit = head.Commit; words[2] != "" {
		e.Origin.Commit, e.Origin.Epoch = head.Previous, e.Origin.Epoch-1
	}
	if number(words[1]) > 0 {
		if t == nil || len(t.Forms) == 0 {
			return false
		}
		e.Command = command.Command{Name: command.Answer, Form: t.Forms[len(t.Forms)-1].ID, Message: "1: " + words[1]}
	}
	w.command(e)
	return true
}

// tick ticks checkboxes, such as 1.2 for the first question's second option, or Submit.
func (w *world) tick(words []string) bool {
	t := w.task(words[2])
	if t == nil || len(t.Forms) == 0 {
		return false
	}
	f := t.Forms[len(t.Forms)-1]
	for _, other := range only(t.Forms, func(f *workflow.Form) bool { return f.ID == number(words[3]) }) {
		f = other
	}
	shown := append(append([]workflow.Tick{}, f.Ticks...), f.Void...)
	e := event.Ticked{Origin: w.origin(workflow.ByTick, words[0], w.issue(w.current).Thread(w.run(), t)),
		Subject: workflow.Subject{Run: w.run().Name, Task: t.ID}, Form: f.ID, Before: workflow.Checkboxes{Ticks: shown}, After: workflow.Checkboxes{Ticks: shown}}
	for checkbox := range strings.FieldsSeq(words[1]) {
		if question, option, isOption := strings.Cut(checkbox, "."); isOption {
			tick := workflow.Tick{Question: number(question) - 1, Option: number(option) - 1}
			others := func(other workflow.Tick) bool { return other != tick }
			e.Before.Ticks, e.After.Ticks = only(e.Before.Ticks, others), append(only(e.After.Ticks, others), tick)
		} else {
			e.After.Submit = true
		}
	}
	w.send(w.current, e)
	return true
}

// handle merges, closes or reopens the issue or a pull request.
func (w *world) handle(words []string) bool {
	by, does, p := words[0], words[1], w.pull(w.thread(words[2]))
	switch {
	case words[2] == "issue" && does == "closes":
		w.send(w.current, event.IssueClosed{Origin: w.origin(workflow.ByClosing, by, w.current), Indirect: strings.HasSuffix(by, "[bot]")})
	case words[2] == "issue" && does == "reopens":
		w.send(w.current, event.IssueReopened{})
	case p == nil || p.State == workflow.PullMerged || (p.State == workflow.PullClosed) != (does == "reopens") ||
		w.git.branches[p.head] == "" || w.git.branches[p.base] == "":
		return false
	case does == "reopens":
		p.State = workflow.PullOpen
		w.send(w.current, event.PullOpened{Subject: p.subject, Number: p.Number, Again: true})
	default:
		o := w.origin(workflow.ByClosing, by, p.Number)
		if p.State, o.Commit = workflow.PullClosed, w.git.branches[p.head]; does == "merges" {
			p.State, o.Gesture = workflow.PullMerged, workflow.ByMerging
			w.git.branches[p.base] = w.git.commit(nil, w.git.branches[p.base], o.Commit)
		}
		w.send(w.current, event.PullEnded{Subject: p.subject, Pull: p.Pull, Origin: o})
		w.checkMergeHeard(p)
	}
	return true
}

// push is a person's commit. With the verb `slips` it is not reported.
func (w *world) push(words []string) bool {
	r, branch := w.run(), ""
	if t := w.task(words[3]); t != nil && t.Started() {
		branch = t.Workspace.Branch
	} else if r != nil && words[3] == "delivery" {
		branch = r.Workspace.Branch
	}
	if w.git.branches[branch] == "" {
		return false
	}
	if w.git.push(branch, w.git.edit(words[2])); words[1] == "pushes" {
		w.look(w.current, r.Name, branch)
	}
	return true
}

func (w *world) pushResolution([]string) (pushed bool) {
	for _, c := range only(w.run().Conflicts, func(c *state.Conflict) bool { return c.Hold != nil }) {
		w.git.push(c.Hold.Merge.Branch, nil, c.Hold.Merge.Theirs)
		pushed = true
	}
	for _, t := range only(w.run().Tasks, func(t *state.Task) bool {
		return t.Work.UpdateDue && t.Hold() != nil && t.Hold().Merge != nil && t.Conflict() == ""
	}) {
		w.git.push(t.Workspace.Branch, nil, t.Hold().Merge.Theirs)
		w.look(w.current, w.run().Name, t.Workspace.Branch)
		pushed = true
	}
	return pushed
}

func (w *world) deploy(words []string) bool {
	t := w.task(words[0])
	if t == nil || !t.Started() {
		return false
	}
	w.send(w.current, event.Deployed{Subject: workflow.Subject{Run: w.run().Name, Task: t.ID},
		Preview: workflow.Preview{Commit: t.Work.Head.Commit, State: workflow.PreviewState(words[1]), Environment: "preview", ID: int64(len(w.script))}})
	return true
}

func (w *world) planFault(words []string) bool {
	w.faults[words[0]] = &workflow.Hold{Reason: workflow.HoldReason(words[1]), Cause: "The " + words[0] + " failed."}
	return true
}

func (w *world) wait([]string) bool {
	w.now, w.mail, w.timers = w.now.Add(time.Hour), append(w.mail, w.timers...), nil
	return true
}
