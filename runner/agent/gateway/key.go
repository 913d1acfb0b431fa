package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"sluice/config"
	"sluice/runner/agent/gateway/credentials"
)

var (
	// ErrWrongKey means that the model refuses the key, or that there are no credentials to be had.
	ErrWrongKey = errors.New("the key is refused")
	// ErrNotServed means that the provider lacks the agent's API, or the model that the settings name.
	ErrNotServed = errors.New("the model is not served")
)

// CheckKey asks the provider whether it takes the credentials. The request is one for inference with no prompt,
// which costs nothing and needs no right that a task would not need. If chat is set, the agent speaks Chat Completions.
// Any error but [ErrWrongKey] and [ErrNotServed] means that the answer is not known.
func (p *Provider) CheckKey(ctx context.Context, chat bool) error {
	probe, named := p.probe(chat)
	probe, err := p.translate(probe, "")
	if err != nil {
		return fmt.Errorf("%w: the settings name %w", ErrNotServed, err)
	}
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(probe.body)) // Its arguments are valid.
	r.Header.Set("Content-Type", "application/json")
	if p.settings.API == Anthropic {
		r.Header.Set(versionHeader, "2023-06-01")
	}
	p.address(r, probe)
	if err := p.authorize(r, probe.body); errors.Is(err, credentials.ErrNeverWorked) {
		return fmt.Errorf("%w, since %w", ErrWrongKey, err)
	} else if err != nil {
		return err
	}
	response, err := http.DefaultTransport.RoundTrip(r) // A client would take the key along a redirect.
	if err != nil {
		return fmt.Errorf("%s can't be reached: %w", r.URL.Host, err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // Without it, the status decides.
	switch status := response.StatusCode; {
	case notAnAPI(response) != "":
		return fmt.Errorf("%w by %s, since %s", ErrNotServed, r.URL.Host, strings.ReplaceAll(notAnAPI(response), "`", ""))
	case status == http.StatusUnauthorized, status == http.StatusForbidden, strings.Contains(string(body), "API_KEY_INVALID"): // Gemini's status is 400.
		return fmt.Errorf("%w by %s (%s)", ErrWrongKey, r.URL.Host, response.Status)
	case status == http.StatusOK, status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return nil
	case status == http.StatusNotFound && named:
		return fmt.Errorf("%w by %s, which answered %s at %s", ErrNotServed, r.URL.Host, response.Status, r.URL.Path)
	}
	return fmt.Errorf("%s answered %s", r.URL.Host, response.Status)
}

// probe names the operator's model for a provider other than the vendor, since that may route and grant by model.
func (p *Provider) probe(chat bool) (_ request, named bool) {
	s := p.settings
	probe := request{path: styles[s.API].probe, body: []byte("{}")}
	if chat {
		probe.path = "/chat/completions"
	}
	named = s.Kind != config.Vendor && !config.IsClaudeAlias(s.Model)
	switch {
	case named && s.API == Gemini:
		probe.renameModels(func(string) string { return s.Model })
	case named:
		probe.set("model", strings.TrimSuffix(s.Model, "[1m]"))
	case s.Kind == config.Vertex && s.API == Anthropic:
		probe.path += "/count_tokens" // Only this path names no model.
	}
	return probe, named
}
