package workflow

import "sluice/workflow/command"

// Event is something that happened: a person's act, news from GitHub, or a job's outcome.
type Event interface{ apply(*step) }

// Submitted is a workflow that somebody handed in, already read and checked.
type Submitted struct {
	Origin     Origin
	Plan       *Plan // nil if there are faults
	Faults     []Fault
	Background Background
	Again      command.Command // what an edit repeats, if there are faults
	DryRun     bool            // /validate
	Resume     bool
}

// Commanded is a command, however it was given.
type Commanded struct {
	Order
	Subject Subject // of the pull request or check; zero on the issue
}

// Misspoke is a command that could not be understood.
type Misspoke struct {
	Origin  Origin
	Problem command.Problem
}

// Ticked is an edit of a form's comment.
type Ticked struct {
	Origin        Origin
	Subject       Subject
	Form          int
	Before, After Sheet
}

// IssueClosed is the issue being closed.
type IssueClosed struct {
	Origin   Origin
	Indirect bool // by a bot, a commit or a pull request
}

// IssueReopened is the issue being opened again.
type IssueReopened struct{}

// PullOpened is one of Sluice's pull requests being opened, or opened again.
type PullOpened struct {
	Subject Subject `json:"subject"`
	Number  int     `json:"number"`
	Head    Commit  `json:"head,omitzero"`
	Again   bool    `json:"again,omitzero"`
}

// PullEnded is one of Sluice's pull requests being merged or closed.
type PullEnded struct {
	Subject  Subject `json:"subject"`
	Pull     Pull    `json:"pull"`
	Origin   Origin  `json:"origin,omitzero"`   // zero if Sluice itself did it
	BaseGone bool    `json:"baseGone,omitzero"` // GitHub closes a pull request in the name of whoever deleted its base
}

// HeadMoved is a person's push to one of a run's branches.
type HeadMoved struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
	Head   Head   `json:"head"`
}

// Deployed is news of a deployment of a task's commit.
type Deployed struct {
	Subject Subject
	Preview Preview
}

// PreviewOverdue is the end of a task's wait for its preview.
type PreviewOverdue struct {
	Subject Subject `json:"subject"`
	Epoch   int     `json:"epoch"`
	Round   int     `json:"round"`
}

// Placed is a run's new place in its queue.
type Placed struct {
	Run   string `json:"run"`
	Place Place  `json:"place"`
}

// Overtaken is a decision on a workflow further up the queue that reaches this one.
type Overtaken struct {
	Run string `json:"run"`
	Departure
}

// Shown says that GitHub shows the last state of a run that has been swept.
type Shown struct {
	Run string `json:"run"`
}

// Ticket names a job. Its outcome carries the ticket back.
type Ticket struct {
	Subject Subject `json:"subject"`
	Job     JobID   `json:"job"`
}

// Begun is the outcome of [Begin].
type Begun struct {
	Ticket
	Start  Commit `json:"start,omitzero"`
	From   Commit `json:"from,omitzero"` // the tip of a resumed branch
	Target string `json:"target,omitzero"`
	Base   Commit `json:"base,omitzero"` // the last commit of the target branch that Start holds
	Hold   *Hold  `json:"hold,omitzero"`
}

// Prepared is the outcome of [Prepare]: a branch, a clash or a hold.
type Prepared struct {
	Ticket
	Baseline Commit `json:"baseline,omitzero"`
	Head     Commit `json:"head,omitzero"`
	Clash    *Clash `json:"clash,omitzero"`
	Hold     *Hold  `json:"hold,omitzero"`
	Taken    Taken  `json:"taken,omitzero"` // by an update
}

// Taken is what an [Intake] found.
type Taken struct {
	Tip      Commit `json:"tip"`               // of the target branch
	Merged   Commit `json:"merged"`            // Tip, or the copy of it
	Replayed bool   `json:"replayed,omitzero"` // the work now has Tip's history in place of its own
}

// Asked is a form that an agent raised while its job goes on. With none, the agent has
// dropped its live request.
type Asked struct {
	Ticket
	Form *Form `json:"form"`
}

