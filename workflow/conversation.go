package workflow

import (
	"slices"

	"sluice/lists"
)

// Remark is something that was said on GitHub, as an agent may read it. Package trust decides what that is.
type Remark struct {
	By   string `json:"by"`
	Text string `json:"text"`
	Node string `json:"node,omitzero"` // of the comment, review or description that it is from
	URL  string `json:"url,omitzero"`  // empty for a command's message

	// Submits marks the message of the command that started the work.
	Submits bool `json:"submits,omitzero"`
	// Omitted marks a gap: the text is left out, and no agent is told whose it was.
	Omitted bool `json:"omitted,omitzero"`
	// Aside marks a question to Sluice, or its answer. It asks nothing of an agent that reads it later.
	Aside      bool   `json:"aside,omitzero"`
	IncludedBy string `json:"includedBy,omitzero"` // the writer who vouched for it
	Inline     Inline `json:"inline,omitzero"`
	Reading    int    `json:"reading,omitzero"` // which of a run's later readings of its issue first had it
}

// Inline says where in a diff a remark stands. It is zero for any other remark.
type Inline struct {
	Pull     int    `json:"pull,omitzero"`
	Thread   int64  `json:"thread,omitzero"` // its first comment; zero for a remark that was taken out of its thread
	Path     string `json:"path,omitzero"`
	From     int    `json:"from,omitzero"` // From and To are zero for a remark on the whole file
	To       int    `json:"to,omitzero"`
	Hunk     string `json:"hunk,omitzero"`
	Outdated bool   `json:"outdated,omitzero"`
	Resolved bool   `json:"resolved,omitzero"`
}

// Key is the same for two readings of a remark, unless its text has changed between them.
func (r Remark) Key() [2]string { return [2]string{r.URL, r.Text} }

// Asks reports whether the remark may call for something from an agent.
func (r Remark) Asks() bool { return !r.Omitted && !r.Aside }

// Conversation is a list of remarks, oldest first, except that those of one review thread stand together.
type Conversation []Remark

// In keeps the remarks of the review threads.
func (c Conversation) In(threads []ReviewThread) Conversation {
	return lists.Keep(c, func(r Remark) bool { return r.in(threads) })
}

// Open leaves out the review threads that are resolved, except for the given ones.
func (c Conversation) Open(except []ReviewThread) Conversation {
	return lists.Keep(c, func(r Remark) bool { return !r.Inline.Resolved || r.in(except) })
}

func (r Remark) in(threads []ReviewThread) bool {
	return slices.ContainsFunc(threads, func(t ReviewThread) bool { return t.Comment == r.Inline.Thread })
}

// Gaps keeps the remarks whose text is left out.
func (c Conversation) Gaps() Conversation {
	return lists.Keep(c, func(r Remark) bool { return r.Omitted })
}

// Has returns a test of whether a remark is among these, with the same text.
func (c Conversation) Has() func(Remark) bool {
	keys := make(map[[2]string]bool, len(c))
	for _, r := range c {
		keys[r.Key()] = true
	}
	return func(r Remark) bool { return keys[r.Key()] }
}

// News keeps what has been sent to no agent. A review thread in which that asks for something
// comes with all the rest that this agent does not know.
func (c Conversation) News(sent, known func(Remark) bool) Conversation {
	asking := map[int64]bool{}
	for _, r := range c {
		if r.Inline.Thread != 0 && r.Asks() && !sent(r) {
			asking[r.Inline.Thread] = true
		}
	}
	return lists.Keep(c, func(r Remark) bool { return asking[r.Inline.Thread] && !known(r) || !r.Aside && !sent(r) })
}

// Threads lists the review threads in which something is asked.
func (c Conversation) Threads() (threads []ReviewThread) {
	for _, r := range c {
		if r.Inline.Thread != 0 && r.Asks() {
			threads = lists.Union(threads, ReviewThread{Pull: r.Inline.Pull, Comment: r.Inline.Thread, Path: r.Inline.Path})
		}
	}
	return threads
}

// Inclusion is a remark that a writer has vouched for with /include, as it stood then.
type Inclusion struct {
	Remark
	Thread int `json:"thread"` // the issue or pull request whose conversation it has joined
}

// ThreadReply is what an agent says in a review thread.
type ThreadReply struct {
	Thread int64  `json:"thread"`
	Text   string `json:"text"`
}
