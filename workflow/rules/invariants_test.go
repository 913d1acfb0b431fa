package rules_test

import (
	"maps"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// watch is what the invariants remember between steps.
type watch struct {
	decisions map[workflow.Subject]workflow.Decision
	announced []workflow.Commit // snapshots that people were told of
	forfeited []change
	onBase    []change          // what people have pushed to a target branch
	unheard   map[string]bool   // the branches whose last change was not reported
	passed    []workflow.Commit // where the workflow's `verify` has passed
	theirs    workflow.Commit   // where a person, or an append, has left the person's branch
	discards  bool              // somebody has said --code discard
}

func newWatch() watch {
	return watch{decisions: map[workflow.Subject]workflow.Decision{}, unheard: map[string]bool{}}
}

// forfeit lets a commit's changes vanish, which only --code discard can ask for.
func (w *world) forfeit(id workflow.Commit) {
	if !w.watch.discards {
		w.fail("%s is discarded, but nobody asked for that", id)
	}
	w.watch.forfeited = append(w.watch.forfeited, w.git.changes(id)...)
}

func (w *world) checkInvariants(issue *state.Issue, effects []workflow.Effect) {
	for _, r := range issue.Runs {
		w.checkFinal(workflow.Subject{Run: r.Name}, r.Decision)
		for _, t := range r.Tasks {
			w.checkFinal(workflow.Subject{Run: r.Name, Task: t.ID}, t.Decision())
			w.checkReviews(r, t)
		}
		if r.OnPersonsPull() {
			w.checkPersonsPull(r)
			continue
		}
		for _, t := range r.Tasks {
			w.checkTask(r, t)
		}
		w.checkRun(r)
		w.checkFollowUps(r)
		w.checkReady(r)
		w.checkCI(r)
	}
	for _, eff := range effects {
		if work, works := eff.(job.Work); works && issue.Run(work.Subject.Run).Task(work.Subject.Task).Over() {
			w.fail("task %d is over, and works", work.Subject.Task)
		}
		if reviews(eff) {
			w.checkReviewer(eff)
		}
	}
	w.checkJobs(issue)
	w.checkNoWorkLost()
}

func (w *world) checkFinal(subject workflow.Subject, d *workflow.Decision) {
	first, decided := w.watch.decisions[subject]
	if decided && (d == nil || *d != first) {
		w.fail("the decision on %v changed from %v to %v", subject, first, d)
	}
	if d != nil {
		w.watch.decisions[subject] = *d
	}
}

func upstream(r *state.Run, t *state.Task) []*state.Task {
	var all []*state.Task
	for _, id := range t.Plan.Dependencies {
		all = slices.Concat(all, []*state.Task{r.Task(id)}, upstream(r, r.Task(id)))
	}
	return all
}

// result is what a task passes on, or the run's start.
func result(t *state.Task) workflow.Commit {
	if t.State() != state.Accepted || t.Decision().Commit == "" {
		return root
	}
	return t.Decision().Commit
}

// runsOwn leaves out what came from a target branch.
func (w *world) runsOwn(changes []change) []change {
	return only(changes, func(c change) bool { return !slices.Contains(w.watch.onBase, c) })
}

func (w *world) checkTask(r *state.Run, t *state.Task) {
	above := upstream(r, t)
	if (t.Started() || t.Job() != nil) && (!r.Position.MayStart || slices.ContainsFunc(above, func(u *state.Task) bool { return u.Decision() == nil })) {
		w.fail("task %d started while its workflow was queued, or before its upstream was decided", t.ID)
	}
	if t.Started() && !t.OnIntegration() && !t.Over() {
		got, want := w.runsOwn(w.git.changes(t.Work.Baseline)), w.runsOwn(w.git.changes(append(each(above, result), r.Integration.Start, r.Integration.From)...))
		if !slices.Equal(got, want) {
			w.fail("the baseline of task %d holds %v, not %v", t.ID, got, want)
		}
	}
	if (t.State() == state.Held) != (t.Hold() != nil) || (t.State() == state.Review) != (t.Gate() != "") ||
		t.State() == state.Asking && len(t.OpenForms()) == 0 || t.Over() && len(t.OpenForms())+len(t.Pending) > 0 {
		w.fail("task %d is %s, which does not fit its hold, gate, forms or waiting commands", t.ID, t.State())
	}
	if t.State() != state.Accepted || t.Decision().By != "" || r.Archived || t.Carried() {
		return
	}
	if t.Plan.Gated || r.Single() && r.Plan.Gated || t.Route.TakenOver || slices.ContainsFunc(t.Output.LeftOut, workflow.LeftOut.Lost) || t.Output.Account.ReviewRequest != "" || t.ZeroOutput() && !t.Shares() ||
		t.Plan.RequirePreview && !slices.ContainsFunc(t.Output.Previews, func(p workflow.Preview) bool { return p.Commit == t.Decision().Commit }) ||
		slices.ContainsFunc(t.Route.Stages, func(stage state.StageProgress) bool { return stage.Result != state.StagePassed }) ||
		slices.ContainsFunc(t.Criteria(), func(c state.Criterion) bool { return c.Status != state.Met }) {
		w.fail("task %d was accepted automatically, but had to wait", t.ID)
	}
}

func (w *world) checkRun(r *state.Run) {
	room := r.Plan.MaxConcurrency
	if r.OnIntegration() {
		room = 1
	}
	working := only(w.jobs, func(j *openJob) bool {
		_, ahead := j.effect.(job.WorkAhead)
		return isWork(j.effect) && j.ticket.Subject.Run == r.Name && (!ahead || j.adopted)
	})
	if len(working) > room {
		w.fail("%d tasks work at once", len(working))
	}
	if r.Decision != nil && r.Decision.By == "" && (r.Plan.Gated || slices.ContainsFunc(r.Own(), func(t *state.Task) bool { return t.Decision() == nil })) {
		w.fail("the workflow was decided automatically, but had to wait")
	}
	// Only a rework of a one-task workflow takes accepted work back.
	reworked := slices.IndexFunc(r.Tasks, func(t *state.Task) bool {
		return t.FollowsUp() && t.Started() && slices.ContainsFunc(t.Feedback.Items, func(q state.FeedbackItem) bool { return q.Kind == state.Reworked })
	})
	for _, t := range only(r.Tasks, func(*state.Task) bool { return reworked < 0 || len(r.Own()) > 1 }) {
		if missing := w.runsOwn(w.git.added(w.git.branches[r.Workspace.Branch], result(t))); r.Ready() && !r.Ended() && len(missing) > 0 {
			w.fail("the delivery is ready without %v", missing)
		}
	}
}

// checkNoWorkLost looks for every change ever made: on a branch, in a running job or in storage.
func (w *world) checkNoWorkLost() {
	commits, safe := slices.Concat(slices.Collect(maps.Values(w.git.branches)), w.watch.announced), slices.Clone(w.watch.forfeited)
	for _, j := range w.jobs {
		safe = append(safe, j.edits...)
	}
	for _, news := range w.mail {
		if done, worked := news.Event.(job.Worked); worked && done.Unpushed != nil {
			commits = append(commits, done.Unpushed.Commit)
		}
	}
	for _, issue := range w.issues {
		for _, r := range issue.Runs {
			for _, t := range only(r.Tasks, func(t *state.Task) bool { return t.Work.Unpushed != nil }) {
				commits = append(commits, t.Work.Unpushed.Commit)
			}
			if r.Integration.Discard && w.watch.discards {
				safe = append(safe, w.git.changes(append(each(r.Tasks, result), r.Integration.Head.Commit)...)...)
			}
		}
	}
	safe = append(safe, w.git.changes(commits...)...)
	if lost := only(w.git.made, func(c change) bool { return !slices.Contains(safe, c) }); len(lost) > 0 {
		w.fail("%v vanished", lost)
	}
}

func ofType[T workflow.Effect](effects []workflow.Effect) []T {
	var found []T
	for _, eff := range effects {
		if e, is := eff.(T); is {
			found = append(found, e)
		}
	}
	return found
}

// checkAnswer makes sure that a comment's command is either acknowledged or refused, and that a
// refusal changes nothing and offers only commands that work.
func (w *world) checkAnswer(e event.Commanded, effects []workflow.Effect, before string, toldBefore []string) {
	if e.Origin.Node == "" || len(ofType[effect.React](effects)) == 1 {
		return
	}
	replies := ofType[effect.Reply](effects)
	mayBeSilent := slices.Contains(toldBefore, e.Origin.By) || e.Origin.Gesture == workflow.ByReview && e.Command.Name == command.Accept
	if len(replies) != len(effects) || len(replies) > 1 || len(replies) == 0 && !mayBeSilent {
		w.fail("the command got no acknowledgement, and these effects: %v", effects)
	}
	if after := w.stored(w.current); after != before {
		w.fail("a refused command changed the state from\n%s\nto\n%s", before, after)
	}
	for _, reply := range replies {
		for _, suggested := range only(reply.Try, func(c string) bool { return !strings.HasPrefix(c, "/answer") }) {
			other := replay(w.t, w.script)
			if other.stored(w.current) != before {
				continue // news that came after the reply has changed what works
			}
			if effects := other.write(other.origin(workflow.ByComment, e.Origin.By, reply.Thread), suggested); len(ofType[effect.React](effects)) == 0 {
				w.fail("the suggested %q does not work: %v", suggested, effects)
			}
		}
	}
}

// repeat sends an earlier event again, which must change nothing. Some events say how things
// stand rather than what happened, and the runner looks that up afresh.
func (w *world) repeat(words []string) bool {
	news := w.sent[len(w.sent)-1-number(words[0])%len(w.sent)]
	switch news.Event.(type) {
	case event.HeadMoved, event.CIFailed, event.CIPassed, event.CIUnknown, event.DeliveryReviewed, event.BaseMoved:
		return false
	case event.IssueReopened, event.Repositioned, event.Deployed, job.Asked, event.PullOpened, event.PullEnded, job.ChangesListed,
		job.Delayed:
		if number(words[0])%len(w.sent) != 0 {
			return false
		}
	}
	before := w.stored(news.Issue)
	effects := w.send(news.Issue, news.Event)
	if after := w.stored(news.Issue); len(effects) > 0 || after != before {
		w.fail("repeating %#v had the effects %v, and took the state from\n%s\nto\n%s", news.Event, effects, before, after)
	}
	return true
}

// checkJobs makes sure that no two jobs lock the same branches.
func (w *world) checkJobs(issue *state.Issue) {
	type lock struct {
		workflow.Subject
		draft bool
	}
	locked := map[lock]job.Kind{}
	for _, j := range only(issue.Jobs, func(j *state.Job) bool { return j.Kind.Locks() != job.NoBranch }) {
		key := lock{j.Subject, j.Kind.Locks() == job.TaskDraft}
		if other := locked[key]; other != "" {
			w.fail("%v has a %s job beside its %s job", j.Subject, j.Kind, other)
		}
		locked[key] = j.Kind
	}
}
