package image

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/compression"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"sluice/config"
	"sluice/rig/expect"
	. "sluice/runner/image/imagetest"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

var shell = Layer{File("bin/sh", "a shell")}

// newSource gets images for acme/shop from the hosts.
func newSource(t *testing.T, hosts ...string) Source {
	t.Helper()
	cache := expect.Must[*repo.Store](t)(repo.Open(t.TempDir(), repo.Options{}))
	t.Cleanup(func() { _ = cache.Close() })
	// A pull uses only the sandbox's rules, so this spares each test the probe.
	rules := expect.Must[*sandbox.Runtime](t)(sandbox.New(t.Context(), sandbox.Options{Off: true, PrivateHosts: hosts, Disk: 64 << 20}))
	return Source{Sandbox: rules, Cache: cache, Repo: "Acme/Shop"}
}

// get pins and opens an image, for the rest of the test.
func get(t *testing.T, s Source, reference string) (*sandbox.Image, error) {
	pinned, err := s.Pin(t.Context(), reference)
	if err != nil {
		return nil, err
	}
	image, release, err := s.Open(t.Context(), pinned, func() {})
	if err == nil {
		t.Cleanup(release)
	}
	return image, err
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if !errors.As(err, new(sandbox.ImageError)) {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
	expect.Has(t, "the refusal", err.Error(), words...)
}

// contents lists what is in a folder, but for /etc.
func contents(t *testing.T, root string) (all []string) {
	t.Helper()
	expect.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "etc" {
			return fs.SkipDir
		} else if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			all = append(all, name+" -> "+target)
		} else if text, err := os.ReadFile(filepath.Join(root, name)); err == nil {
			all = append(all, name+": "+string(text))
		}
		return err
	}))
	return all
}

func TestLayersAreAppliedInOrderHoweverTheyArePacked(t *testing.T) {
	image := Image(t, nil, shell, Layer{
		File("gone", "1"), File("old/a", "1"), File("old/sub/b", "1"), File("becomes/folder", "1"), Folder("usr/lib"), Symlink("lib", "/usr/lib"),
		{Header: tar.Header{Typeflag: tar.TypeFifo, Name: "pipe"}},
	})
	for packing, layer := range map[compression.Compression]Layer{
		compression.GZip: {File(".wh.gone", ""), File("./old/sub/c", "2"), File("old/.wh..wh..opq", ""), File("becomes", "2")},
		compression.ZStd: {File("/lib/x", "3"), HardLink("same", "lib/x"), File(".wh.same", "")},
	} {
		packed := expect.Must[v1.Layer](t)(tarball.LayerFromOpener(
			func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Tar(t))), nil }, tarball.WithCompression(packing)))
		image = expect.Must[v1.Image](t)(mutate.AppendLayers(image, packed))
	}
	registry := NewRegistry(t, nil)
	got := expect.Must[*sandbox.Image](t)(get(t, newSource(t, registry.Host), registry.Push("tools", image)))
	expect.Equal(t, "the files", contents(t, got.Root), []string{"becomes: 2", "bin/sh: a shell", "lib -> /usr/lib", "old/sub/c: 2", "same: 3", "usr/lib/x: 3"})
}

func TestNoLayerReachesOutOfItsFolder(t *testing.T) {
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	expect.NoError(t, os.WriteFile(kept, []byte("mine"), 0o600))
	up := strings.Repeat("../", 20) + outside
	registry := NewRegistry(t, nil)
	source := newSource(t, registry.Host)
	for what, c := range map[string]struct {
		layer   Layer
		refusal string
	}{
		"dots":            {Layer{File(up+"/new", "x")}, "leads out of the image"},
		"absolute":        {Layer{File(kept, "x")}, ""},
		"absolute-link":   {Layer{Symlink("out", outside), File("out/kept", "x"), File("out/new", "x")}, ""},
		"relative-link":   {Layer{Symlink("out", up), File("out/kept", "x")}, ""},
		"link-to-file":    {Layer{Symlink("out", kept), File("out", "x")}, ""},
		"link-to-folder":  {Layer{Symlink("out", outside), Folder("out"), File("out/new", "x")}, ""},
		"hard-link":       {Layer{HardLink("out", up+"/kept")}, "leads out of the image"},
		"hard-link-later": {Layer{Symlink("out", outside), HardLink("copy", "out/kept")}, "no such file"},
		"whiteout":        {Layer{Symlink("out", outside), File("out/.wh.kept", ""), File("out/.wh..wh..opq", "")}, ""},
		"whiteout-parent": {Layer{File(".wh...", "")}, "a whiteout must name a file"},
		"etc":             {Layer{Symlink("etc", outside)}, ""},
	} {
		t.Run(what, func(t *testing.T) {
			if _, err := get(t, source, registry.Push(what, Image(t, nil, shell, c.layer))); c.refusal != "" {
				refused(t, err, "layer 2", c.refusal)
			} else {
				expect.NoError(t, err)
			}
			expect.Equal(t, "the folder outside", contents(t, outside), []string{"kept: mine"})
		})
	}
}

