// Package api is the stand-in's HTTP face: REST, GraphQL, git and LFS, with their tokens and faults.
package api

import (
	"cmp"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/standin/internal/faults"
	"sluice/standin/internal/graphql"
	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const (
	maxRequest = 25 << 20
	apiVersion = "2022-11-28"
)

// Exchange is one REST or GraphQL request and its reply.
type Exchange struct {
	Actor        string // a login; the bot's also for the App's JWT; empty if anonymous
	Request      *http.Request
	RequestBody  []byte
	Status       int
	Header       http.Header
	ResponseBody []byte
	Injected     bool // the reply came from a fault
}

// Call is one API request by the App. Its path is relative to the API's root, and has no query.
type Call struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Status int    `json:"status"`
}

// Server serves one hub. Set its exported fields before the first request.
type Server struct {
	wire.Renderer
	Hooks   *hooks.Sender
	Faults  *faults.Switch
	AppKey  *rsa.PublicKey
	Pages   http.Handler
	Observe func(Exchange) // may be nil

	StorageURL string // where Storage is served

	TakesManifest bool   // whether a manifest may register the App
	PrivateKey    []byte // what it then gets
	WebhookSecret string

	AsksForPassword bool // whether signing in takes the person's token

	registration registration
	consents     sync.Map // an OAuth code to its consent
	tokens       sync.Map // token to credential
	logs         sync.Map // a download's key to its text
	limits       sync.Map // an installation to its *faults.Limits
	newTokenUses atomic.Int64

	mu    sync.Mutex
	calls []Call
}

// reply is a finished answer.
type reply struct {
	status   int
	body     []byte
	injected bool
}

// media is a body that is not JSON.
type media struct{ contentType, text string }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	if match := gitPath.FindStringSubmatch(path); match != nil {
		s.serveGit(w, r, match[1], match[2], match[3])
	} else if match := lfsPath.FindStringSubmatch(path); match != nil {
		s.serveLFS(w, r, match[1], match[2], match[3])
	} else if path == wire.GraphQLPath || strings.HasPrefix(path, wire.RESTPath+"/") {
		s.serveAPI(w, r)
	} else if match := attachmentPath.FindStringSubmatch(path); match != nil {
		s.serveAttachment(w, r, match[1])
	} else if path == uploadPath && r.Method == http.MethodPost {
		s.serveUpload(w, r)
	} else if key, isLog := strings.CutPrefix(path, logsPath); isLog {
		s.serveLog(w, r, key)
	} else {
		s.Pages.ServeHTTP(w, r)
	}
}

// Calls lists the App's API requests so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Call{}, s.calls...)
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	c := &call{Server: s, Renderer: s.Renderer, request: r, query: r.URL.Query(), header: http.Header{}, path: strings.TrimPrefix(r.URL.Path, wire.RESTPath)}
	if r.URL.Path == wire.GraphQLPath {
		c.path = "/graphql"
	}
	answer := c.answer()
	c.header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	c.header.Set("X-Github-Api-Version-Selected", apiVersion)

	// Both come first, so that whoever has the reply also finds the record of it.
	if c.by == s.Hub.App.Bot {
		s.mu.Lock()
		s.calls = append(s.calls, Call{Method: r.Method, Path: c.path, Status: answer.status})
		s.mu.Unlock()
	}
	if s.Observe != nil {
		s.Observe(Exchange{
			Actor: cmp.Or(c.by, &model.User{}).Login, Request: r, RequestBody: c.body,
			Status: answer.status, Header: c.header, ResponseBody: answer.body, Injected: answer.injected,
		})
	}
	maps.Copy(w.Header(), c.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body)
}

func (c *call) answer() reply {
	var denied, unread error
	c.credential, denied = c.authenticate(c.request)
	if c.request.Body != nil {
		c.body, unread = io.ReadAll(io.LimitReader(c.request.Body, maxRequest+1))
	}
	if !strings.HasPrefix(c.path, "/_standin/") {
		c.delay(c.request)
	}
	switch version := c.request.Header.Get("X-Github-Api-Version"); {
	case unread != nil:
		return c.encode(nil, errBadJSON)
	case len(c.body) > maxRequest:
		return c.encode(nil, model.Refuse(http.StatusRequestEntityTooLarge, "The request is larger than 25 MB"))
	case denied != nil:
		return c.encode(nil, denied)
	case version != "" && version != apiVersion:
		return c.encode(nil, model.Refuse(http.StatusBadRequest, "API version %s is not supported. The stand-in serves %s.", version, apiVersion))
	case c.request.URL.Path != wire.GraphQLPath:
		return c.withFaults(faults.Request{Resource: faults.Core, Write: !c.reads()}, (*call).route)
	}
	operation := graphql.Parse(c.body)
	return c.withFaults(faults.Request{Resource: faults.GraphQL, Write: operation.Mutates()}, func(c *call) (any, error) {
		if c.request.Method != http.MethodPost {
			return nil, model.ErrNotFound
		}
		if c.by == nil || c.jwt {
			return nil, errAnonymous
		}
		return operation.Run(c.Renderer, graphql.Viewer{User: c.by, Reaches: c.reaches, Allowed: c.allowed}), nil
	})
}

// run holds the lock for the handler alone, not while its result is encoded or sent.
func (c *call) run(handle handler) reply {
	var result any
	var err error
	c.locked(func() {
		err = errSuspended
		if !c.suspended() {
			result, err = handle(c)
			c.addHTML(result)
		}
	})
	return c.encode(result, err)
}

func (s *Server) locked(work func()) {
	s.Hub.Lock()
	defer s.Hub.Unlock()
	work()
}

func (c *call) encode(result any, err error) reply {
	status := cmp.Or(c.status, http.StatusOK)
	if err != nil {
		status, result = explain(err)
	}
	var body []byte
	switch result := result.(type) {
	case nil:
		return reply{status: http.StatusNoContent}
	case media:
		c.header.Set("Content-Type", result.contentType)
		body = []byte(result.text)
	default:
		c.header.Set("Content-Type", "application/json; charset=utf-8")
		if body, err = json.Marshal(result); err != nil {
			return c.encode(nil, err)
		}
	}
	if c.reads() && status == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
		c.header.Set("Etag", tag)
		if slices.Contains(c.request.Header.Values("If-None-Match"), tag) {
			return reply{status: http.StatusNotModified}
		}
	}
	return reply{status: status, body: body}
}

func explain(err error) (int, wire.Object) {
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok {
		refusal = model.Refuse(http.StatusInternalServerError, "%v", err)
	}
	body := wire.Object{"message": refusal.Message, "status": strconv.Itoa(refusal.Status), "documentation_url": "https://docs.github.com/rest"}
	switch {
	case refusal == errSecondaryLimit:
		// Clients tell the secondary limits by this address.
		body["documentation_url"] = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"
	case refusal.Field != nil:
		body["errors"] = []*model.FieldError{refusal.Field}
	case refusal.Reason != "":
		body["errors"] = []string{refusal.Reason}
	}
	return refusal.Status, body
}
