package standin

import (
	"context"
	"net/http"
	"slices"

	"sluice/standin/internal/git"
	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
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

// AwaitWebhooks waits until no webhook is on its way.
func (s *Server) AwaitWebhooks(ctx context.Context) error { return s.api.Hooks.AwaitWebhooks(ctx) }

// FullName is the first repository's present owner/name.
func (s *Server) FullName() string {
	s.hub.Lock()
	defer s.hub.Unlock()
	return s.repo.FullName()
}

// Buttons lists a check run's actions, which GitHub's API never returns.
func (s *Server) Buttons(checkRunID int64) []Button {
	s.hub.Lock()
	defer s.hub.Unlock()
	run, _, err := model.Locate[*model.CheckRun](s.hub, checkRunID)
	if err != nil {
		return nil
	}
	return slices.Clone(run.Buttons)
}

// ReadGit calls read with a repository, while nothing else can change it.
// The commits that read finds never change, so it may keep them.
func (s *Server) ReadGit(repoID int64, read func(*git.Repo) error) error {
	s.hub.Lock()
	defer s.hub.Unlock()
	repo, _, err := model.Locate[*model.Repository](s.hub, repoID)
	if err != nil {
		return err
	}
	return read(repo.Git)
}
