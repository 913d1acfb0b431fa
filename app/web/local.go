package web

import (
	"crypto/hmac"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// proxyHeaders are the starts of the names by which proxies and tunnels make themselves known.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-", "X-Real-Ip", "X-Original-", "X-Client-Ip", "True-Client-Ip", "Cf-", "Cdn-Loop", "Tailscale-", "X-Envoy-"}

// BoardLink is the board's address. It is signed if that can be enough to see the board.
func (s *Site) BoardLink() string {
	if !s.local() {
		return s.URL + boardPath
	}
	return s.URL + boardPath + "?key=" + s.signature(boardPath)
}

// local reports whether the site is only for this machine.
func (s *Site) local() bool { return loopback(s.Listen) && loopback(s.address().Host) }

// linkIsEnough reports whether a signed link lets this request in without signing in.
func (s *Site) linkIsEnough(r *http.Request) bool { return s.local() && !proxied(r) }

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

// hasBoardLink reports whether the browser came by the board's signed link, now or earlier.
func (s *Site) hasBoardLink(c echo.Context) bool {
	key := s.signature(boardPath)
	if hmac.Equal([]byte(c.QueryParam("key")), []byte(key)) {
		s.setCookie(c, linkCookie, key, linkLasts)
		return true
	}
	return hmac.Equal([]byte(s.cookie(c, linkCookie)), []byte(key))
}
