package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// What a task sees is the same on every machine, since agents find their
// sessions by the workspace's path. Hosts have a /work or a /home, but no /task:
// Mounts keep their own paths and must never land in the workspace.
const (
	insideRoot      = "/task"
	insideWorkspace = insideRoot + "/work"
	insideHome      = insideRoot + "/home"
	insideSelf      = insideRoot + "/sluice"
	insideAddress   = "127.0.0.1:61000" // above the range of ephemeral ports
)

// maxConnections keeps one task from using up Sluice's file descriptors.
const maxConnections = 512

// Spec says what the commands of one box may see and reach.
type Spec struct {
	// Workspace and Home are existing host folders.
	Workspace, Home string
	// Under may be set only where Sandbox.Overlays is true. Each command then has a work folder
	// beside Workspace and Home. Commands that overlap may miss each other's changes.
	Under Under
	// Lent says that all in the workspace is [Sandbox.Owner]'s already, which spares a walk through it.
	Lent bool
	// ReadOnly applies to the workspace.
	ReadOnly bool
	// Mounts are host files and folders, shown read-only at the same path.
	Mounts []string
	// AllowHosts are reachable through the proxy: host, host:port or *.domain.
	AllowHosts []string
	// Public allows every public address.
	Public bool
	// Services are served outside and appear inside at Box.URL. A handler sees
	// only the part of the path that follows that URL.
	Services map[string]http.Handler
	// URLs names variables that tell commands where a service is.
	URLs map[string]string
	// Redirects maps the start of a URL that git is given to a path under the services, such as
	// github/owner/name.git.
	Redirects map[string]string
}

// Box runs commands that share a workspace, a home and services. Each command
// has its own processes, network and /tmp. A Box is safe for concurrent use.
type Box struct {
	sandbox *Sandbox
	spec    Spec
	uid     int
	base    string // the URL under which the services appear
	proxy   *proxy
	server  *http.Server

	open    context.Context // ends at Close
	close   context.CancelFunc
	running sync.RWMutex // read-held by each Run
}

// Open prepares a box. The caller must close it.
func (s *Sandbox) Open(spec Spec) (*Box, error) {
	b := &Box{sandbox: s, spec: spec, base: insideBase}
	if err := b.configure(); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	b.open, b.close = context.WithCancel(context.Background())
	b.server = &http.Server{
		Handler:           http.HandlerFunc(b.route),
		BaseContext:       func(net.Listener) context.Context { return b.open },
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	if s.opts.Off {
		listener, err := new(net.ListenConfig).Listen(b.open, "tcp", "127.0.0.1:0")
		if err != nil {
			b.close()
			return nil, fmt.Errorf("sandbox: %w", err)
		}
		// Every user of the machine can reach this port, but can't guess the path.
		b.base = "http://" + listener.Addr().String() + "/" + rand.Text()
		b.serve(listener)
	}
	return b, nil
}

func (b *Box) configure() (err error) {
	spec := &b.spec
	if spec.Workspace == "" || spec.Home == "" {
		return errors.New("a box needs a workspace and a home")
	}
	if spec.Workspace, err = realPath(spec.Workspace); err != nil {
		return fmt.Errorf("workspace: %w", err)
	}
	if spec.Home, err = realPath(spec.Home); err != nil {
		return fmt.Errorf("home: %w", err)
	}
	for _, under := range []*string{&spec.Under.Workspace, &spec.Under.Home} {
		if *under == "" {
			continue
		}
		if *under, err = realPath(*under); err != nil || !b.sandbox.Overlays() {
			return fmt.Errorf("lower layer: %w", errors.Join(b.sandbox.noOverlays, err))
		}
	}
	if b.uid, err = b.sandbox.userFor(spec.Workspace); err != nil {
		return fmt.Errorf("workspace: %w", err)
	}
	spec.Services, spec.Mounts = maps.Clone(spec.Services), slices.Clone(spec.Mounts)
	for i, path := range spec.Mounts {
		if spec.Mounts[i], err = b.sandbox.mountable(path); err != nil {
			return err
		}
	}
	allowed, err := parseHostRules(spec.AllowHosts)
	if err != nil {
		return fmt.Errorf("allowHosts: %w", err)
	}
	b.proxy = newProxy(allowed, b.sandbox.private, spec.Public)
	return nil
}

// Workspace is the workspace's path as commands see it.
func (b *Box) Workspace() string { return b.seen(insideWorkspace, b.spec.Workspace) }

// Home is the home's path as commands see it.
func (b *Box) Home() string { return b.seen(insideHome, b.spec.Home) }

// Self is the path of Sluice's executable as commands see it.
func (b *Box) Self() string { return b.seen(insideSelf, b.sandbox.self) }

func (b *Box) seen(inside, outside string) string {
	if b.sandbox.opts.Off {
		return outside
	}
	return inside
}

// URL is where commands find a service. It has a path, and no final slash.
func (b *Box) URL(service string) string { return b.base + "/" + url.PathEscape(service) }

// RefusedHosts lists the first hosts that the proxy refused, each once, in a
// form that AllowHosts accepts.
func (b *Box) RefusedHosts() []string { return b.proxy.refusedHosts() }

// Close ends the box's commands and connections. It leaves the workspace and home.
func (b *Box) Close() error {
	b.close()
	b.running.Lock()
	defer b.running.Unlock()
	b.proxy.transport.CloseIdleConnections()
	if err := b.server.Close(); !errors.Is(err, net.ErrClosed) { // each Run closes its own listener
		return err
	}
	return nil
}

func (b *Box) serve(listener net.Listener) {
	go func() { _ = b.server.Serve(netutil.LimitListener(listener, maxConnections)) }()
}

// serviceURLKey holds, in a request's context, the URL of the service that it reached.
type serviceURLKey struct{}

func (b *Box) route(w http.ResponseWriter, r *http.Request) {
	elsewhere := r.Method == http.MethodConnect || r.URL.IsAbs() && r.URL.Host != insideAddress
	if elsewhere && !b.sandbox.opts.Off {
		b.proxy.ServeHTTP(w, r)
		return
	}
	for name, handler := range b.spec.Services {
		address, err := url.Parse(b.URL(name))
		if err == nil && within(r.URL.Path, address.Path) {
			ctx := context.WithValue(r.Context(), serviceURLKey{}, address.String())
			http.StripPrefix(address.Path, handler).ServeHTTP(w, r.WithContext(ctx))
			return
		}
	}
	http.NotFound(w, r)
}

// environment owes nothing to Sluice's own. Of two values for a name, the later wins.
func (b *Box) environment(extra []string) []string {
	env := []string{
		"PATH=" + strings.Join(b.sandbox.path, string(os.PathListSeparator)),
		"HOME=" + b.Home(), "PWD=" + b.Workspace(), "USER=" + userName, "LOGNAME=" + userName,
		"LANG=C.UTF-8", "TERM=dumb", "GIT_TERMINAL_PROMPT=0", "npm_config_update_notifier=false",
	}
	if redirects := b.gitRedirects(); redirects != "" {
		env = append(env, "GIT_CONFIG_PARAMETERS="+redirects)
	}
	if !b.sandbox.opts.Off {
		const direct = "127.0.0.1,localhost,::1"
		env = append(env, "NODE_USE_ENV_PROXY=1", "NO_PROXY="+direct, "no_proxy="+direct)
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, name+"="+b.base)
		}
	}
	for name, service := range b.spec.URLs {
		env = append(env, name+"="+b.URL(service))
	}
	return append(env, extra...)
}
