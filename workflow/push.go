package workflow

func (e HeadMoved) apply(s *step) {
	if !s.enter(e.Run) {
		return
	}
	r := s.run
	// GitHub will not show a pull request as merged until what slipped into it is set aside.
	for _, t := range r.Tasks {
		if t.Branch == e.Branch && t.Pull.State == PullOpen && t.result() != "" && t.result() != e.Head.Commit {
			t.BaseMerged, r.Pushed = false, r.Job != 0
		}
	}
	if r.Ended() {
		return
	}
	if e.Branch == r.Integration && r.Start != "" && e.Head.Commit != r.Head.Commit {
		r.Head.advance(e.Head.Commit, e.Head.At)
		r.Delivers, r.Pushed, r.Moved = true, r.Job != 0, true
		for _, c := range r.Conflicts {
			c.Pushed = true
		}
	}
	for _, t := range r.Tasks {
		if t.Branch != e.Branch || !t.active() {
			continue
		}
		if t.Job != nil {
			t.Job.Pushed = true
		}
		// In a shared workspace a push is no part of any one task.
		if e.Head.Commit != t.Head.Commit && (r.Single() || !r.Plan.Shared) {
			t.Head.advance(e.Head.Commit, e.Head.At)
			s.emit(Measure{s.run.Subject(t), t.Baseline, e.Head.Commit})
			if t.AwaitsPreview {
				s.advance(t) // the new head may have its preview already
			}
		}
	}
}

func (e Measured) apply(s *step) {
	if t := s.task(e.Subject); t != nil && t.Head.Commit == e.Commit {
		t.Changes = e.Changes
	}
}

// Branches lists the branches whose real heads the rules need before they can judge a command.
func (i *Issue) Branches(e Commanded) (run string, branches []string) {
	s := &step{issue: i}
	o := s.locate(e)
	if s.run == nil || s.run.Ended() || !ruleFor(o.Command.Name).reviews {
		return "", nil
	}
	tasks, refused := s.pick(o, e.Subject.Task)
	if refused == nil && tasks == nil {
		tasks = s.run.Tasks
		if s.run.Start != "" {
			branches = []string{s.run.Integration}
		}
	}
	for _, t := range tasks {
		if t.Started() && !t.Over() {
			branches = union(branches, t.Branch)
		}
	}
	return s.run.Name, branches
}

// KnownHead returns the commit that the run believes a branch to be at.
func (r *Run) KnownHead(branch string) Commit {
	if t := find(r.Tasks, func(t *Task) bool { return t.Branch == branch }); t != nil && branch != r.Integration {
		return t.Head.Commit
	}
	return r.Head.Commit
}
