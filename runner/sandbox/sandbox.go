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
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"sluice/runner/filetree"
	"sluice/textutil"
)

// These paths are the same on every machine, since agents find their sessions by the workspace's path. They
// are under /task because hosts have no such folder: a mount keeps its host path, and must never land in the
// workspace.
const (
	insideRoot      = "/task"
	insideWorkspace = insideRoot + "/work"
	insideHome      = insideRoot + "/home"
	insideSelf      = insideRoot + "/sluice"
	insideAddress   = "127.0.0.1:61000" // above the range of ephemeral ports
)

// maxConnections keeps one task from using up Sluice's file descriptors.
const maxConnections = 512

// Spec says what the commands of one sandbox may see and reach.
type Spec struct {
	// Workspace and Home are existing host folders.
	Workspace, Home string
	// Under may be set only where [Runtime.Overlays] is true. Each command then gets a work folder for
	// overlayfs beside Workspace and Home. Commands that overlap may miss each other's changes.
	Under Under
	// Owned says that the workspace's files belong to [Runtime.Owner] already, so no walk has to change that.
	Owned bool
	// ReadOnly applies to the workspace.
	ReadOnly bool
	// Mounts are host files and folders, shown read-only at the same path.
	Mounts []string
	// Programs are the Mounts that a host's program needs; see [ProgramMounts] and [Sandbox.HostCommand].
	Programs []string
	// Image, if not nil, takes the place of the host's system, toolchains and tool folders.
	Image *Image
	// AllowHosts are reachable through the proxy: host, host:port or *.domain.
	AllowHosts []string
	// MayLeave, if set, is asked before each connection to one of those. It is not asked with Public.
	MayLeave func() bool
	// Public allows every public address.
	Public bool
	// Services are served outside and appear inside at Sandbox.URL. A handler sees
	// only the part of the path that follows that URL.
	Services map[string]http.Handler
	// URLs names variables that tell commands where a service is.
	URLs map[string]string
	// Redirects maps the start of a URL that git is given to a path under the services, such as
	// github/owner/name.git.
	Redirects map[string]string
	// Variables are the project's. They can't replace those that say where a command is, or lead to the proxy.
	Variables map[string]string
	// Path lists folders that are put on PATH, each before the last. They may start from the workspace or from ~.
	Path []string
	// Daemons are started in this order, and are ready before each command.
	Daemons []Daemon
}

// Sandbox runs commands that share a workspace, a home and services. Each command
// has its own processes, network and /tmp. A Sandbox is safe for concurrent use.
type Sandbox struct {
	runtime *Runtime
	spec    Spec
	uid     int
	base    string // the URL under which the services appear
	proxy   *proxy
	server  *http.Server

	lifetime context.Context // ends at Close
	cancel   context.CancelFunc
	running  sync.RWMutex // read-held by each Run
}