func TestAnImageKeepsNoRightsAndNoSettingsThatOutrankSluice(t *testing.T) {
	su := File("root/su", "x")
	su.Mode = 0o4700
	registry := NewRegistry(t, nil)
	image := expect.Must[*sandbox.Image](t)(get(t, newSource(t, registry.Host), registry.Push("tools", Image(t, nil, shell, Layer{
		Folder("root"), su, File("etc/ld.so.preload", "x"), File("etc/claude-code/managed-settings.json", "{}"), File("etc/issue", "kept"),
	}))))
	expect.Equal(t, "the mode", expect.Must[fs.FileInfo](t)(os.Stat(image.Root+"/root/su")).Mode(), 0o755)
	expect.Equal(t, "/etc", contents(t, image.Root+"/etc"), []string{
		"gitconfig -> /task/etc/gitconfig", "group -> /task/etc/group", "hosts -> /task/etc/hosts", "issue: kept", "passwd -> /task/etc/passwd",
	})
}

func TestAPinnedImageStaysAsItWasAndIsPulledOnce(t *testing.T) {
	registry := NewRegistry(t, nil)
	source := newSource(t, registry.Host)
	pinned := expect.Must[workflow.Image](t)(source.Pin(t.Context(), registry.Push("tools:1", Image(t, nil, shell, Layer{File("is", "old")}))))
	expect.Has(t, "the pinned name", string(pinned), "/tools:1@sha256:")
	registry.Push("tools:1", Image(t, nil, shell, Layer{File("is", "new")}))

	var pulls atomic.Int64
	open := func() (release func()) {
		image, release, err := source.Open(t.Context(), pinned, func() { pulls.Add(1) })
		if err != nil {
			t.Error(err)
			return func() {}
		}
		expect.Equal(t, "the files", contents(t, image.Root), []string{"bin/sh: a shell", "is: old"})
		return release
	}
	var tasks sync.WaitGroup
	for range 4 {
		tasks.Go(func() { open()() })
	}
	tasks.Wait()
	before, release := registry.Blobs.Load(), open()
	source.Cache.(*repo.Store).FreeSpace()
	open()()
	expect.Equal(t, "the pulls while it is in use", pulls.Load(), 1)
	expect.Equal(t, "the requests", registry.Blobs.Load(), before)
	release()
	source.Cache.(*repo.Store).FreeSpace()
	open()()
	expect.Equal(t, "the pulls after the cache has let it go", pulls.Load(), 2)
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func TestOnlyARepositoryWithTheRightGetsAnImageEvenFromTheCache(t *testing.T) {
	registry := NewRegistry(t, Password("robot", "sesame"))
	reference := registry.Push("team/tools", Image(t, nil, shell))
	source := newSource(t, registry.Host)
	source.Settings.ImageRegistries = map[string]config.Registry{
		"team":  {URL: "http://" + registry.Host + "/team/", Authorization: basic("robot", "sesame"), Repos: []string{"acme/shop"}},
		"stale": {URL: "http://" + registry.Host, Authorization: basic("robot", "old"), Repos: []string{"acme/shop", "acme/blog"}},
	}
	expect.Must[*sandbox.Image](t)(get(t, source, reference))
	pinned := expect.Must[workflow.Image](t)(source.Pin(t.Context(), reference))

	for repository, words := range map[string]string{"acme/blog": "credentials of `imageRegistries.stale`", "acme/other": "give it to `acme/other` in `imageRegistries`"} {
		source.Repo = repository
		_, err := source.Pin(t.Context(), string(pinned))
		refused(t, err, words)
		_, _, err = source.Open(t.Context(), pinned, func() {})
		refused(t, err, words)
	}
}

func TestWhichEntryGivesAnImage(t *testing.T) {
	shop := []string{"acme/shop"}
	entries := map[string]config.Registry{
		"team": {URL: "https://Images.example.com/team", Repos: shop}, "hub": {URL: "https://docker.io", Repos: shop},
		"others": {URL: "https://images.example.com", Repos: []string{"acme/blog"}},
	}
	for image, want := range map[string]string{
		"images.example.com/team/tools": "team", "images.example.com/team": "team", "golang:1.26": "hub", "docker.io/acme/tools": "hub",
		"images.example.com/teams/tools": "", "images.example.com/team/../secret": "", "images.example.com:8443/team/tools": "",
		"images.example.com.example.org/team/tools": "",
	} {
		got, _ := grantFor(entries, "Acme/Shop", expect.Must[name.Reference](t)(name.ParseReference(image)).Context())
		expect.Equal(t, "the entry for "+image, got, want)
	}
}

// byName gives a loopback server a name, since the library itself refuses a private address that is written out.
func byName(host string) string { return strings.Replace(host, "127.0.0.1", "localhost", 1) }

func TestAPullReachesOnlyThePrivateHostsThatTheOperatorLists(t *testing.T) {
	var reached atomic.Int64
	var store *Registry
	other := byName(Serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch reached.Add(1); {
		case r.URL.Path == "/token" && r.Header.Get("Authorization") == basic("robot", "sesame"):
			fmt.Fprint(w, `{"token": "short-lived"}`)
		case r.Header.Get("Authorization") != "":
			t.Errorf("credentials went to %s", r.URL)
		default:
			http.Redirect(w, r, "http://"+byName(store.Host)+r.URL.Path, http.StatusFound)
		}
	}))
	image := Image(t, nil, shell)
	store = NewRegistry(t, nil)
	store.Push("tools", image)

	for what, front := range map[string]Front{
		"a token service": func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") == "Bearer short-lived" {
				return false
			}
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+other+`/token",service="images"`)
			w.WriteHeader(http.StatusUnauthorized)
			return true
		},
		"a redirect": func(w http.ResponseWriter, r *http.Request) bool {
			if Password("robot", "sesame")(w, r) {
				return true
			} else if strings.Contains(r.URL.Path, "/blobs/") {
				http.Redirect(w, r, "http://"+other+r.URL.Path, http.StatusTemporaryRedirect)
				return true
			}
			return false
		},
	} {
		t.Run(what, func(t *testing.T) {
			registry := NewRegistry(t, front)
			reference := registry.Push("tools", image)
			try := func(listed ...string) error {
				source := newSource(t, listed...)
				source.Settings.ImageRegistries = map[string]config.Registry{"own": {URL: "http://robot:sesame@" + registry.Host, Repos: []string{"acme/shop"}}}
				_, err := get(t, source, reference)
				return err
			}
			reached.Store(0)
			refused(t, try(), "`"+registry.Host+"` is not public", "sandbox.privateHosts")
			refused(t, try(registry.Host), "`"+other+"` is not public")
			expect.Equal(t, "the requests to a host that is not listed", reached.Load(), 0)
			expect.NoError(t, try(registry.Host, other, byName(store.Host)))
		})
	}
}

