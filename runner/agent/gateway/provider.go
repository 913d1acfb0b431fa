package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"sluice/config"
	"sluice/runner/agent/gateway/credentials"
)

// Settings are what the operator says of an agent's model.
type Settings struct {
	config.Provider
	API     API
	URL     string
	Key     string
	Model   string // for turns that name none
	Getenv  func(string) string
	Keyring *credentials.Keyring
}

// Provider is a server with models. Agents speak their plain API whoever serves it, so a provider only
// addresses and authorises a request that the gateway has let through. It is safe for concurrent use.
type Provider struct {
	settings Settings
	route    route
	base     *url.URL
	header   http.Header         // the operator's, with the key if there is one
	secrets  []string            // those in header
	source   *credentials.Source // nil unless the cloud's own credentials are used
}

// NewProvider checks the settings. It asks no server.
func NewProvider(s Settings) (*Provider, error) {
	kind := kinds[s.Kind]
	if !slices.Contains(kind.apis, s.API) {
		return nil, fmt.Errorf("its api is %s, and the provider %s is reached only in %v: use an agent that speaks one of those, such as opencode, "+
			"or a gateway that translates", s.API, s.Kind, kind.apis)
	}
	if s.Model == "" && kind.model != "" {
		return nil, fmt.Errorf("the provider %s has no default model: set `model` to %s", s.Kind, kind.model)
	}
	s.URL, s.Key, s.Credentials = strings.TrimRight(strings.TrimSpace(s.URL), "/"), strings.TrimSpace(s.Key), SourceOf(s.Provider)
	p := &Provider{settings: s, header: http.Header{}}
	var err error
	if p.route, err = kind.route(s); err != nil {
		return nil, err
	}
	if p.base, err = url.Parse(p.route.url); err != nil || p.base.Host == "" || p.base.Scheme != "http" && p.base.Scheme != "https" {
		return nil, fmt.Errorf("its model's URL is not valid: set `url` to one like %s", cmp.Or(kind.exampleURL, styles[s.API].DefaultURL))
	}
	if err := errors.Join(p.addHeaders(), p.addCredentials()); err != nil {
		return nil, err
	}
	return p, nil
}

// ownHeaders belong to the connection, or to the gateway.
var ownHeaders = []string{"Host", "Connection", "Content-Length", "Content-Type", "Content-Encoding", "Transfer-Encoding", "Accept-Encoding"}

func (p *Provider) addHeaders() (err error) {
	add := func(name, value string) {
		switch canonical := http.CanonicalHeaderKey(name); {
		case !httpguts.ValidHeaderFieldName(name): // It may be a whole line, with its secret.
			err = errors.New("one of its headers has no valid name: write only letters, digits and `-`")
		case slices.Contains(ownHeaders, canonical):
			err = fmt.Errorf("the header %s is Sluice's own: remove it", canonical)
		case p.header[canonical] != nil:
			err = fmt.Errorf("the header %s is given twice: remove one", canonical)
		case !httpguts.ValidHeaderFieldValue(value):
			err = fmt.Errorf("the header %s has a line break or a control character in its value", canonical)
		default:
			p.header.Set(name, value)
			p.secrets = append(p.secrets, value, value[strings.LastIndexByte(value, ' ')+1:]) // A scheme may come first.
		}
	}
	for name, value := range p.settings.Headers {
		add(name, value)
	}
	for name, variable := range p.settings.HeadersEnv {
		value := strings.TrimSpace(p.settings.Getenv(variable))
		if add(name, value); value == "" {
			return fmt.Errorf("%s is not set: give it the value of the header %s", variable, name)
		}
	}
	return err
}

func (p *Provider) addCredentials() (err error) {
	s, kind := p.settings, kinds[p.settings.Kind]
	header := p.route.keyHeader
	switch {
	case s.Credentials != config.FromKey && s.Key != "":
		return fmt.Errorf("it has both a key and `credentials: %s`: remove one", s.Credentials)
	case s.Credentials != config.FromKey:
		header = "Authorization"
		p.source, err = cmp.Or(s.Keyring, new(credentials.Keyring)).Source(credentials.Request{
			Cloud: kind.cloud, Machine: s.Credentials == config.FromMachine, Scope: p.route.scope, Region: s.Region,
		}, s.Getenv)
	case header == "":
		return fmt.Errorf("the provider %s takes no key: set `credentials` to environment or machine", s.Kind)
	case s.Key == "" && (s.Kind == config.Local || s.Kind == config.Gateway && len(s.HeadersEnv) > 0):
		return nil
	case s.Key == "":
		return fmt.Errorf("it has no key for its model: %s", p.keyRemedy())
	case !httpguts.ValidHeaderFieldValue(s.Key):
		return errors.New("its model's key has a line break or a control character in it")
	}
	if p.header[header] != nil {
		return fmt.Errorf("the header %s carries its credentials: remove it from its headers", header)
	}
	if s.Key != "" {
		p.header.Set(header, keyScheme(header)+s.Key)
	}
	return err
}

func keyScheme(header string) string {
	if header == "Authorization" {
		return "Bearer "
	}
	return ""
}

func (p *Provider) keyRemedy() string {
	s := p.settings
	remedy := "set keyEnv to the variable that holds it"
	if variable := KeyVar(s.Provider, s.API); variable != "" {
		remedy = "set " + variable + ", or the variable that its keyEnv names"
	}
	if kinds[s.Kind].cloud != nil {
		remedy += ", or set `credentials` to environment or machine"
	}
	return remedy
}

// String names the provider for an operator.
func (p *Provider) String() string {
	if p.settings.Kind == config.Vendor {
		return p.base.Host
	}
	return fmt.Sprintf("%s at %s", p.settings.Kind, p.base.Host)
}

// address points a request at the provider.
func (p *Provider) address(r *http.Request, to request) {
	r.URL.Path, r.URL.RawPath, r.URL.RawQuery = to.path, "", to.query.Encode()
	r.ContentLength = int64(len(to.body))
	(&httputil.ProxyRequest{Out: r}).SetURL(p.base)
	delete(r.Header, to.dropHeader)
	maps.Copy(r.Header, p.header)
}

// authorize is called for each try, since tokens and signatures expire during a long outage.
func (p *Provider) authorize(r *http.Request, body []byte) error {
	if p.source == nil {
		return nil
	}
	return p.source.Authorize(r, body)
}

// redact hides the credentials and the headers' values, which a server may quote when it refuses them.
func (p *Provider) redact(text string) string {
	secrets := slices.Clone(p.secrets)
	if p.source != nil {
		secrets = append(secrets, p.source.Secrets()...)
	}
	secrets = append(slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < credentials.ShortestSecret }), p.settings.Key)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may hold another.
	for _, secret := range secrets {
		if secret != "" {
			// Some servers' JSON escapes slashes, of which AWS's tokens have many.
			text = strings.ReplaceAll(strings.ReplaceAll(text, secret, "[key]"), strings.ReplaceAll(secret, "/", `\/`), "[key]")
		}
	}
	return text
}
