package api

import (
	"bytes"
	"net/url"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	gfm "github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"sluice/standin/internal/wire"
)

var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithExtensions(gfm.GFM), goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps()))
})

// addHTML gives the posts in a result their body_html, if the media type asks for it. With "html" it replaces the body.
func (c *call) addHTML(result any) {
	if !c.accepts("full") && !c.accepts("html") {
		return
	}
	posts, _ := result.([]wire.Object)
	if post, one := result.(wire.Object); one {
		posts = append(posts, post)
	}
	policy := bluemonday.UGCPolicy().RewriteSrc(c.signImage)
	for _, post := range posts {
		if body, isPost := post["body"]; isPost {
			text, _ := body.(string) // an issue's may be null
			var rendered bytes.Buffer
			_ = markdown().Convert([]byte(text), &rendered) // Only the writer can fail.
			post["body_html"] = strings.TrimSpace(policy.Sanitize(rendered.String()))
			if !c.accepts("full") {
				delete(post, "body")
			}
		}
	}
}

// signImage signs the address of an attachment that the caller may see.
func (c *call) signImage(address *url.URL) {
	id, _ := strings.CutPrefix(address.String(), c.Base+attachmentsPath)
	if a := c.Hub.Attachment(id); a != nil && c.reaches(a.Repo) {
		signed, _ := url.Parse(c.signedImage(a)) // the stand-in made it
		*address = *signed
	}
}
