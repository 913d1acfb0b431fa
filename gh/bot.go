package gh

import (
	"context"
	"fmt"
	"net/url"
)

// BotEmail returns the address by which GitHub links a commit to the App. It costs a process one request,
// which an installation makes, since the App itself may not ask for a user.
func (c *Client) BotEmail(ctx context.Context) (string, error) {
	if known := c.app.botEmail.Load(); known != nil {
		return *known, nil
	}
	email := c.app.Bot + "@users.noreply.github.com"
	switch bot, _, err := c.rest.Users.Get(ctx, url.PathEscape(c.app.Bot)); {
	case err == nil:
		email = fmt.Sprint(bot.GetID(), "+", email)
	case Refused(err): // a link is not worth a stop, and another installation may be told
		return email, nil
	default:
		return "", err
	}
	c.app.botEmail.Store(&email)
	return email, nil
}
