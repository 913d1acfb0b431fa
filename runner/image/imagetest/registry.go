package imagetest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Image builds an image for this machine. Its layers are not compressed, which would be slow under the race detector.
func Image(t testing.TB, env []string, layers ...Layer) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: v1.Config{Env: env}})
	check(t, err)
	for _, layer := range layers {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer.Tar(t), types.DockerUncompressedLayer))
		check(t, err)
	}
	return image
}

// Registry is a registry on loopback that ends with the test.
type Registry struct {
	Host string // with its port
	// Blobs counts the requests for layers and configurations.
	Blobs atomic.Int64

	t        testing.TB
	pushHost string // the same registry, without what stands in front of it
}

// Front stands between a registry and those who pull. It returns whether it has answered the request.
type Front func(w http.ResponseWriter, r *http.Request) (answered bool)

// Password demands Basic authorization.
func Password(user, password string) Front {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if u, p, _ := r.BasicAuth(); u == user && p == password {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
}

// NewRegistry starts a registry. The front may be nil.
func NewRegistry(t testing.TB, front Front) *Registry {
	r, images := &Registry{t: t}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.pushHost = Serve(t, images.ServeHTTP)
	r.Host = Serve(t, func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, "/blobs/") {
			r.Blobs.Add(1)
		}
		if front == nil || !front(w, request) {
			images.ServeHTTP(w, request)
		}
	})
	return r
}

// Serve starts a server on loopback, and returns its host and port.
func Serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// Push stores an image or an index under a name such as team/tools:1, and returns its full name.
func (r *Registry) Push(as string, image remote.Taggable) string {
	r.t.Helper()
	reference, err := name.ParseReference(r.pushHost + "/" + as)
	check(r.t, err)
	check(r.t, remote.Push(reference, image))
	return r.Host + "/" + as
}
