package rules_test

import (
	"strings"

	"sluice/workflow"
	"sluice/workflow/actions"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// copyOf makes a commit with the same files. Its name keeps the number, so that scripts stay readable.
func (g *git) copyOf(id workflow.Commit, marked bool) workflow.Commit {
	copied := id + "'"
	for g.commits[copied].parents != nil {
		copied += "'"
	}
	g.commits[copied] = commit{parents: []workflow.Commit{id}, changes: g.changes(id), marked: marked}
	g.copies++
	return copied
}

// guard gives a new commit its skip marker, if CI has to wait.
func (w *world) guard(guard job.CIGuard, id workflow.Commit) *workflow.CIWait {
	if !w.risky || len(guard) == 0 {
		return nil
	}
	made := w.git.commits[id]
	made.marked = true
	w.git.commits[id] = made
	return &workflow.CIWait{Commit: id, Risks: []actions.Risk{{File: "ci.yml", Kind: actions.Secret, Detail: "TOKEN"}}}
}

func (w *world) linearize(issue int, e job.Linearize) job.Linearized {
	g, done := w.git, job.Linearized{Result: w.result(e.Ticket, "linearize")}
	head := g.commits[e.Head]
	if done.CIStarted = head.byPerson; head.byPerson {
		e.CI = nil
	}
	switch tip := g.branches[e.Branch]; {
	case done.Failure != nil:
	case tip != e.Head && tip != "":
		done.MovedTo = tip
	case w.rules.Own.AppendOnly:
		done.Head = e.Head
	case w.risky && len(e.CI) > 0 || head.marked || e.Kept == "" && len(head.parents) > 1 && !strings.HasSuffix(string(e.Head), "'"):
		done.Head = g.copyOf(e.Head, false)
		g.branches[e.Branch], done.CIWait = done.Head, w.guard(e.CI, done.Head)
		if w.risky && done.CIWait == nil {
			w.print(issue, "CI starts on the delivery")
		}
	default:
		done.Head = e.Head
	}
	return done
}

func (w *world) releaseCI(issue int, e job.ReleaseCI) job.CIReleased {
	done := job.CIReleased{Result: w.result(e.Ticket, "release")}
	if done.Failure == nil && w.git.branches[e.Branch] == e.Head {
		done.Head = w.git.copyOf(e.Head, false)
		copied := w.git.commits[done.Head]
		copied.parents = w.git.commits[e.Head].parents
		w.git.commits[done.Head], w.git.branches[e.Branch] = copied, done.Head
		w.print(issue, "CI starts on task %d", e.Subject.Task)
	}
	return done
}

// checkCI makes sure that no delivery is ready before CI has been started on it.
func (w *world) checkCI(r *state.Run) {
	if head := r.Integration.Head.Commit; r.Ready() && !r.Ended() && r.Integration.Delivers && w.git.commits[head].marked && !w.rules.Own.AppendOnly {
		w.fail("the delivery is ready, and %s has a skip marker", head)
	}
}
