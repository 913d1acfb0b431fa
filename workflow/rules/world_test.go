package rules_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/rules"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

const firstIssue = 12

type failer interface {
	Fatalf(format string, args ...any)
}

// world stands for everything around the rules: storage, git, GitHub, agents and the clock.
type world struct {
	talk    map[int]workflow.Conversation // what agents may read of each issue and pull request
	t       failer
	now     time.Time
	git     *git
	issues  map[int]*state.Issue
	current int // the issue that the script speaks of
	queue   rules.Queue
	pulls   []*pull
	jobs    []*openJob
	mail    []rules.Addressed // outcomes that have yet to be reported
	sent    []rules.Addressed // every event so far
	timers  []rules.Addressed
	faults  map[string]*workflow.Hold    // how the next job of a kind fails
	red     map[workflow.Commit][]string // the checks that fail
	slow    bool                         // git and GitHub move only when the script says so
	refuses bool                         // GitHub opens no pull request
	guarded bool                         // the target branch requires a review
	risky   bool                         // CI has a secret
	rules   ruleset.Rules
	acts    int

	defaults  *plan.Plan // for a person's pull request
	protected bool       // its branch

	forgotten []string // the blobs that have been deleted

	checked bool     // store the state and check the invariants at every step
	script  []string // the lines so far
	output  []string
	watch   watch

	prompted map[string]string // all that each session has been told, for finishStep
}

// pull is a pull request as GitHub has it.
type pull struct {
	workflow.Pull
	issue      int
	subject    workflow.Subject
	head, base string
	approvers  []string
}

func newWorld(t failer) *world {
	return &world{
		t: t, now: time.Date(2030, 1, 2, 9, 0, 0, 0, time.UTC), git: newGit(), current: firstIssue,
		issues: map[int]*state.Issue{}, faults: map[string]*workflow.Hold{}, checked: true, watch: newWatch(),
		red: map[workflow.Commit][]string{},
	}
}

// replay builds the world that the lines lead to, without checking the way there.
func replay(t failer, lines []string) *world {
	w := newWorld(t)
	w.checked = false
	for _, line := range lines {
		w.do(line)
	}
	return w
}

func (w *world) fail(format string, args ...any) {
	w.t.Fatalf("%s\nafter:\n%s\nstate:\n%s", fmt.Sprintf(format, args...), strings.Join(w.script, "\n"), strings.Join(w.picture(), "\n"))
}

func (w *world) issue(number int) *state.Issue {
	if w.issues[number] == nil {
		w.issues[number] = &state.Issue{Number: number, Repo: workflow.Repo{DefaultBranch: "main"}}
	}
	return w.issues[number]
}

func (w *world) numbers() []int { return slices.Sorted(maps.Keys(w.issues)) }

func (w *world) run() *state.Run { return w.issue(w.current).Latest() }

// send steps an issue and takes on the effects.
func (w *world) send(number int, ev workflow.Event) []workflow.Effect {
	issue := w.issue(number)
	w.now = w.now.Add(time.Millisecond)
	w.sent = append(w.sent, rules.Addressed{Issue: number, Event: ev})
	effects := rules.Step(issue, w.now, ev)
	if w.checked {
		w.issues[number] = w.reload(issue)
	}
	for _, eff := range effects {
		w.take(number, eff)
	}
	if w.checked {
		w.checkInvariants(w.issues[number], effects)
	}
	return effects
}

// reload passes each stored part of an issue through JSON, so that no pointer stays shared.
func (w *world) reload(issue *state.Issue) *state.Issue {
	loaded := throughJSON(w, issue)
	for _, r := range issue.Runs {
		if r.Archived {
			loaded.Runs = append(loaded.Runs, throughJSON(w, new(r.Archive())).Run())
			continue
		}
		run := throughJSON(w, r)
		run.Plan, run.Background, run.Tasks = throughJSON(w, r.Plan), *throughJSON(w, &r.Background), *throughJSON(w, &r.Tasks)
		loaded.Runs = append(loaded.Runs, run)
	}
	loaded.Link()
	return loaded
}

