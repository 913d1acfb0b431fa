package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/standin"
)

const nowhere = "https://sluice.invalid/webhooks"

func TestAPreparedRepositoryShowsAllThatAnAppCanTry(t *testing.T) {
	s := start(t, standin.Options{WebhookURL: nowhere, Private: true})
	s.addWorkflow()
	s.addRuleset()
	s.LimitPushes(2)
	s.must(s.SetFaults(standin.Faults{PushProtection: true}))
	s.conform()
	s.must(s.run(t.Context()))
	if len(s.rows()) != len(assumptions) {
		t.Fatal(s.table.String())
	}
	for _, row := range s.rows() {
		want := holds
		if strings.HasPrefix(row[2], "It needs a person") || strings.Contains(row[0], "free plan") || strings.Contains(row[0], "time-out") {
			want = untried
		}
		if verdict(row[3]) != want {
			t.Errorf("want %q: %q", want, row)
		}
	}
	t.Log(s.talk.String(), s.table.String())
}

// Each case is a GitHub that is unlike the prepared one above in one way.
func TestEachRowFollowsWhatGitHubDoes(t *testing.T) {
	const push, signing = `^POST \S+/git-receive-pack`, `^POST \S+/git/commits`
	faults := func(f standin.Faults) func(*scratch) { return func(s *scratch) { s.must(s.SetFaults(f)) } }
	// lagFrom starts an endless lag with the nth request that matches.
	lagFrom := func(pattern string, nth int32) func(*scratch) {
		return func(s *scratch) {
			var seen atomic.Int32
			s.doctor.Patience.Token = 0
			s.intercept(pattern, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				if seen.Add(1) == nth {
					_ = s.SetFaults(standin.Faults{LagMs: 1e8})
				}
				next(w, r)
			})
		}
	}
	reword := func(pattern, old, with string) func(*scratch) {
		return func(s *scratch) { s.reword(pattern, old, with) }
	}
	answer := func(pattern string, status int, body string) func(*scratch) {
		return func(s *scratch) { s.answer(pattern, status, body) }
	}
	// runsAfterPlain answers for every commit but the first that is asked about.
	runsAfterPlain := func(runs string) func(*scratch) {
		return func(s *scratch) {
			var seen atomic.Int32
			s.intercept(`/actions/runs`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				if seen.Add(1) == 1 {
					next(w, r)
				} else {
					fmt.Fprintf(w, `{"workflow_runs": [%s]}`, runs)
				}
			})
		}
	}
	type steps = []func(*scratch)
	workflow, ruleset := (*scratch).addWorkflow, (*scratch).addRuleset
	limit := func(s *scratch) { s.LimitPushes(2) }
	impatient := func(s *scratch) { s.doctor.Patience.Log = 0 }
	asAdmin := func(s *scratch) {
		s.intercept(push, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			r.SetBasicAuth("admin", s.Tokens["admin"])
			next(w, r)
		})
	}
	for name, c := range map[string]struct {
		subjects string
		options  standin.Options
		steps    steps
		want     verdict
		words    string
	}{
		"tokens lag":      {subjects: "new token", steps: steps{lagFrom(`access_tokens`, 2)}, want: differs, words: "last refusal: `40"},
		"refs lag":        {subjects: "new branch$|just after", steps: steps{lagFrom(push, 1)}, want: differs, words: "not within"},
		"comments lag":    {subjects: "new comment", steps: steps{lagFrom(`^POST \S+/comments`, 1)}, want: differs, words: "Listed: not"},
		"reviews lag":     {subjects: "inline", steps: steps{lagFrom(`^POST \S+/reviews`, 1)}, want: differs, words: "Listed: not"},
		"merges missed":   {subjects: "A child", steps: steps{faults(standin.Faults{MissMerges: true})}, want: differs, words: "merged: not"},
		"no drafts":       {subjects: "A ready", steps: steps{answer(`graphql`, 200, `{"errors": [{"message": "No | drafts"}]}`)}, want: differs, words: `No \| drafts`},
		"a decision":      {subjects: "reviewDecision", steps: steps{reword(`graphql`, "null", `"REVIEW_REQUIRED"`)}, want: differs, words: "REVIEW_REQUIRED"},
		"a rule on all":   {subjects: "reviewDecision", steps: steps{func(s *scratch) { s.addRules("all", "**/*", "non_fast_forward") }}, want: untried, words: "Exempt"},
		"lenient":         {subjects: "is behind", steps: steps{workflow, asAdmin}, want: differs, words: "Accepted"},
		"no stub":         {subjects: "stub", steps: steps{workflow, func(s *scratch) { s.addRules("all", "**/*", "update") }}, want: differs, words: "move was refused"},
		"unprepared":      {subjects: "behind|stub|protection|limit on|marker|skip ci|no branch$|CI with|rules|under", options: standin.Options{InactiveHook: true}, want: untried},
		"other secrets":   {subjects: "protection", steps: steps{faults(standin.Faults{PushProtection: true}), reword(push, "path:", "file:")}, want: differs, words: "secret. ADDRESS"},
		"older limit":     {subjects: "limit on", steps: steps{limit, faults(standin.Faults{OldRefLimit: true})}, want: holds, words: "older"},
		"other limit":     {subjects: "limit on", steps: steps{limit, reword(push, "can not", "may not")}, want: differs, words: "may not update"},
		"no link":         {subjects: "address", steps: steps{reword(`/commits/`, standin.BotLogin, "ghost")}, want: differs, words: "id it is not linked"},
		"no signing":      {subjects: "signed commit$", steps: steps{reword(signing, `"verified":true`, `"verified":false`)}, want: differs, words: "not verified"},
		"no two parents":  {subjects: "two parents", steps: steps{answer(signing+`.*"parents":\["\w+","`, 422, `{"message": "One parent"}`)}, want: differs, words: "One parent"},
		"markers ignored": {subjects: "skip ci|no branch$|CI with", steps: steps{workflow, runsAfterPlain(`{"event": "pull_request", "path": "` + workflowFile + `"}`)}, want: differs, words: "A run started"},
		"markers linger":  {subjects: "marker", steps: steps{workflow, runsAfterPlain(`{"event": "push"}`)}, want: differs, words: "No run started for `pull_request`."},
		"Actions off":     {subjects: "skip ci", steps: steps{workflow, answer(`/actions/runs`, 200, `{}`)}, want: untried, words: "Turn Actions on"},
		"free plan":       {subjects: "free plan", options: standin.Options{Private: true}, steps: steps{faults(standin.Faults{FreePlan: true})}, want: holds, words: "Upgrade"},
		"hidden rules":    {subjects: "free plan", steps: steps{answer(`/rules/`, 404, `{}`)}, want: differs, words: "404"},
		"late rules": {subjects: "does not exist", want: differs, words: "once the branch existed", steps: steps{ruleset, func(s *scratch) {
			var asked atomic.Bool
			s.intercept(`ruled-ahead\?`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				if asked.Swap(true) {
					next(w, r)
				}
			})
		}}},
		"other code":     {subjects: "Pushes under", steps: steps{ruleset, reword(push, "GH013", "GH099")}, want: differs, words: "GH099"},
		"lenient merges": {subjects: "Merging under", steps: steps{ruleset, answer(`^PUT `, 200, `{}`)}, want: differs, words: "was merged"},
		"empty log":      {subjects: "delay|invalid", steps: steps{impatient, answer(`/deliveries`, 200, `[]`)}, want: differs},
		"real address":   {subjects: "invalid|resolve", steps: steps{reword(`/hook/config`, ".invalid", ".example")}, want: untried, words: "real address"},
		"no payload":     {subjects: "resolve", steps: steps{answer(`/deliveries/`, 200, `{"request": {"payload": null}}`)}, want: differs, words: "polling"},
		"narrow filter":  {subjects: "status=failure", steps: steps{answer(`status=failure`, 200, `[]`)}, want: differs, words: "502 is missing"},
		"wide filter":    {subjects: "status=failure", steps: steps{reword(`/deliveries`, `"status_code":502`, `"status_code":0`)}, want: differs, words: "0 is listed"},
		"no rerun": {subjects: "Re-running", want: differs, words: "Logged: not", steps: steps{impatient, answer(`rerequest`, 201, `{}`), func(s *scratch) {
			s.intercept(`/deliveries`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				_ = s.AwaitWebhooks(r.Context())
				next(w, r)
			})
		}}},
		"a limit for the App": {subjects: "JWT", want: differs, words: "limit of 5000", steps: steps{func(s *scratch) {
			var used atomic.Int32
			s.intercept(`/app `, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
				w.Header().Set("X-Ratelimit-Limit", "5000")
				w.Header().Set("X-Ratelimit-Remaining", fmt.Sprint(5000-used.Add(1)))
			})
		}}},
		"time-outs": {subjects: "new branch$|time-out", steps: steps{faults(standin.Faults{PushTimeouts: true})}, want: holds},
		"an outage": {subjects: "just after|new comment", steps: steps{answer(`^POST \S+/pulls`, 502, `{}`)}, want: failed, words: "502"},
		"few rights": {subjects: "behind|skip ci|Re-running", want: untried, words: "permission", options: standin.Options{
			Permissions: map[string]string{"contents": "write", "pull_requests": "write", "workflows": "write"}, Events: []string{"pull_request"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.WebhookURL = nowhere
			s := start(t, c.options)
			s.doctor.Patience.Lag, s.doctor.Patience.Run = 0, 0
			for _, step := range c.steps {
				step(s)
			}
			err := s.run(t.Context(), c.subjects)
			if errors.Is(err, ErrDiffers) != (c.want == differs) || (err == nil) != (c.want == holds || c.want == untried) || len(s.rows()) == 0 {
				t.Errorf("the error is %v, after: %s", err, &s.table)
			}
			for _, row := range s.rows() {
				if verdict(row[3]) != c.want || !strings.Contains(row[2], c.words) {
					t.Errorf("want %q with %q: %q", c.want, c.words, row)
				}
			}
		})
	}
}

