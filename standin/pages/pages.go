// Package pages gives the stand-in plain web pages, at GitHub's own paths, where a person can
// read and write issues, pull requests, reviews and checks. They change things only as any
// client could, through the stand-in's API with that person's token.
package pages

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin"
	"sluice/standin/internal/link"
	"sluice/standin/internal/model"
)

//go:embed assets
var assets embed.FS

// maxFormBytes is well above the longest text that GitHub takes.
const maxFormBytes = 2 << 20

type site struct {
	server *standin.Server
	key    string
	links  []Link
	ticks  sync.Mutex // a tick reads a text and writes it back
}

// Link leads from the top of every page to another site.
type Link struct{ Text, URL string }

// New returns the pages, for [standin.Options.Pages]. They are open only to a browser that has
// followed a link to any of them with ?key=key. An empty key lets nobody in.
func New(server *standin.Server, key string, links ...Link) http.Handler {
	s := &site{server: server, key: key, links: links}
	mux := http.NewServeMux()
	mux.Handle("GET /assets/pages.css", http.FileServerFS(assets))
	mux.Handle("GET /assets/pages.js", http.FileServerFS(assets))
	mux.HandleFunc("POST /who", s.switchPerson)
	for pattern, handle := range map[string]func(*visit) error{
		"GET /":                                   func(*visit) error { return errNotFound },
		"GET /{$}":                                (*visit).home,
		"GET /{owner}/{repo}":                     (*visit).home,
		"GET /{owner}/{repo}/issues":              (*visit).home,
		"GET /{owner}/{repo}/pulls":               (*visit).home,
		"GET /{owner}/{repo}/issues/new":          (*visit).newIssue,
		"GET /{owner}/{repo}/issues/{n}":          (*visit).issue,
		"GET /{owner}/{repo}/pull/{n}":            (*visit).pull,
		"GET /{owner}/{repo}/pull/{n}/{part}":     (*visit).pullPart,
		"GET /{owner}/{repo}/runs/{n}":            (*visit).checkRun,
		"GET /{owner}/{repo}/branches":            (*visit).branches,
		"GET /{owner}/{repo}/tree/{rest...}":      (*visit).tree,
		"GET /{owner}/{repo}/blob/{rest...}":      (*visit).tree,
		"GET /{owner}/{repo}/commit/{rest...}":    (*visit).commit,
		"GET /{owner}/{repo}/compare/{rest...}":   (*visit).compare,
		"POST /{owner}/{repo}/issues":             (*visit).createIssue,
		"POST /{owner}/{repo}/issues/{n}/comment": (*visit).comment,
		"POST /{owner}/{repo}/issues/{n}/label":   (*visit).label,
		"POST /{owner}/{repo}/issues/{n}/edit":    (*visit).editIssue,
		"POST /{owner}/{repo}/issues/{n}/tick":    (*visit).tickIssue,
		"POST /{owner}/{repo}/comments/{n}/tick":  (*visit).tickComment,
		"POST /{owner}/{repo}/pull/{n}/review":    (*visit).review,
		"POST /{owner}/{repo}/pull/{n}/ready":     (*visit).markReady,
		"POST /{owner}/{repo}/pull/{n}/merge":     (*visit).merge,
		"POST /{owner}/{repo}/runs/{n}/press":     (*visit).press,
		"POST /{owner}/{repo}/runs/{n}/rerun":     (*visit).rerun,
	} {
		mux.Handle(pattern, s.serve(handle))
	}
	return http.NewCrossOriginProtection().Handler(s.requireKey(http.MaxBytesHandler(mux, maxFormBytes)))
}

// A visit is one request by one person. Its methods are the handlers, and the parts of pages
// that depend on the person or the repository.
type visit struct {
	*site
	w           http.ResponseWriter
	r           *http.Request
	who         string
	api         *github.Client // with who's token
	owner, repo string
	repoID      int64
	number      int64 // the {n} of the path
	err         error // of the first read that failed; from then on reads give empty values
}

func (s *site) serve(handle func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{site: s, w: w, r: r, who: s.person(r)}
		if v.owner, v.repo = r.PathValue("owner"), r.PathValue("repo"); v.repo == "" {
			v.owner, v.repo, _ = strings.Cut(s.server.FullName(), "/")
		}
		v.api = github.NewClient(&http.Client{Transport: inProcess{s.server, s.server.Tokens[v.who]}})
		v.api.BaseURL, _ = url.Parse(s.server.APIURL + "/")      // the stand-in made it
		v.number, _ = strconv.ParseInt(r.PathValue("n"), 10, 64) // nothing has the number 0

		if err := r.ParseForm(); err != nil {
			v.fail(refusal{http.StatusBadRequest, "The form can't be read: " + err.Error()})
		} else if err := v.findRepo(); err != nil {
			v.fail(err)
		} else if err := handle(v); err != nil {
			v.fail(err)
		}
	}
}

// findRepo asks the API for the repository, since ReadGit would not ask who is reading.
func (v *visit) findRepo() error {
	if repo := get[github.Repository](v, ""); v.err == nil {
		v.owner, v.repo, v.repoID = repo.Owner.GetLogin(), repo.GetName(), repo.GetID()
	}
	return v.err
}

func (v *visit) fullName() string { return v.owner + "/" + v.repo }

// link is the address of a page below the repository's. The pieces are joined, then escaped.
func (v *visit) link(pieces ...any) string {
	return link.To(url.URL{Path: "/" + v.fullName() + fmt.Sprint(pieces...)})
}

// field is nil if the form does not have it.
func (v *visit) field(name string) *string {
	if !v.r.PostForm.Has(name) {
		return nil
	}
	return new(v.r.PostForm.Get(name))
}

// show answers with a page, unless one of its reads has failed.
func (v *visit) show(title string, content ...g.Node) error {
	if v.err != nil {
		return v.err
	}
	return v.send(http.StatusOK, v.layout(title, content))
}

// send answers with the whole document, or with nothing if a part of it fails.
func (v *visit) send(status int, document g.Node) error {
	var out bytes.Buffer
	if err := document.Render(&out); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = out.WriteTo(v.w) // the browser has left
	return nil
}

func (v *visit) redirect(address string) error {
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	return nil
}

// done answers a form after which the page stays where it is.
func (v *visit) done(err error) error {
	if err == nil {
		v.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// A refusal is an error in words for the person, with its HTTP status.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

var errNotFound = refusal{http.StatusNotFound, "There is nothing at this address."}

// fail answers a form in plain text, which the page shows beside what was typed.
func (v *visit) fail(err error) {
	status, reason := http.StatusInternalServerError, err.Error()
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if reply, ok := errors.AsType[*github.ErrorResponse](err); ok {
		status, reason = reply.Response.StatusCode, explain(reply)
	} else if refused, ok := errors.AsType[*model.Error](err); ok {
		status = refused.Status
	}
	if v.r.Method == http.MethodPost {
		http.Error(v.w, "Not done, as "+v.who+": "+reason, status)
		return
	}
	title := http.StatusText(status)
	_ = v.send(status, v.layout(title, g.Group{h.H1(g.Text(title)), h.P(g.Text(reason))})) // plain text can't fail
}
