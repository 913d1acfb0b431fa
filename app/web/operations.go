package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"
)

// Operations returns the routes for the operator's own address.
func (s *Site) Operations() http.Handler { return s.operations(true) }

func (s *Site) operations(withMetrics bool) *echo.Echo {
	e := echo.New()
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.ready)
	if withMetrics {
		e.GET("/metrics", echo.WrapHandler(s.Metrics))
	}
	return e
}

// ready says whether a webhook could be stored now.
func (s *Site) ready(c echo.Context) error {
	if err := s.Queue.Ping(c.Request().Context()); err != nil {
		return c.String(http.StatusServiceUnavailable, "Redis does not answer.\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

func (s *Site) counted(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
			s.Metrics.Answered(refusal.Code)
		} else {
			s.Metrics.Answered(c.Response().Status)
		}
		return err
	}
}
