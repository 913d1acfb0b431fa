package runner

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/standin"
	"sluice/webhooks"
	"sluice/workflow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestInAFloodANewWritersButtonWaitsForTheNextList(t *testing.T) {
	github := must(standin.Start(standin.Options{Dir: t.TempDir()}))
	defer github.Close()
	r := &Runner{GitHub: must(gh.Connect(t.Context(), gh.Options{AppID: github.AppID, PrivateKey: github.PrivateKey, APIURL: github.APIURL}))}
	repo := workflow.Repo{ID: github.RepoID, Installation: github.InstallationID, Owner: "demo", Name: "calc"}
	read := func(letter store.Message) ([]workflow.Event, []queue.Message) {
		ended := &workflow.Run{Name: "1", EndedAt: r.GitHub.Now()} // it has no branches to look at
		h := &handling{Runner: r, issue: &workflow.Issue{Repo: repo, Number: 1, Runs: []*workflow.Run{ended}}}
		return must(h.read(t.Context(), letter)), h.change.Send
	}
	press := func(login string) store.Message {
		hook := store.Hook(webhooks.CheckButton, repo)
		hook.Sender.Login, hook.Thread.Number, hook.Check = login, 1, webhooks.Check{ExternalID: "1/1/1/1", Identifier: "accept"}
		return store.Message{Webhook: &hook}
	}
	for range strangersAtOnce + 1 {
		read(press("outsider"))
	}
	promotion := httptest.NewRequest(http.MethodPut, github.APIURL+"/repos/demo/calc/collaborators/reader", strings.NewReader(`{"permission": "push"}`))
	promotion.Header.Set("Authorization", "Bearer "+github.Tokens["admin"])
	github.ServeHTTP(httptest.NewRecorder(), promotion)

	events, later := read(press("reader"))
	if len(events) != 0 || len(later) != 1 || later[0].After <= 0 || later[0].To != webhooks.Mailbox(repo.ID, 1) {
		t.Fatalf("the press gave %v and the letters %v; want it put off", events, later)
	}
	again := must(store.Decode[store.Message](later[0].Body))
	if again.Webhook.At.IsZero() {
		t.Error("the letter has no time, so an outsider's would be put off for ever")
	}
	clear(r.doorman.doorOf(repo).listed) // the next list is due
	if events, _ = read(again); len(events) != 1 || !events[0].(workflow.Commanded).Origin.Writer {
		t.Errorf("after the next list the press gave %+v; want a writer's command", events)
	}
}
