package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/textutil/hostrule"
)

// Every connection in these tests is aimed at a server that the test started.

// canaryServer returns its host:port, and counts the connections that reach it.
func canaryServer(t *testing.T) (string, *atomic.Int32) {
	var reached atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "reached")
	}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { reached.Add(1) }
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), &reached
}

// These two use the proxy although the host is in NO_PROXY.
const (
	viaProxy  = `curl -fsS --noproxy '' "http://$1/"`
	viaTunnel = viaProxy + " --proxytunnel"
)

func TestPrivateHostNeedsBothLists(t *testing.T) {
	address, reached := canaryServer(t)
	byName := strings.Replace(address, "127.0.0.1", "localhost", 1)
	other, _ := canaryServer(t)
	for _, c := range []struct {
		target  string
		private []string
		spec    Spec
	}{
		{address, nil, Spec{}},
		{address, nil, Spec{AllowHosts: []string{address}}},
		{address, nil, Spec{Public: true}},
		{byName, nil, Spec{AllowHosts: []string{"localhost"}}},
		{address, []string{address}, Spec{AllowHosts: []string{other}}},
		{address, []string{other}, Spec{Public: true}},
	} {
		sb := open(t, Options{PrivateHosts: c.private}, c.spec)
		denied(t, sb, viaProxy, c.target)
		denied(t, sb, viaTunnel, c.target)
		equal(t, fmt.Sprint(sb.RefusedHosts()), "["+c.target+"]")
	}
	equal(t, reached.Load(), 0)

	for _, spec := range []Spec{{AllowHosts: []string{address}}, {AllowHosts: []string{"127.0.0.1"}}, {Public: true}} {
		sb := open(t, Options{PrivateHosts: []string{address}}, spec)
		equal(t, sh(t, sb, viaProxy+"; "+viaTunnel, address), "reachedreached")
		equal(t, len(sb.RefusedHosts()), 0)
	}
}

func TestNoWayOutButTheProxy(t *testing.T) {
	address, reached := canaryServer(t)
	sb := open(t, Options{PrivateHosts: []string{address}}, Spec{Public: true})
	denied(t, sb, `curl -sS --noproxy '*' "http://$1/"`, address)
	equal(t, reached.Load(), 0)
	equal(t, sh(t, sb, "tail -n +2 /proc/net/route"), "")
}

func TestServices(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		echo := func(name string) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				fmt.Fprintf(w, "%s %s %s", name, r.URL.RequestURI(), body)
			})
		}
		sb := open(t, opts, Spec{Services: map[string]http.Handler{"model": echo("first"), "model-2": echo("second")}})
		equal(t, sh(t, sb, `curl -sS -d body "$1/v1/a%2Fb?beta=true"`, sb.URL("model")), "first /v1/a%2Fb?beta=true body")
		equal(t, sh(t, sb, `curl -sS --noproxy '' "$1"`, sb.URL("model-2")), "second /")
		denied(t, sb, `curl -fsS "$1"`, sb.URL("other"))
		if opts.Off {
			address, err := url.Parse(sb.URL("model"))
			check(t, err)
			denied(t, sb, `curl -fsS "$1"`, "http://"+address.Host+"/model")
		}
	})
}

func TestHostRules(t *testing.T) {
	rules := []string{" Example.COM. ", "*.example.org", "example.net:8443", "[2001:db8::1]:443"}
	check(t, checkHosts(rules))
	for address, want := range map[string]bool{
		"example.com:443": true, "EXAMPLE.com.:22": true, "a.example.com:443": false, "example.com.example.net:443": false,
		"a.b.example.org:443": true, "example.org:443": false, "badexample.org:443": false,
		"example.net:8443": true, "example.net:443": false, "[2001:db8:0::1]:443": true,
	} {
		if _, ok := hostrule.Parse(address); !ok || hostrule.Covers(rules, address) != want {
			t.Errorf("%s: want allowed = %v", address, want)
		}
	}
	for _, text := range []string{"", "*", "*.", "a..b", "a b", "a/b", "a:0", "a:65536", "a:b", "@a", "`a`", "fe80::1%eth0"} {
		mentions(t, checkHosts([]string{text}), "is not a host")
	}
}

func TestRefusedHostsAreBounded(t *testing.T) {
	p := newProxy(nil, nil, false)
	for i := range 100 {
		p.refuse(hostrule.Rule{Host: fmt.Sprintf("%d.example.com", i/2), Port: 443})
	}
	equal(t, len(p.refusedHosts()), maxRefusedHosts)
	equal(t, p.refusedHosts()[1], "1.example.com")
}

func TestIsPublic(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.ParseIP("9.0.0.1"), Mask: net.CIDRMask(8, 32)}}
	for want, addresses := range map[bool]string{
		true: "9.0.0.2 172.32.0.1 ::ffff:9.0.0.2 2600::1 64:ff9b::9.0.0.2",
		false: `9.0.0.1 ::ffff:9.0.0.1 0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1
			100.64.0.1 192.0.0.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1
			fe80::1%eth0 fd00::1 fec0::1 ff02::1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address), own) != want {
				t.Errorf("%s: want public = %v", address, want)
			}
		}
	}
}
