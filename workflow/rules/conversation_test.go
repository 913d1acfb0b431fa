package rules_test

import (
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/rules/commands"
)

// remark adds to a conversation, in the thread on a file if there is a path. It returns that thread.
func (w *world) remark(by string, on int, path, text string) workflow.ReviewThread {
	if w.talk == nil {
		w.talk = map[int]workflow.Conversation{}
	}
	count, c := 1, w.talk[on]
	for _, other := range w.talk {
		count += len(other)
	}
	r, at := workflow.Remark{By: by, Text: text, URL: fmt.Sprint("comment-", count)}, len(c)
	if by == "eve" {
		r.Text, r.Omitted = "", true
	}
	if path != "" {
		r.Inline = workflow.Inline{Pull: on, Thread: int64(count), Path: path}
	}
	for n, earlier := range c {
		if path != "" && earlier.Inline.Path == path {
			r.Inline, at = earlier.Inline, n+1
		}
	}
	w.talk[on] = slices.Insert(c, at, r)
	return workflow.ReviewThread{Pull: on, Comment: r.Inline.Thread, Path: path}
}

// say makes a plain comment, or gives a command in a review thread.
func (w *world) say(words []string) bool {
	by, on, path, text := words[0], w.thread(words[2]), words[3], words[4]
	switch {
	case on == 0:
		return false
	case words[1] == "asks":
		o := w.origin(workflow.ByReview, by, on)
		c, _ := command.Parse(text, command.OnTaskPull)
		o.Threads = []workflow.ReviewThread{w.remark(by, on, path, c.Message)}
		o.Under = o.Threads[0].Comment
		for n, r := range w.talk[on] {
			w.talk[on][n].Aside = r.Aside || r.Text == c.Message && c.Name == command.Ask
		}
		w.write(o, text)
	default:
		if w.remark(by, on, path, text); on == w.current {
			w.send(w.current, event.Discussed{At: w.now})
		}
	}
	return true
}

func (w *world) resolveThread(words []string) bool {
	c := w.talk[w.thread(words[1])]
	for n := range c {
		c[n].Inline.Resolved = c[n].Inline.Resolved || c[n].Inline.Path == words[0]
	}
	return true
}

// readConversations adds to a writer's command what the runner would have read for it.
func (w *world) readConversations(e *event.Commanded) {
	if !e.Origin.Writer {
		return
	}
	e.Conversations = map[int]workflow.Conversation{}
	for _, thread := range commands.Conversations(w.issue(w.current), e.Invocation, e.Subject) {
		e.Conversations[thread] = slices.Clone(w.talk[thread])
	}
	for _, c := range w.talk {
		if at := slices.IndexFunc(c, func(r workflow.Remark) bool { return r.URL == e.Command.Message }); at >= 0 && e.Command.Name == command.Include {
			c[at].Text, c[at].Omitted, c[at].IncludedBy = "The words of eve.", false, e.Origin.By
		}
	}
}
