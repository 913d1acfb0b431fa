package facts

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/config"
	"sluice/gh"
	"sluice/runner/store"
	"sluice/standin"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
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
	f := &Fetcher{GitHub: must(gh.Connect(t.Context(), gh.Options{AppID: github.AppID, PrivateKey: github.PrivateKey, APIURL: github.APIURL}))}
	repo := workflow.Repo{ID: github.RepoID, Installation: github.InstallationID, Owner: "demo", Name: "calc"}
	issue := &state.Issue{Repo: repo, Number: 1}
	run := issue.AddRun(&plan.Plan{Tasks: []plan.Task{{ID: 1}}}, ruleset.Rules{}, plan.Background{}, state.Submission{})
	run.EndedAt = f.GitHub.Now() // so that it has no branches to look at
	fetch := func(hook webhooks.Event) Found { return must(f.Fetch(t.Context(), issue, nil, Hook{Event: hook})) }
	press := func(login string) webhooks.Event {
		hook := store.Hook(webhooks.CheckButton, repo)
		hook.Sender.Login, hook.Thread.Number, hook.Check = login, 1, webhooks.Check{ExternalID: "1/1/1/1", Identifier: "accept"}
		return hook
	}
	for range strangersAtOnce + 1 {
		fetch(press("outsider"))
	}
	promotion := httptest.NewRequest(http.MethodPut, github.APIURL+"/repos/demo/calc/collaborators/reader", strings.NewReader(`{"permission": "push"}`))
	promotion.Header.Set("Authorization", "Bearer "+github.Tokens["admin"])
	github.ServeHTTP(httptest.NewRecorder(), promotion)

	found := fetch(press("reader"))
	if later := found.Send; len(found.Facts) != 0 || len(later) != 1 || later[0].After <= 0 || later[0].To != webhooks.Mailbox(repo.ID, 1) {
		t.Fatalf("the press gave %+v; want it put off", found)
	}
	again := must(store.Decode[store.Message](found.Send[0].Body))
	if again.Webhook.At.IsZero() {
		t.Error("the message has no time, so an outsider's would be put off for ever")
	}
	clear(f.strangersOf(repo).listed) // the next list is due
	if found = fetch(*again.Webhook); len(found.Facts) != 1 || !found.Facts[0].Act.Writer || found.Facts[0].Act.Command == nil {
		t.Errorf("after the next list the press gave %+v; want a writer's command", found)
	}
}

func TestARecheckOfADeletedIssueIsDropped(t *testing.T) {
	github := must(standin.Start(standin.Options{Dir: t.TempDir()}))
	defer github.Close()
	f := &Fetcher{GitHub: must(gh.Connect(t.Context(), gh.Options{AppID: github.AppID, PrivateKey: github.PrivateKey, APIURL: github.APIURL}))}
	opening := httptest.NewRequest(http.MethodPost, github.APIURL+"/repos/demo/calc/issues", strings.NewReader(`{"title": "Soon gone"}`))
	opening.Header.Set("Authorization", "Bearer "+github.Tokens["admin"])
	github.ServeHTTP(httptest.NewRecorder(), opening)
	if err := github.DeleteIssue(1); err != nil {
		t.Fatal(err)
	}
	issue := &state.Issue{Repo: workflow.Repo{ID: github.RepoID, Installation: github.InstallationID, Owner: "demo", Name: "calc"}, Number: 1}
	issue.AddRun(&plan.Plan{Tasks: []plan.Task{{ID: 1}}}, ruleset.Rules{}, plan.Background{}, state.Submission{})
	hook := store.Hook(webhooks.Recheck, issue.Repo)
	hook.Thread = webhooks.Thread{Number: 1, Open: true}
	if found, err := f.Fetch(t.Context(), issue, nil, Hook{Event: hook}); err != nil || len(found.Facts) > 0 {
		t.Errorf("got %+v and %v", found, err)
	}
}

// recording returns a fetcher, an issue, and the paths of the requests that the fetcher has made.
func recording(t *testing.T, files map[string]string) (*Fetcher, *state.Issue, func() []string) {
	var mu sync.Mutex
	var paths []string
	github := must(standin.Start(standin.Options{Dir: t.TempDir(), Files: files}))
	t.Cleanup(func() { github.Close() })
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		paths = append(paths, r.URL.Path)
		mu.Unlock()
		github.ServeHTTP(w, r)
	}))
	t.Cleanup(api.Close)
	opening := httptest.NewRequest(http.MethodPost, github.APIURL+"/repos/demo/calc/issues", strings.NewReader(`{"title": "Add sub"}`))
	opening.Header.Set("Authorization", "Bearer "+github.Tokens["admin"])
	github.ServeHTTP(httptest.NewRecorder(), opening)
	address := must(url.Parse(github.APIURL))
	address.Host = api.Listener.Addr().String()
	f := &Fetcher{GitHub: must(gh.Connect(t.Context(), gh.Options{AppID: github.AppID, PrivateKey: github.PrivateKey, APIURL: address.String()}))}
	repo := workflow.Repo{ID: github.RepoID, Installation: github.InstallationID, Owner: "demo", Name: "calc", DefaultBranch: "main"}
	return f, &state.Issue{Repo: repo, Number: 1}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(paths)
	}
}

func TestOnlyASubmissionLooksForItsBase(t *testing.T) {
	f, issue, requests := recording(t, map[string]string{config.SettingsFile: "baseRef: nowhere\n"})
	for _, test := range []struct {
		comment string
		looks   bool
	}{{"/plan", false}, {"/submit --prompt", true}} {
		hook := store.Hook(webhooks.Commented, issue.Repo)
		hook.Sender.Login, hook.Comment = "admin", webhooks.Comment{ID: 1, Body: test.comment}
		hook.Thread = webhooks.Thread{Number: 1, Open: true, Title: "Add sub", Body: "Add a function that subtracts."}
		found := must(f.Fetch(t.Context(), issue, nil, Hook{Event: hook}))
		faults := found.Facts[0].Submission.Faults
		faulted := slices.ContainsFunc(faults, func(f plan.Fault) bool { return strings.Contains(f.Message, "nowhere") })
		asked := slices.ContainsFunc(requests(), func(path string) bool { return strings.Contains(path, "nowhere") })
		if faulted != test.looks || asked != test.looks {
			t.Errorf("%s gave the faults %v after the requests %q", test.comment, faults, requests())
		}
	}
}

func TestTicksOutsideAFormCostNoRequest(t *testing.T) {
	f, issue, requests := recording(t, nil)
	hook := store.Hook(webhooks.Ticked, issue.Repo)
	hook.Sender.Login, hook.Comment = "admin", webhooks.Comment{Before: "The status", Body: "The status\n- [x] read"}
	before := len(requests())
	must(f.Fetch(t.Context(), issue, nil, Hook{Event: hook}))
	if made := requests()[before:]; len(made) > 0 {
		t.Errorf("it asked for %q", made)
	}
}
