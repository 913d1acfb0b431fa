package workflow

import (
	"cmp"
	"slices"
)

// Conflict is two results that do not merge by themselves. It is resolved once, as a merge
// commit that stands in for both wherever they meet.
type Conflict struct {
	Clash
	Tasks      []TaskID `json:"tasks"`            // whose results meet
	Private    bool     `json:"private,omitzero"` // one side is the integration branch itself, so no baseline may use it
	Branch     string   `json:"branch"`
	For        TaskID   `json:"for"` // the task whose agent resolves it
	Job        JobID    `json:"job,omitzero"`
	Killed     bool     `json:"killed,omitzero"`
	Advice     string   `json:"advice,omitzero"` // what a person said with /continue
	Resolution Commit   `json:"resolution,omitzero"`
	ByPerson   bool     `json:"byPerson,omitzero"`
	Hold       *Hold    `json:"hold,omitzero"`
	BlocksRun  bool     `json:"blocksRun,omitzero"` // the integration branch waits for it
	Pushed     bool     `json:"pushed,omitzero"`    // a person has pushed to the integration branch since it was met
}

// Clash is a merge that git could not make: Theirs into Ours, which merge cleanly in order.
type Clash struct {
	Ours   []Commit `json:"ours"`
	Theirs Commit   `json:"theirs"`
	Paths  []string `json:"paths"`
}

// baselinePieces returns the commits that make up t's baseline: the results upstream of it,
// the resolutions of conflicts among those and no others, and the target branch as the last update took it in.
func (r *Run) baselinePieces(t *Task) []Commit {
	var pieces []Commit
	for _, u := range r.upstreamResults(t) {
		pieces = append(pieces, u.result())
	}
	if len(r.Conflicts) == 0 {
		return append(pieces, r.newerBase()...)
	}
	upstream := map[TaskID]bool{}
	for _, u := range r.above(t) {
		upstream[u.ID] = true
	}
	return slices.Concat(pieces, r.resolutions(upstream, func(c *Conflict) bool { return !c.Private }), r.newerBase())
}

// newerBase returns the target's commit that the run has taken in, unless it simply started there.
func (r *Run) newerBase() []Commit {
	if r.Base == "" || r.Base == cmp.Or(r.From, r.Start) {
		return nil
	}
	return []Commit{r.Base}
}

// resolutions returns the wanted resolutions that hold only the results of the given tasks.
func (r *Run) resolutions(among map[TaskID]bool, wanted func(*Conflict) bool) []Commit {
	var commits []Commit
	for _, c := range r.Conflicts {
		if c.Resolution != "" && wanted(c) && !slices.ContainsFunc(c.Tasks, func(id TaskID) bool { return !among[id] }) {
			commits = append(commits, c.Resolution)
		}
	}
	return commits
}

// sides returns the commits of a clash in an order that does not depend on who met it.
func (c Clash) sides() []Commit {
	return slices.Sorted(slices.Values(append([]Commit{c.Theirs}, c.Ours...)))
}

// conflictFor returns the conflict that a clash stands for, which is new only the first time
// that these commits meet. t is the task that ran into it.
func (s *step) conflictFor(clash Clash, t *Task) *Conflict {
	r := s.run
	for _, c := range r.Conflicts {
		if slices.Equal(c.sides(), clash.sides()) {
			if t.updates() {
				c.For = t.ID // an earlier update met it, and was cancelled
			}
			return c
		}
	}
	c := &Conflict{Clash: clash, For: t.ID}
	for _, commit := range clash.sides() {
		tasks, known := r.tasksIn(commit)
		c.Tasks = union(c.Tasks, tasks...)
		if !known && !slices.Contains([]Commit{cmp.Or(r.From, r.Start), r.Base, t.Took}, commit) {
			c.Private = true
		}
	}
	if t.updates() && !r.landsMore() {
		c.Tasks, c.Private = nil, true
	}
	if t.result() != "" {
		c.Tasks = union(c.Tasks, t.ID)
	}
	slices.Sort(c.Tasks)
	c.Branch = r.branch(conflictStem(len(r.Conflicts)))
	r.Conflicts = append(r.Conflicts, c)
	return c
}

