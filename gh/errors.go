package gh

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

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

// Unauthorized reports whether GitHub did not take the credentials.
func Unauthorized(err error) bool { return status(err) == http.StatusUnauthorized }

func unlessGone(err error) error {
	if Gone(err) {
		return nil
	}
	return err
}

// unlessRefused passes over what an App that was registered with fewer permissions may not read.
func unlessRefused(err error) error {
	if Refused(err) {
		return nil
	}
	return err
}
