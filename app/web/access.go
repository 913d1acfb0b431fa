package web

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

const signOutPath = "/sign-out"

// signedIn lets a request through only with a viewer. The handler must show no more than that viewer sees.
func (s *Site) signedIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !s.linkIsEnough(c.Request()) || !s.hasBoardLink(c) {
			return problem{status: http.StatusUnauthorized, title: "Sign in", text: "Open the link that the server printed when it started."}
		}
		c.Set(viewerKey, Viewer{SeesAll: true})
		return next(c)
	}
}
