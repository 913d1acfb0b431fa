package web

import (
	"bufio"
	"crypto/rand"
	"fmt"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/components"
	h "maragu.dev/gomponents/html"
)

// Page is an HTML page that may use only its own style and script, and loads nothing else.
type Page struct {
	Title, Style, Script string
	Policy               string // more directives for its Content-Security-Policy
}

// Send answers a request with the page.
func (p Page) Send(c echo.Context, status int, body ...g.Node) error {
	const policy = "default-src 'none'; %s; script-src 'nonce-%s'; style-src 'nonce-%[2]s'"
	nonce := rand.Text()
	return sendDocument(c, status, fmt.Sprintf(policy, p.Policy, nonce), p.Title,
		g.Group{h.StyleEl(h.Nonce(nonce), g.Raw(p.Style))},
		append(body, g.If(p.Script != "", h.Script(h.Nonce(nonce), g.Raw(p.Script)))))
}

func sendDocument(c echo.Context, status int, policy, title string, head, body g.Group) error {
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMETextHTMLCharsetUTF8)
	c.Response().WriteHeader(status)
	document := components.HTML5(components.HTML5Props{Title: title, Language: "en", Head: head, Body: body})
	out := bufio.NewWriterSize(c.Response(), 64<<10) // A page is rendered in very many small writes.
	if err := document.Render(out); err != nil {
		return err
	}
	return out.Flush()
}