// Worked is the outcome of [Work].
type Worked struct {
	Ticket
	Failure     *Hold `json:"failure,omitzero"`
	Interrupted bool  `json:"interrupted,omitzero"` // by a person, or by the server shutting down
	CutShort    bool  `json:"cutShort,omitzero"`    // its command did not come to an end of its own

	From      Commit       `json:"from,omitzero"`      // the head that it started on
	Head      Commit       `json:"head,omitzero"`      // the head that it left
	Committed bool         `json:"committed,omitzero"` // Head is this round's commit
	Changed   bool         `json:"changed,omitzero"`   // it changed a file
	Changes   []FileChange `json:"changes,omitzero"`   // from the baseline; in a shared workspace, this round's
	Delivers  bool         `json:"delivers,omitzero"`  // Head differs from the run's start
	Unpushed  *Kept        `json:"unpushed,omitzero"`
	Snapshot  *Snapshot    `json:"snapshot,omitzero"` // work that clashed with a person's push
	Captured  bool         `json:"captured,omitzero"` // its workspace was read, which gave LeftOut and Files
	LeftOut   []LeftOut    `json:"leftOut,omitzero"`
	Files     string       `json:"files,omitzero"` // where the files are stored that it left for a later step

	Output       string   `json:"output,omitzero"` // a command's output or an agent's summary
	RefusedHosts []string `json:"refusedHosts,omitzero"`
	Cost         Cost     `json:"cost,omitzero"`

	Reached    bool    `json:"reached,omitzero"` // the prompt got to the agent
	Told       []int   `json:"told,omitzero"`    // the notes that did
	Session    Session `json:"session,omitzero"`
	Afresh     bool    `json:"afresh,omitzero"` // its session was lost, and the agent got the story in a fresh one
	Account    Account `json:"account,omitzero"`
	Form       *Form   `json:"form,omitzero"`
	Released   bool    `json:"released,omitzero"` // nobody answered its live form in time
	Assignment string  `json:"assignment,omitzero"`
	Done       bool    `json:"done,omitzero"` // the lead is satisfied
}

// Tidied is the outcome of [Tidy].
type Tidied struct {
	Ticket
	Placeholder Commit     `json:"placeholder,omitzero"`
	Snapshots   []Snapshot `json:"snapshots,omitzero"`
	Hold        *Hold      `json:"hold,omitzero"`
}

// Measured is the outcome of [Measure].
type Measured struct {
	Subject Subject      `json:"subject"`
	Commit  Commit       `json:"commit"`
	Changes []FileChange `json:"changes,omitzero"`
}

// Landed is the outcome of [Land].
type Landed struct {
	Ticket
	Head     Commit   `json:"head,omitzero"`
	Delivers bool     `json:"delivers,omitzero"`
	Merged   []TaskID `json:"merged,omitzero"` // into their base branches
	Landed   []TaskID `json:"landed,omitzero"` // into the integration branch
	Slips    []Slip   `json:"slips,omitzero"`
	Clash    *Clash   `json:"clash,omitzero"`
	Clashing TaskID   `json:"clashing,omitzero"`
	Hold     *Hold    `json:"hold,omitzero"`
}

// Slip is commits that no decision covers, saved before their branch was moved or deleted.
type Slip struct {
	Task     TaskID   `json:"task,omitzero"`
	Branch   string   `json:"branch"`
	Snapshot Snapshot `json:"snapshot"`
}

// Resolved is the outcome of [Resolve]. With neither a commit nor a hold, it was stopped.
type Resolved struct {
	Ticket
	Commit   Commit `json:"commit,omitzero"`
	ByPerson bool   `json:"byPerson,omitzero"`
	Hold     *Hold  `json:"hold,omitzero"`
	Cost     Cost   `json:"cost,omitzero"`
}

// Consulted is the outcome of [Consult].
type Consulted struct {
	Ticket
	Text    string `json:"text,omitzero"`
	Afresh  bool   `json:"afresh,omitzero"` // as in [Worked]
	Failure *Hold  `json:"failure,omitzero"`
	Cost    Cost   `json:"cost,omitzero"`
}

// Swept is the outcome of [Sweep].
type Swept struct {
	Ticket
	Slips []Slip   `json:"slips,omitzero"`
	Left  []string `json:"left,omitzero"` // branches that a person has pushed to since the run
}
