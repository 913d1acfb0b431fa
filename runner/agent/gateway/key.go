package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// ErrWrongKey means that the model refuses the key.
var ErrWrongKey = errors.New("the key is refused")

// CheckKey asks the model at that base URL whether it takes the key. The request is an empty one
// for inference, which costs nothing and needs no right that a task would not need.
// Any error but [ErrWrongKey] means that the answer is not known.
func (s Style) CheckKey(ctx context.Context, address, key string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(address, "/")+s.probe, strings.NewReader("{}"))
	if err != nil {
		return errors.New("the model's URL is not valid") // err would quote a password in it.
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(s.keyHeader, s.keyPrefix+key)
	response, err := http.DefaultTransport.RoundTrip(request) // A client would take the key along a redirect.
	if err != nil {
		return fmt.Errorf("%s can't be reached: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // Without it, the status decides.
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, strings.Contains(string(body), "API_KEY_INVALID"): // Gemini's status is 400.
		return fmt.Errorf("%w by %s (%s)", ErrWrongKey, request.URL.Host, response.Status)
	case status == http.StatusOK, status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return nil
	}
	return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
}
