package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// listThreads lists the issues and pull requests that are in the state asked for.
func (c *call) listThreads(usualDirection string, wanted func(*model.Issue) bool) ([]*model.Issue, error) {
	state := model.State(cmp.Or(c.query.Get("state"), string(model.Open)))
	if !slices.Contains([]model.State{model.Open, model.Closed, "all"}, state) {
		return nil, model.Invalid("Issue", "state", "")
	}
	return listed(c, lists.Keep(c.Repo.Issues, func(i *model.Issue) bool {
		return !i.Deleted && (state == "all" || i.State == state) && wanted(i)
	}), cmp.Or(c.query.Get("direction"), usualDirection))
}

func listIssues(c *call) (any, error) {
	found, err := c.listThreads("desc", func(i *model.Issue) bool {
		for name := range strings.SplitSeq(c.query.Get("labels"), ",") {
			if name != "" && !slices.Contains(i.Labels, c.Repo.Label(name)) {
				return false
			}
		}
		assignees := []string{"none"}
		if len(i.Assignees) > 0 {
			assignees = append(wire.List(i.Assignees, func(u *model.User) string { return u.Login }), "*")
		}
		return c.matches("creator", i.Author.Login) && c.matches("assignee", assignees...)
	})
	return page(c, found, c.Issue), err
}

func openIssue(c *call, change model.IssueChange) (any, error) {
	return created(c, c.Issue)(c.Repo.OpenIssue(c.by, change))
}

func getIssue(c *call) (any, error) { return c.Issue(c.issue), nil }

func editIssue(c *call, change model.IssueChange) (any, error) {
	err := c.Repo.EditIssue(c.by, c.issue, change)
	return c.Issue(c.issue), err
}

func listIssueEvents(c *call) (any, error) {
	return page(c, model.Shown(c.Hub, c.issue.History), c.IssueEvent), nil
}

type lockRequest struct {
	Reason string `json:"lock_reason"`
}

func lockIssue(c *call, request lockRequest) (any, error) {
	return nil, c.Repo.SetLocked(c.by, c.issue, c.request.Method == http.MethodPut, request.Reason)
}

func assign(c *call, body struct{ Assignees []string }) (any, error) {
	c.Repo.Assign(c.by, c.issue, body.Assignees)
	c.status = http.StatusCreated
	return getIssue(c)
}

func unassign(c *call, body struct{ Assignees []string }) (any, error) {
	c.Repo.Unassign(c.by, c.issue, body.Assignees)
	return getIssue(c)
}
