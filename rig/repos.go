package rig

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Repo is one of the stand-in's repositories.
type Repo struct {
	FullName string // owner/name
	CloneURL string // with no token in it
	w        *World
}

// MainRepo is the repository that the world's people act in.
func (w *World) MainRepo() Repo { return w.repo(w.GitHub.FullName()) }

func (w *World) repo(fullName string) Repo {
	return Repo{FullName: fullName, CloneURL: w.GitHub.URL + "/" + fullName + ".git", w: w}
}

// PublicRepo makes another repository of the organization, in which only admin has a role.
// Its main has one commit with the files. With none, it is empty.
func (w *World) PublicRepo(name string, files Files) Repo {
	w.T.Helper()
	return w.createRepo(Object{"name": name}, files)
}

// PrivateRepo is PublicRepo for one that only admin and the App can see.
func (w *World) PrivateRepo(name string, files Files) Repo {
	w.T.Helper()
	return w.createRepo(Object{"name": name, "private": true}, files)
}

func (w *World) createRepo(request Object, files Files) Repo {
	w.T.Helper()
	org, _, _ := strings.Cut(w.GitHub.FullName(), "/")
	repo := w.repo(w.administer(http.MethodPost, "/orgs/"+org+"/repos", request).Get("full_name").Str)
	if len(files) > 0 {
		clone := repo.Clone("admin")
		clone.Write(files)
		clone.CommitTo("main")
	}
	return repo
}

// administer sends admin's request to a path under the API's root. It must succeed.
func (w *World) administer(method, path string, body Object) gjson.Result {
	w.T.Helper()
	status, reply := w.As("admin").send(method, w.GitHub.APIURL+path, body)
	if status >= http.StatusMultipleChoices {
		w.T.Fatalf("%s %s as admin: %d %s", method, path, status, reply.Raw)
	}
	return reply
}

// Do sends admin's request to a path under the repository. It must succeed.
func (r Repo) Do(method, path string, body Object) gjson.Result {
	r.w.T.Helper()
	return r.w.administer(method, "/repos/"+r.FullName+path, body)
}

// AddCollaborator gives a person the permission pull, triage, push, maintain or admin.
func (r Repo) AddCollaborator(login, permission string) {
	r.w.T.Helper()
	r.Do(http.MethodPut, "/collaborators/"+login, Object{"permission": permission})
}

// RemoveCollaborator takes a person's permission away.
func (r Repo) RemoveCollaborator(login string) {
	r.w.T.Helper()
	r.Do(http.MethodDelete, "/collaborators/"+login, nil)
}

// SetPrivate makes the repository private, or public.
func (r Repo) SetPrivate(private bool) {
	r.w.T.Helper()
	r.Do(http.MethodPatch, "", Object{"private": private})
}

// Clone clones the repository as a person. What the clone asks of the API still goes to the main one.
func (r Repo) Clone(login string) Clone {
	r.w.T.Helper()
	return r.clone(login)
}

// CloneWithLFS is Clone for a person who has git-lfs: files have their real content, commits hold
// pointers, and a push uploads the objects.
func (r Repo) CloneWithLFS(login string) Clone {
	r.w.T.Helper()
	c := r.clone(login, "--config=filter.lfs.process=git-lfs filter-process", "--config=filter.lfs.required=true")
	c.Git("lfs", "install", "--local")
	return c
}

func (r Repo) clone(login string, options ...string) Clone {
	r.w.T.Helper()
	c := Clone{Person: r.w.As(login), Dir: r.w.T.TempDir()}
	c.Git(append([]string{"clone", "-q", c.signedIn(r.CloneURL), "."}, options...)...)
	return c
}

// signedIn puts the person's token into an address.
func (p Person) signedIn(address string) string {
	return strings.Replace(address, "://", "://"+p.Login+":"+p.Token()+"@", 1)
}

// Submodule runs `git submodule` with the person's token, which stays out of .gitmodules.
func (c Clone) Submodule(args ...string) string {
	c.T.Helper()
	root := c.w.GitHub.URL + "/"
	return c.Git(append([]string{"-c", "url." + c.signedIn(root) + ".insteadOf=" + root, "submodule"}, args...)...)
}

// Team is one of the organization's teams.
type Team struct {
	path string
	w    *World
}

// Team makes a team of admin and the people, which may read the main repository.
func (w *World) Team(slug string, logins ...string) Team {
	w.T.Helper()
	org, _, _ := strings.Cut(w.GitHub.FullName(), "/")
	w.administer(http.MethodPost, "/orgs/"+org+"/teams", Object{"name": slug})
	team := Team{"/orgs/" + org + "/teams/" + slug, w}
	w.administer(http.MethodPut, team.path+"/repos/"+w.GitHub.FullName(), Object{"permission": "pull"})
	for _, login := range logins {
		team.Add(login)
	}
	return team
}

// Add makes a person a member, or invites one from outside the organization.
func (t Team) Add(login string) {
	t.w.T.Helper()
	t.w.administer(http.MethodPut, t.path+"/memberships/"+login, Object{"role": "member"})
}
