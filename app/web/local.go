package web

import (
	"crypto/hmac"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// proxyHeaders are the starts of the names by which proxies and tunnels make themselves known.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-", "X-Real-Ip", "X-Original-", "X-Client-Ip", "True-Client-Ip", "Cf-", "Cdn-Loop", "Tailscale-", "X-Envoy-"}

// linkCookie says that the browser has followed the board's signed link.
var linkCookie = cookie[bool]{"link", 30 * 24 * time.Hour}

// BoardLink is the board's address. It is signed if that can be enough to see the board.
func (s *Site) BoardLink() string {
	if !Local(s.Listen, s.URL) {
		return s.URL + boardPath
	}
	return s.URL + boardPath + "?key=" + s.signature(boardPath)
}

// Local reports whether a site with these addresses is only for this machine.
func Local(listen, publicURL string) bool {
	public, err := url.Parse(publicURL)
	return err == nil && loopback(listen) && loopback(public.Host)
}

// linkIsEnough reports whether a signed link lets this request in without signing in.
func (s *Site) linkIsEnough(r *http.Request) bool { return Local(s.Listen, s.URL) && !proxied(r) }

// proxied reports whether anything shows that a request has been passed on. Unless it is told
// otherwise, nginx adds no header, but it speaks HTTP/1.0, which no browser does.
func proxied(r *http.Request) bool {
	for name := range r.Header {
		if slices.ContainsFunc(proxyHeaders, func(start string) bool { return strings.HasPrefix(name, start) }) {
			return true
		}
	}
	return !loopback(r.Host) || !loopback(r.RemoteAddr) || !r.ProtoAtLeast(1, 1)
}

// loopback reports whether a host, with or without a port, is this machine's own.
func loopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

func (s *Site) isBoardKey(key string) bool {
	return hmac.Equal([]byte(key), []byte(s.signature(boardPath)))
}
