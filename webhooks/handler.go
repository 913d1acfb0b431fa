// Package webhooks takes GitHub's webhooks in: it verifies each, reduces it to a small [Event],
// and stores that before it answers. It makes no call to GitHub and parses no Markdown.
package webhooks

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/queue"
)

const (
	maxBody     = 25 << 20 // GitHub sends nothing larger.
	maxDelivery = 200      // GitHub's ids have 36 characters.

	// A signature can be checked only after the whole body was read, so anybody can make Sluice read one.
	// To bound memory, only largeBodies at once may grow past usualBody. The others wait up to largeWait.
	usualBody   = 1 << 20
	largeBodies = 4
	largeWait   = 30 * time.Second
)

var (
	errSignature = echo.NewHTTPError(http.StatusUnauthorized, "X-Hub-Signature-256 is missing or wrong: the App and Sluice need the same webhook secret")
	errTooLarge  = echo.NewHTTPError(http.StatusRequestEntityTooLarge, "the body is larger than 25 MB")
	errHeaders   = echo.NewHTTPError(http.StatusBadRequest, "X-GitHub-Event or X-GitHub-Delivery is missing or malformed")
	errCutShort  = echo.NewHTTPError(http.StatusBadRequest, "the body did not arrive whole")
	errBusy      = echo.NewHTTPError(http.StatusServiceUnavailable, "too many large deliveries at once: deliver it again")
	errNotStored = echo.NewHTTPError(http.StatusServiceUnavailable, "the event could not be stored: deliver it again")

	// Reusing the buffers saves about a fifth of a webhook's CPU time. See docs/performance.md.
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Poster stores messages, and returns only once they are safe. A [queue.Queue] is one.
type Poster interface {
	Post(ctx context.Context, messages ...queue.Message) error
}

// Message addresses the event to its thread's mailbox, once for each delivery. The body is {"webhook": e}.
func (e Event) Message() (queue.Message, error) {
	body, err := json.Marshal(struct {
		Webhook Event `json:"webhook"`
	}{e})
	return queue.Message{To: Mailbox(e.Repo.ID, e.Thread.Number), Body: body, Once: e.Delivery}, err
}

// Handler answers GitHub's webhooks: 202 once the event is stored, 204 if it can't matter.
// With an empty secret it refuses every request, since anyone could sign one.
func Handler(secret, botLogin string, q Poster) echo.HandlerFunc {
	in := &intake{secret: []byte(secret), botLogin: botLogin, poster: q, large: make(chan struct{}, largeBodies)}
	return in.serve
}

type intake struct {
	secret   []byte
	botLogin string
	poster   Poster
	large    chan struct{}
}

func (in *intake) serve(c echo.Context) error {
	r := c.Request()
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	digits, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !ok || err != nil || len(signature) != sha256.Size || len(in.secret) == 0 {
		return errSignature
	}

	buffer := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	if err := in.read(r.Body, buffer); err != nil {
		return err
	}
	mac := hmac.New(sha256.New, in.secret)
	mac.Write(buffer.Bytes())
	if !hmac.Equal(mac.Sum(nil), signature) {
		return errSignature
	}
	return in.store(c, buffer.Bytes())
}

func (in *intake) read(body io.Reader, into *bytes.Buffer) error {
	_, err := io.CopyN(into, body, usualBody)
	if err == nil {
		select {
		case in.large <- struct{}{}:
			defer func() { <-in.large }()
		case <-time.After(largeWait):
			return errBusy
		}
		_, err = io.CopyN(into, body, maxBody-usualBody+1)
	}
	switch {
	case err == nil:
		return errTooLarge
	case errors.Is(err, io.EOF):
		return nil
	}
	return errCutShort
}

// store reduces and stores a body whose signature has been checked.
func (in *intake) store(c echo.Context, body []byte) error {
	r := c.Request()
	name, delivery := r.Header.Get("X-Github-Event"), r.Header.Get("X-Github-Delivery")
	event, err := reduce(name, payloadOf(body), in.botLogin)
	switch {
	case err != nil:
		return echo.NewHTTPError(http.StatusBadRequest, "the payload is not JSON of GitHub's form: "+err.Error())
	case name == "":
		return errHeaders
	case event.Kind == "":
		return c.NoContent(http.StatusNoContent)
	case delivery == "" || len(delivery) > maxDelivery:
		return errHeaders
	}
	event.Delivery = delivery
	message, err := event.Message()
	if err == nil {
		err = in.poster.Post(r.Context(), message)
	}
	if err != nil {
		return errNotStored.WithInternal(err)
	}
	return c.NoContent(http.StatusAccepted)
}

// payloadOf finds the JSON in a JSON or form body. It goes by the signed bytes, not by a header.
func payloadOf(body []byte) []byte {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // A broken form has no payload, which is no JSON.
	return []byte(form.Get("payload"))
}

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= usualBody {
		buffer.Reset()
		buffers.Put(buffer)
	}
}
