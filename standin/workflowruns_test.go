package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/standin"
)

func TestWorkflowRuns(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{
		".github/workflows/all.yml":   "name: all\non: [push, pull_request]",
		".github/workflows/main.yaml": "name: main\non:\n  push: {branches: [main, 'v[0-9]+/**', '!**-old']}\n  pull_request: {branches: main}",
		".github/workflows/docs.yml":  "name: docs\non:\n  push: {branches-ignore: ['bot/*'], paths: ['**.md']}",
		".github/workflows/tag.yml":   "name: tag\non:\n  push: {tags: ['v*']}\n  pull_request: {types: [closed]}",
		".github/workflows/pull.yml":  "name: pull\non:\n  pull_request:\n  schedule: [{cron: '0 0 * * *'}]",
		".github/workflows/notes.txt": "on: push",
	}})
	seen := int(gjson.Get(f.get("~/actions/runs").body, "total_count").Int())
	started := func(want string) {
		t.Helper()
		var got []string
		runs := f.call(app, "GET ~/actions/runs?per_page=100", nil, 200)
		for ; fmt.Sprint(seen) != runs.text("total_count"); seen++ {
			at := fmt.Sprintf("workflow_runs.@reverse.%d.", seen)
			got = append(got, runs.text(at+"name")+":"+runs.text(at+"event"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("started %q, want %q", got, want)
		}
	}
	sha := f.propose("v12/a/b", "main", "docs/a.md", "a").text("head.sha")
	started("all:push docs:push main:push all:pull_request main:pull_request pull:pull_request")
	f.get("~/actions/runs?event=pull_request&head_sha="+sha).
		has("total_count", "3", "workflow_runs.0.head_branch", "v12/a/b", "workflow_runs.0.pull_requests.0.number", "1")
	f.propose("bot/one", "v12/a/b", "b.md", "b")
	started("all:push all:pull_request pull:pull_request")
	for _, message := range []string{"Wait [skip ci]", "Wait\n\n[Actions Skip]", "Wait\n\n\nskip-checks: true"} {
		f.commit("bot/one", "bot/one", message)
		f.push(app, "bot/one")
	}
	started("")
	f.commit("bot/one", "bot/one", "Explain skip-checks: true")
	f.push(app, "bot/one")
	started("all:push all:pull_request pull:pull_request")
	f.push("writer", "main:refs/heads/v1/a-old", "main:refs/tags/v1")
	started("all:push all:push tag:push")
	f.push("writer", ":v1/a-old")
	f.call("writer", "PATCH ~/pulls/2", object{"title": "Other", "state": "closed"}, 200)
	started("tag:pull_request")

	f.commit("main", "main", "Conflict", "docs/a.md", "theirs")
	f.commit("v12/a/b", "v12/a/b", "More", "c", "c")
	f.push("writer", "main", "v12/a/b")
	started("all:push docs:push main:push all:push main:push")
}
