// Package workflow holds every rule of Sluice, with no I/O and no clock.
//
// An [Issue] is the whole state of one GitHub issue: its runs, their tasks and decisions.
// [Issue.Step] takes one [Event], changes that state and returns the [Effect] values that the
// caller must store with it and then carry out. The outcome of an effect comes back as another
// event. Events may arrive twice or late; the rules recognise and drop those.
package workflow

import (
	"time"

	"sluice/workflow/command"
)

// Repo identifies a repository. Only ID survives a rename.
type Repo struct {
	ID            int64  `json:"id"`
	Installation  int64  `json:"installation"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"defaultBranch"`
}

// Issue is everything Sluice knows about one issue.
type Issue struct {
	Repo      Repo     `json:"repo"`
	Number    int      `json:"number"`
	Title     string   `json:"title,omitzero"`
	Assignees []string `json:"assignees,omitzero"`
	Runs      []*Run   `json:"-"` // oldest first; only the last can be live

	Faults      []Fault         `json:"faults,omitzero"` // of the last submission; a writer's edit tries again
	Again       command.Command `json:"again,omitzero"`  // that submission, with its options
	Closed      bool            `json:"closed,omitzero"` // since those faults were found
	Planning    Planning        `json:"planning,omitzero"`
	StatusPosts int             `json:"statusPosts,omitzero"` // how often /status asked for a fresh status comment
	Heard       []string        `json:"heard,omitzero"`       // ids of the gestures that have been handled
	Refused     []string        `json:"refused,omitzero"`     // people who have been told that they lack the right
	Rewound     Rewound         `json:"rewound,omitzero"`
}

// Latest returns the newest run, or nil.
func (i *Issue) Latest() *Run {
	if len(i.Runs) == 0 {
		return nil
	}
	return i.Runs[len(i.Runs)-1]
}

// AwaitsCorrection reports whether the issue is open, and its last submission was refused for its faults.
func (i *Issue) AwaitsCorrection() bool { return len(i.Faults) > 0 && !i.Closed }

// Run returns the run of that name, or nil.
func (i *Issue) Run(name string) *Run {
	return find(i.Runs, func(r *Run) bool { return r.Name == name })
}

// Commit is a git commit id.
type Commit string

// Short is the id as people read it.
func (c Commit) Short() string { return string(c[:min(len(c), 7)]) }

// Head is the tip of a branch, and when it got there by GitHub's clock.
type Head struct {
	Commit   Commit    `json:"commit"`
	At       time.Time `json:"at"`
	Previous Commit    `json:"previous,omitzero"`
}

// PullState is what GitHub last said of a pull request.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullClosed PullState = "closed"
	PullMerged PullState = "merged"
)

// Pull is a pull request of Sluice's. The zero value is one that has not been opened.
type Pull struct {
	Number int       `json:"number"`
	State  PullState `json:"state"`
}

// Verdict is a final decision's outcome.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accepted"
	Cancel Verdict = "cancelled"
	Defer  Verdict = "deferred"
	Reject Verdict = "rejected"
)

// Decision is final: once set, it never changes.
type Decision struct {
	Verdict Verdict   `json:"verdict"`
	By      string    `json:"by,omitzero"` // empty: automatic
	At      time.Time `json:"at"`
	Note    string    `json:"note,omitzero"`
	Commit  Commit    `json:"commit,omitzero"` // what was accepted; empty if it never ran
	Cause   string    `json:"cause,omitzero"`  // for a cascade, where it began: "task 2", "#12"
}

// HoldReason says why work cannot go on without a person.
type HoldReason string

// The reasons for a hold.
const (
	AgentFailed            HoldReason = "agent-failed"
	BaseDeleted            HoldReason = "base-deleted"
	BaseRewritten          HoldReason = "base-rewritten"
	BranchTaken            HoldReason = "branch-taken"
	BudgetExhausted        HoldReason = "budget-exhausted"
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
}

// Merge asks a person to merge Theirs into Branch and push the result.
type Merge struct {
	Branch string   `json:"branch"`
	Theirs Commit   `json:"theirs"`
	Paths  []string `json:"paths"`
}

// Cost is what agents have used. Money is known only where every round reported it.
type Cost struct {
	Time          time.Duration `json:"time,omitzero"`
	Tokens        int64         `json:"tokens,omitzero"`
	USD           float64       `json:"usd,omitzero"`
	TokensUnknown bool          `json:"tokensUnknown,omitzero"` // some round did not say
	USDUnknown    bool          `json:"usdUnknown,omitzero"`
}

// Plus adds two costs.
func (c Cost) Plus(o Cost) Cost {
	return Cost{c.Time + o.Time, c.Tokens + o.Tokens, c.USD + o.USD,
		c.TokensUnknown || o.TokensUnknown, c.USDUnknown || o.USDUnknown}
}
