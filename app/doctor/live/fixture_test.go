package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/gh"
	"sluice/lists"
	"sluice/rig/manual"
	"sluice/standin"
	"sluice/standin/conformance"
)

const workflowFile = workflowsFolder + "/scratch.yml"

// scratch is a stand-in behind a front that can bend its answers. The stand-in has faults only for what
// GitHub is reported to do, so a GitHub that differs in any other way is made here.
type scratch struct {
	*standin.Server
	t           *testing.T
	doctor      Doctor
	talk, table strings.Builder
	front       atomic.Pointer[http.HandlerFunc]
}

func start(t *testing.T, options standin.Options) *scratch {
	t.Helper()
	t.Parallel()
	options.Dir = t.TempDir()
	hub, err := standin.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	s := &scratch{Server: hub, t: t}
	s.front.Store(new(http.HandlerFunc(hub.ServeHTTP)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.front.Load())(w, r) }))
	t.Cleanup(func() { front.Close(); s.must(hub.Close()) })
	const long = time.Minute
	s.doctor = Doctor{
		GitHub: gh.Options{AppID: hub.AppID, PrivateKey: hub.PrivateKey, WebURL: front.URL, APIURL: front.URL + "/api/v3", GraphQLURL: front.URL + "/api/graphql"},
		Repo:   standin.Repo, Version: "v1", Agreed: true, Talk: &s.talk, Table: &s.table,
		Patience: Patience{Answer: long, Token: long, Lag: long, Run: long, Log: long},
	}
	return s
}

func (s *scratch) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scratch) admin(line string, body fields) gjson.Result {
	s.t.Helper()
	r, err := (&api{Options: gh.Options{APIURL: s.APIURL}, repo: standin.Repo}).send(s.t.Context(), s.Tokens["admin"], line, body)
	if s.must(err); !r.ok() {
		s.t.Fatalf("%s: %s", line, r)
	}
	return r.Result
}

func (s *scratch) edit(path, content string) string {
	sha, err := s.EditFiles("admin", "main", "Edit", map[string]string{path: content})
	s.must(err)
	return sha
}

// addWorkflow does what the manual says.
func (s *scratch) addWorkflow() {
	workflow := manual.YAMLs(s.t, "docs/doctor-live.md")[0].Text
	s.admin("POST ~/git/refs", fields{"ref": heads + "behind", "sha": s.edit(workflowFile, workflow)})
	s.edit(workflowFile, workflow+"\n# edited\n")
}

func (s *scratch) addRules(name, pattern string, rules ...string) {
	s.admin("POST ~/rulesets", fields{
		"name": name, "enforcement": "active", "conditions": fields{"ref_name": fields{"include": []string{heads + pattern}}},
		"rules": lists.Map(rules, func(rule string) fields { return fields{"type": rule} }),
	})
}

func (s *scratch) addRuleset() {
	s.addRules(rulesetName, "sluice-doctor/*/ruled*", "required_signatures", "required_linear_history", "non_fast_forward")
}

// intercept handles the requests whose method, address and body match.
func (s *scratch) intercept(pattern string, handle func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)) {
	next, matches := *s.front.Load(), regexp.MustCompile("(?s)"+pattern).MatchString
	s.front.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); matches(r.Method + " " + r.URL.String() + " " + string(body)) {
			handle(w, r, next)
		} else {
			next(w, r)
		}
	})))
}

func (s *scratch) answer(pattern string, status int, body string) {
	s.intercept(pattern, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// reword changes replies. In git's, the new words must be as long as the old.
func (s *scratch) reword(pattern, old, with string) {
	s.intercept(pattern, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		recorded := httptest.NewRecorder()
		next(recorded, r)
		maps.Copy(w.Header(), recorded.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(recorded.Code)
		_, _ = io.WriteString(w, strings.ReplaceAll(recorded.Body.String(), old, with))
	})
}

// conform holds the doctor's requests against GitHub's descriptions.
func (s *scratch) conform() {
	s.intercept(`^\w+ /api/`, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var err error
		if path, isREST := strings.CutPrefix(r.URL.EscapedPath(), "/api/v3"); isREST {
			err = conformance.Request(r.Method, path, r.URL.Query(), json.RawMessage(body))
		} else {
			err = conformance.GraphQL(body)
		}
		if err != nil {
			s.t.Error(err)
		}
		next(w, r)
	})
}

// run tries the assumptions whose subjects have the words, and demands that the refs are then as they were.
func (s *scratch) run(ctx context.Context, subjects ...string) error {
	s.t.Helper()
	state := func() string {
		return s.admin("GET ~/git/matching-refs/", nil).Get(`#(ref!%"refs/pull/*")#.[ref,object.sha]`).Raw + s.admin("GET ~/pulls", nil).Raw
	}
	before := state()
	err := s.doctor.try(ctx, lists.Keep(assumptions, func(a assumption) bool {
		return regexp.MustCompile(strings.Join(subjects, "|")).MatchString(a.subject)
	}))
	s.must(s.SetFaults(standin.Faults{}))
	if after := state(); after != before && (err == nil || !strings.Contains(err.Error(), "remove by hand")) {
		s.t.Errorf("the repository had %s, and now has %s", before, after)
	}
	return err
}

// rows gives the cells of the table's body.
func (s *scratch) rows() (rows [][]string) {
	for line := range strings.Lines(s.table.String()) {
		if cells := strings.Split(strings.Trim(line, "| \n"), " | "); len(cells) == 4 && cells[0] != "Assumption" {
			rows = append(rows, cells)
		}
	}
	return rows
}

func (s *scratch) says(text any, words string) {
	s.t.Helper()
	if said := fmt.Sprint(text); !strings.Contains(said, words) {
		s.t.Errorf("want %q in: %s", words, said)
	}
}
