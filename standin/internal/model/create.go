package model

import (
	"cmp"
	"fmt"
	"path/filepath"

	"sluice/standin/internal/git"
	"sluice/standin/internal/lfs"
)

const firstBranch = "main"

// NewRepo describes a repository that is to be made.
type NewRepo struct {
	Privacy
	Name        string `json:"name"`
	Description string `json:"description"`
	AutoInit    bool   `json:"auto_init"` // gives it a first commit

	Files     map[string]string `json:"-"` // of that commit; a README if nil
	CloneFrom string            `json:"-"` // a local repository to copy instead
}

// CreateRepo makes a repository in an organization. Only its maker has a role in it.
func (h *Hub) CreateRepo(by, org *User, request NewRepo) (*Repository, error) {
	if org.Type != Organization {
		return nil, ErrNotFound
	}
	private, err := request.private()
	if err := cmp.Or(err, required("Repository", "name", request.Name), h.checkName(nil, org, request.Name)); err != nil {
		return nil, err
	}
	r := &Repository{
		Owner: org, Name: request.Name, Description: request.Description, DefaultBranch: firstBranch, Pushed: Now(),
		Protections: map[string]*Protection{}, Statuses: map[*git.Commit][]*Status{},
		hub: h, roles: map[*User]Role{by: Admin}, forks: map[*User]*Repository{},
		pullsFrom: map[string][]*Pull{}, pullsInto: map[string][]*Pull{}, pullsAt: map[*git.Commit][]*Pull{},
		suites: map[*git.Commit][]*CheckSuite{}, pushed: map[*git.Commit]bool{},
	}
	set(&r.Private, private)
	id := int64(firstID)
	if len(h.Repos) > 0 {
		id = h.NextID()
	}
	dir := filepath.Join(h.dir, fmt.Sprint(id))
	if r.LFS, err = lfs.Create(dir + ".lfs"); err != nil {
		return nil, err
	}
	if r.Git, err = git.Create(dir+".git", r.DefaultBranch, request.CloneFrom); err != nil {
		return nil, err
	}
	r.Node = h.storeAs(id, r, r)
	h.Repos = append(h.Repos, r)
	if request.CloneFrom != "" {
		err = r.importLFS(request.CloneFrom)
	} else if request.AutoInit {
		err = r.commitFirst(by, request.Files)
	}
	if err != nil {
		return nil, err
	}
	for _, sha := range r.Git.Refs() {
		r.markPushed(r.Git.Commit(sha))
	}
	r.emit(Event{Name: InstallationReposEvent, Action: "added", Sender: by})
	r.emit(Event{Name: RepositoryEvent, Action: "created", Sender: by})
	return r, nil
}

func (r *Repository) importLFS(source string) error {
	folder, err := git.LFSFolder(source)
	if err != nil {
		return err
	}
	return r.LFS.Import(folder)
}

func (r *Repository) commitFirst(by *User, files map[string]string) error {
	if files == nil {
		files = map[string]string{"README.md": "# " + r.Name + "\n"}
	}
	commit, err := r.Git.Write(git.Draft{Files: files, Message: "Initial commit", Author: by.Signature(), Committer: by.Signature()})
	if err != nil {
		return err
	}
	return r.Git.Apply([]git.Update{r.Git.Move(git.Heads+r.DefaultBranch, commit.SHA)})
}
