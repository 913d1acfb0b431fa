package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/standin"
)

const createRepo = "POST /orgs/demo/repos"

// remote is the git address of one of the organization's repositories, with an actor's token.
func (f *fixture) remote(actor, name string) string {
	return strings.Replace(f.URL, "://", "://x-access-token:"+f.token(actor)+"@", 1) + "/demo/" + name
}

func (f *fixture) refusesGit(words string, args ...string) {
	f.t.Helper()
	_, err := runGit(f.work, args...)
	answer{t: f.t, body: fmt.Sprint(err)}.says(words)
}

func TestCreatingARepository(t *testing.T) {
	f := start(t, standin.Options{})
	for actor, status := range map[string]int{anonymous: 401, "writer": 403, app: 403} {
		f.call(actor, createRepo, object{"name": "lib"}, status)
	}
	for _, request := range []object{{}, {"name": "CALC"}, {"name": ".."}, {"name": "a/b"}, {"name": "lib", "visibility": "secret"}} {
		f.call("admin", createRepo, request, 422)
	}
	f.call("admin", "POST /orgs/writer/repos", object{"name": "lib"}, 404)

	id := f.call("admin", createRepo, object{"name": "lib", "auto_init": true}, 201).
		has("full_name", "demo/lib", "visibility", "public", "clone_url", f.URL+"/demo/lib.git").text("id")
	heard := f.heard("installation_repositories.added", "repository.created")
	heard[0].has("repositories_added.0.id", id)
	heard[1].has("repository.id", id, "installation.id", fmt.Sprint(f.InstallationID))
	f.call(app, "GET /installation/repositories", nil, 200).has("repositories.#.name", `["calc","lib"]`)
	f.call(appItself, "GET /repos/demo/lib/installation", nil, 200).has("id", fmt.Sprint(f.InstallationID))
	f.get("/repositories/"+id).has("name", "lib")
	f.call(anonymous, "GET /repos/DEMO/Lib/contents/README.md", nil, 200, "Accept", "application/vnd.github.raw").says("# lib")
	for _, path := range []string{"/demo/lib.git", "/demo/lib", "/Demo/LIB.git"} {
		answer{t: t, body: f.git("ls-remote", f.URL+path)}.says(f.get("/repos/demo/lib/commits/main").text("sha"))
	}
	f.call("admin", "PATCH ~", object{"name": "lib"}, 422)
}

func TestRepositoriesShareNothing(t *testing.T) {
	const lib = "/repos/demo/lib"
	f := start(t, standin.Options{})
	f.call("admin", createRepo, object{"name": "lib"}, 201)
	f.propose("work", "main", "a", "1")
	f.git("push", f.remote(app, "lib"), "main", "work:other")
	f.drain()

	pull := f.call(app, "POST "+lib+"/pulls", object{"title": "Elsewhere", "head": "other", "base": "main", "draft": true}, 201).has("number", "1")
	f.heard("pull_request.opened")[0].has("repository.name", "lib", "pull_request.html_url", f.URL+"/demo/lib/pull/1")
	f.graphQL(app, `mutation($id: ID!) {markPullRequestReadyForReview(input: {pullRequestId: $id}) {pullRequest {url}}}`,
		object{"id": pull.text("node_id")}).has("data.markPullRequestReadyForReview.pullRequest.url", pull.text("html_url"))
	f.graphQL(app, `{repository(owner: "demo", name: "lib") {pullRequest(number: 1) {title}}}`, nil).has("data.repository.pullRequest.title", "Elsewhere")
	comment := f.call("writer", "POST "+lib+"/issues/1/comments", object{"body": "Hello"}, 201).has("author_association", "NONE")
	f.call("writer", "GET ~/issues/comments/"+comment.text("id"), nil, 404)

	run := f.call(app, "POST "+lib+"/check-runs", object{"name": "test", "head_sha": pull.text("head.sha"), "conclusion": "failure"}, 201)
	f.get("~/commits/work/check-runs").has("total_count", "0")
	f.drain()
	var runID int64
	_, err := fmt.Sscan(run.text("id"), &runID)
	f.must(err)
	f.must(f.Rerun("admin", runID))
	f.heard("check_run.rerequested")[0].has("repository.name", "lib")

	f.call("writer", "PUT "+lib+"/pulls/1/merge", nil, 403)
	f.call("admin", "PUT "+lib+"/collaborators/writer", object{"permission": "push"}, 204)
	f.call("writer", "PUT "+lib+"/pulls/1/merge", nil, 200)
	f.get("~/pulls/1").has("state", "open")
}

