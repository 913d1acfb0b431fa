package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"sluice/config"
	"sluice/lists"
	"sluice/runner/sandbox"
)

// origin is an image in its registry, as one repository may reach it.
type origin struct {
	text      string // as the repository wrote it
	repo      string
	reference name.Reference
	grantName string // empty without a grant
	grant     config.Registry
	sandbox   *sandbox.Runtime
}

// fetched is an image for this machine whose layers are still in the registry.
type fetched struct {
	v1.Image
	digest v1.Hash // of what the reference names, which may be an index
	config *v1.ConfigFile
	close  func()
}

// maxConfig bounds the one file of an image that is read into memory.
const maxConfig = 4 << 20

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

func (o origin) fetch(ctx context.Context) (found fetched, err error) {
	auth, err := credentials(o.grant)
	if err != nil {
		return found, err
	}
	network := o.sandbox.PublicTransport()
	found.close = network.CloseIdleConnections
	defer func() {
		if err != nil {
			found.close()
		}
	}()
	named, err := remote.Get(o.reference, remote.WithContext(ctx), remote.WithAuth(auth), remote.WithPlatform(platform),
		remote.WithTransport(guard{network, strings.HasPrefix(o.grant.URL, "https:")}))
	if err != nil {
		return found, err
	}
	if err := checkIndex(named); err != nil {
		return found, err
	}
	found.digest = named.Digest
	if found.Image, err = named.Image(); err != nil {
		return found, err
	}
	switch manifest, err := found.Manifest(); {
	case err != nil:
		return found, err
	case !manifest.Config.MediaType.IsConfig():
		return found, fmt.Errorf("it is no container image, but %q", manifest.Config.MediaType)
	case manifest.Config.Size < 0 || manifest.Config.Size > maxConfig:
		return found, fmt.Errorf("its configuration is larger than the limit of %d MiB", maxConfig>>20)
	}
	if found.config, err = found.ConfigFile(); err != nil {
		return found, err
	}
	return found, checkPlatforms([]v1.Platform{{OS: found.config.OS, Architecture: found.config.Architecture}})
}

// checkIndex fails for an index that has no image for this machine.
func checkIndex(named *remote.Descriptor) error {
	if !named.MediaType.IsIndex() {
		return nil
	}
	index, err := v1.ParseIndexManifest(strings.NewReader(string(named.Manifest)))
	if err != nil {
		return err
	}
	var offered []v1.Platform
	for _, entry := range index.Manifests {
		if entry.Platform == nil {
			return nil // Only its configuration tells.
		} else if entry.Platform.OS != "unknown" { // Those are attestations.
			offered = append(offered, *entry.Platform)
		}
	}
	return checkPlatforms(offered)
}

func checkPlatforms(offered []v1.Platform) error {
	if slices.ContainsFunc(offered, func(p v1.Platform) bool { return p.Satisfies(platform) }) {
		return nil
	}
	return fmt.Errorf("it is built for %s, and this server is %s. Build it for that too",
		strings.Join(lists.Map(lists.First(offered, 10), v1.Platform.String), ", "), platform)
}

// guard sees every request of a pull: to the registry, to its token service, and wherever those redirect.
type guard struct {
	next http.RoundTripper
	// onlyTLS keeps credentials from the library's fallback to plain HTTP for private addresses.
	onlyTLS bool
}

// privateHost is a host that was refused for its address.
type privateHost string

func (h privateHost) Error() string {
	return fmt.Sprintf("the address of `%s` is not public. The operator can list it in `sandbox.privateHosts`", string(h))
}

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if g.onlyTLS && r.URL.Scheme != "https" {
		return nil, errors.New("the operator's entry for the registry allows only HTTPS")
	}
	reply, err := g.next.RoundTrip(r)
	if errors.Is(err, sandbox.ErrNotPublic) { // The rest of err would tell how a private name resolves.
		return nil, privateHost(r.URL.Host)
	}
	return reply, err
}

// maxReason bounds what a registry can have Sluice quote.
const maxReason = 600

// explain adds to a failure what a person can do about it.
func (o origin) explain(err error) error {
	reason := err.Error()
	if len(reason) > maxReason {
		reason = strings.ToValidUTF8(reason[:maxReason], "") + "…"
	}
	if host, ok := errors.AsType[privateHost](err); ok {
		reason = host.Error()
	} else if answer, ok := errors.AsType[*transport.Error](err); ok {
		switch refused := answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden; {
		case answer.StatusCode == http.StatusNotFound:
			reason = "its registry does not have it. Check its name and tag"
		case refused && o.grantName == "":
			reason = fmt.Sprintf("its registry refuses it without credentials. Check its name. If it is private, the operator can give it to `%s` in `imageRegistries`", o.repo)
		case refused:
			reason = fmt.Sprintf("its registry refuses it with the credentials of `imageRegistries.%s`. Check its name, and have the operator check those", o.grantName)
		}
	}
	return sandbox.ImageError(fmt.Sprintf("the image `%s` can't be pulled: %s", o.text, reason))
}
