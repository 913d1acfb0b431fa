package workflow

import (
	"fmt"

	"sluice/workflow/command"
)

// BaseMoved is a push to the branch that a run delivers to, or its deletion.
type BaseMoved struct {
	Run string `json:"run"`
}

// Probe tries the integration branch against the target branch, and keeps nothing.
type Probe struct {
	Ticket
	Integration string `json:"integration"`
	Head        Commit `json:"head,omitzero"`
	Target      string `json:"target"`
	Base        Commit `json:"base,omitzero"` // Target has been rewritten if it lacks this
}

// Probed is the outcome of [Probe].
type Probed struct {
	Ticket
	Head      Commit     `json:"head,omitzero"`
	Misfit    HoldReason `json:"misfit,omitzero"`
	Base      Commit     `json:"base,omitzero"` // the last commit that the two branches share
	Conflicts bool       `json:"conflicts,omitzero"`
	Hold      *Hold      `json:"hold,omitzero"` // nothing could be found out
}

func (Probe) effect() {}

func (e BaseMoved) apply(s *step) {
	if s.enter(e.Run) && s.run.Start != "" {
		s.run.Moved = true
	}
}

// fits reports whether the result could go to the target branch when that was last looked at.
func (r *Run) fits() bool { return r.Misfit == "" && (r.Probed == r.Head.Commit || r.Ended()) }

// startProbe looks at the target branch whenever it has moved. No webhook need tell of that, so it
// also looks before a result counts as ready.
func (s *step) startProbe() {
	r := s.run
	closing := r.Misfit == BaseDeleted && r.Pull.State == PullOpen // GitHub may have given it another base
	if r.Probe == 0 && !r.Ended() && !closing && (r.Moved || r.Probed != r.Head.Commit && r.resultRests()) {
		ticket := s.ticket(nil)
		r.Moved, r.Probe = false, ticket.Job
		s.emit(Probe{ticket, r.Integration, r.Head.Commit, r.Target, r.Base})
	}
}

// doubtProbe has the target branch looked at again before the result counts as ready.
func (r *Run) doubtProbe() {
	r.Probed = ""
	if r.Probe != 0 {
		r.Probe, r.Moved = 0, true
	}
}

func (e Probed) apply(s *step) {
	if !s.enter(e.Subject.Run) || s.run.Probe != e.Job {
		return
	}
	r := s.run
	r.Probe = 0
	switch {
	case r.Ended():
		return
	case e.Hold != nil:
		if r.Probed = ""; r.resultRests() {
			s.holdRun(e.Hold)
		}
		return
	}
	r.Misfit = e.Misfit
	if e.Base != "" && e.Head == r.Head.Commit && !r.landsMore() {
		r.Base = e.Base // a person may have merged it in
	}
	if e.Head != r.Head.Commit || !r.resultRests() {
		r.Probed = "" // look again once it rests
		return
	}
	r.Probed = e.Head
	if e.Base == e.Head && r.Pull.Number == 0 {
		r.Delivers = false // the target has it all, and GitHub opens no pull request without a commit
	}
	if e.Conflicts && r.openUpdate() == nil {
		s.addUpdate()
	}
}

// AboutTarget reports whether the hold is for a target branch that has been deleted or rewritten.
func (h *Hold) AboutTarget() bool {
	return h != nil && (h.Reason == BaseDeleted || h.Reason == BaseRewritten)
}

// holdForTarget holds the workflow for as long as its target does not fit and nothing is being done
// about that. Tasks that are at work go on, even an only one.
func (s *step) holdForTarget() {
	r := s.run
	updating := r.Replays || r.openUpdate() != nil || r.Single() && r.Tasks[0].Refreshing && !r.Tasks[0].Over()
	givenUp := r.Ended() || r.Decision != nil && r.Decision.Verdict != Accept
	stuck := r.Misfit == BaseDeleted || r.Misfit == BaseRewritten && !updating
	if r.Hold.AboutTarget() && (!stuck || r.Hold.Reason != r.Misfit) {
		s.liftHold()
	}
	if !stuck || givenUp || r.Hold != nil || r.Moved || r.Probe != 0 {
		return
	}
	r.Hold = &Hold{Reason: r.Misfit, Cause: fmt.Sprintf("The branch `%s`, which this run delivers to, has been deleted.", r.Target)}
	if r.Misfit == BaseRewritten {
		r.Hold.Cause = fmt.Sprintf("The branch `%s` has been rewritten, and no longer holds the commits that this run builds on. "+
			"Delivering the work as it is would bring them back.", r.Target)
	}
	r.Epoch++
}

// lostTarget takes the end of the delivery pull request for what it is, if its base is gone: no decision.
func (r *Run) lostTarget(e PullEnded) bool {
	if e.Pull.State != PullClosed || !e.BaseGone && r.Misfit != BaseDeleted {
		return false
	}
	r.Misfit = BaseDeleted
	r.retire(&r.Pull, PullClosed)
	return true
}

// AwaitsTarget reports whether no delivery pull request can be open, because its base is gone.
func (r *Run) AwaitsTarget() bool { return r.Misfit == BaseDeleted }

// cannotRetarget says why a /continue cannot send the delivery to the default branch.
func (s *step) cannotRetarget(o Order) *refusal {
	switch r := s.run; {
	case !o.Command.Retarget:
		return nil
	case !s.mayDecide(o.Origin):
		return s.notApprover()
	case !r.AwaitsTarget() || r.Target == s.issue.Repo.DefaultBranch:
		return refuse("`--retarget` is for a run whose `baseRef` has been deleted: it delivers to the default branch instead.").
			try(o.with(func(c *command.Command) { c.Retarget = false }))
	}
	return nil
}

// mendTarget does what /continue means for the hold that it lifts.
func (s *step) mendTarget(lifted *Hold, retarget bool) {
	r := s.run
	switch {
	case retarget:
		r.Target, r.Moved = s.issue.Repo.DefaultBranch, true
		r.doubtProbe()
		s.update()
	case !lifted.AboutTarget():
	case lifted.Reason == BaseDeleted:
		r.Moved = true
	default:
		s.update()
	}
}
