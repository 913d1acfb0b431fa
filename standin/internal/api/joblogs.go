package api

import (
	"crypto/rand"
	"io"
	"net/http"

	"sluice/standin/internal/model"
)

const logsPath = "/_standin/logs/"

// getJobLog redirects to an address that needs no token. An Actions job has its check run's id.
func getJobLog(c *call) (any, error) {
	if c.by == nil {
		return nil, model.Refuse(http.StatusForbidden, "Must have admin rights to Repository.")
	}
	if c.checkRun.Log == "" {
		return nil, model.ErrNotFound
	}
	key := rand.Text()
	c.logs.Store(key, c.checkRun.Log)
	c.header.Set("Location", c.Base+logsPath+key)
	c.status = http.StatusFound
	return media{contentType: "text/html; charset=utf-8"}, nil
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request, key string) {
	stored, _ := s.logs.Load(key)
	text, known := stored.(string)
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, text)
}
