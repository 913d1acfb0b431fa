package agent

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"sluice/runner/agent/toolbox"
	"sluice/workflow"
)

// ErrNoSession is wrapped by the error of a turn whose agent can't go on with Turn.Session: it
// keeps no sessions, or does not find this one. Nothing has run, so a new session may follow.
var ErrNoSession = errors.New("the agent can't go on with its session")

// Turn is one prompt, and all that an agent does about it.
type Turn struct {
	Role          workflow.Role
	Model, Effort string // empty for the defaults
	AsksFirst     bool   // Permission requests go to Input. Otherwise they are all allowed.
	Session       string // the session to go on with; empty for a new one
	Prompt        string
	Files         []File        // those that go with the prompt
	Criteria      int           // how many the task has
	Threads       []int64       // the review threads in which it may reply
	Log           io.Writer     // Log gets the conversation in the form of package tasklog. It may be nil.
	Patience      time.Duration // how long the model's rate limit or outage is retried
	// Timeout is how long the caller lets the turn run, and so how long the agent lets a command run.
	// It does not end the turn: the context does. Zero means that there is no limit.
	Timeout time.Duration
	// Redact, if set, is applied to the agent's text before it is clipped or compared. So clipping can't
	// leave half of a secret, and a repeated request equals the form that a person answered.
	Redact func([]byte) []byte
	// CheckMessage, if set, says why the agent's commit can't have a message.
	CheckMessage func(string) error

	SessionUSD float64 // the SessionUSD of the session's last outcome
	// Allowance is what the turn may spend. With that gone, or Exhausted closed, the agent's next
	// call to its model is not made, and the turn ends with ErrBudget.
	Allowance workflow.Budget
	Exhausted <-chan struct{}
	// Spent gets the cost so far, after each call to the model. It must return quickly.
	Spent func(workflow.Cost)

	// Tell interrupts the agent, which goes on in the same session with the message.
	Tell <-chan Message
	// Prepare, if set, makes of a message's text what is sent, and the files that go with it.
	Prepare func(ctx context.Context, text string) (string, []File)
	// Read, if set, serves the tool that reads a linked issue or pull request.
	Read func(ctx context.Context, link string) (string, []File, error)
	// Servers are MCP servers besides Sluice's own, by name. Each handler speaks streamable HTTP.
	Servers map[string]http.Handler
	// Locate, if set, gives the agent a reviewer's tools, and checks where each finding is.
	Locate func(workflow.Finding) (workflow.Finding, error)
	// Raise gets the forms that the agent raises through its tools. A later one replaces the
	// earlier. It must return quickly.
	Raise func(*workflow.Form)
	// Input gets the forms that the live agent waits for, one at a time. It must return when its
	// context ends, which means that the request is void. Any other error releases the agent,
	// and Outcome.Err wraps it. Without Input every such request is declined.
	Input func(context.Context, *workflow.Form) (answers []workflow.Answer, declined bool, err error)
	// Answered are live forms that were answered or declined after a release. Each applies once,
	// if the agent makes the same request again.
	Answered []*workflow.Form
}

// Message is something to tell a working agent.
type Message struct {
	ID   int
	Text string
}

// Outcome is the result of a turn. Every field is valid, even if Err is set.
type Outcome struct {
	// Session is the one to go on with. It is empty if it was new and the prompt was not
	// delivered, since agents don't keep an empty session.
	Session   string
	Delivered bool   // The prompt reached the agent and, if it has one, its model.
	Told      []int  // the messages that were delivered
	Summary   string // its last message, after its last tool call; or what a lead gave finish_task

	Account    workflow.Account
	Attached   []toolbox.File        // the attachments that its reports name
	Assignment string                // the work that a lead gave its worker
	Done       bool                  // A lead declared the task done.
	Review     *workflow.AgentReview // if a reviewer has finished one

	Tokens      int64 // of this turn
	TokensKnown bool
	USD         float64 // of this turn, as the agent prices it
	USDKnown    bool    // If this is false, USD is only a lower bound.
	SessionUSD  float64 // the agent's running total

	MissedTools  bool // The agent never asked for the list of Sluice's tools, so its model can't have had them.
	RefusedHosts []string
	Err          error // nil only if the turn ended well; the context's cause if that ended it
}
