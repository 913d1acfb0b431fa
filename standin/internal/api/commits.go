package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// Where GitHub's lists stop.
const (
	maxCommits       = 250
	maxPullFiles     = 3000
	maxComparedFiles = 300
)

var errNoMessage = model.Unprocessable("Invalid request.\n\n\"message\" wasn't supplied.")

func diffText(files []git.File) media {
	texts := wire.List(files, func(f git.File) string { return f.Text })
	return media{"application/vnd.github.diff; charset=utf-8", strings.Join(texts, "")}
}

func listCommits(c *call) (any, error) {
	tip := c.Repo.Git.Resolve(cmp.Or(c.query.Get("sha"), c.Repo.DefaultBranch))
	if tip == nil {
		return nil, model.ErrNotFound
	}
	return page(c, newestFirst(git.Compare(nil, tip).Ahead), c.Commit), nil
}

func getGitCommit(c *call) (any, error) {
	commit := c.Repo.Git.Commit(c.name)
	if commit == nil {
		return nil, model.ErrNotFound
	}
	return c.GitCommit(commit), nil
}

type commitRequest struct {
	model.Credit
	Message string   `json:"message"`
	Tree    string   `json:"tree"`
	Parents []string `json:"parents"`
}

func createCommit(c *call, request commitRequest) (any, error) {
	tree, parents := c.Repo.Git.Object(request.Tree), lists.Map(request.Parents, c.Repo.Git.Commit)
	switch {
	case request.Message == "":
		return nil, errNoMessage
	case tree == nil || tree.Type != "tree":
		return nil, model.Unprocessable("Tree SHA does not exist")
	case slices.Contains(parents, nil):
		return nil, model.Unprocessable("Parent SHA does not exist or is not a commit object")
	}
	draft := git.Draft{Parents: parents, Tree: tree.SHA, Message: request.Message}
	return created(c, c.GitCommit)(c.Repo.WriteCommit(c.by, draft, request.Credit))
}

func getCommit(c *call) (any, error) {
	if c.accepts("sha") {
		return media{"application/vnd.github.sha", c.commit.SHA}, nil
	}
	files, err := c.Repo.Git.Diff(c.commit.FirstParent(), c.commit)
	if c.accepts("diff") {
		return diffText(files), err
	}
	return c.Commit(c.commit).With(wire.Object{"stats": wire.Stats(files), "files": c.Files(lists.First(files, maxComparedFiles), c.commit)}), err
}

func compare(c *call) (any, error) {
	resolve := func(name string) *git.Commit {
		return c.Repo.Git.Resolve(strings.TrimPrefix(name, c.Repo.Owner.Login+":"))
	}
	baseName, headName, _ := strings.Cut(c.name, "...")
	base, head := resolve(baseName), resolve(headName)
	if base == nil || head == nil {
		return nil, model.ErrNotFound
	}
	comparison := git.Compare(base, head)
	if comparison.MergeBase == nil {
		return nil, model.Refuse(http.StatusNotFound, "No common ancestor between %s and %s.", baseName, headName)
	}
	files, err := c.Repo.Git.Diff(comparison.MergeBase, head)
	if c.accepts("diff") {
		return diffText(files), err
	}
	commits := lists.First(comparison.Ahead, maxCommits)
	if c.paged() {
		commits = onePage(c, comparison.Ahead)
	}
	return c.Comparison(base, head, comparison).With(wire.Object{
		"commits": wire.List(commits, c.Commit), "files": c.Files(lists.First(files, maxComparedFiles), head),
	}), err
}

// listPullsOfCommit lists the merged pull requests that brought a commit and, until the commit is
// on the default branch, the open ones that hold it.
func listPullsOfCommit(c *call) (any, error) {
	delivered := c.Repo.Git.Branch(c.Repo.DefaultBranch).Contains(c.commit)
	holding := lists.Keep(c.Repo.Issues, func(i *model.Issue) bool {
		p := i.Pull
		if p == nil || !p.Merged() && (delivered || p.State == model.Closed) {
			return false
		}
		return p.MergeCommit == c.commit || p.Head.Contains(c.commit) && !p.Base.Contains(c.commit)
	})
	return page(c, holding, c.listedPull), nil
}
