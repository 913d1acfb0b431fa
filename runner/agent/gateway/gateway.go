// Package gateway stands between an agent in its sandbox and the model. It lets only inference
// through, adds the provider's credentials, counts tokens and retries during outages. It also knows when the model has
// failed, which some agents do not report.
package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxRequest is above what the vendors take. A request is held in memory, to be sent again.
const maxRequest = 64 << 20

// Config says where a gateway leads.
type Config struct {
	Provider  *Provider
	Models    []string                    // allowed besides the vendor's own families
	SideModel string                      // if set, it takes the side requests for a model that is not among Models
	Patience  time.Duration               // how long a rate limit or an outage is retried
	Notify    func(text string)           // is told of each retry, and of what is refused or left out
	GiveUp    func(error)                 // is called when there is no point in asking the model again
	Admit     func(models []string) error // may refuse each call; refusing a work request ends the turn
	Ended     func()                      // is called after each call
}

// Gateway is the model as an agent sees it during one turn.
type Gateway struct {
	config     Config
	style      Style
	betaNotice sync.Once
	serving    sync.RWMutex // read-held by each request

	mu         sync.Mutex
	tokens     int64
	metered    bool
	completed  int
	work, side requestClass
}

// requestClass is the state of either the work requests or the side requests: see [IsWork]. They are kept
// apart, since a turn can succeed although its side requests fail, and fail although they succeed.
type requestClass struct {
	used    bool
	served  int
	failure error   // of its latest request
	outage  *outage // nil unless it is in one
}

// New returns a gateway.
func New(config Config) *Gateway {
	return &Gateway{config: config, style: styles[config.Provider.settings.API]}
}

// Tokens returns the sum of input and output so far, cached input included, and whether the
// model has reported any.
func (g *Gateway) Tokens() (tokens int64, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.tokens, g.metered
}

// Failure returns the model's failure, unless the agent has since recovered from it.
func (g *Gateway) Failure() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.work.used {
		return g.work.failure
	}
	return g.side.failure
}

// Served counts the work requests that the model has accepted.
func (g *Gateway) Served() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.work.served
}

// Completed counts the streamed replies, of either class, that were complete.
func (g *Gateway) Completed() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.completed
}

// Wait returns when the requests in progress have ended, and their tokens are counted.
func (g *Gateway) Wait() {
	g.serving.Lock()
	defer g.serving.Unlock()
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	if r.Method != http.MethodPost || !g.style.inference.MatchString(r.URL.EscapedPath()) {
		refuse(w, http.StatusNotFound, fmt.Sprintf("Sluice passes only inference in the %s API to the model, and not %.200q", g.config.Provider.settings.API, r.URL.Path))
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		if errors.As(err, new(*http.MaxBytesError)) {
			err = fmt.Errorf("the request to the model is over the limit of %d MiB", maxRequest>>20)
			g.record(&g.work, err)
		}
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil

	call := &call{gateway: g, class: &g.side, body: body}
	if IsWork(r.URL.Path, body) {
		call.class = &g.work
	}
	models, outgoing, err := g.pass(r, call)
	if err != nil {
		err = fmt.Errorf("only inference may pass Sluice's gateway to the model, and this request has %w", err)
		g.record(call.class, err)
		g.config.Notify("Refused a request: " + err.Error())
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if err := g.config.Admit(models); err != nil {
		if call.class == &g.work {
			// The agent gets no reply, so that it stops as if cancelled, and its history holds no error.
			g.config.GiveUp(err)
			<-r.Context().Done()
		}
		refuse(w, http.StatusPaymentRequired, err.Error())
		return
	}
	defer g.config.Ended()
	proxy := httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { g.rewrite(r, outgoing) },
		Transport:    call,
		ErrorHandler: passRefusal,
		ErrorLog:     log.New(io.Discard, "", 0), // The meter records a broken reply.
	}
	proxy.ServeHTTP(w, r)
}

// pass checks a request, and returns the models that it asks for, and its form for the provider.
func (g *Gateway) pass(r *http.Request, c *call) (models []string, outgoing request, err error) {
	if err = g.style.request.check(c.body); err != nil {
		return nil, outgoing, err
	}
	if models, err = g.checkModels(r.URL.Path, c.body); err != nil {
		return nil, outgoing, err
	}
	instead := ""
	if c.class == &g.side && !slices.ContainsFunc(models, g.isNamed) {
		instead = g.config.SideModel
	}
	outgoing, err = g.config.Provider.translate(request{
		path: r.URL.Path, query: passQuery(r.URL.Query()), body: c.body, version: r.Header.Get(versionHeader),
	}, instead)
	c.body = outgoing.body
	return models, outgoing, err
}

// rewrite addresses a request to the provider, without whatever credentials it had.
func (g *Gateway) rewrite(r *httputil.ProxyRequest, outgoing request) {
	header, leftOut := passHeader(r.In.Header)
	if len(leftOut) > 0 {
		g.betaNotice.Do(func() {
			g.config.Notify(fmt.Sprintf("These beta features are not passed to the model: %.500s", strings.Join(leftOut, ", ")))
		})
	}
	r.Out.Header = header
	g.config.Provider.address(r.Out, outgoing)
}

// passRefusal gives the agent the model's own words, since it may know how to recover, as from
// a prompt that is too long.
func passRefusal(w http.ResponseWriter, _ *http.Request, err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok || refused.status < http.StatusBadRequest {
		refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	reply(w, refused.status, []byte(refused.body))
}

// refuse answers in a shape that the clients of all three APIs read.
func refuse(w http.ResponseWriter, status int, message string) {
	body, _ := json.Marshal(map[string]map[string]string{"error": {"message": message}})
	reply(w, status, body)
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // The agent may have disconnected.
}

// record marks the latest request of a class as failed.
func (g *Gateway) record(c *requestClass, failure error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.used, c.failure = true, failure
}

// countServed counts a request that the model has accepted. A change of -1 takes that back.
func (g *Gateway) countServed(c *requestClass, change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.used, c.failure, c.served = true, nil, c.served+change
}

// complete records a complete reply, which ends an outage.
func (g *Gateway) complete(c *requestClass, streamed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.outage = nil
	if streamed {
		g.completed++
	}
}

func (g *Gateway) count(tokens int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tokens, g.metered = g.tokens+tokens, true
}
