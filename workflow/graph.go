package workflow

// reach returns the tasks that can be reached from the given ones in one step or more, in the
// plan's order.
func (r *Run) reach(from []*Task, next func(*Task) []*Task) []*Task {
	reached := map[TaskID]bool{}
	var visit func([]*Task)
	visit = func(tasks []*Task) {
		for _, t := range tasks {
			for _, n := range next(t) {
				if !reached[n.ID] {
					reached[n.ID] = true
					visit([]*Task{n})
				}
			}
		}
	}
	visit(from)
	return keep(r.Tasks, func(t *Task) bool { return reached[t.ID] })
}

func (r *Run) dependencies(t *Task) []*Task {
	tasks := make([]*Task, len(t.Plan.Dependencies))
	for n, id := range t.Plan.Dependencies {
		tasks[n] = r.Task(id)
	}
	return tasks
}

func (r *Run) dependents(t *Task) []*Task {
	if r.next == nil {
		r.next = map[TaskID][]*Task{}
		for _, u := range r.Tasks {
			for _, id := range u.Plan.Dependencies {
				r.next[id] = append(r.next[id], u)
			}
		}
	}
	return r.next[t.ID]
}

// Index builds now what looking a task up would build at its first use. After that, goroutines can read the issue together.
func (i *Issue) Index() {
	for _, r := range i.Runs {
		r.Task(0)
		r.dependents(&Task{})
	}
}

// above returns everything upstream of the tasks.
func (r *Run) above(tasks ...*Task) []*Task { return r.reach(tasks, r.dependencies) }

// below returns everything downstream of the tasks.
func (r *Run) below(tasks ...*Task) []*Task { return r.reach(tasks, r.dependents) }

// nearest follows next from t and returns the first tasks on each path that pass the test.
func (r *Run) nearest(t *Task, next func(*Task) []*Task, test func(*Task) bool) []*Task {
	return keep(r.reach([]*Task{t}, func(at *Task) []*Task {
		if at != t && test(at) {
			return nil
		}
		return next(at)
	}), test)
}

// upstreamResults returns the tasks whose results t builds on directly. A dependency that
// passes nothing on is looked through.
func (r *Run) upstreamResults(t *Task) []*Task {
	return r.nearest(t, r.dependencies, func(u *Task) bool { return u.result() != "" })
}

// waitingOn returns the undecided tasks that are next in line after t.
func (r *Run) waitingOn(t *Task) []*Task { return r.nearest(t, r.dependents, undecided) }

func undecided(t *Task) bool { return !t.Over() }
