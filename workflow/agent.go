package workflow

import (
	"cmp"
	"slices"

	"sluice/lists"
)

// Role is what an agent is there for. It sets the agent's tools and rights.
type Role string

// ReadOnly reports whether an agent in this role may not write to its checkout.
func (r Role) ReadOnly() bool { return r == Talker || r == Arbiter || r == Planner }

// ActsOutside reports whether an agent in this role gets the operator's MCP servers, whose tools can change things
// elsewhere. Only those do whose work is the task's.
func (r Role) ActsOutside() bool { return r == Doer || r == LoopWorker }

// Authors reports whether an agent in this role does a task's work, and so has a session, hears people and gives an account.
func (r Role) Authors() bool { return r == Doer || r == LoopWorker || r == Lead }

// The roles of an agent.
const (
	Doer       Role = "doer"     // does a prompt stage
	LoopWorker Role = "worker"   // does what a loop's lead assigned
	Lead       Role = "lead"     // assigns and checks a loop's work; its changes are dropped
	Reviewer   Role = "reviewer" // judges a change that it did not make; what it writes is dropped
	Resolver   Role = "resolver" // resolves a merge conflict
	Talker     Role = "talker"   // answers /ask, read-only
	Planner    Role = "planner"  // writes a workflow for /plan, read-only
	Arbiter    Role = "arbiter"  // proposes a way out of a hold, read-only
)

// Session is an agent's conversation, which a later round can go on with.
type Session struct {
	ID       string  `json:"id"`
	Blob     string  `json:"blob"`              // where its files are stored
	USD      float64 `json:"usd,omitzero"`      // what the agent last gave as its running total
	Proven   bool    `json:"proven,omitzero"`   // a turn has ended well in it, so the agent has saved it
	Replaces bool    `json:"replaces,omitzero"` // its last turn began it, in place of one that was lost
	Named    Commit  `json:"named,omitzero"`    // the newest of people's commits that it has been told of
}

// Instruction is something to tell a task's agent, kept until a job reports it delivered.
type Instruction struct {
	ID       int    `json:"id"`
	Text     string `json:"text"`
	Feedback bool   `json:"feedback,omitzero"` // it repeats an item of the task's feedback
	Form     *Form  `json:"form,omitzero"`     // the answered form that it tells of
}

// Account is what the agent says of its own work. Sluice has checked none of it.
type Account struct {
	Claims        []Claim  `json:"claims,omitzero"`
	Remaining     []string `json:"remaining,omitzero"`
	Blockers      []string `json:"blockers,omitzero"`
	ReviewRequest string   `json:"reviewRequest,omitzero"` // why it wants a person to look; empty if it does not

	Description Description   `json:"description,omitzero"`
	Replies     []ThreadReply `json:"replies,omitzero"` // those that have yet to be posted
}

// AddReplies takes in replies. Each replaces an earlier one in its thread.
func (a *Account) AddReplies(replies ...ThreadReply) {
	for _, reply := range replies {
		a.Replies = append(lists.Keep(a.Replies, func(r ThreadReply) bool { return r.Thread != reply.Thread }), reply)
	}
}

// ReplyIn returns the reply for a review thread, if there is one.
func (a Account) ReplyIn(thread int64) string {
	if at := slices.IndexFunc(a.Replies, func(r ThreadReply) bool { return r.Thread == thread }); at >= 0 {
		return a.Replies[at].Text
	}
	return ""
}

// Add takes in a turn's account. A turn that broke off takes back nothing that was said before.
func (a *Account) Add(turn Account, complete bool) {
	for _, claim := range turn.Claims {
		a.Claims = append(slices.DeleteFunc(a.Claims, func(c Claim) bool { return c.Criterion == claim.Criterion }), claim)
	}
	if complete || len(turn.Remaining)+len(turn.Blockers) > 0 {
		a.Remaining, a.Blockers = turn.Remaining, turn.Blockers
	}
	a.ReviewRequest = cmp.Or(turn.ReviewRequest, a.ReviewRequest)
	a.Description = a.Description.With(turn.Description)
	a.AddReplies(turn.Replies...)
}

// Claim is an agent's word on one criterion.
type Claim struct {
	Criterion int    `json:"criterion"` // counted from 1
	Met       bool   `json:"met"`
	Evidence  string `json:"evidence"`

	Attachments []Attachment `json:"attachments,omitzero"`
}