func TestALagThatEndsHolds(t *testing.T) {
	s := start(t, standin.Options{})
	s.intercept(`^GET /api/v3/repos/demo/calc $`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		next(w, r)
		_ = s.SetFaults(standin.Faults{})
	})
	s.intercept(`access_tokens`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		_ = s.SetFaults(standin.Faults{LagMs: 1e8})
		next(w, r)
	})
	s.must(s.run(t.Context(), "new token"))
	s.says(s.rows(), "Taken after")
}

func TestATimeOutThatNeverEndsDiffers(t *testing.T) {
	s := start(t, standin.Options{})
	s.addRules("all", "**/*", "creation")
	s.reword(`git-receive-pack`, "push declined due to repository", checkTimedOut)
	s.says(s.run(t.Context(), "new branch$|time-out"), ErrDiffers.Error())
	s.says(s.rows(), "1 of 1 pushes timed out every time")
}

func TestNothingChangesWithoutAYes(t *testing.T) {
	s := start(t, standin.Options{})
	silent, _ := io.Pipe()
	defer silent.Close()
	s.doctor.Agreed = false
	for in, want := range map[io.Reader]string{
		strings.NewReader(""): "pass --yes", silent: "pass --yes", strings.NewReader("\n"): "not agreed", strings.NewReader("yesterday"): "not agreed",
	} {
		doctor := s.doctor
		if doctor.In = in; in == io.Reader(silent) {
			doctor.Patience.Answer = 0
		}
		s.says(doctor.Run(t.Context()), want)
	}
	if pushes := s.admin("GET ~/activity", nil).Raw; pushes != "[]" || s.table.Len() > 0 {
		t.Errorf("it went on: %s %s", pushes, &s.table)
	}
	s.says(&s.talk, "never pushes to main")
	s.doctor.In = strings.NewReader(" Yes\r\n")
	s.must(s.run(t.Context(), "new branch$"))
}

