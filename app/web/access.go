package web

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/gh"
)

// signedIn lets a request through only with a viewer. The handler must show no more than that viewer sees.
func (s *Site) signedIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		viewer, err := s.identify(c)
		c.Set(viewerKey, viewer)
		if err != nil {
			return err
		}
		return next(c)
	}
}

// forWriters guards a signed link to something of one repository.
func (s *Site) forWriters(next echo.HandlerFunc) echo.HandlerFunc {
	return s.signed(func(c echo.Context) error {
		repoID, err := strconv.ParseInt(c.Param("repo"), 10, 64)
		if err != nil {
			return notFound
		}
		viewer, err := s.identify(c)
		c.Set(viewerKey, viewer)
		switch {
		case viewer.Sees(repoID) || s.linkIsEnough(c.Request()):
			return next(c)
		case err != nil:
			return err
		}
		return notFound
	})
}

// identify finds out who is asking. With an error, the viewer sees nothing.
func (s *Site) identify(c echo.Context) (Viewer, error) {
	local := s.linkIsEnough(c.Request())
	if local && s.isBoardKey(c.QueryParam("key")) {
		sessionCookie.clear(s, c) // The pages that follow must show as much as this one.
		return Viewer{SeesAll: true}, linkCookie.set(s, c, true)
	}
	if person, ok := sessionCookie.get(s, c); ok && s.SignIn != nil {
		return s.viewerFor(c, person)
	}
	if cameByLink, _ := linkCookie.get(s, c); cameByLink && local {
		return Viewer{SeesAll: true}, nil
	}
	return Viewer{}, s.askToSignIn(c)
}

func (s *Site) viewerFor(c echo.Context, person gh.Person) (Viewer, error) {
	access, err := s.rights.of(c.Request().Context(), s.SignIn, person)
	if gh.Unauthorized(err) {
		sessionCookie.clear(s, c)
		return Viewer{}, s.askToSignIn(c)
	} else if err != nil {
		s.logger().Warn("could not ask GitHub what a person may see", "login", person.Login, "cause", err)
		return Viewer{Login: person.Login}, problem{
			status: http.StatusServiceUnavailable, title: "GitHub does not answer",
			text: "Sluice shows nothing until GitHub says what you may see. Try again in a moment.",
		}
	}
	return Viewer{Login: person.Login, Repos: access.Writes, Teams: access.Teams}, nil
}
