package state

import (
	"sluice/lists"
	"sluice/workflow"
)

// ReplaceCommit records that a head was replaced by a commit with the same files. Checks, previews and what
// people have seen carry over. The head is t's, or the finished delivery's if t is nil.
func (r *Run) ReplaceCommit(t *Task, old, replacement workflow.Commit) {
	if old == replacement {
		return
	}
	var known []*workflow.Commit
	if t == nil || t.OnIntegration() {
		r.Integration.Head.Replace(old, replacement)
		known = append(r.Delivery.Reviews.commits(), &r.Target.Probed)
	}
	for _, t := range lists.Keep(r.Tasks, func(u *Task) bool { return t != nil && (u == t || u.Shares()) }) {
		t.Work.Head.Replace(old, replacement)
		r.RenameResult(t, old, replacement)
		known = append(append(known, &t.Work.LastRound), t.Output.Reviews.commits()...)
		for n := range t.Route.Stages {
			known = append(known, &t.Route.Stages[n].Commit)
		}
		for n := range t.Output.Previews {
			known = append(known, &t.Output.Previews[n].Commit)
		}
		for n := range t.Work.Unfinished {
			known = append(known, &t.Work.Unfinished[n])
		}
		for n := range t.Work.Rollbacks {
			known = append(known, &t.Work.Rollbacks[n].Discard)
		}
	}
	for _, j := range r.Jobs(func(j *Job) bool { return j.Role == workflow.Reviewer }) {
		known = append(known, &j.Commit)
	}
	for _, commit := range append(known, &r.Delivery.Verified) {
		if *commit == old {
			*commit = replacement
		}
	}
}
