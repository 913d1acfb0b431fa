package workflow

// Reply is a comment that answers a person, in Sluice's own words.
type Reply struct {
	Thread int      `json:"thread"`
	To     string   `json:"to,omitzero"`  // the person to mention
	Text   string   `json:"text"`         // plain sentences, with names in `backticks`; it may quote people
	Try    []string `json:"try,omitzero"` // commands that would work
}

// Report is the comment on a workflow that was validated, or refused for its faults.
type Report struct {
	To     string  `json:"to"`
	Faults []Fault `json:"faults,omitzero"`
	Plan   *Plan   `json:"plan,omitzero"`   // of a valid workflow
	DryRun bool    `json:"dryRun,omitzero"` // /validate
	Resume bool    `json:"resume,omitzero"` // /submit --resume, which no edit repeats
}

// SnapshotNotice says where work was set aside, and how to compare with it and restore it.
type SnapshotNotice struct {
	Subject  Subject  `json:"subject"`
	Thread   int      `json:"thread"`
	Snapshot Snapshot `json:"snapshot"`
	Branch   string   `json:"branch"` // the branch that it was taken from
	Baseline Commit   `json:"baseline"`
	Slipped  bool     `json:"slipped,omitzero"` // it holds commits that came after the decision
}

// AgentReply is an agent's answer to /ask, or the arbiter's proposal.
type AgentReply struct {
	Subject Subject `json:"subject"`
	Thread  int     `json:"thread"`
	To      string  `json:"to,omitzero"`
	Role    Role    `json:"role"`
	Text    string  `json:"text"`
	Apply   string  `json:"apply,omitzero"` // the command that applies a proposal
}
