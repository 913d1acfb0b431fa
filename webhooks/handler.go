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
	"github.com/tidwall/gjson"

	"sluice/queue"
)

const (
	maxBody     = 25 << 20 // GitHub sends nothing larger
	maxDelivery = 200      // GitHub's ids have 36 characters

	// A signature can be checked only after the whole body was read, so until then it is anyone's.
	// Few bodies at once may grow past usualBody, and none may take longer than GitHub would wait.
	usualBody   = 1 << 20
	largeBodies = 4
	patience    = 30 * time.Second
)

var (
	errSignature = echo.NewHTTPError(http.StatusUnauthorized, "X-Hub-Signature-256 is missing or wrong: the App and Sluice need the same webhook secret")
	errTooLarge  = echo.NewHTTPError(http.StatusRequestEntityTooLarge, "the body is larger than 25 MB")
	errHeaders   = echo.NewHTTPError(http.StatusBadRequest, "X-GitHub-Event or X-GitHub-Delivery is missing or malformed")
	errMalformed = echo.NewHTTPError(http.StatusBadRequest, "the payload is not a JSON object")
	errCutShort  = echo.NewHTTPError(http.StatusBadRequest, "the body did not arrive whole")
	errBusy      = echo.NewHTTPError(http.StatusServiceUnavailable, "too many large deliveries at once: deliver it again")
	errNotStored = echo.NewHTTPError(http.StatusServiceUnavailable, "the event could not be stored: deliver it again")

	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Poster stores letters, and returns only once they are safe. A [queue.Queue] is one.
type Poster interface {
	Post(ctx context.Context, letters ...queue.Letter) error
}

// Letter addresses the event to its thread's box, once for each delivery. The body is {"webhook": e}.
func (e Event) Letter() (queue.Letter, error) {
	body, err := json.Marshal(struct {
		Webhook Event `json:"webhook"`
	}{e})
	return queue.Letter{To: Box(e.Repo.ID, e.Thread.Number), Body: body, Once: e.Delivery}, err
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
	if err := in.read(c, buffer); err != nil {
		return err
	}
	mac := hmac.New(sha256.New, in.secret)
	mac.Write(buffer.Bytes())
	if !hmac.Equal(mac.Sum(nil), signature) {
		return errSignature
	}
	return in.store(c, buffer.Bytes())
}

func (in *intake) read(c echo.Context, into *bytes.Buffer) error {
	r, deadline := c.Request(), time.Now().Add(patience)
	_ = http.NewResponseController(c.Response().Writer).SetReadDeadline(deadline) // Only a real connection has one.

	_, err := io.CopyN(into, r.Body, usualBody)
	if err == nil {
		select {
		case in.large <- struct{}{}:
			defer func() { <-in.large }()
		case <-time.After(time.Until(deadline)):
			return errBusy
		}
		_, err = io.CopyN(into, r.Body, maxBody-usualBody+1)
	}
	switch {
	case err == nil:
		return errTooLarge
	case errors.Is(err, io.EOF):
		return nil
	}
	return errCutShort
}

// store takes a body whose signature is right.
func (in *intake) store(c echo.Context, body []byte) error {
	r := c.Request()
	body, ok := jsonObject(body)
	if !ok {
		return errMalformed
	}
	name, delivery := r.Header.Get("X-GitHub-Event"), r.Header.Get("X-GitHub-Delivery")
	event, matters := Reduce(name, body, in.botLogin)
	if name == "" || matters && (delivery == "" || len(delivery) > maxDelivery) {
		return errHeaders
	}
	if !matters {
		return c.NoContent(http.StatusNoContent)
	}
	event.Delivery = delivery
	letter, err := event.Letter()
	if err != nil {
		return errMalformed.WithInternal(err)
	}
	if err := in.poster.Post(r.Context(), letter); err != nil {
		return errNotStored.WithInternal(err)
	}
	return c.NoContent(http.StatusAccepted)
}

// jsonObject finds the payload in a JSON or form body. It goes by the signed bytes, not by a header.
func jsonObject(body []byte) ([]byte, bool) {
	if !startsObject(body) {
		form, err := url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
		if err != nil || !startsObject(body) {
			return nil, false
		}
	}
	if len(body) > usualBody {
		return body, json.Valid(body) // Slower, but it limits nesting, which could exhaust gjson's stack.
	}
	return body, gjson.ValidBytes(body)
}

func startsObject(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) }

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= usualBody {
		buffer.Reset()
		buffers.Put(buffer)
	}
}
