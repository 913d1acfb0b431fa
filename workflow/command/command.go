// Package command holds the table of slash commands and finds them in what people write.
package command

// Name is a command's name without its slash. An alias is parsed to the name it stands for.
type Name string

// The commands.
const (
	Submit         Name = "submit"
	Validate       Name = "validate"
	Plan           Name = "plan"
	Update         Name = "update"
	RunCI          Name = "run-ci"
	Accept         Name = "accept"
	RequestChanges Name = "request-changes"
	Rework         Name = "rework"
	Revise         Name = "revise"
	Cancel         Name = "cancel"
	Defer          Name = "defer"
	Reject         Name = "reject"
	Pause          Name = "pause"
	Stop           Name = "stop"
	Continue       Name = "continue"
	Allow          Name = "allow"
	Goto           Name = "goto"
	Answer         Name = "answer"
	Confirm        Name = "confirm"
	Decline        Name = "decline"
	Ask            Name = "ask"
	Review         Name = "review"
	Tell           Name = "tell"
	Amend          Name = "amend"
	Include        Name = "include"
	Arbiter        Name = "arbiter"
	Apply          Name = "apply"
	Status         Name = "status"
	Logs           Name = "logs"
	Inbox          Name = "inbox"
	Help           Name = "help"
)

// Code says what happens to a task's work. The zero value is the command's default.
type Code string

// The values of --code.
const (
	CodeKeep     Code = "keep"
	CodeNone     Code = "none"
	CodeSnapshot Code = "snapshot"
	CodeDiscard  Code = "discard"
)

// Downstream says what happens to whatever waits for a task or a workflow.
type Downstream string

// The values of --downstream.
const (
	Proceed Downstream = "proceed"
	Hold    Downstream = "hold"
	Cascade Downstream = "cascade"
)

// Selector is a way to pick tasks.
type Selector string

// The selectors. With none, Command.IDs are the tasks themselves.
const (
	Only  Selector = "only"
	Below Selector = "below"
	Above Selector = "above"
	From  Selector = "from"
	Upto  Selector = "upto"
)

// Command is one command with its options.
type Command struct {
	Name       Name       `json:"name"`
	IDs        []int      `json:"ids,omitzero"` // leading ids, or the selector's
	Selector   Selector   `json:"selector,omitzero"`
	Workflow   bool       `json:"workflow,omitzero"`
	Code       Code       `json:"code,omitzero"`
	Downstream Downstream `json:"downstream,omitzero"`
	Kill       bool       `json:"kill,omitzero"`      // -k
	AfterStep  bool       `json:"afterStep,omitzero"` // -p
	Yes        bool       `json:"yes,omitzero"`       // -y
	Lines      int        `json:"lines,omitzero"`     // /logs -n
	MaxRounds  int        `json:"maxRounds,omitzero"` // /continue --max-rounds
	Form       int        `json:"form,omitzero"`      // --form: which of two open forms is answered
	AsPrompt   bool       `json:"asPrompt,omitzero"`  // /submit --prompt
	FromPlan   bool       `json:"fromPlan,omitzero"`  // /submit --plan
	Resume     bool       `json:"resume,omitzero"`    // /submit --resume
	Mention    bool       `json:"mention,omitzero"`   // /submit, written as a mention of the App
	Addressed  bool       `json:"addressed,omitzero"` // it follows a mention, so it is meant for no other bot
	Retarget   bool       `json:"retarget,omitzero"`  // /continue --retarget
	Now        bool       `json:"now,omitzero"`       // /continue --now
	ForRun     bool       `json:"forRun,omitzero"`    // /run-ci --run
	Budget     Budget     `json:"budget,omitzero"`    // /continue --budget
	AllGated   bool       `json:"allGated,omitzero"`  // /submit --task-auto-accepted none
	AllAuto    bool       `json:"allAuto,omitzero"`   // /submit --task-auto-accepted always
	Message    string     `json:"message,omitzero"`   // for /goto it starts with the stage's name
	ForCommit  bool       `json:"forCommit,omitzero"` // /accept -m: Message is for the commit, and is no note
	Numbered   bool       `json:"numbered,omitzero"`  // on a task's pull request, the message starts where and as ids would
}

// Place is where a command was written.
type Place int

// The places.
const (
	OnIssue    Place = iota // or on the delivery pull request: leading numbers are task ids
	OnTaskPull              // leading numbers are part of the message
)

// Problem is a command that cannot be understood.
type Problem struct {
	Name  Name     `json:"name,omitzero"` // the command meant, as far as that is known
	Cause string   `json:"cause"`         // one plain sentence, with names in `backticks`
	Try   []string `json:"try,omitzero"`  // commands that would work, each on one line
}

func (p *Problem) Error() string { return p.Cause }
