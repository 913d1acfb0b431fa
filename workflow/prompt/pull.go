package prompt

import (
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/state"
)

// MentionText is the prompt of every task on a person's pull request. What each is for comes as its feedback.
const MentionText = "Do what is asked below, and no more: the pull request is theirs. If it is a question, answer it and change no file."

// Mention words what a person asks for on their pull request.
func Mention(item state.FeedbackItem, o workflow.Origin) string {
	text := item.Text
	if text == "" {
		text = "Deal with the open review threads and the failing checks."
	}
	if at := slices.IndexFunc(o.Threads, func(t workflow.ReviewThread) bool { return t.Comment == o.Under }); at >= 0 {
		return fmt.Sprintf("%s asks, in thread %d on %s:\n\n%s", item.By, o.Under, o.Threads[at].Path, text)
	}
	return item.By + " asks:\n\n" + text
}
