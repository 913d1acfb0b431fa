package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// These match the vendors' codes and messages for three kinds of error.
var (
	outOfCredit = regexp.MustCompile(`(?i)insufficient_quota|billing_error|credit.balance.(exhausted|is too low)|(spend|usage|hard)_limit_(exceeded|reached)|` +
		`billing_not_active|budget_exceeded|credits are depleted|spend(ing)? cap|"quotaId": *"\w*(PerDay|Daily)|limit: 0[^\d.]`)
	rateLimited = regexp.MustCompile(`(?i)rate.limit|slow_down|too.many.requests`)
	overloaded  = regexp.MustCompile(`(?i)overloaded|"(server|api|timeout)_error"`)
)

// refusal is a request that the model did not serve.
type refusal struct {
	status        int // zero if it could not be reached
	body          string
	retryAfter    time.Duration
	inStream      bool // The response was 200, and status is derived from its error event.
	misconfigured bool // The credentials have never worked, or the address is not that of an API.
}

// notAnAPI says why an answer can't be a model's, as that of a sign-in page. It is empty for any other.
func notAnAPI(response *http.Response) string {
	switch status := response.StatusCode; {
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return "its address redirects (" + response.Status + "), and Sluice follows no redirect: set `url` to the API's final address"
	case status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return "its address answers with a web page: set `url` to the API's address"
	}
	return ""
}

// refusalIn reads an event of a stream, and returns nil unless it is an error. An unknown error
// counts as a bad request.
func (c *call) refusalIn(event gjson.Result) *refusal {
	detail := event.Get("error")
	if len(detail.Map()) == 0 {
		detail = event.Get("response.error")
	}
	if len(detail.Map()) == 0 {
		if detail = event; event.Get("type").String() != "error" {
			return nil
		}
	}
	r := &refusal{status: http.StatusBadRequest, body: `{"error":` + c.redactKey(detail.Raw) + `}`, inStream: true}
	switch code := int(detail.Get("code").Int()); {
	case code >= http.StatusBadRequest && code < 600:
		r.status = code
	case rateLimited.MatchString(detail.Raw):
		r.status = http.StatusTooManyRequests
	case overloaded.MatchString(detail.Raw):
		r.status = http.StatusServiceUnavailable
	}
	return r
}

func (r *refusal) Error() string {
	if r.status == 0 {
		return "the model can't be reached: " + r.body
	}
	what := strings.TrimSpace(fmt.Sprint("the model answered ", r.status, " ", http.StatusText(r.status)))
	if r.inStream {
		what = "the model's reply broke off"
	}
	if r.outOfCredit() {
		what = "the account is out of credit or quota, so " + what
	}
	return fmt.Sprintf("%s: %.1000s", what, cmp.Or(gjson.Get(r.body, "error.message").String(), strings.TrimSpace(r.body)))
}

// outOfCredit goes by the body, since the vendors send this as 400, 402 or 429.
func (r *refusal) outOfCredit() bool {
	return r.status < http.StatusInternalServerError && outOfCredit.MatchString(r.body)
}

// transient reports whether waiting may help.
func (r *refusal) transient() bool {
	busy := r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
	return (r.status == 0 || r.status >= http.StatusInternalServerError || busy) && !r.fatal()
}

// fatal reports whether only the operator can help.
func (r *refusal) fatal() bool {
	switch r.status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return true
	default:
		return r.misconfigured || r.outOfCredit()
	}
}
