package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"

	"sluice/gh/view"
	"sluice/lists"
)

// DefineLabel gives the repository a label, unless it has one of that name.
func (c *Client) DefineLabel(ctx context.Context, label view.Label) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, "labels", fields{"name": label.Name, "color": label.Color, "description": label.Description})
	if status(err) == http.StatusUnprocessableEntity {
		return nil
	}
	return err
}

// SetLabel makes a label the only one of Sluice's on an issue, after giving the repository that
// label in its colour.
func (c *Client) SetLabel(ctx context.Context, issue int, label view.Label) error {
	known := fmt.Sprint(c.repo.ID, "/", label.Name)
	if _, exists := c.app.labels.Load(known); !exists {
		if err := c.DefineLabel(ctx, label); err != nil {
			return err
		}
		c.app.labels.Store(known, true)
	}
	all, _, err := c.rest.Issues.AddLabelsToIssue(ctx, c.repo.Owner, c.repo.Name, issue, []string{label.Name})
	for _, other := range view.Labels() {
		if other != label && slices.Contains(lists.Map(all, (*github.Label).GetName), other.Name) {
			err = errors.Join(err, c.RemoveLabel(ctx, issue, other.Name))
		}
	}
	return err
}

// RemoveLabel takes a label off an issue, if it is on it.
func (c *Client) RemoveLabel(ctx context.Context, issue int, name string) error {
	_, err := c.rest.Issues.RemoveLabelForIssue(ctx, c.repo.Owner, c.repo.Name, issue, url.PathEscape(name))
	return unlessGone(err)
}
