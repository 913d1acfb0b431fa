package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// Conversation words remarks for an agent, with each review thread under its lines and each gap marked.
func Conversation(c workflow.Conversation) string { return strings.Join(remarks(c), "\n\n") }

// remarks words each remark, or each review thread as a whole.
func remarks(c workflow.Conversation) (texts []string) {
	for len(c) > 0 {
		together := leading(c, func(r workflow.Remark) bool { return r.Inline == c[0].Inline })
		switch inline := c[0].Inline; {
		case inline == workflow.Inline{}:
			texts = append(texts, words(together)...)
		case len(together.Gaps()) == len(together):
			texts = append(texts, gap(len(together), " on "+location(inline)))
		default:
			texts = append(texts, threadHeading(inline)+"\n"+strings.Join(words(together), "\n\n")+"\n[End of the thread.]")
		}
		c = c[len(together):]
	}
	return texts
}

func leading(c workflow.Conversation, test func(workflow.Remark) bool) workflow.Conversation {
	if end := slices.IndexFunc(c, func(r workflow.Remark) bool { return !test(r) }); end >= 0 {
		return c[:end]
	}
	return c
}

func words(c workflow.Conversation) (texts []string) {
	for len(c) > 0 {
		r, gaps := c[0], len(leading(c, func(r workflow.Remark) bool { return r.Omitted }))
		switch {
		case gaps > 0:
			texts = append(texts, gap(gaps, ""))
		case r.IncludedBy != "":
			texts = append(texts, fmt.Sprintf("%s wrote, and %s vouches for it:\n%s", cmp.Or(r.By, "Somebody"), r.IncludedBy, r.Text))
		case r.Submits:
			texts = append(texts, r.By+" gave this instruction on starting the work:\n"+r.Text)
		default:
			texts = append(texts, r.By+" wrote:\n"+r.Text)
		}
		c = c[max(1, gaps):]
	}
	return texts
}

// gap names nobody, since a login is its owner's text too.
func gap(count int, where string) string {
	what := "A comment" + where + " is"
	if count > 1 {
		what = fmt.Sprintf("%d comments%s are", count, where)
	}
	return "[" + what + " left out here: you get only what people with write access wrote or vouched for. If the work depends on it, ask, and do not guess.]"
}

func location(inline workflow.Inline) string {
	switch path := cmp.Or(inline.Path, "a file"); {
	case inline.To == 0:
		return path
	case inline.From == inline.To:
		return fmt.Sprintf("%s, line %d", path, inline.To)
	default:
		return fmt.Sprintf("%s, lines %d-%d", path, inline.From, inline.To)
	}
}

func threadHeading(inline workflow.Inline) string {
	text := fmt.Sprintf("Thread %d on %s", inline.Thread, location(inline))
	if inline.Thread == 0 {
		text = fmt.Sprintf("In #%d, on %s", inline.Pull, location(inline))
	}
	if inline.Resolved {
		text += " (resolved)"
	} else if inline.Outdated {
		text += " (outdated: the code has changed since)"
	}
	if inline.To == 0 || inline.Hunk == "" {
		return text + ":"
	}
	return text + ":\n````diff\n" + inline.Hunk + "\n````"
}

// WithRemarks adds remarks to a command's message.
func WithRemarks(message string, c workflow.Conversation) string {
	return strings.TrimSpace(message + "\n\n" + Conversation(c))
}

// Feedback words a person's feedback as an instruction, with what is new on the issue.
func Feedback(item state.FeedbackItem, onIssue workflow.Conversation) string {
	var p page
	switch text := WithRemarks(item.Text, item.Conversation); {
	case item.Text == "" && !slices.ContainsFunc(slices.Concat(item.Conversation, onIssue), workflow.Remark.Asks):
		p.say(WithRemarks(noFeedbackText, item.Conversation))
	case item.Kind == state.Instructed:
		p.say("Go on with the task. " + item.By + " says:\n\n" + text)
	case item.Kind == state.SentBack:
		p.say(item.By + " sent the task back to this stage, because:\n\n" + text)
	default:
		p.say(strings.TrimSpace(item.By + " reviewed the work and requests changes:\n\n" + text))
	}
	return strings.TrimSpace(p.text() + "\n" + NewComments(onIssue))
}

// NewComments tells a session that goes on of the issue's comments that it has not had.
func NewComments(c workflow.Conversation) string {
	var p page
	p.section("New comments", remarks(c)...)
	return strings.TrimSpace(p.text())
}

// AllFeedback joins the task's feedback, oldest first.
func AllFeedback(t *state.Task) string {
	texts := lists.Map(t.Feedback.Items, func(item state.FeedbackItem) string { return WithRemarks(item.Text, item.Conversation) })
	return strings.Join(lists.Without(texts, ""), "\n\n")
}

// InThread words a question that was asked in a review thread, which holds the question too.
func InThread(question string, thread workflow.Conversation) string {
	if len(thread) == 0 {
		return question
	}
	return WithRemarks(question+"\n\nThat was asked here:", thread)
}

// writeThreads asks an agent for its replies. On a person's pull request most threads are not about its work.
func writeThreads(p *page, t *state.Task) {
	if len(t.Feedback.Threads) == 0 {
		return
	}
	title, which := "Review threads that wait for a reply", "Answer each with the `reply_in_thread` tool: say what you did, or why not."
	if t.Mention != nil {
		title, which = "Open review threads", "If what is asked makes you deal with one, say so there with the `reply_in_thread` tool. Leave the others alone."
	}
	lines := lists.Map(t.Feedback.Threads, func(thread workflow.ReviewThread) string {
		return fmt.Sprintf("- Thread %d on %s", thread.Comment, thread.Path)
	})
	p.section(title, strings.Join(lines, "\n"), which+" Keep those replies out of your summary.")
}

// Commit is one that a person has made.
type Commit struct {
	ID              workflow.Commit
	Author, Subject string
}

// mostCommits is how many of people's commits an agent is told of.
const mostCommits = 20

// WithCommits tells an agent of people's commits on its branch, given newest first. A session hears of each once.
func WithCommits(turn job.Turn, commits []Commit) job.Turn {
	unnamed := commits
	if at := slices.IndexFunc(commits, func(c Commit) bool { return c.ID == turn.Session.Named }); at >= 0 {
		unnamed = commits[:at]
	}
	turn.Prompt = withCommits(turn.Prompt, unnamed)
	if turn.FullPrompt != nil {
		turn.FullPrompt = withCommits(turn.FullPrompt, commits)
	}
	return turn
}

func withCommits(p job.Prompt, commits []Commit) job.Prompt {
	if len(commits) == 0 {
		return p
	}
	lines := lists.Map(lists.First(commits, mostCommits), func(c Commit) string {
		return fmt.Sprintf("- %s by %.60q: %.120q", c.ID.Short(), c.Author, c.Subject)
	})
	if len(commits) > mostCommits {
		lines = append(lines, fmt.Sprintf("- and %d earlier ones", len(commits)-mostCommits))
	}
	return with(p, "Commits that people have pushed to this branch, newest first", strings.Join(lines, "\n"),
		"They are in the checkout. Read them with `git show`, build on them, and undo none unless you are asked to.")
}
