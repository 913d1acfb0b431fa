package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/textutil"
)

// ReviewThread is the conversation under one inline comment of a review.
type ReviewThread struct {
	Pull    int    `json:"pull"`
	Comment int64  `json:"comment"` // its first
	Path    string `json:"path"`
	Text    string `json:"text"` // what the reviewer wrote
}

// ThreadReply answers in a review thread that a round has dealt with.
type ThreadReply struct {
	Subject Subject      `json:"subject"`
	Thread  ReviewThread `json:"thread"`
	Text    string       `json:"text,omitzero"`   // the agent's
	Commit  Commit       `json:"commit,omitzero"` // set if the round changed the thread's file
}

func (ThreadReply) effect() {}

// replyLine is "Reply 2: …" in a summary, also as an item of a list or in bold.
var replyLine = regexp.MustCompile(`(?im)^[ \t>*_-]*reply (\d{1,4})[*_]*:[*_]*[ \t]*(\S.*)$`)

// threadsText asks an agent for its replies.
func (t *Task) threadsText() string {
	if len(t.Threads) == 0 {
		return ""
	}
	var list strings.Builder
	for n, thread := range t.Threads {
		fmt.Fprintf(&list, "%d. On %s: %s\n", n+1, thread.Path, textutil.Ticked(thread.Text))
	}
	return list.String() + "\nFor each that you deal with, put a line like `Reply N: what you did, or why not` in your summary. " +
		"It is posted in that comment's thread."
}

// replyInThreads passes on the replies in an agent's summary. If a follow-up has changed a thread's
// file and its agent says nothing of that, the thread is still told where to look.
func (s *step) replyInThreads(t *Task, summary string) {
	said := map[int]string{}
	for _, line := range replyLine.FindAllStringSubmatch(summary, -1) {
		number, _ := strconv.Atoi(line[1])
		said[number] = strings.TrimSpace(line[2])
	}
	for n, thread := range t.Threads {
		reply := ThreadReply{Subject: s.run.Subject(t), Thread: thread, Text: said[n+1]}
		if t.FollowsUp() && slices.ContainsFunc(t.Changes, func(c FileChange) bool { return c.Path == thread.Path || c.From == thread.Path }) {
			reply.Commit = t.Head.Commit
		}
		if reply.Text != "" || reply.Commit != "" {
			s.emit(reply)
		}
	}
	t.Threads = nil
}