func TestCredentialsForHTTPSNeverTravelWithoutIt(t *testing.T) {
	registry := NewRegistry(t, func(_ http.ResponseWriter, r *http.Request) bool {
		t.Errorf("%s came over plain HTTP", r.URL)
		return false
	})
	source := newSource(t, registry.Host)
	source.Settings.ImageRegistries = map[string]config.Registry{"own": {URL: "https://robot:sesame@" + registry.Host, Repos: []string{"acme/shop"}}}
	_, err := get(t, source, registry.Push("tools", Image(t, nil, shell)))
	refused(t, err, "only HTTPS")
}

func TestAnIndexGivesThisMachinesImage(t *testing.T) {
	var index v1.ImageIndex = empty.Index
	registry := NewRegistry(t, nil)
	source := newSource(t, registry.Host)
	add := func(architecture string) (*sandbox.Image, error) {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        Image(t, nil, shell, Layer{File("for", architecture)}),
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
		return get(t, source, registry.Push("tools", index))
	}
	_, err := add("mips")
	refused(t, err, "built for linux/mips", "this server is linux/"+runtime.GOARCH)
	expect.Equal(t, "the files", contents(t, expect.Must[*sandbox.Image](t)(add(runtime.GOARCH)).Root), []string{"bin/sh: a shell", "for: " + runtime.GOARCH})
}

func TestWhatCannotBeUsedSaysWhy(t *testing.T) {
	wrong := Layer{File("bin/sh", "b shell")}.Tar(t)
	layer := expect.Must[v1.Hash](t)(expect.Must[[]v1.Layer](t)(Image(t, nil, shell).Layers())[0].Digest())
	registry := NewRegistry(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v2/changed/blobs/"+layer.String() {
			return false
		}
		_, _ = w.Write(wrong)
		return true
	})
	var deep Layer // Each folder is charged, though it is empty.
	for n := range 300 {
		deep = append(deep, Folder(fmt.Sprint(n)))
	}
	source := newSource(t, registry.Host)
	source.Sandbox = expect.Must[*sandbox.Runtime](t)(sandbox.New(t.Context(), sandbox.Options{Off: true, PrivateHosts: []string{registry.Host}, Disk: 1 << 20}))
	for reference, words := range map[string]string{
		registry.Host + "/absent":                                                             "does not have it",
		registry.Push("changed", Image(t, nil, shell)):                                        "checksum",
		registry.Push("distroless", Image(t, nil, Layer{Symlink("bin/sh", "/usr/bin/env")})):  "lacks `sh`",
		registry.Push("large", Image(t, nil, Layer{File("big", strings.Repeat("0", 3<<20))})): "`sandbox.disk`",
		registry.Push("many", Image(t, nil, deep)):                                            "`sandbox.disk`",
	} {
		for range 2 { // Half a pull must not pass for the image.
			_, err := get(t, source, reference)
			refused(t, err, words)
		}
	}
	source.Settings.Sandbox.Off = true
	_, err := get(t, source, registry.Host+"/absent")
	refused(t, err, "sandbox is off")
}
