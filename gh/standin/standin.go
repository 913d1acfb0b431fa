// Package standin is a strict local GitHub for the demo and the tests: one public repository, four
// people and an installed App, in memory beside a real bare git repository.
package standin

import (
	"context"
	"errors"
	"net/http"
)

// The App's names, and the repository's name until somebody renames it.
const (
	AppSlug  = "sluice"
	BotLogin = "sluice[bot]"
	Repo     = "demo/calc"
)

// Options says how to start a stand-in. The zero value works.
type Options struct {
	Listen         string            // default 127.0.0.1:0
	Dir            string            // holds the git repository; default a temporary folder
	WebhookURL     string            // with none, every delivery is logged as failed
	Files          map[string]string // the first commit on main; default a README
	CloneFrom      string            // a repository to copy instead; its HEAD becomes main
	FormLabels     []string          // labels that anybody's new issue keeps, as from an issue form
	GrantWorkflows bool              // lets the App push changes to .github/workflows

	Pages      func(*Server) http.Handler // serves every path that is neither API nor git
	OnExchange func(Exchange)             // sees each API exchange; called concurrently
	OnWebhook  func(Webhook)              // sees each webhook once, in order, whatever the faults
}

// Exchange is one REST or GraphQL request and its reply.
type Exchange struct {
	Actor        string // a login; BotLogin also for the App's JWT; empty if anonymous
	Request      *http.Request
	RequestBody  []byte
	Status       int
	Header       http.Header
	ResponseBody []byte
	Injected     bool // the reply came from a fault
}

// Webhook is one event for the App.
type Webhook struct {
	GUID, Event, Action string
	Payload             []byte
}

// Call is one API request by the App. Its path is relative to APIURL and has no query.
type Call struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Status int    `json:"status"`
}

// Faults is the body of PUT /_standin/faults.
type Faults struct {
	DuplicateWebhooks bool    `json:"duplicateWebhooks"`
	ShuffleWebhooks   bool    `json:"shuffleWebhooks"`
	DropWebhooks      bool    `json:"dropWebhooks"`
	RateLimits        bool    `json:"rateLimits"`
	HourSeconds       float64 `json:"hourSeconds"`
	LatencyMs         float64 `json:"latencyMs"`
	ErrorRate         float64 `json:"errorRate"`
	TokenSeconds      float64 `json:"tokenSeconds"`
}

// Button is an action offered by a check run.
type Button struct{ Label, Description, Identifier string }

// Server is a running stand-in.
type Server struct {
	URL        string // the pages, and the root of git URLs
	APIURL     string // URL + /api/v3
	GraphQLURL string // URL + /api/graphql
	CloneURL   string // URL + /demo/calc.git

	AppID, InstallationID, RepoID int64

	PrivateKey    []byte // the App's key, as PEM
	WebhookSecret string
	Tokens        map[string]string // by login: admin, writer, reader, outsider
	CIToken       string            // acts as github-actions[bot], which may create check runs
}

var errEarly = errors.New("standin: not built yet")

// Start starts a stand-in.
func Start(Options) (*Server, error) { return nil, errEarly }

// Close stops the stand-in.
func (s *Server) Close() error { return errEarly }

// ServeHTTP answers a request in process, as the listener would.
func (s *Server) ServeHTTP(http.ResponseWriter, *http.Request) {}

// SetWebhookURL changes where webhooks go.
func (s *Server) SetWebhookURL(string) {}

// SetFaults replaces the set of faults.
func (s *Server) SetFaults(Faults) error { return errEarly }

// Calls lists the App's API requests so far.
func (s *Server) Calls() []Call { return nil }

// Settle waits until no webhook is on its way.
func (s *Server) Settle(context.Context) error { return errEarly }

// FullName is the repository's present owner/name.
func (s *Server) FullName() string { return Repo }

// Buttons lists a check run's actions, which GitHub's API never returns.
func (s *Server) Buttons(checkRunID int64) []Button { return nil }

// Press presses a check run's button as a person.
func (s *Server) Press(login string, checkRunID int64, identifier string) error { return errEarly }

// Rerun asks, as a person, for a completed check run to be run again.
func (s *Server) Rerun(login string, checkRunID int64) error { return errEarly }
