package toolbox

import (
	"errors"
	"fmt"
	"slices"

	"sluice/workflow"
)

type reply struct {
	Thread int64  `json:"thread" jsonschema:"its number, as your prompt gives it"`
	Text   string `json:"text" jsonschema:"what you did, or why not, in a few sentences"`
}

func (t *Toolbox) replyInThread(args reply) (string, error) {
	switch {
	case len(t.Threads) == 0:
		return "", errors.New("no review thread waits for a reply: say it in your summary")
	case !slices.Contains(t.Threads, args.Thread):
		return "", fmt.Errorf("thread %d does not wait for a reply: give one of %v", args.Thread, t.Threads)
	}
	if err := checkRequired("text", &args.Text, maxText); err != nil {
		return "", err
	}
	t.report.Account.AddReplies(workflow.ThreadReply(args))
	return "Recorded. It is posted once your work is pushed.", nil
}