// tasksIn returns the tasks whose result or resolution the commit is, if it is one.
func (r *Run) tasksIn(commit Commit) (tasks []TaskID, known bool) {
	if t := find(r.Tasks, func(t *Task) bool { return t.result() == commit && !t.updates() }); t != nil {
		return []TaskID{t.ID}, true
	}
	if c := find(r.Conflicts, func(c *Conflict) bool { return c.Resolution == commit && !c.Private }); c != nil {
		return c.Tasks, true
	}
	return nil, false
}

// awaitConflict has t's baseline wait for a conflict, or be made again if that is resolved.
func (s *step) awaitConflict(t *Task, c *Conflict) {
	switch {
	case c.Resolution != "":
		s.move(t, Queued)
		return
	case c.Hold != nil:
		s.hold(t, c.Hold)
	default:
		s.move(t, Working)
	}
	t.Conflict = c.Branch
}

// waiters returns the tasks whose baselines wait for c.
func (r *Run) waiters(c *Conflict) []*Task {
	return keep(r.Tasks, func(t *Task) bool { return t.Conflict == c.Branch })
}

// startResolvers sets an agent to each conflict that something waits for, and stops those that
// nothing waits for any more.
func (s *step) startResolvers() {
	r := s.run
	for _, c := range r.Conflicts {
		t := r.Task(c.For)
		wanted := c.Resolution == "" && !r.Ended() && (c.BlocksRun || len(r.waiters(c)) > 0)
		switch {
		case c.Job != 0 && !c.Killed && (!wanted || r.Halt == HaltStopped || r.Halt == HaltClosed):
			c.Killed = true
			s.kill(t, c.Job)
		case wanted && c.holdsRun() && r.Hold == nil:
			s.holdRun(c.Hold)
		case c.Job == 0 && wanted && c.Hold == nil && r.Halt == "":
			ticket := s.ticket(t)
			c.Job = ticket.Job
			tasks := keep(r.Tasks, func(u *Task) bool { return slices.Contains(c.Tasks, u.ID) })
			text := "Resolve the conflict in the results of " + named(tasks)
			if t.updates() {
				tasks, text = r.accepted(), "Resolve the conflict with "+r.Target
			}
			s.emit(Resolve{ticket, c.Clash, c.Branch, s.site(t), s.resolverTurn(t, tasks, c.Advice), s.message(t, t.Round, text)})
		}
	}
}

func (s *step) resolverTurn(t *Task, sides []*Task, advice string) Turn {
	agent := cmp.Or(s.run.Plan.Resolver, t.Plan.Agent)
	return Turn{Role: Resolver, Allowance: s.run.allowance(t), Agent: agent, Prompt: s.run.resolverPrompt(sides, advice)}
}

func (e Resolved) apply(s *step) {
	t := s.task(e.Subject)
	if t == nil {
		return
	}
	r := s.run
	c := find(r.Conflicts, func(c *Conflict) bool { return c.Job == e.Job })
	if c == nil {
		return
	}
	t.Cost = t.Cost.Plus(e.Cost)
	if c.Killed {
		e.Hold = nil
	}
	c.Job, c.Killed, c.Resolution, c.ByPerson, c.Hold = 0, false, e.Commit, e.ByPerson, e.Hold
	c.BlocksRun = c.BlocksRun && c.Resolution == ""
	for _, waiter := range r.waiters(c) {
		s.awaitConflict(waiter, c)
	}
}

// retryConflict lifts a conflict's hold, for everything that waits for it.
func (s *step) retryConflict(c *Conflict, advice string) {
	r := s.run
	if c.holdsRun() && r.Hold != nil && r.Hold.Reason == c.Hold.Reason {
		r.Hold = nil
	}
	c.Hold, c.Advice = nil, cmp.Or(advice, c.Advice)
	for _, waiter := range r.waiters(c) {
		if waiter.updates() && c.Pushed { // a person may have merged on the delivery itself
			waiter.Conflict = ""
			s.move(waiter, Queued)
		} else {
			s.awaitConflict(waiter, c)
		}
	}
}

// holdsRun reports whether the integration branch waits for a person to resolve c.
func (c *Conflict) holdsRun() bool { return c.BlocksRun && c.Hold != nil }
