package gh

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// ErrWait marks the failures that pass only with time: a rate limit, a suspended installation, a
// repository in which everything is forbidden, or a read that is behind. Such an error has a method RetryAfter() time.Duration.
var ErrWait = errors.New("GitHub says to wait")

var errUninstalled = errors.New("the App is no longer installed there")

type waitError struct {
	reason string
	pause  time.Duration
}

func (e waitError) Error() string { return ErrWait.Error() + ": " + e.reason }
func (e waitError) Unwrap() error { return ErrWait }

// RetryAfter is how long the caller should wait before its next attempt.
func (e waitError) RetryAfter() time.Duration { return e.pause }

// status returns the HTTP status of GitHub's refusal, or zero for any other error.
func status(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// Gone reports whether the error says that what was asked for does not exist.
func Gone(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusGone
}

// Refused reports whether GitHub understood the request and said no, so that sending it again
// as it is would not help.
func Refused(err error) bool {
	return Gone(err) || status(err) == http.StatusForbidden || status(err) == http.StatusUnprocessableEntity ||
		errors.Is(err, errUninstalled)
}

// Reason is GitHub's own words for a refusal, or else its status.
func Reason(err error) string {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	words := []string{cmp.Or(refusal.Message, refusal.Response.Status)}
	for _, detail := range refusal.Errors {
		words = append(words, detail.Message)
	}
	return strings.TrimSuffix(strings.Join(words, ": "), ": ")
}

// invalidField reports whether GitHub refused the value of that field.
func invalidField(err error, field string) bool {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && slices.ContainsFunc(refusal.Errors, func(e github.Error) bool { return e.Field == field && e.Code == "invalid" })
}

// Unauthorized reports whether GitHub did not take the credentials.
func Unauthorized(err error) bool { return status(err) == http.StatusUnauthorized }

func unlessGone(err error) error {
	if Gone(err) {
		return nil
	}
	return err
}

// unlessRefused ignores a refusal. It is for reads that an App with fewer permissions can do without.
func unlessRefused(err error) error {
	if Refused(err) {
		return nil
	}
	return err
}
