package workflow

// Effect is something for the caller to do. Each can be repeated without harm.
type Effect interface{ effect() }

// Begin finds the run's starting commit and creates its integration branch.
type Begin struct {
	Ticket
	BaseRef     string   `json:"baseRef"`
	Integration string   `json:"integration"`
	Resumed     *Resumed `json:"resumed,omitzero"` // takes the place of BaseRef
}

// Message is the text of a commit.
type Message struct {
	Text       string `json:"text"`  // people's words, which must stay text
	Stamp      string `json:"stamp"` // RUN/ID/ROUND
	AcceptedBy string `json:"acceptedBy,omitzero"`
}

// Prepare merges Pieces into Start to make a task's baseline, and creates its branches.
// With no Base the task works on the integration branch, whose tip is its baseline. An update
// then merges Pieces and its target into that.
type Prepare struct {
	Ticket
	Start  Commit   `json:"start"`
	Pieces []Commit `json:"pieces,omitzero"`
	Branch string   `json:"branch"`
	Base   string   `json:"base,omitzero"`
	Head   Commit   `json:"head,omitzero"`   // as last seen; used only if the integration branch has been deleted
	Within []Commit `json:"within,omitzero"` // an update's: the results that the branch holds
	Intake
	Message Message `json:"message"`
}

// Intake says how a branch takes the target branch in. If that no longer holds Known, it has been
// rewritten, and a merge would bring back what it dropped. Then a copy of its files, as a child of
// Known, is merged in its place, and the result goes on top of it as one commit.
type Intake struct {
	Target string `json:"target,omitzero"`
	Known  Commit `json:"known,omitzero"`
	Copy   string `json:"copy,omitzero"`  // the branch for that copy
	Stays  bool   `json:"stays,omitzero"` // other branches have yet to be merged into this one, so it keeps its history
}

// Turn is one run of an agent.
type Turn struct {
	Role      Role    `json:"role"`
	Agent     Agent   `json:"agent"`
	AsksFirst bool    `json:"asksFirst,omitzero"`
	Session   Session `json:"session,omitzero"` // zero: a fresh one
	Prompt    string  `json:"prompt"`
	Story     string  `json:"story,omitzero"` // the prompt for a fresh session, should Session be lost
	Notes     []int   `json:"notes,omitzero"` // those that the prompt holds
	Criteria  int     `json:"criteria,omitzero"`
	Answered  []*Form `json:"answered,omitzero"`  // live forms that were answered after the agent was released
	Allowance Budget  `json:"allowance,omitzero"` // what is left for this turn
}

// Work runs one step of a task, an agent's turn or else a command, and pushes what it made.
type Work struct {
	Ticket
	Site     Site   `json:"site"`
	Stage    string `json:"stage"`
	Turn     *Turn  `json:"turn,omitzero"`
	Command  string `json:"command,omitzero"`
	Feedback string `json:"feedback,omitzero"`
	// Verifies says that the command is a check: only its changes to tracked files are committed,
	// and it must then pass without changing more.
	Verifies bool `json:"verifies,omitzero"`
	// Guards are further checks. Each must pass on the result, unless it fails on Baseline too.
	Guards []string `json:"guards,omitzero"`
	// Undo lists the commits of the command's unfinished runs, oldest first. It starts without their changes.
	Undo       []Commit `json:"undo,omitzero"`
	Files      string   `json:"files,omitzero"`      // stored files that it starts with, beside its commit
	KeepsFiles bool     `json:"keepsFiles,omitzero"` // a later step gets the files that this one leaves

	Branch       string  `json:"branch"`
	Head         Commit  `json:"head"` // as last seen; used only if the branch has been deleted
	Baseline     Commit  `json:"baseline"`
	Shared       bool    `json:"shared,omitzero"`
	Replace      Commit  `json:"replace,omitzero"` // if this is still the head, the new commit takes its place
	Unpushed     *Kept   `json:"unpushed,omitzero"`
	AlwaysCommit bool    `json:"alwaysCommit,omitzero"` // also if no file changed, provided that it ends well
	Message      Message `json:"message"`
	Resolver     Turn    `json:"resolver"` // for a clash with what a person pushes meanwhile
	Snapshot     string  `json:"snapshot"` // the branch for its work if that clash stays
}

// Tidy snapshots a task's branch and puts it back to its baseline, in one push.
type Tidy struct {
	Ticket
	Branch   string  `json:"branch"`
	Head     Commit  `json:"head"` // as last seen; used only if the branch has been deleted
	Baseline Commit  `json:"baseline"`
	Snapshot string  `json:"snapshot"`
	Discard  Commit  `json:"discard,omitzero"` // no snapshot if this is the head
	Bare     bool    `json:"bare,omitzero"`    // its pull request has other commits, and so needs no placeholder
	Unpushed *Kept   `json:"unpushed,omitzero"`
	Message  Message `json:"message"`
}

