package pages

import (
	"bytes"
	"net/http"
	"path"
	"strings"

	"sluice/gh/standin/internal/git"
)

const (
	maxFileBytes  = 1 << 20
	recentCommits = 10
)

var errNoRevision = refusal{http.StatusNotFound, "There is no such branch or commit. A branch may have been deleted."}

func (v *visit) branches() error {
	tips := map[string]*git.Commit{}
	_ = v.server.ReadGit(func(repo *git.Repo) error { // nothing here fails
		for ref, sha := range repo.Refs() {
			if name, ok := strings.CutPrefix(ref, git.Heads); ok {
				tips[name] = repo.Commit(sha)
			}
		}
		return nil
	})
	return v.render("branches", "Branches", tips)
}

func (v *visit) compare() error {
	span := v.r.PathValue("rest")
	base, head, fromMergeBase := strings.Cut(span, "...")
	if !fromMergeBase {
		base, head, _ = strings.Cut(span, "..")
	}
	found, err := v.readChanges(base, head, fromMergeBase)
	if err != nil {
		return err
	}
	return v.render("compare", "Comparing changes", struct {
		Base, Head string
		Changes    changes
	}{base, head, found})
}

type commitPage struct {
	*git.Commit
	Checks  []check
	Changes changes
}

func (v *visit) commit() error {
	var page commitPage
	err := v.server.ReadGit(func(repo *git.Repo) (err error) {
		if page.Commit = repo.Resolve(v.r.PathValue("rest")); page.Commit == nil {
			return errNoRevision
		}
		page.Changes.Files, err = readDiff(repo, page.FirstParent(), page.Commit)
		return err
	})
	if err != nil {
		return err
	}
	if page.Checks, err = v.readChecks(page.SHA); err != nil {
		return err
	}
	return v.render("commit", subject(page.Message), page)
}

// A treePage shows a folder or a file, as of a branch or commit.
type treePage struct {
	Revision, Path string
	History        []*git.Commit
	Entries        []treeEntry
	Text           string
}

type treeEntry struct{ Name, Address string }

func (v *visit) tree() error {
	var page treePage
	address := strings.TrimSuffix(v.r.PathValue("rest"), "/")
	err := v.server.ReadGit(func(repo *git.Repo) error {
		commit := page.split(repo, address)
		if commit == nil {
			return errNoRevision
		}
		object := repo.At(commit, page.Path)
		if object == nil {
			return errNotFound
		}
		page.show(object, address)
		for ; page.Path == "" && commit != nil && len(page.History) < recentCommits; commit = commit.FirstParent() {
			page.History = append(page.History, commit)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return v.render("tree", address, page)
}

// split finds where the revision ends and the path starts: both may hold slashes.
func (p *treePage) split(repo *git.Repo, address string) *git.Commit {
	segments := strings.Split(address, "/")
	for n := range segments {
		p.Revision, p.Path = path.Join(segments[:n+1]...), path.Join(segments[n+1:]...)
		if commit := repo.Resolve(p.Revision); commit != nil {
			return commit
		}
	}
	return nil
}

func (p *treePage) show(object *git.Object, address string) {
	switch {
	case object.Type == "tree":
		for _, entry := range object.Entries() {
			name := entry.Name
			if entry.Mode == "40000" {
				name += "/"
			}
			p.Entries = append(p.Entries, treeEntry{name, address + "/" + entry.Name})
		}
	case len(object.Data) > maxFileBytes || bytes.IndexByte(object.Data, 0) >= 0:
		p.Text = "This file is binary or too large to show. Clone the repository to read it."
	default:
		p.Text = string(object.Data)
	}
}
