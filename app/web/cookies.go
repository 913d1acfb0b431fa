package web

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

const (
	linkCookie = "link"
	linkLasts  = 30 * 24 * time.Hour
)

// cookieName differs from site to site, because browsers share cookies among the ports of one host.
func (s *Site) cookieName(kind string) string { return "sluice-" + kind + "-" + s.signature(s.URL)[:8] }

func (s *Site) setCookie(c echo.Context, kind, value string, lasts time.Duration) {
	c.SetCookie(&http.Cookie{
		Name: s.cookieName(kind), Value: value, Path: s.path("/"), MaxAge: int(lasts.Seconds()),
		HttpOnly: true, Secure: s.address().Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

func (s *Site) cookie(c echo.Context, kind string) string {
	cookie, err := c.Cookie(s.cookieName(kind))
	if err != nil {
		return ""
	}
	return cookie.Value
}