func throughJSON[T any](w *world, value *T) *T {
	loaded := new(T)
	if err := json.Unmarshal([]byte(w.encode(value)), loaded); err != nil {
		w.fail("%v", err)
	}
	return loaded
}

func (w *world) encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		w.fail("%v", err)
	}
	return string(data)
}

// stored is the state of an issue's runs and jobs, as text.
func (w *world) stored(number int) string {
	runs := each(w.issue(number).Runs, func(r *state.Run) string { return w.encode(r) + w.encode(r.Tasks) })
	return strings.Join(append(runs, w.encode(append(state.Jobs{}, w.issue(number).Jobs...))), "\n")
}

// drain lets everything happen that needs neither a person nor an agent's decision.
func (w *world) drain() {
	for rounds := 0; w.deliver(0) || w.project() || w.perform(0); rounds++ {
		if rounds > 20000 {
			w.fail("the jobs never end")
		}
	}
}

// deliver reports one of the outcomes that are on their way.
func (w *world) deliver(which int) bool {
	if len(w.mail) == 0 {
		return false
	}
	which %= len(w.mail)
	news := w.mail[which]
	w.mail = slices.Delete(w.mail, which, which+1)
	w.send(news.Issue, news.Event)
	return true
}

func (w *world) post(issue int, ev workflow.Event) {
	w.mail = append(w.mail, rules.Addressed{Issue: issue, Event: ev})
}

// look reports a person's push that the run does not know of.
func (w *world) look(issue int, run, branch string) {
	if head := w.git.branches[branch]; w.git.commits[head].byPerson && head != w.issue(issue).Run(run).KnownHead(branch) {
		w.send(issue, event.HeadMoved{Run: run, Branch: branch, Head: workflow.Head{Commit: head, At: w.now.Truncate(time.Second)}})
	}
}

// project makes one change that brings GitHub nearer to what the state wants it to show.
func (w *world) project() bool {
	for _, number := range w.numbers() {
		for _, r := range only(w.issues[number].Runs, func(r *state.Run) bool { return !r.Archived }) {
			for _, t := range r.Tasks {
				wanted := t.State() == state.Accepted || !t.Over() && !r.Ended()
				if t.Started() && t.Workspace.Base != "" && w.projectPull(pull{t.Workspace.Pull, number, workflow.Subject{Run: r.Name, Task: t.ID}, t.Workspace.Branch, t.Workspace.Base, nil}, wanted) {
					return true
				}
			}
			delivery := pull{r.Workspace.Pull, number, workflow.Subject{Run: r.Name}, r.Workspace.Branch, r.Workspace.Base, nil}
			if r.Delivery.WantsPull && w.projectPull(delivery, !r.Ended() && !r.AwaitsTarget()) {
				return true
			}
			if r.Cleanup.Done && r.BranchJob() == nil {
				w.send(number, event.Shown{Run: r.Name})
				return true
			}
		}
	}
	return false
}

func (w *world) projectPull(known pull, wanted bool) bool {
	actual := w.pull(known.Number)
	switch {
	case actual == nil && wanted && w.canOpen(known):
		known.Pull = workflow.Pull{Number: 101 + len(w.pulls), State: workflow.PullOpen}
		w.pulls = append(w.pulls, &known)
		w.send(known.issue, event.PullOpened{Subject: known.subject, Number: known.Number, Head: w.git.branches[known.head]})
		return true
	case actual == nil || actual.State != workflow.PullOpen || known.State != workflow.PullOpen:
		return false
	case !wanted:
		actual.State = workflow.PullClosed
	case actual.subject.Task != 0 && w.git.holds(w.git.branches[actual.base], w.git.branches[actual.head]):
		actual.State = workflow.PullMerged
	default:
		return false
	}
	w.send(actual.issue, event.PullEnded{Subject: actual.subject, Pull: actual.Pull})
	return true
}

// canOpen is false for a delivery that has no commit of its own, as on GitHub.
func (w *world) canOpen(p pull) bool {
	base := w.git.branches[p.base]
	return !w.refuses && base != "" && (p.subject.Task != 0 || !w.git.holds(base, w.git.branches[p.head]))
}

func (w *world) pull(number int) *pull {
	if number <= 100 {
		return nil
	}
	return w.pulls[number-101]
}
