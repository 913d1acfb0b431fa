package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

func teamPath(team string) string {
	org, slug, _ := strings.Cut(team, "/")
	return "orgs/" + url.PathEscape(org) + "/teams/" + url.PathEscape(slug)
}

// InTeam reports whether the person is in a team, named ORG/SLUG, and not merely invited to it.
func (c *Client) InTeam(ctx context.Context, team, login string) (bool, error) {
	membership, _, err := send[struct{ State string }](ctx, c.rest, http.MethodGet, teamPath(team)+"/memberships/"+url.PathEscape(login), nil)
	return membership.State == "active", unlessGone(err)
}

// HasTeam reports whether the App can see a team, named ORG/SLUG.
func (c *Client) HasTeam(ctx context.Context, team string) (bool, error) {
	_, _, err := send[struct{}](ctx, c.rest, http.MethodGet, teamPath(team), nil)
	return err == nil, unlessRefused(err)
}

// RequestReviews asks people, and teams of the repository's owner, to review a pull request. GitHub refuses all of them for one
// that it can't ask, so they are then asked one by one, and the error is the last such refusal.
func (c *Client) RequestReviews(ctx context.Context, number int, names []string) error {
	request := fields{"reviewers": lists.Keep(names, func(name string) bool { return !workflow.IsTeam(name) })}
	var teams []string
	for _, name := range names {
		if org, slug, isTeam := strings.Cut(name, "/"); isTeam && strings.EqualFold(org, c.repo.Owner) {
			teams = append(teams, slug)
		}
	}
	if teams != nil {
		request["team_reviewers"] = teams
	}
	_, err := call[Pull](ctx, c, http.MethodPost, fmt.Sprint("pulls/", number, "/requested_reviewers"), request)
	if status(err) != http.StatusUnprocessableEntity || len(names) == 1 {
		return err
	}
	for _, name := range names {
		if failure := c.RequestReviews(ctx, number, []string{name}); failure != nil && !Refused(failure) {
			return failure
		}
	}
	return err
}
