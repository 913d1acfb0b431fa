package standin

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"sluice/gh/standin/internal/hooks"
	"sluice/gh/standin/internal/model"
)

// ServeHTTP answers a request in process, as the listener would.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.api.ServeHTTP(w, r) }

// SetWebhookURL changes where webhooks go.
func (s *Server) SetWebhookURL(url string) {
	s.api.Hooks.Configure(func(config *hooks.Config) { config.URL = url })
}

// SetFaults replaces the set of faults.
func (s *Server) SetFaults(faults Faults) error { return s.api.Faults.Set(faults) }

// Calls lists the App's API requests so far.
func (s *Server) Calls() []Call { return s.api.Calls() }

// Settle waits until no webhook is on its way.
func (s *Server) Settle(ctx context.Context) error { return s.api.Hooks.Settle(ctx) }

// FullName is the repository's present owner/name.
func (s *Server) FullName() string {
	s.hub.Lock()
	defer s.hub.Unlock()
	return s.hub.Repo.FullName()
}

// Buttons lists a check run's actions, which GitHub's API never returns.
func (s *Server) Buttons(checkRunID int64) []Button {
	s.hub.Lock()
	defer s.hub.Unlock()
	run, err := model.Find[*model.CheckRun](s.hub, checkRunID)
	if err != nil {
		return nil
	}
	return slices.Clone(run.Buttons)
}

// Press presses a check run's button as a person.
func (s *Server) Press(login string, checkRunID int64, identifier string) error {
	return s.onCheckRun(login, checkRunID, func(by *model.User, run *model.CheckRun) error {
		return s.hub.Press(by, run, identifier)
	})
}

// Rerun asks, as a writer, for a completed check run to be run again.
func (s *Server) Rerun(login string, checkRunID int64) error {
	return s.onCheckRun(login, checkRunID, s.hub.Rerun)
}

func (s *Server) onCheckRun(login string, id int64, gesture func(*model.User, *model.CheckRun) error) error {
	return s.as(login, func(by *model.User) error {
		run, err := model.Find[*model.CheckRun](s.hub, id)
		if err != nil {
			return fmt.Errorf("no check run has the id %d", id)
		}
		return gesture(by, run)
	})
}
