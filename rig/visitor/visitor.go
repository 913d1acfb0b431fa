// Package visitor is a browser that only keeps cookies and follows redirects, for tests of who may see a page.
package visitor

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"testing"

	"sluice/rig/expect"
)

// Visitor is one person's browser.
type Visitor struct {
	*http.Client
	t testing.TB
}

// Page is where a request has led.
type Page struct {
	Status    int
	URL, Body string
}

// New returns a visitor who has no cookies yet.
func New(t testing.TB) Visitor {
	return Visitor{&http.Client{Jar: expect.Must[*cookiejar.Jar](t)(cookiejar.New(nil))}, t}
}

// Open goes to an address.
func (v Visitor) Open(address string) Page { v.t.Helper(); return v.read(v.Get(address)) }

// Submit sends a form.
func (v Visitor) Submit(address string, form url.Values) Page {
	v.t.Helper()
	return v.read(v.PostForm(address, form))
}

var signInLink = regexp.MustCompile(`href="([^"]+)">Sign in with GitHub`)

// BeginSignIn goes to a page that asks to sign in, and on to the stand-in.
func (v Visitor) BeginSignIn(address string) Page {
	v.t.Helper()
	page := v.Open(address)
	link := signInLink.FindStringSubmatch(page.Body)
	if link == nil {
		v.t.Fatalf("%s does not ask to sign in:\n%s", address, page.Body)
	}
	return v.Open(html.UnescapeString(link[1]))
}

// SignIn goes through the whole flow as one of the stand-in's people.
func (v Visitor) SignIn(address, login string) Page {
	v.t.Helper()
	return v.Submit(v.BeginSignIn(address).URL, url.Values{"login": {login}})
}

func (v Visitor) read(reply *http.Response, err error) Page {
	v.t.Helper()
	expect.NoError(v.t, err)
	defer reply.Body.Close()
	return Page{reply.StatusCode, reply.Request.URL.String(), string(expect.Must[[]byte](v.t)(io.ReadAll(reply.Body)))}
}
