package model

import (
	"cmp"
	"slices"
	"strings"

	"sluice/standin/internal/git"
)

// StatusState is what a commit status says.
type StatusState string

// Report holds the fields of a new commit status.
type Report struct {
	State       StatusState `json:"state"`
	Context     string      `json:"context"`
	Description string      `json:"description"`
	TargetURL   string      `json:"target_url"`
}

// Status is one report on a commit, from CI that does not use checks.
type Status struct {
	Node
	Report
	Commit  *git.Commit
	Creator *User
}

// AddStatus reports on a commit.
func (r *Repository) AddStatus(by *User, sha string, report Report) (*Status, error) {
	if err := cmp.Or(r.Need(by, Write), atMost(140, "Status", "description", report.Description)); err != nil {
		return nil, err
	}
	commit := r.Git.Commit(sha)
	switch {
	case !r.pushed[commit] || commit.SHA != sha:
		return nil, Unprocessable("No commit found for SHA: %s", sha)
	case !slices.Contains([]StatusState{"error", "failure", "pending", "success"}, report.State):
		return nil, Invalid("Status", "state", "")
	case report.TargetURL != "" && !WebAddress(report.TargetURL):
		return nil, Invalid("Status", "target_url", "target_url must use http(s) scheme")
	}
	report.Context = cmp.Or(report.Context, "default")
	status := &Status{Report: report, Commit: commit, Creator: by}
	status.Node = r.store(status)
	r.Statuses[commit] = append(r.Statuses[commit], status)
	r.emit(Event{Name: StatusEvent, Sender: by, Status: status})
	return status, r.settleGroup(commit)
}

// Combined sums up the latest status of each context. A commit with none is pending.
func (r *Repository) Combined(c *git.Commit) (state StatusState, latest []*Status) {
	for _, status := range Shown(r.hub, r.Statuses[c]) {
		latest = append(slices.DeleteFunc(latest, func(s *Status) bool { return strings.EqualFold(s.Context, status.Context) }), status)
	}
	has := func(state StatusState) bool {
		return slices.ContainsFunc(latest, func(s *Status) bool { return s.State == state })
	}
	switch {
	case has("error") || has("failure"):
		return "failure", latest
	case has("pending") || len(latest) == 0:
		return "pending", latest
	}
	return "success", latest
}
