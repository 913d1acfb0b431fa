package workflow

// Awaited is what the delivery of an accepted, finished result waits for.
type Awaited string

// What a delivery can wait for, in order.
const (
	AwaitsGitHub   Awaited = "GitHub" // for its pull request to open, or to say how its CI or its reviews stand
	AwaitsGreenCI  Awaited = "CI"
	AwaitsApproval Awaited = "approval"
	AwaitsMerge    Awaited = "merge"
)

// Awaits says what the delivery waits for. It is empty unless the run is live and [Run.Ready].
func (r *Run) Awaits() Awaited {
	switch red := r.RedHead(); {
	case r.Ended() || !r.Ready():
		return ""
	case r.Pull.State != PullOpen:
		return AwaitsGitHub
	case len(red.Failing) > 0:
		return AwaitsGreenCI
	case (red.Stale || red.Job != 0) && !red.Quiet || r.Approval.Unread:
		return AwaitsGitHub
	case r.Approval.Missing():
		return AwaitsApproval
	}
	return AwaitsMerge
}
