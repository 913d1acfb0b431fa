package workflow

import "time"

// Step applies one event to the issue and returns what must be done because of it.
// now is the time by GitHub's clock.
func (i *Issue) Step(now time.Time, event Event) []Effect {
	s := &step{issue: i, exact: now, now: now.Truncate(time.Second)}
	event.apply(s)
	if s.run != nil && !s.run.Archived {
		s.settle()
		s.settleResumer()
	}
	s.sendReplies()
	return s.effects
}

// step is the work of one event.
type step struct {
	issue   *Issue
	run     *Run      // the run that the event is about, once known
	now     time.Time // in whole seconds, like GitHub's own times, so that a tie is a tie
	exact   time.Time
	effects []Effect
	replies []owed
}

func (s *step) emit(effect Effect) { s.effects = append(s.effects, effect) }

// enter makes the named run the current one. It reports false for one that no longer changes.
func (s *step) enter(run string) bool {
	s.run = s.issue.Run(run)
	return s.run != nil && !s.run.Archived
}

// task enters the subject's run and returns its task, or nil.
func (s *step) task(subject Subject) *Task {
	if !s.enter(subject.Run) {
		return nil
	}
	return s.run.Task(subject.Task)
}

// finish ends the task's job that the ticket names. It returns nil for an outcome that has
// been seen before.
func (s *step) finish(ticket Ticket) (*Task, Job) {
	t := s.task(ticket.Subject)
	if t == nil || t.Job == nil || t.Job.ID != ticket.Job {
		return nil, Job{}
	}
	job := *t.Job
	t.Job = nil
	if job.Pushed {
		s.emit(Look{s.run.Name, t.Branch})
	}
	return t, job
}

// finishRunJob is finish for the run's own job. It also says whether a person pushed meanwhile.
func (s *step) finishRunJob(ticket Ticket) (pushed, current bool) {
	if !s.enter(ticket.Subject.Run) || s.run.Job != ticket.Job {
		return false, false
	}
	r := s.run
	pushed = r.Pushed
	if pushed {
		s.emit(Look{r.Name, r.Integration})
	}
	r.Job, r.Pushed = 0, false
	return pushed, true
}

func (s *step) nextID() int {
	s.run.LastID++
	return s.run.LastID
}

// ticket names a new job for t, or for the workflow if t is nil.
func (s *step) ticket(t *Task) Ticket { return Ticket{s.run.Subject(t), JobID(s.nextID())} }

// move puts t into a state and clears what belonged to the last one.
func (s *step) move(t *Task, state State) {
	if !t.State.underWay() || !state.underWay() {
		t.Epoch++
	}
	if state != Paused && state != Stopped {
		t.Halted = nil
	}
	if state == Review || t.Decision != nil {
		t.Objectors = nil
	}
	s.stopAsides(t, func(aside Aside) bool { return aside.Role == Arbiter }) // its hold is over
	t.State, t.Gate, t.Hold, t.AwaitsPreview, t.Conflict = state, "", nil, false, ""
}

// underWay reports whether a task in this state goes on without a person.
func (state State) underWay() bool { return state == Blocked || state == Queued || state == Working }

// hold stops t until a person acts.
func (s *step) hold(t *Task, hold *Hold) {
	if t.busy() {
		s.dropPendingAccepts(t)
	}
	s.interrupt(t)
	s.move(t, Held)
	t.Hold = hold
	s.withdrawForms(t)
	if s.run.Plan.Policy.AutoArbiter && s.canArbitrate(t, Order{}) == nil {
		s.arbitrate(t, Order{Origin: Origin{Thread: s.issue.Thread(s.run, t)}})
	}
}

// holdRun holds the workflow, which in a one-task workflow is its task.
func (s *step) holdRun(hold *Hold) {
	switch r := s.run; {
	case r.Single() && !r.Tasks[0].Over():
		s.hold(r.Tasks[0], hold)
	case r.Hold.needsApprover() && !hold.needsApprover():
		// Anybody could lift the new hold. Its cause is met again once the old one is lifted.
	default:
		r.Hold = hold
		r.Epoch++
	}
}

// liftHold lifts the workflow's hold.
func (s *step) liftHold() {
	s.run.Hold = nil
	s.run.Epoch++
}

// kill orders one of t's running jobs to stop.
func (s *step) kill(t *Task, job JobID) { s.emit(Signal{Ticket: Ticket{s.run.Subject(t), job}}) }

// interrupt ends t's agent or command now. Its job still reports the work done so far.
func (s *step) interrupt(t *Task) {
	if t.Job != nil && t.Job.Kind == Stepping && !t.Job.Killed {
		t.Job.Killed = true
		s.kill(t, t.Job.ID)
	}
}

// moveHead records t's new head.
func (s *step) moveHead(t *Task, commit Commit) {
	t.Head.advance(commit, s.now)
	if s.run.Direct(t) {
		s.run.Head.advance(commit, s.now)
	}
}

func (h *Head) advance(commit Commit, at time.Time) {
	if commit != h.Commit {
		*h = Head{Commit: commit, At: at, Previous: h.Commit}
	}
}
