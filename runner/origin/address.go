package origin

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"sluice/runner/repo"
)

// urlPrefixes lists how the address of a repository on this GitHub can start.
func (o *Origin) urlPrefixes() []string {
	own, err := url.Parse(o.GitHub.Repo(o.Repo).WebURL())
	if err != nil {
		return nil
	}
	host, below := own.Hostname(), strings.TrimSuffix(own.Path, o.Repo.FullName())
	return []string{
		"https://" + own.Host + below, "http://" + own.Host + below, "git://" + host + "/",
		"git@" + host + ":", "ssh://git@" + host + "/", "ssh://" + host + "/",
	}
}

// onGitHub returns the rest of an address that is on this GitHub.
func (o *Origin) onGitHub(address string) (rest string, ok bool) {
	for _, start := range o.urlPrefixes() {
		if len(address) > len(start) && strings.EqualFold(address[:len(start)], start) {
			return strings.TrimPrefix(address[len(start):], "/"), true
		}
	}
	return "", false
}

// isSubmodule reports whether one of the submodules is the repository of that name.
func (o *Origin) isSubmodule(submodules []repo.Submodule, name string) bool {
	return slices.ContainsFunc(submodules, func(module repo.Submodule) bool {
		rest, _ := o.onGitHub(module.URL)
		if strings.HasPrefix(module.URL, "./") || strings.HasPrefix(module.URL, "../") {
			rest = path.Join(o.ownName(), module.URL)
		}
		return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(rest), "/"), ".git") == name
	})
}

// Redirects lead git from the addresses of submodules to the service. Other addresses on GitHub
// stay as they are, since a project's tests and registries may rely on that.
func (o *Origin) Redirects() map[string]string {
	redirects := map[string]string{}
	for _, module := range o.Submodules {
		if rest, ok := o.onGitHub(module.URL); ok {
			redirects[module.URL] = Service + "/" + rest
		}
	}
	if o.nested {
		for _, start := range o.urlPrefixes() {
			redirects[start] = Service + "/"
		}
	}
	return redirects
}
