// Package gateway stands between an agent in its sandbox and the model. It lets only inference
// through, adds the key, counts tokens and sits out outages. It also knows when the model has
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
	"net/url"
	"strings"
	"sync"
	"time"
)

// maxRequest is above what the vendors take. A request is held in memory, to be sent again.
const maxRequest = 64 << 20

// Config says where a gateway leads.
type Config struct {
	API      API
	URL      *url.URL
	Key      string
	Models   []string          // those that pass beside the vendor's own families
	Patience time.Duration     // how long a rate limit or an outage is retried
	Notify   func(text string) // is told of each retry, and of what is not passed
	GiveUp   func(error)       // is called when there is no point in asking the model again
	Admit    func() error      // is asked before each call; its error ends the run at a working one
	Ended    func()            // is called after each call
}

// Gateway is the model as one run of an agent sees it.
type Gateway struct {
	config      Config
	style       Style
	toldOfBetas sync.Once
	serving     sync.RWMutex // read-held by each request

	mu         sync.Mutex
	tokens     int64
	metered    bool
	completed  int
	work, side lane
}

// lane is the state of one kind of request: see IsWork. A turn can go well although its side
// requests fail, and their success says nothing for the work.
type lane struct {
	used    bool
	served  int
	failure error // of its latest request
	outage  outage
}

// New returns a gateway. The API must be one that has a Style.
func New(config Config) *Gateway {
	return &Gateway{config: config, style: styles[config.API]}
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

// Served counts the working requests that the model has taken.
func (g *Gateway) Served() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.work.served
}

// Completed counts the streamed replies, of either kind, that have come whole.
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
		refuse(w, http.StatusNotFound, fmt.Sprintf("Sluice passes only inference in the %s API to the model, and not %.200q", g.config.API, r.URL.Path))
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

	call := &call{gateway: g, lane: &g.side, body: body}
	if IsWork(r.URL.Path, body) {
		call.lane = &g.work
	}
	if err = g.style.request.check(body); err == nil {
		err = g.checkModels(r.URL.Path, body)
	}
	if err != nil {
		err = fmt.Errorf("only inference may pass Sluice's gateway to the model, and this request has %w", err)
		g.record(call.lane, err)
		g.config.Notify("Refused a request: " + err.Error())
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if err := g.config.Admit(); err != nil {
		if call.lane == &g.work {
			// No reply, so that the agent is stopped as by a person, and its history holds no error.
			g.config.GiveUp(err)
			<-r.Context().Done()
		}
		refuse(w, http.StatusPaymentRequired, err.Error())
		return
	}
	defer g.config.Ended()
	proxy := httputil.ReverseProxy{
		Rewrite:      g.rewrite,
		Transport:    call,
		ErrorHandler: passRefusal,
		ErrorLog:     log.New(io.Discard, "", 0), // the meter notes a broken reply
	}
	proxy.ServeHTTP(w, r)
}

// rewrite addresses a request to the model, with the key in place of whatever credentials it had.
func (g *Gateway) rewrite(r *httputil.ProxyRequest) {
	header, leftOut := passHeader(r.In.Header)
	if len(leftOut) > 0 {
		g.toldOfBetas.Do(func() {
			g.config.Notify(fmt.Sprintf("These beta features are not passed to the model: %.500s", strings.Join(leftOut, ", ")))
		})
	}
	header.Set(g.style.keyHeader, g.style.keyPrefix+g.config.Key)
	r.Out.Header, r.Out.URL.RawQuery = header, passQuery(r.In.URL.Query())
	r.SetURL(g.config.URL)
}

// passRefusal gives the agent the model's own words, since it may know how to recover, as from
// a prompt that is too long.
func passRefusal(w http.ResponseWriter, _ *http.Request, err error) {
	var refused *refusal
	if !errors.As(err, &refused) || refused.status < http.StatusBadRequest {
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
	_, _ = w.Write(body) // the agent may have hung up
}

// record notes that a lane's latest request has failed.
func (g *Gateway) record(l *lane, failure error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l.used, l.failure = true, failure
}

// countServed notes that the model has taken a request, or with -1 that it has not after all.
func (g *Gateway) countServed(l *lane, change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l.used, l.failure, l.served = true, nil, l.served+change
}

// complete notes a whole reply, which ends an outage.
func (g *Gateway) complete(l *lane, streamed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l.outage = outage{}
	if streamed {
		g.completed++
	}
}

func (g *Gateway) count(tokens int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tokens, g.metered = g.tokens+tokens, true
}
