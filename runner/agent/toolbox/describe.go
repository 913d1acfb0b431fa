package toolbox

import (
	"errors"
	"regexp"
	"strings"

	"sluice/workflow"
)

// Limits on a description, which is stored for as long as its run lasts.
const (
	maxMessage = 2000
	maxBody    = 8000
)

var (
	// credit is a line such as Co-authored-by, which agents add out of habit. Sluice would only have to defuse it.
	credit = regexp.MustCompile(`(?mi)^[ \t]*[\w-]+-by:.*\n?`)
	// codeOrComment finds a template's hints, and the code in which the same marks are no comment.
	codeOrComment = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|<!--.*?-->")
)

type description struct {
	Message string `json:"commit_message" jsonschema:"for one commit of the whole task: a subject, a blank line, and why, in wrapped lines"`
	Title   string `json:"title,omitempty" jsonschema:"of the pull request, if it should differ from the commit's subject"`
	Body    string `json:"body,omitempty" jsonschema:"of the pull request, in Markdown: what changed, why, and how you checked it"`
}

func (t *Toolbox) describeChange(args description) (string, error) {
	args.Message, args.Title = credit.ReplaceAllString(args.Message, ""), strings.Join(strings.Fields(args.Title), " ")
	args.Body = withoutComments(args.Body)
	err := errors.Join(checkRequired("commit_message", &args.Message, maxMessage),
		checkLength("title", &args.Title, maxLabel), checkLength("body", &args.Body, maxBody))
	subject, _ := workflow.SplitMessage(args.Message)
	if err = errors.Join(err, checkLength("the first line of commit_message", &subject, maxLabel)); err != nil {
		return "", err
	}
	args.Message = workflow.TidyMessage(args.Message)
	if t.CheckMessage != nil {
		if err := t.CheckMessage(args.Message); err != nil {
			return "", err
		}
	}
	t.report.Account.Description = t.report.Account.Description.With(workflow.Description(args))
	return recorded, nil
}

func withoutComments(body string) string {
	if len(body) > 8*maxBody {
		return body // it is refused anyway, and the search is slow on marks that are never closed
	}
	return codeOrComment.ReplaceAllStringFunc(body, func(found string) string {
		if strings.HasPrefix(found, "<") {
			return ""
		}
		return found
	})
}
