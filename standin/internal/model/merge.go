package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// MergeMethod is one of the merge button's choices.
type MergeMethod string

const (
	byMerge  MergeMethod = "merge"
	bySquash MergeMethod = "squash"
	byRebase MergeMethod = "rebase"
)

// MergeRequest is the body of a request to merge.
type MergeRequest struct {
	Title   string      `json:"commit_title"`
	Message string      `json:"commit_message"`
	SHA     string      `json:"sha"`
	Method  MergeMethod `json:"merge_method"`
}

var errNotMergeable = Refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")

// Mergeable reports whether an open pull request merges cleanly into its base as it is now.
func (r *Repository) Mergeable(p *Pull) (bool, error) {
	_, err := r.Git.MergeTree(r.Git.Branch(p.BaseRef), p.Head)
	if errors.Is(err, git.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// Merge presses a pull request's merge button.
func (r *Repository) Merge(by *User, p *Pull, request MergeRequest) error {
	switch {
	case r.Role(by) < Write:
		return r.Need(by, Write)
	case p.State == Closed:
		return errNotMergeable
	case p.Draft:
		return Refuse(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	case request.SHA != "" && request.SHA != p.Head.SHA:
		return Refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if err := r.checkMergeRules(by, p); err != nil {
		return err
	}
	result, err := r.mergeCommit(by, p, request)
	if errors.Is(err, git.ErrConflict) {
		return errNotMergeable
	} else if err != nil {
		return err
	}
	if err := r.checkMergedCommits(by, p, request.Method, result); err != nil {
		return err
	}
	return r.moveRefs(by, []git.Update{r.Git.Move(git.Heads+p.BaseRef, result.SHA)}, p)
}

func (r *Repository) mergeCommit(by *User, p *Pull, request MergeRequest) (*git.Commit, error) {
	base := r.Git.Branch(p.BaseRef)
	tree, err := r.Git.MergeTree(base, p.Head)
	if err != nil {
		return nil, err
	}
	commits := git.Compare(base, p.Head).Ahead
	draft := git.Draft{Tree: tree}
	var title, message string
	switch request.Method {
	case "", byMerge:
		draft.Parents, draft.Author = []*git.Commit{base, p.Head}, by.Signature()
		title, message = fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, r.HeadRepo(p).Owner.Login, p.HeadRef), p.Title
	case bySquash:
		draft.Parents, draft.Author = []*git.Commit{base}, p.Author.Signature()
		title, message = r.squashMessage(p, commits)
	case byRebase:
		return r.Git.Rebase(base, commits, by.Signature())
	default:
		return nil, Invalid("PullRequest", "merge_method", "")
	}
	draft.Message = strings.TrimSpace(cmp.Or(request.Title, title) + "\n\n" + cmp.Or(request.Message, message))
	return r.writeAsGitHub(draft)
}

// squashMessage is GitHub's default: a lone commit's own message, or else the pull request's title over a
// list of the messages. Merges are left out, and other authors are credited.
func (r *Repository) squashMessage(p *Pull, commits []*git.Commit) (title, body string) {
	commits = lists.Keep(commits, func(c *git.Commit) bool { return len(c.Parents) < 2 })
	var credits []string
	title = p.Title
	for _, c := range commits {
		body += "* " + c.Message + "\n\n"
		if r.hub.UserByEmail(c.Author.Email) != p.Author {
			credits = lists.Union(credits, fmt.Sprintf("Co-authored-by: %s <%s>", c.Author.Name, c.Author.Email))
		}
	}
	if len(commits) == 1 {
		title, body, _ = strings.Cut(commits[0].Message+"\n\n", "\n")
	} else if len(credits) > 0 {
		body += "---------\n\n"
	}
	return fmt.Sprintf("%s (#%d)", title, p.Number), strings.TrimSpace(body + strings.Join(credits, "\n"))
}

// deleteMergedHead is the one deletion of a branch that retargets the pull requests into it.
func (r *Repository) deleteMergedHead(by *User, p *Pull) error {
	deletion := r.Git.Move(git.Heads+p.HeadRef, git.Zero)
	gone := deletion.Old == git.Zero || r.Git.Branch(p.BaseRef) == nil
	inUse := len(openOnly(r.pullsFrom[p.HeadRef])) > 0
	if !r.DeleteBranchOnMerge || p.Fork != nil || gone || inUse || r.checkUpdate(Pusher{User: by}, deletion, 1).Reason != "" {
		return nil
	}
	for _, stacked := range openOnly(r.pullsInto[p.HeadRef]) {
		r.emitOn(stacked.Issue, Event{Action: "edited", Sender: by, Changes: r.retarget(stacked, p.BaseRef)})
	}
	return r.moveRefs(by, []git.Update{deletion}, nil)
}

func (r *Repository) markMerged(by *User, p *Pull, result *git.Commit) {
	p.MergeCommit = result
	r.closeIssue(p.Issue, Closing{By: by}, "")
	if p.BaseRef == r.DefaultBranch {
		r.closeByKeyword(markdownCode.ReplaceAllString(p.Body, "\n"), Closing{By: by, Pull: p})
	}
}

var (
	closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+` +
		`(?:#|GH-|([\w.-]+/[\w.-]+)#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)
	markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

func (r *Repository) closeByKeyword(text string, closing Closing) {
	for _, match := range closingKeyword.FindAllStringSubmatch(text, -1) {
		repo := match[1] + match[2]
		number, _ := strconv.ParseInt(match[3], 10, 64)
		issue, err := r.Issue(number)
		if err == nil && issue.Pull == nil && (repo == "" || strings.EqualFold(repo, r.FullName())) {
			r.closeIssue(issue, closing, "")
		}
	}
}
