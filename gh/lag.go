package gh

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	// MaxLag is how long after something has happened GitHub's reads may still lack it.
	MaxLag = 30 * time.Second
	// lagPause is the least wait before such a read is made again.
	lagPause = 250 * time.Millisecond
)

// Behind is for a read that lacks what is known to have happened at the given time. It returns
// ErrWait while that can be GitHub's lag, and after that nil: the thing has been deleted, say.
func (c *Client) Behind(what string, happened time.Time) error {
	age := c.app.Now().Sub(happened)
	if age.Abs() >= MaxLag {
		return nil
	}
	return waitError{"it does not show " + what + " yet", max(lagPause, age/4)}
}

// counts is what an issue or a pull request itself says of its lists.
type counts struct {
	Comments int       `json:"comments"`
	Inline   int       `json:"review_comments"`
	Changed  time.Time `json:"updated_at"`
}

// awaitComments fails while a thread has more comments than were listed. One of them may be the App's own, unanswered.
func (c *Client) awaitComments(ctx context.Context, thread, listed int) error {
	has, err := call[counts](ctx, c, http.MethodGet, fmt.Sprint("issues/", thread), nil)
	if err != nil || has.Comments <= listed {
		return err
	}
	return c.Behind("a comment", has.Changed)
}

// awaitInline is awaitComments for a pull request's inline comments.
func (c *Client) awaitInline(ctx context.Context, pull, listed int) error {
	has, err := call[counts](ctx, c, http.MethodGet, fmt.Sprint("pulls/", pull), nil)
	if err != nil || has.Inline <= listed {
		return err
	}
	return c.Behind("an inline comment", has.Changed)
}
