package image

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"sluice/config"
	"sluice/runner/filetree"
)

// grantFor returns the entry that gives a repository an image. Of several, that with the longest path counts.
func grantFor(registries map[string]config.Registry, repo string, image name.Repository) (grantName string, grant config.Registry) {
	longest := -1
	for _, entry := range slices.Sorted(maps.Keys(registries)) {
		address, err := url.Parse(registries[entry].URL)
		if err != nil || !slices.Contains(registries[entry].Repos, strings.ToLower(repo)) {
			continue
		}
		host, err := name.NewRegistry(strings.ToLower(address.Host))
		path := "/" + image.RepositoryStr()
		// A server could resolve ".." to an image outside the entry's path.
		if err == nil && strings.EqualFold(host.Name(), image.RegistryStr()) && !strings.Contains(path, "..") &&
			filetree.Within(path, strings.ToLower(address.Path)) && len(address.Path) > longest {
			grantName, grant, longest = entry, registries[entry], len(address.Path)
		}
	}
	return grantName, grant
}

// credentials are those of the Authorization header or, without one, those in the URL. Nothing is read from Docker's settings.
func credentials(grant config.Registry) (authn.Authenticator, error) {
	header := strings.Join(strings.Fields(grant.Authorization), " ")
	if user, password, ok := (&http.Request{Header: http.Header{"Authorization": {header}}}).BasicAuth(); ok {
		return &authn.Basic{Username: user, Password: password}, nil
	}
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return &authn.Bearer{Token: token}, nil
	} else if header != "" {
		return nil, errors.New("the operator's " + grant.AuthorizationEnv + " is neither `Basic` with USER:PASSWORD in base64, nor `Bearer` with a token")
	}
	if address, err := url.Parse(grant.URL); err == nil && address.User != nil {
		password, _ := address.User.Password()
		return &authn.Basic{Username: address.User.Username(), Password: password}, nil
	}
	return authn.Anonymous, nil
}
