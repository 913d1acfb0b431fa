package standin_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"sluice/standin"
)

func (f *fixture) upload(actor string, status int) string {
	f.t.Helper()
	line := fmt.Sprintf("POST %s/api/uploads/user-attachments/assets?name=a.png&content_type=image/png&repository_id=%d", f.URL, f.RepoID)
	return f.call(actor, line, []byte("pixels"), status).text("url")
}

func TestAPublicAttachmentRedirectsAnybody(t *testing.T) {
	f := start(t, standin.Options{})
	signed := f.call(anonymous, "GET "+f.upload("outsider", 201), nil, 302).header.Get("Location")
	f.call(anonymous, "GET "+signed, nil, 200).says("pixels")
	f.upload(app, 404)
	f.upload(anonymous, 401)
}

func TestAnAppGetsAPrivateAttachmentOnlyFromAPostsHTML(t *testing.T) {
	f := start(t, standin.Options{Private: true})
	f.upload("outsider", 404)
	address := f.upload("writer", 201)
	f.call("reader", "GET "+address, nil, 302)
	for _, actor := range []string{app, "outsider", anonymous} {
		f.call(actor, "GET "+address, nil, 404)
	}
	f.call("writer", "POST ~/issues", object{"title": "Bug", "body": "![shot](" + address + ")"}, 201)
	f.call("writer", "POST ~/issues/1/comments", object{"body": `<img width="9" alt="Image" src="` + address + `" />`}, 201)
	f.call(app, "GET ~/issues/1", nil, 200).has("body_html", "")
	f.call(app, "GET ~/issues/1", nil, 200, "Accept", "application/vnd.github.html+json").has("body", "").says("?jwt=")

	signedAddress := func() string {
		comments := f.call(app, "GET ~/issues/1/comments", nil, 200, "Accept", "application/vnd.github.full+json")
		comments.says(address)
		return html.UnescapeString(regexp.MustCompile(`src="(.*?)"`).FindStringSubmatch(comments.text("0.body_html"))[1])
	}
	signed := signedAddress()
	f.call(anonymous, "GET "+signed, nil, 200).says("pixels")
	unsigned, _, _ := strings.Cut(signed, "?")
	f.call(anonymous, "GET "+unsigned, nil, 404)
	f.must(f.SetFaults(standin.Faults{LinkSeconds: 1e-9}))
	f.call(anonymous, "GET "+signedAddress(), nil, 404)
}