// Measure lists what a task has changed once a person has pushed to it.
type Measure struct {
	Subject  Subject `json:"subject"`
	Baseline Commit  `json:"baseline"`
	Commit   Commit  `json:"commit"`
}

// Land merges accepted results into their base branches and the integration branch.
type Land struct {
	Ticket
	Integration string    `json:"integration"`
	Start       Commit    `json:"start"`
	Head        Commit    `json:"head"`            // as last seen; used only if the branch has been deleted
	Within      []Commit  `json:"within,omitzero"` // the results that it already holds
	Results     []Landing `json:"results"`
}

// Landing is one accepted result. It skips the base branch if Base is empty, and the
// integration branch if Pieces is.
type Landing struct {
	Task     TaskID   `json:"task"`
	Commit   Commit   `json:"commit"`
	Branch   string   `json:"branch"`
	Base     string   `json:"base,omitzero"`
	Baseline Commit   `json:"baseline"`
	Pieces   []Commit `json:"pieces,omitzero"`
	Snapshot string   `json:"snapshot"` // the branch for commits that slipped in after Commit
	Message  Message  `json:"message"`
}

// Resolve makes the merge commit for a clash and pushes it to Branch. It takes a person's
// resolution if that branch holds one, and otherwise has an agent try.
type Resolve struct {
	Ticket
	Clash   Clash   `json:"clash"`
	Branch  string  `json:"branch"`
	Site    Site    `json:"site"`
	Turn    Turn    `json:"turn"`
	Message Message `json:"message"`
}

// Consult runs an agent on a read-only copy of a task, and keeps nothing but its reply.
type Consult struct {
	Ticket
	Site   Site   `json:"site"`
	Turn   Turn   `json:"turn"`
	Branch string `json:"branch"`
	Commit Commit `json:"commit"`
}

// Sweep deletes an ended run's spent branches and its agents' sessions.
type Sweep struct {
	Ticket
	Branches []Spent `json:"branches,omitzero"`
}

// Spent is a branch that can go. If its files differ from those of every Known commit, it is
// saved as Snapshot first. With no Snapshot, one that a person has pushed to is left alone.
type Spent struct {
	Task     TaskID   `json:"task,omitzero"`
	Branch   string   `json:"branch"`
	Known    []Commit `json:"known"` // the last is where the branch started
	Snapshot string   `json:"snapshot"`
}

// Signal reaches a job while it runs: a note for its agent or, with none, the order to stop.
type Signal struct {
	Ticket
	Note *Note `json:"note,omitzero"`
	// Exhausted says that others have used the budget up, so the agent may make no further call to its model.
	Exhausted bool `json:"exhausted,omitzero"`
}

// Look reads a branch's real head, and reports a person's push as [HeadMoved].
type Look struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
}

// AwaitPreview sends its event once a preview has taken too long.
type AwaitPreview struct{ Overdue PreviewOverdue }

// React gives a command its thumbs-up.
type React struct {
	Node string `json:"node"`
}

// Dismiss takes back a submitter's approval of their own delivery, if its base requires a review.
type Dismiss struct {
	Pull   int    `json:"pull"`
	Review int64  `json:"review"`
	Base   string `json:"base"`
}

// ShowHelp posts the list of commands.
type ShowHelp struct {
	Thread int `json:"thread"`
}

// ShowLogs posts the end of a task's log.
type ShowLogs struct {
	Thread  int     `json:"thread"`
	Subject Subject `json:"subject"`
	Lines   int     `json:"lines"`
}

// ShowInbox posts what waits for a person in the whole repository.
type ShowInbox struct {
	Thread int `json:"thread"`
}

func (Begin) effect()          {}
func (Prepare) effect()        {}
func (Work) effect()           {}
func (Tidy) effect()           {}
func (Measure) effect()        {}
func (Land) effect()           {}
func (Resolve) effect()        {}
func (Consult) effect()        {}
func (Sweep) effect()          {}
func (Signal) effect()         {}
func (Look) effect()           {}
func (AwaitPreview) effect()   {}
func (Dismiss) effect()        {}
func (React) effect()          {}
func (ShowHelp) effect()       {}
func (ShowLogs) effect()       {}
func (ShowInbox) effect()      {}
func (Reply) effect()          {}
func (Report) effect()         {}
func (SnapshotNotice) effect() {}
func (AgentReply) effect()     {}
func (Arrival) effect()        {}
func (Departure) effect()      {}
