// Package hooks signs and delivers webhooks, and keeps the App's delivery log. As on GitHub, a
// failed delivery is never tried again unless the App asks.
package hooks

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/s2"

	"sluice/standin/internal/faults"
)

const (
	timeout     = 10 * time.Second
	maxShuffle  = 300 * time.Millisecond
	maxPayload  = 25 << 20
	maxResponse = 4096

	// firstID is the id of the first delivery. The others follow in the order of the log.
	firstID = 90_000_000_000
)

// Webhook is one event for the App.
type Webhook struct {
	GUID, Event, Action string
	Payload             []byte

	InstallationID, RepoID int64 // 0 where the event has none
}

// Config is the App's webhook. One that is not active sends nothing and logs nothing.
type Config struct {
	URL, Secret string
	Active      bool
}

// Delivery is one try at delivering a webhook.
type Delivery struct {
	ID                     int64
	GUID, Event, Action    string
	InstallationID, RepoID int64
	Redelivery             bool
	URL                    string
	At                     time.Time
	Duration               time.Duration
	Status, Response       string
	StatusCode             int // 502 if there was no connection, and 0 if there was one but no answer
	Header                 http.Header

	packed []byte // The payload is compressed, since a long run logs thousands of them.
}

// Webhook returns what was delivered.
func (d *Delivery) Webhook() Webhook {
	payload, _ := s2.Decode(nil, d.packed) // This package compressed it, so it is valid.
	return Webhook{GUID: d.GUID, Event: d.Event, Action: d.Action, Payload: payload, InstallationID: d.InstallationID, RepoID: d.RepoID}
}

// Succeeded reports whether the App took the webhook.
func (d *Delivery) Succeeded() bool { return d.StatusCode/100 == 2 }

type job struct {
	Webhook
	redelivery bool
	faults     faults.Faults // as they were when the event happened
}

// Sender delivers webhooks one at a time and in order, unless a fault says otherwise.
type Sender struct {
	appID   int64
	faults  *faults.Switch
	observe func(Webhook)
	client  *http.Client
	stop    context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{}

	mu      sync.Mutex
	config  Config
	queue   []job
	log     []*Delivery
	pending int
	idle    chan struct{} // closed while nothing is pending
}

// Start starts a sender. If observe is not nil, it sees each webhook once.
func Start(appID int64, config Config, faults *faults.Switch, observe func(Webhook)) *Sender {
	ctx, stop := context.WithCancel(context.Background())
	s := &Sender{
		config: config, appID: appID, faults: faults, observe: observe, stop: stop,
		wake: make(chan struct{}, 1), idle: make(chan struct{}),
		client: &http.Client{
			Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialLoopback},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	close(s.idle)
	s.running.Go(func() { s.run(ctx) })
	return s
}

// Close stops the sender, and abandons what is not delivered.
func (s *Sender) Close() {
	s.stop()
	s.running.Wait()
}

// Configure changes the webhook's settings.
func (s *Sender) Configure(change func(*Config)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.config)
}

// Config returns the webhook's settings.
func (s *Sender) Config() Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

// Send gives a new webhook its GUID, queues it and returns at once.
func (s *Sender) Send(hook Webhook) {
	if len(hook.Payload) > maxPayload || !s.Config().Active {
		return
	}
	hook.GUID = uuid.NewString()
	s.enqueue(job{Webhook: hook})
}

// Redeliver queues a logged webhook again, under the same GUID.
func (s *Sender) Redeliver(d *Delivery) { s.enqueue(job{Webhook: d.Webhook(), redelivery: true}) }

// Log lists the deliveries so far, oldest first.
func (s *Sender) Log() []*Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log)
}

// AwaitWebhooks waits until no webhook is on its way.
func (s *Sender) AwaitWebhooks(ctx context.Context) error {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j job) copies() int {
	if j.faults.DuplicateWebhooks {
		return 2
	}
	return 1
}

func (s *Sender) enqueue(j job) {
	j.faults = s.faults.Get()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == 0 {
		s.idle = make(chan struct{})
	}
	s.pending += j.copies()
	s.queue = append(s.queue, j)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Sender) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		jobs := s.queue
		s.queue = nil
		s.mu.Unlock()
		for _, j := range jobs {
			s.dispatch(ctx, j)
		}
	}
}

func (s *Sender) dispatch(ctx context.Context, j job) {
	if s.observe != nil && !j.redelivery {
		s.observe(j.Webhook)
	}
	for range j.copies() {
		if !j.faults.ShuffleWebhooks {
			s.deliver(ctx, j)
			continue
		}
		s.running.Go(func() {
			select {
			case <-time.After(rand.N(maxShuffle)):
			case <-ctx.Done():
			}
			s.deliver(ctx, j)
		})
	}
}

func (s *Sender) deliver(ctx context.Context, j job) {
	config := s.Config()
	mac := hmac.New(sha256.New, []byte(config.Secret))
	mac.Write(j.Payload)
	d := &Delivery{
		GUID: j.GUID, Event: j.Event, Action: j.Action, Redelivery: j.redelivery, URL: config.URL,
		InstallationID: j.InstallationID, RepoID: j.RepoID,
		Status: "failed to connect to host", StatusCode: http.StatusBadGateway, packed: bytes.Clone(s2.Encode(nil, j.Payload)),
		// GitHub's own spelling, which a reader of the log meets as JSON keys.
		Header: http.Header{
			"Content-Type": {"application/json"}, "User-Agent": {"GitHub-Hookshot/standin"},
			"X-GitHub-Event": {j.Event}, "X-GitHub-Delivery": {j.GUID},
			"X-GitHub-Hook-Installation-Target-Type": {"integration"},
			"X-GitHub-Hook-Installation-Target-ID":   {strconv.FormatInt(s.appID, 10)},
			"X-Hub-Signature-256":                    {"sha256=" + hex.EncodeToString(mac.Sum(nil))},
		},
	}
	started := time.Now()
	if !j.faults.DropWebhooks {
		s.post(ctx, d, j.Payload)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	d.ID, d.At, d.Duration = firstID+int64(len(s.log)), time.Now(), time.Since(started)
	s.log = append(s.log, d)
	s.pending--
	if s.pending == 0 {
		close(s.idle)
	}
}

// post records the App's answer in d, if there is one.
func (s *Sender) post(ctx context.Context, d *Delivery, payload []byte) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL, bytes.NewReader(payload))
	if err != nil {
		return
	}
	request.Header = d.Header.Clone()
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); err != nil && !errors.Is(err, errNotLoopback) && (!ok || failure.Op != "dial") {
		d.Status, d.StatusCode = "timed out", 0
	}
	if err != nil {
		return
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	d.Status, d.StatusCode, d.Response = "OK", response.StatusCode, string(body)
	if !d.Succeeded() {
		d.Status = fmt.Sprintf("Invalid HTTP Response: %d", d.StatusCode)
	}
}
