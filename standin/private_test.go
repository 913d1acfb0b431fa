package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/standin"
)

func TestPrivateRepositoryOverREST(t *testing.T) {
	f := start(t, standin.Options{Private: true})
	f.call("reader", "POST ~/issues", object{"title": "Secret"}, 201)
	f.heard("issues.opened")[0].has("repository.private", "true")
	f.get("~").has("private", "true", "visibility", "private")
	f.get("~/collaborators/outsider/permission").has("permission", "none", "user.permissions.pull", "false")
	f.get("~/collaborators/reader/permission").has("permission", "read", "user.permissions.pull", "true")
	f.call(appItself, "GET ~/installation", nil, 200)

	for _, path := range []string{"~", "~/contents/README.md", "~/commits/main", "~/issues/1", fmt.Sprint("/repositories/", f.RepoID)} {
		for actor, status := range map[string]int{anonymous: 404, "outsider": 404, "reader": 200, app: 200, ci: 200} {
			f.call(actor, "GET "+path, nil, status)
		}
	}
	f.call("outsider", "POST ~/issues/1/comments", object{"body": "Hello"}, 404)
	if _, err := f.OpenForkPull("outsider", standin.ForkPull{}); fmt.Sprint(err) != "Not Found" {
		t.Errorf("an outsider's fork gave %v", err)
	}
	f.heard()

	f.call("admin", "PUT ~/collaborators/outsider", object{"permission": "pull"}, 204)
	f.call("outsider", "GET ~", nil, 200)
	f.call("admin", "DELETE ~/collaborators/reader", nil, 204)
	f.call("reader", "GET ~/issues/1", nil, 404)

	f.call("admin", "PATCH ~", object{"name": "sums"}, 200)
	f.call(anonymous, "GET ~", nil, 404)
	f.call("writer", "GET ~", nil, 301)
}

func TestPrivateRepositoryOverGraphQL(t *testing.T) {
	const (
		byName = `{repository(owner: "demo", name: "calc") {name}}`
		byID   = `query($id: ID!) {node(id: $id) {... on Issue {title}}}`
		react  = `mutation($id: ID!) {addReaction(input: {subjectId: $id, content: EYES}) {reaction {content}}}`
	)
	f := start(t, standin.Options{Private: true})
	issue := object{"id": f.call("writer", "POST ~/issues", object{"title": "Secret"}, 201).text("node_id")}
	f.graphQL("reader", byName, nil).has("data.repository.name", "calc")
	f.graphQL("reader", byID, issue).has("data.node.title", "Secret")

	f.call(anonymous, "POST "+f.GraphQLURL, object{"query": byName}, 401)
	f.graphQL("outsider", byName, nil).has("errors.0.type", "NOT_FOUND", "data", `{"repository":null}`)
	f.graphQL("outsider", byID, issue).has("errors.0.type", "NOT_FOUND", "data", `{"node":null}`)
	f.graphQL("outsider", react, issue).has("errors.0.type", "NOT_FOUND", "data", `{"addReaction":null}`)
	f.graphQL("outsider", `{viewer {login}}`, nil).has("data.viewer.login", "outsider")
}

func TestPrivateRepositoryOverGit(t *testing.T) {
	f := start(t, standin.Options{Private: true})
	clone := func(actor string) error {
		_, err := runGit(t.TempDir(), "clone", strings.Replace(f.CloneURL, "://", "://x-access-token:"+f.token(actor)+"@", 1))
		return err
	}
	f.must(clone("reader"))
	f.must(clone(app))
	answer{t: t, body: fmt.Sprint(clone("outsider"))}.says("Repository not found")

	// Without a token, a private repository can't be told from a missing one.
	for _, address := range []string{f.CloneURL, f.URL + "/demo/missing.git"} {
		f.call(anonymous, "GET "+address+"/info/refs?service=git-upload-pack", nil, 401)
		f.call(anonymous, "POST "+address+"/git-upload-pack", []byte("0000"), 401)
	}
	f.call("outsider", "POST "+f.CloneURL+"/git-upload-pack", []byte("0000"), 404)
	f.call("outsider", "GET "+f.CloneURL+"/info/refs?service=git-receive-pack", nil, 404)

	f.renewToken(object{"permissions": object{"issues": "write"}})
	answer{t: t, body: fmt.Sprint(clone(app))}.says("403")
}

func TestPrivateRepositoryTakesNoManifest(t *testing.T) {
	_, err := standin.Start(standin.Options{Private: true, NoApp: true, Dir: t.TempDir()})
	answer{t: t, body: fmt.Sprint(err)}.says("anybody could register")
}
