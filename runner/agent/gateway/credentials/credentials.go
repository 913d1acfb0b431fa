// Package credentials authorises requests with a cloud's own credentials, which its SDK gets and refreshes.
// A pod's or a machine's identity is looked for only if the operator has asked for that.
package credentials

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/textutil"
)

const (
	// fetchLimit is how long an SDK may take to get credentials.
	fetchLimit = 30 * time.Second
	// ShortestSecret keeps a value such as "true" from being hidden wherever it stands.
	ShortestSecret = 8
	// keptSecrets bounds what is remembered for each source. It covers many hours, by when the oldest has expired.
	keptSecrets = 64
)

// ErrNeverWorked is wrapped by a failure of credentials that have not worked yet, which is likelier to be
// a wrong setting than an outage.
var ErrNeverWorked = errors.New("check the agent's `credentials`")

// Request says which credentials are wanted.
type Request struct {
	Cloud   *Cloud
	Machine bool   // The pod's or the machine's identity is used. Otherwise only the cloud's variables are read.
	Scope   string // what a token is for, or the service that a signature is for
	Region  string
}

// Cloud is one vendor's way to authorise a request.
type Cloud struct {
	name             string
	needed, optional []string // variables
	open             func(Request, func(variable string) string) (authorizer, error)
}

// Variables lists those that are read when the machine's identity is not used.
func (c *Cloud) Variables() []string { return slices.Concat(c.needed, c.optional) }

// authorizer adds credentials to a request, and returns the secrets that it has used.
type authorizer func(ctx context.Context, r *http.Request, body []byte) (secrets []string, err error)

// Keyring holds a process's sources, so that turns share their tokens. The zero value is ready for use.
type Keyring struct {
	mu      sync.Mutex
	sources map[Request]*Source
}

// Source returns the source of these credentials. It asks no server.
func (k *Keyring) Source(request Request, getenv func(string) string) (*Source, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if source := k.sources[request]; source != nil {
		return source, nil
	}
	get := func(variable string) string { return strings.TrimSpace(getenv(variable)) }
	missing := slices.DeleteFunc(slices.Clone(request.Cloud.needed), func(variable string) bool { return get(variable) != "" })
	if len(missing) > 0 && !request.Machine {
		return nil, fmt.Errorf("it has no credentials for %s: set %s, or use the pod's or the machine's identity with `credentials: machine`",
			request.Cloud.name, textutil.Listed(missing, "and"))
	}
	authorize, err := request.Cloud.open(request, get)
	if err != nil {
		return nil, fmt.Errorf("its credentials for %s can't be used: %w", request.Cloud.name, err)
	}
	if k.sources == nil {
		k.sources = map[Request]*Source{}
	}
	k.sources[request] = &Source{cloud: request.Cloud.name, authorize: authorize}
	return k.sources[request], nil
}

// Secrets lists the tokens and keys that have been used lately.
func (k *Keyring) Secrets() (secrets []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, source := range k.sources {
		secrets = append(secrets, source.Secrets()...)
	}
	return secrets
}

// Source authorises requests with one set of credentials. It is safe for concurrent use.
type Source struct {
	cloud     string
	authorize authorizer

	mu      sync.Mutex
	secrets []string
}

// Authorize must be the last change to a request, since a signature covers all of it.
func (s *Source) Authorize(r *http.Request, body []byte) error {
	ctx, cancel := context.WithTimeout(r.Context(), fetchLimit)
	defer cancel()
	used, err := s.authorize(ctx, r, body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		cause := strings.Join(strings.Fields(err.Error()), " ")
		if len(s.secrets) == 0 {
			return fmt.Errorf("%s gave no credentials (%.600s): %w", s.cloud, cause, ErrNeverWorked)
		}
		return fmt.Errorf("%s did not renew the credentials: %.600s", s.cloud, cause)
	}
	for _, secret := range used {
		if len(secret) >= ShortestSecret && !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets[max(0, len(s.secrets)+1-keptSecrets):], secret)
		}
	}
	return nil
}

// Secrets lists the tokens and keys that have been used lately.
func (s *Source) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

// bearer authorises with the token that get returns.
func bearer(get func(context.Context) (string, error)) authorizer {
	return func(ctx context.Context, r *http.Request, _ []byte) ([]string, error) {
		token, err := get(ctx)
		if err != nil {
			return nil, err
		}
		r.Header.Set("Authorization", "Bearer "+token)
		return []string{token}, nil
	}
}
