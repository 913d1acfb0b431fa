package web

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// problem is an error that a person is shown as a page.
type problem struct {
	status      int
	title, text string
	action      g.Node // the way on, if there is one
}

func (p problem) Error() string { return p.title }

// notFound is also the answer for what a viewer may not see, so that nobody learns what exists.
var notFound = problem{
	status: http.StatusNotFound, title: "Nothing here",
	text: "This page does not exist, has expired, or belongs to a repository in which you can't write.",
}

// showError answers with a page. The cause of an unexpected error goes only to the server's log.
func (s *Site) showError(err error, c echo.Context) {
	if c.Response().Committed || c.Request().Context().Err() != nil {
		return
	}
	if c.Path() == WebhookPath && c.Request().Method == http.MethodPost {
		c.Echo().DefaultHTTPErrorHandler(err, c) // GitHub's delivery log shows this answer as it is.
		return
	}
	p, known := errors.AsType[problem](err)
	refusal, refused := errors.AsType[*echo.HTTPError](err)
	switch {
	case known:
	case refused && refusal.Code == http.StatusNotFound:
		p = notFound
	case refused:
		p = problem{status: refusal.Code, title: http.StatusText(refusal.Code), text: "Sluice can't answer this request."}
	default:
		s.logger().Error("could not show a page", "route", c.Path(), "cause", err)
		p = problem{status: http.StatusInternalServerError, title: "Something went wrong", text: "Try again in a moment. The server's log has the cause."}
	}
	_ = s.show(c, frame{title: p.title, status: p.status}, // It fails only if the browser has gone.
		h.Div(h.Class("message"), h.H1(g.Text(p.title)), h.P(g.Text(p.text)), p.action))
}

func (s *Site) logger() *slog.Logger { return cmp.Or(s.Logger, slog.Default()) }
