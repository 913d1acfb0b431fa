package workflow

import (
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil/hostrule"
)

// HoldReason says why work cannot go on without a person.
type HoldReason string

// The reasons for a hold.
const (
	AgentFailed            HoldReason = "agent-failed"
	BaseDeleted            HoldReason = "base-deleted"
	BaseRewritten          HoldReason = "base-rewritten"
	BranchTaken            HoldReason = "branch-taken"
	BudgetExhausted        HoldReason = "budget-exhausted"
	CIUnsafe               HoldReason = "ci-unsafe"
	CheckFailed            HoldReason = "check-failed"
	DispatchFailed         HoldReason = "continuation-dispatch-failed"
	EnvironmentUnavailable HoldReason = "environment-unavailable"
	LoopCeiling            HoldReason = "loop-ceiling"
	MergeConflict          HoldReason = "merge-conflict"
	NoProgress             HoldReason = "no-progress"
	PushRefused            HoldReason = "push-refused"
	RetriesExhausted       HoldReason = "retries-exhausted"
	StateRestored          HoldReason = "state-restored"
	Timeout                HoldReason = "timeout"
	UnauthorizedGesture    HoldReason = "unauthorized-gesture"
	UpstreamCancelled      HoldReason = "upstream-cancelled"
)

// Hold is a stop that waits for a person.
type Hold struct {
	Reason   HoldReason `json:"reason"`
	Cause    string     `json:"cause"`             // one plain sentence, with names in `backticks`; it may quote a program
	Output   string     `json:"output,omitzero"`   // the part of a program's output that matters
	Upstream TaskID     `json:"upstream,omitzero"` // upstream-cancelled: the task that was not accepted
	Red      Commit     `json:"red,omitzero"`      // the commit on which CI or the workflow's `verify` fails, if it was that
	Merge    *Merge     `json:"merge,omitzero"`    // merge-conflict: what a person has to do
	Hosts    []string   `json:"hosts,omitzero"`    // those that the failed program was not allowed to reach
	Budget   Budget     `json:"budget,omitzero"`   // budget-exhausted: a total that would lift it
	Monthly  bool       `json:"monthly,omitzero"`  // budget-exhausted: it is the operator's, which no command can raise
}

// RefusedHosts returns a copy of Hosts. The hold may be nil.
func (h *Hold) RefusedHosts() []string {
	if h == nil {
		return nil
	}
	return slices.Clone(h.Hosts)
}

// Lacked reports whether the hold came of being refused one of the hosts. A refusal leaves out the web's usual ports.
func (h *Hold) Lacked(hosts []string) bool {
	return slices.ContainsFunc(h.RefusedHosts(), func(refused string) bool {
		return hostrule.Covers(hosts, refused) || hostrule.Covers(hosts, refused+":443") || hostrule.Covers(hosts, refused+":80")
	})
}

// NeedsApprover reports whether lifting the hold amounts to a decision.
func (h *Hold) NeedsApprover() bool {
	return h != nil && (h.Reason == UpstreamCancelled || h.Reason == UnauthorizedGesture || h.Reason == StateRestored)
}

// AboutTarget reports whether the hold is for a target branch that has been deleted or rewritten.
func (h *Hold) AboutTarget() bool {
	return h != nil && (h.Reason == BaseDeleted || h.Reason == BaseRewritten)
}

// Merge asks a person to merge Theirs into Branch and push the result.
type Merge struct {
	Branch string   `json:"branch"`
	Theirs Commit   `json:"theirs"`
	Paths  []string `json:"paths"`
}

// OlderState starts every text that tells of a state which GitHub shows to be old.
const OlderState = "Sluice's memory is older than what GitHub shows, as after a restore from a backup or a fail-over of Redis"

// OutdatedHold is the hold for a state that GitHub shows to be old.
func OutdatedHold(signs []Sign) *Hold {
	const most = 3
	texts := lists.Map(lists.First(signs, most), func(sign Sign) string { return sign.Text })
	return &Hold{Reason: StateRestored, Cause: OlderState + ": " + strings.Join(texts, "; ") +
		". Nothing has been repeated. To go on is to start from what Sluice remembers, which can do work again."}
}