func TestEmptyRepository(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("admin", createRepo, object{"name": "lib"}, 201)
	f.get("/repos/demo/lib/branches").has("#", "0")
	f.call("admin", "GET /repos/demo/lib/commits", nil, 409)
	f.call("admin", "GET /repos/demo/lib/contents/", nil, 404).says("empty")
	f.drain()

	f.git("push", f.remote("admin", "lib"), "main:trunk")
	f.heard("push", "check_suite.requested")[0].has("created", "true", "repository.default_branch", "trunk")
	answer{t: t, body: f.git("ls-remote", "--symref", f.URL+"/demo/lib", "HEAD")}.says("ref: refs/heads/trunk")

	f.call("admin", createRepo, object{"name": "notes"}, 201)
	f.call("admin", "PUT /repos/demo/notes/contents/a/b.md", object{"message": "First", "content": []byte("b")}, 201)
	f.get("/repos/demo/notes/commits").has("#.commit.message", `["First"]`)
}

func TestAccessToAnotherRepository(t *testing.T) {
	const lib, permission = "/repos/demo/lib", "GET /repos/demo/lib/collaborators/writer/permission"
	f := start(t, standin.Options{})
	f.git("status")
	f.call("admin", createRepo, object{"name": "lib", "visibility": "private", "auto_init": true}, 201).has("private", "true")
	f.call(app, permission, nil, 200).has("permission", "none")
	f.call("writer", "GET "+lib, nil, 404)
	f.refusesGit("not found", "ls-remote", f.remote("writer", "lib"))
	f.refusesGit("could not read Username", "ls-remote", f.URL+"/demo/lib")

	f.call("admin", "PUT "+lib+"/collaborators/writer", object{"permission": "pull"}, 204)
	f.call(app, permission, nil, 200).has("permission", "read")
	f.git("ls-remote", f.remote("writer", "lib"))
	f.refusesGit("denied to writer", "push", f.remote("writer", "lib"), "main:work")
	f.call("admin", "DELETE "+lib+"/collaborators/writer", nil, 204)
	f.call("writer", "GET "+lib, nil, 404)
	f.drain()

	f.call("admin", "PATCH "+lib, object{"private": false}, 200).has("visibility", "public")
	f.call(app, permission, nil, 200).has("permission", "read")
	f.call("admin", "PATCH ~", object{"private": true}, 200).has("visibility", "private")
	f.call("outsider", "GET ~", nil, 404)
	f.heard("repository.publicized", "repository.privatized")
}

func TestNarrowedToken(t *testing.T) {
	f := start(t, standin.Options{Private: true})
	f.work = t.TempDir()
	f.git("clone", f.remote("writer", "calc"), ".")
	f.call("admin", createRepo, object{"name": "lib", "private": true}, 201)
	f.call("admin", createRepo, object{"name": "open", "auto_init": true}, 201)
	f.call(appItself, fmt.Sprintf("POST /app/installations/%d/access_tokens", f.InstallationID), object{"repositories": []string{"none"}}, 422)

	f.renewToken(object{"repository_ids": []int64{f.RepoID}})
	f.call(app, "GET /repos/demo/lib", nil, 404)
	f.renewToken(object{"repositories": []string{"lib"}})
	f.call(app, "GET /installation/repositories", nil, 200).has("repositories.#.name", `["lib"]`, "repository_selection", "selected")
	f.git("push", f.remote(app, "lib"), "main")
	f.call(app, "GET ~", nil, 404)
	f.refusesGit("not found", "ls-remote", f.remote(app, "calc"))

	f.git("ls-remote", f.remote(app, "open"))
	f.refusesGit("denied", "push", f.remote(app, "open"), "main:work")
	f.call(app, "POST /repos/demo/open/issues", object{"title": "x"}, 403)
	f.call(app, "GET /repos/demo/open/collaborators/writer/permission", nil, 403)
}
