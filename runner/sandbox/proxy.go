package sandbox

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sluice/textutil/hostrule"
)

const maxRefusedHosts = 20

var (
	errNotAllowed = errors.New("this host is not in the repository's allowHosts")
	// ErrNotPublic refuses a connection for its address.
	ErrNotPublic = errors.New("this host's address is not public, and the operator has not listed it as a private host")
)

// proxy is a task's way out: an HTTP proxy that connects only to allowed hosts.
type proxy struct {
	allowed, private []string
	public           bool
	mayLeave         func() bool // may be nil
	transport        *http.Transport

	mu      sync.Mutex
	refused []string
}

func newProxy(allowed, private []string, public bool) *proxy {
	p := &proxy{allowed: allowed, private: private, public: public}
	p.transport = &http.Transport{DialContext: p.dial, DisableCompression: true, MaxIdleConns: 16, IdleConnTimeout: time.Minute}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
		return
	}
	reverseProxy(p.transport, func(*httputil.ProxyRequest) {}).ServeHTTP(w, r)
}

func reverseProxy(transport http.RoundTripper, rewrite func(*httputil.ProxyRequest)) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport, Rewrite: rewrite, ErrorHandler: explainFailure,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
}

func explainFailure(w http.ResponseWriter, _ *http.Request, err error) {
	for _, refusal := range []error{errNotAllowed, ErrNotPublic} {
		if errors.Is(err, refusal) { // The rest of err would tell how a private name resolves.
			http.Error(w, "Sluice: "+refusal.Error(), http.StatusForbidden)
			return
		}
	}
	http.Error(w, "Sluice: "+err.Error(), http.StatusBadGateway)
}

// dial makes every outward connection. It doesn't resolve a name that is not
// allowed, since a lookup would carry data out.
func (p *proxy) dial(ctx context.Context, _, address string) (net.Conn, error) {
	target, ok := hostrule.Parse(address)
	if !ok || target.Port == 0 || strings.HasPrefix(target.Host, "*") {
		return nil, errNotAllowed
	}
	if !p.public && !hostrule.Covers(p.allowed, target.Address()) {
		p.refuse(target)
		return nil, errNotAllowed
	}
	if !p.public && p.mayLeave != nil && !p.mayLeave() {
		return nil, errNotAllowed
	}
	dialer := net.Dialer{Timeout: 30 * time.Second}
	if !hostrule.Covers(p.private, target.Address()) {
		dialer.Control = onlyPublic
	}
	conn, err := dialer.DialContext(ctx, "tcp", target.Address())
	if errors.Is(err, ErrNotPublic) {
		p.refuse(target)
	}
	return conn, err
}

// onlyPublic sees the very address that is about to be dialled, so a name
// cannot resolve to one address for the check and to another for the connection.
func onlyPublic(_, address string, _ syscall.RawConn) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	own, err := net.InterfaceAddrs()
	if err == nil && !isPublic(resolved.Addr(), own) {
		return ErrNotPublic
	}
	return err
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	upstream, err := p.dial(r.Context(), "tcp", r.Host)
	if err != nil {
		explainFailure(w, r, err)
		return
	}
	defer upstream.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		explainFailure(w, r, err)
		return
	}
	defer client.Close()
	defer context.AfterFunc(r.Context(), func() { _ = upstream.Close() })()

	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		early := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
		_, _ = io.Copy(upstream, io.MultiReader(early, client))
		if tcp, ok := upstream.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}()
	_, _ = io.Copy(client, upstream)
}

// refuse records a host in the form that a person would add to allowHosts.
func (p *proxy) refuse(target hostrule.Rule) {
	name := target.Address()
	if target.Port == 80 || target.Port == 443 {
		name = target.Host
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefusedHosts && !slices.Contains(p.refused, name) {
		p.refused = append(p.refused, name)
	}
}

func (p *proxy) refusedHosts() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}
