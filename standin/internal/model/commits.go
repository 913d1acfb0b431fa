package model

import (
	"cmp"
	"time"

	"sluice/standin/internal/git"
)

// The account that commits for GitHub itself.
const (
	webFlowID    = 19864447
	webFlowEmail = "noreply@github.com"
)

// Identity is an author or a committer, as a request names one.
type Identity struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

// Credit is whom a request names for its commit, if anybody.
type Credit struct {
	Author    *Identity `json:"author"`
	Committer *Identity `json:"committer"`
	Signature string    `json:"signature"`
}

func (i *Identity) or(usual git.Signature) git.Signature {
	if i == nil {
		return usual
	}
	return git.Signature{Name: cmp.Or(i.Name, usual.Name), Email: cmp.Or(i.Email, usual.Email), When: cmp.Or(i.Date, usual.When)}
}

// WriteCommit makes a commit for a request to the API. GitHub signs only an App's, and only if it names nobody.
func (r *Repository) WriteCommit(by *User, draft git.Draft, credit Credit) (*git.Commit, error) {
	if err := r.Need(by, Write); err != nil {
		return nil, err
	}
	draft.Author = credit.Author.or(by.Signature())
	draft.Committer = credit.Committer.or(draft.Author)
	switch {
	case credit.Signature != "":
		return r.Git.WriteWith(draft, func(string) string { return credit.Signature })
	case by.App != nil && credit == Credit{}:
		return r.writeAsGitHub(draft)
	}
	return r.Git.Write(draft)
}

func (r *Repository) writeAsGitHub(draft git.Draft) (*git.Commit, error) {
	draft.Committer = git.Signature{Name: "GitHub", Email: webFlowEmail, When: Now()}
	return r.Git.WriteSigned(draft)
}

// EditFiles commits to a branch as GitHub's editor does, which signs for the person.
func (r *Repository) EditFiles(by *User, branch, message string, files map[string]string) (*git.Commit, error) {
	tip := r.Git.Branch(branch)
	if tip == nil {
		return nil, ErrNotFound
	}
	commit, err := r.writeAsGitHub(git.Draft{Parents: []*git.Commit{tip}, Files: files, Message: message, Author: by.Signature()})
	if err != nil {
		return nil, err
	}
	return commit, r.SetRef(Pusher{User: by}, git.Heads+branch, commit.SHA)
}