// Open prepares a sandbox. The caller must close it.
func (rt *Runtime) Open(spec Spec) (*Sandbox, error) {
	sb := &Sandbox{runtime: rt, spec: spec, base: insideBase}
	if err := sb.configure(); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	sb.lifetime, sb.cancel = context.WithCancel(context.Background())
	sb.server = &http.Server{
		Handler:           http.HandlerFunc(sb.route),
		BaseContext:       func(net.Listener) context.Context { return sb.lifetime },
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	if rt.opts.Off {
		listener, err := new(net.ListenConfig).Listen(sb.lifetime, "tcp", "127.0.0.1:0")
		if err != nil {
			sb.cancel()
			return nil, fmt.Errorf("sandbox: %w", err)
		}
		// Every user of the machine can reach this port, but can't guess the path.
		sb.base = "http://" + listener.Addr().String() + "/" + rand.Text()
		sb.serve(listener)
	}
	return sb, nil
}

func (sb *Sandbox) configure() (err error) {
	spec := &sb.spec
	if spec.Workspace == "" || spec.Home == "" {
		return errors.New("a sandbox needs a workspace and a home")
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
		if *under, err = realPath(*under); err != nil || !sb.runtime.Overlays() {
			return fmt.Errorf("lower layer: %w", errors.Join(sb.runtime.noOverlays, err))
		}
	}
	if sb.uid, err = sb.runtime.userFor(spec.Workspace); err != nil {
		return fmt.Errorf("workspace: %w", err)
	}
	if spec.Image != nil && sb.runtime.opts.Off {
		return ErrImageNeedsSandbox
	}
	spec.Services, spec.Mounts, spec.Programs = maps.Clone(spec.Services), slices.Clone(spec.Mounts), slices.Clone(spec.Programs)
	for _, paths := range [][]string{spec.Mounts, spec.Programs} {
		for i, path := range paths {
			if paths[i], err = sb.runtime.mountable(path); err != nil {
				return err
			}
		}
	}
	if err := checkHosts(spec.AllowHosts); err != nil {
		return fmt.Errorf("allowHosts: %w", err)
	}
	sb.proxy = newProxy(slices.Clone(spec.AllowHosts), sb.runtime.opts.PrivateHosts, spec.Public)
	sb.proxy.mayLeave = spec.MayLeave
	return nil
}

// Workspace is the workspace's path as commands see it.
func (sb *Sandbox) Workspace() string { return sb.pathInside(insideWorkspace, sb.spec.Workspace) }

// Home is the home's path as commands see it.
func (sb *Sandbox) Home() string { return sb.pathInside(insideHome, sb.spec.Home) }

// Self is the path of Sluice's executable as commands see it.
func (sb *Sandbox) Self() string { return sb.pathInside(insideSelf, sb.runtime.self) }

func (sb *Sandbox) pathInside(inside, outside string) string {
	if sb.runtime.opts.Off {
		return outside
	}
	return inside
}

// URL is where commands find a service. It has a path, and no final slash.
func (sb *Sandbox) URL(service string) string { return sb.base + "/" + url.PathEscape(service) }

// RefusedHosts lists the first hosts that the proxy refused, each once, in a
// form that AllowHosts accepts.
func (sb *Sandbox) RefusedHosts() []string { return sb.proxy.refusedHosts() }

// Close ends the sandbox's commands and connections. It leaves the workspace and home.
func (sb *Sandbox) Close() error {
	sb.cancel()
	sb.running.Lock()
	defer sb.running.Unlock()
	sb.proxy.transport.CloseIdleConnections()
	if err := sb.server.Close(); !errors.Is(err, net.ErrClosed) { // Each Run closes its own listener.
		return err
	}
	return nil
}

func (sb *Sandbox) serve(listener net.Listener) {
	go func() { _ = sb.server.Serve(netutil.LimitListener(listener, maxConnections)) }()
}

// serviceURLKey holds, in a request's context, the URL of the service that it reached.
type serviceURLKey struct{}

func (sb *Sandbox) route(w http.ResponseWriter, r *http.Request) {
	elsewhere := r.Method == http.MethodConnect || r.URL.IsAbs() && r.URL.Host != insideAddress
	if elsewhere && !sb.runtime.opts.Off {
		sb.proxy.ServeHTTP(w, r)
		return
	}
	for name, handler := range sb.spec.Services {
		address, err := url.Parse(sb.URL(name))
		if err == nil && filetree.Within(r.URL.Path, address.Path) {
			ctx := context.WithValue(r.Context(), serviceURLKey{}, address.String())
			http.StripPrefix(address.Path, handler).ServeHTTP(w, r.WithContext(ctx))
			return
		}
	}
	http.NotFound(w, r)
}

const insideBase = "http://" + insideAddress

// InsideURL is where git finds a service in any sandbox, so it may be written into a checkout's settings.
func InsideURL(service string) string { return insideBase + "/" + url.PathEscape(service) }

// gitRedirects is the value of GIT_CONFIG_PARAMETERS. GIT_CONFIG_KEY_0 is left to the project.
func (sb *Sandbox) gitRedirects() string {
	paths := map[string]string{}
	if sb.base != insideBase {
		paths[insideBase+"/"] = ""
	}
	maps.Copy(paths, sb.spec.Redirects)
	var settings []string
	for _, prefix := range slices.Sorted(maps.Keys(paths)) {
		settings = append(settings, textutil.ShellQuoted("url."+sb.base+"/"+paths[prefix]+".insteadOf")+"="+textutil.ShellQuoted(prefix))
	}
	return strings.Join(settings, " ")
}
