package trust

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/command"
)

// mostLinks bounds the requests that one /include costs.
const mostLinks = 10

// Link names a comment, a review or an inline comment in the repository.
type Link struct {
	Thread int
	Kind   Kind
	ID     int64
}

var (
	address = regexp.MustCompile("(?i)https?://[^\\s\\pZ\\p{Cf}<>()\\[\\]`\"',;]+")
	// postPath is what follows the repository in a post's address, also on the tab of a pull request's files.
	postPath = regexp.MustCompile(`^(?:issues|pull)/(\d{1,9})(?:[/?][^#]*)?#(issuecomment-|pullrequestreview-|discussion_r|r)(\d{1,18})$`)
	kinds    = map[string]Kind{"issuecomment-": Comment, "pullrequestreview-": Review, "discussion_r": InlineComment, "r": InlineComment}
)

// Links reads the message of /include. web is the address of the repository's page.
func Links(message, web string) (links []Link, _ *command.Problem) {
	const how = "Choose “Copy link” in the menu of the comment or the review, and put that after `/include`."
	for _, found := range address.FindAllString(message, -1) {
		path, here := strings.CutPrefix(strings.ToLower(strings.TrimRight(found, ".!:")), strings.ToLower(web)+"/")
		parts := postPath.FindStringSubmatch(path)
		switch {
		case !here:
			return nil, refuse("%s is not in this repository", "Quote what matters in a comment of your own.", textutil.Ticked(found))
		case parts == nil:
			return nil, refuse("%s is not the link of a comment or a review", how, textutil.Ticked(path))
		}
		thread, _ := strconv.Atoi(parts[1])
		id, _ := strconv.ParseInt(parts[3], 10, 64)
		links = lists.Union(links, Link{thread, kinds[parts[2]], id})
	}
	switch {
	case len(links) == 0:
		return nil, refuse("%s holds no link", how, textutil.Ticked(message))
	case len(links) > mostLinks:
		return nil, refuse("That is more than %d links", "Give them in several commands.", mostLinks)
	}
	return links, nil
}

// Include returns what a writer's command vouches for: the linked post as they could have read it, and with a
// review its inline comments. Times are in whole seconds, so an edit in the command's own second is too late.
func (r Rule) Include(page Page, link Link, by workflow.Origin) (included []workflow.Inclusion, _ *command.Problem) {
	const again = "Read it as it is now, and then say it again."
	posts := lists.Keep(page.Posts, func(p Post) bool {
		return p.Kind == link.Kind && p.ID == link.ID || link.Kind == Review && p.Review == link.ID
	})
	if len(posts) == 0 {
		return nil, refuse("#%d has no such comment or review", "It may have been deleted.", link.Thread)
	}
	for _, p := range posts {
		remark := page.remark(p)
		remark.Text, remark.IncludedBy = r.Shown(p.Body), by.By
		switch {
		case p.isNote() || p.By == r.App || remark.Text == "":
		case p.At.After(by.At):
			return nil, refuse("That comment on #%d was written after your command", again, link.Thread)
		case !p.Edited.Before(by.At):
			return nil, refuse("That comment on #%d was edited after your command", again, link.Thread)
		default:
			included = append(included, workflow.Inclusion{Remark: remark, Thread: by.Thread})
		}
	}
	if included == nil {
		return nil, refuse("That comment on #%d has no text for an agent", "An approval's note and Sluice's own comments never reach one.", link.Thread)
	}
	return included, nil
}

func refuse(cause, remedy string, args ...any) *command.Problem {
	return &command.Problem{Name: command.Include, Cause: fmt.Sprintf(cause, args...) + ", so nothing was included. " + remedy}
}
