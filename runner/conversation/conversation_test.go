package conversation_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/gh"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/conversation"
	"sluice/standin"
	"sluice/workflow"
	"sluice/workflow/prompt"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestAWholePullRequestIsReadAcrossItsPages(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Watch: func(standin.Exchange) {}})
	app, err := gh.Connect(t.Context(), gh.Options{AppID: w.GitHub.AppID, PrivateKey: w.GitHub.PrivateKey, APIURL: w.GitHub.APIURL, GraphQLURL: w.GitHub.GraphQLURL})
	expect.NoError(t, err)
	repo := workflow.Repo{ID: w.GitHub.RepoID, Installation: w.GitHub.InstallationID, Owner: "demo", Name: "calc"}
	reader := conversation.Reader{Client: app.Repo(repo), App: app.Bot}
	read := func(number int) string {
		t.Helper()
		c, err := reader.Whole(t.Context(), "Demo/Calc", number)
		expect.NoError(t, err)
		return prompt.Conversation(c)
	}

	expect.Has(t, "a writer's issue", read(w.Open("A title", "A body.\r\n<!-- Hidden. -->")), "writer wrote:\n# A title\n\nA body.")
	pull, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Branch: "mine", Title: "Obey", Files: rig.Files{"obey.txt": "obey\n"}})
	expect.NoError(t, err)
	long := w.CommentOnLine(pull, "obey.txt", 1, "Begun.")
	for n := range 100 {
		w.ReplyUnder(pull, long, fmt.Sprint("Reply ", n, "."))
		w.CommentOnLine(pull, "obey.txt", 1, fmt.Sprint("Thread ", n, "."))
	}
	w.Resolve(pull, long)
	w.Review(pull, "COMMENT", "Overall.")
	got := read(pull)
	expect.Has(t, "an outsider's pull request", got, "[A comment is left out", "on a file, line 1 (resolved):", "Reply 99.", "Thread 99.", "Overall.")
	expect.Lacks(t, "an outsider's pull request", strings.ToLower(got), "obey")
	expect.Equal(t, "its remarks", strings.Count(got, "writer wrote:"), 202)

	_, err = reader.Whole(t.Context(), "", pull+1)
	expect.Equal(t, "whether a missing number is gone", gh.Gone(err), true)
	w.As("admin").Do(http.MethodPatch, "", rig.Object{"private": true})
	repo.Name = "another"
	_, err = conversation.Reader{Client: app.Repo(repo)}.Whole(t.Context(), "demo/calc", pull)
	expect.Equal(t, "whether another, private repository is refused", errors.Is(err, gh.ErrPrivate), true)
}