func TestOnlyAScratchRepositoryIsTaken(t *testing.T) {
	s := start(t, standin.Options{})
	s.admin("POST /orgs/demo/repos", fields{"name": "empty"})
	for repo, want := range map[string]string{
		"": "OWNER/REPO", "calc": "OWNER/REPO", "demo/..": "OWNER/REPO", "demo/calc/x": "OWNER/REPO", "demo/none": "not installed", "demo/empty": "first commit",
	} {
		doctor := s.doctor
		doctor.Repo = repo
		s.says(doctor.Run(t.Context()), want)
	}
	s.addRules("keep", "**/*", "deletion")
	s.says(s.run(t.Context()), "could not be cleaned up")
	s.answer(`/commits\?`, 200, "["+strings.Repeat("{},", mostCommits)+"{}]")
	s.reword(`/calc $`, `"stargazers_count":0`, `"stargazers_count":1`)
	s.says(s.run(t.Context()), "more than 20 commits and stars")
}

func TestItCleansUpAfterAnInterrupt(t *testing.T) {
	s := start(t, standin.Options{})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.intercept(`^POST \S+/pulls`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		interrupt()
		next(w, r)
	})
	s.says(s.run(ctx, "new branch$|new comment|inline"), "interrupted")
	s.says(s.admin("GET ~/pulls/1", nil).Get("state"), "closed")
	s.says(&s.table, "Holds: 1. Differs: 0. Not tried: 2.")
}

func TestItCleansUpAfterItsTokenHasExpired(t *testing.T) {
	s := start(t, standin.Options{})
	s.must(s.SetFaults(standin.Faults{TokenSeconds: 60}))
	s.intercept(`^POST \S+/pulls`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		expired := r.Header.Get("Authorization")
		s.intercept(``, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			if r.Header.Get("Authorization") == expired {
				r.Header.Set("Authorization", "Bearer expired")
			}
			next(w, r)
		})
		next(w, r)
	})
	s.must(s.run(t.Context(), "just after"))
}

func TestWhatCannotBeRemovedIsNamed(t *testing.T) {
	s := start(t, standin.Options{})
	s.intercept(`^POST \S+/pulls`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		s.addRules("keep", "sluice-doctor/*/new", "deletion")
		next(w, r)
	})
	err := s.run(t.Context(), "new branch$|just after")
	left := s.admin("GET ~/git/matching-refs/heads/sluice-doctor", nil).Array()
	if len(left) != 1 {
		t.Fatalf("left are %v", left)
	}
	s.says(err, "remove by hand what is left in demo/calc: "+left[0].Get("ref").Str+" (")
}

func TestTheTableHoldsNoSecret(t *testing.T) {
	s := start(t, standin.Options{})
	s.intercept(`^POST \S+/pulls|/app $`, func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"message": "%s\n%s for Demo/Calc at https://example.com/?key=1 on 127.0.0.1 <b>\u001b\u0060"}`, token, basicAuth(token))
	})
	_ = s.run(t.Context(), "just after|JWT")
	for _, row := range s.rows() {
		s.says(row[2], "`400 *** *** for OWNER/REPO at ADDRESS on ADDRESS <b> '`")
	}
	s.says(&s.table, "Not tried: 2.")
}
