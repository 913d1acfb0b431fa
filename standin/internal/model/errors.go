package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// Error is a refusal, with the status and words that GitHub would use.
type Error struct {
	Status  int
	Message string
	Field   *FieldError // the cause, as most endpoints give it
	Reason  string      // the cause, as the endpoints for reviews give it
}

// FieldError names the field that failed validation.
type FieldError struct {
	Resource string `json:"resource"`
	Field    string `json:"field,omitempty"`
	Code     string `json:"code"`
	Message  string `json:"message,omitempty"`
}

// ErrNotFound is GitHub's plain 404.
var ErrNotFound = Refuse(http.StatusNotFound, "Not Found")

func (e *Error) Error() string {
	if e.Field != nil {
		return e.Message + ": " + e.Field.Message
	}
	return strings.TrimSuffix(e.Message+": "+e.Reason, ": ")
}

// Refuse returns an error that has only a status and a message.
func Refuse(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Unprocessable returns a 422 that has only a message.
func Unprocessable(format string, args ...any) error {
	return Refuse(http.StatusUnprocessableEntity, format, args...)
}

// Invalid returns a failed validation. With no message, the field's value is simply invalid.
func Invalid(resource, field, message string) error {
	if message == "" {
		return failed(FieldError{Resource: resource, Field: field, Code: "invalid"})
	}
	return failed(FieldError{Resource: resource, Field: field, Code: "custom", Message: message})
}

func failed(field FieldError) error {
	return &Error{Status: http.StatusUnprocessableEntity, Message: "Validation Failed", Field: &field}
}

func reviewRefused(reason string) error {
	return &Error{Status: http.StatusUnprocessableEntity, Message: "Unprocessable Entity", Reason: reason}
}

func required(resource, field, value string) error {
	if strings.TrimSpace(value) == "" {
		return failed(FieldError{Resource: resource, Field: field, Code: "missing_field"})
	}
	return nil
}

func oneOf[T comparable](resource, field string, value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return Invalid(resource, field, "")
	}
	return nil
}

func atMost(limit int, resource, field, value string) error {
	if utf8.RuneCountInString(value) > limit {
		return Invalid(resource, field, fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit))
	}
	return nil
}
