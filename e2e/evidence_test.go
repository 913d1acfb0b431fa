package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"sluice/rig"
	"sluice/rig/expect"
)

// Each of these reports would contact the server at ELSEWHERE.
const (
	activeHTML = `<!doctype html><meta http-equiv="refresh" content="1;url=ELSEWHERE/refresh"><LINK rel="preconnect" href="ELSEWHERE">
<link rel="stylesheet" href="ELSEWHERE/style"><style>body { background: url(ELSEWHERE/background) }</style>
<a href="ELSEWHERE/click" style="display: block; height: 200px">All tests pass.</a>
<script>fetch("ELSEWHERE/script"); top.postMessage("ran", "*")</script><img src="ELSEWHERE/image" onerror="top.postMessage('ran', '*')">
<iframe srcdoc="&lt;link rel=preconnect href=ELSEWHERE&gt;"></iframe><object data="ELSEWHERE/object"></object>`
	activeSVG = `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="99" onload="top.postMessage('ran', '*')">
<script>fetch("ELSEWHERE/script")</script><image href="ELSEWHERE/image"/><text y="20">A chart</text></svg>`
)

func TestAttachmentsAreSeenAfterARestartAndRunNothing(t *testing.T) {
	var contacts atomic.Int64
	elsewhere := httptest.NewUnstartedServer(http.NotFoundHandler())
	elsewhere.Config.ConnState = func(net.Conn, http.ConnState) { contacts.Add(1) }
	elsewhere.Start()
	t.Cleanup(elsewhere.Close)
	aimed := func(report string) string { return strings.ReplaceAll(report, "ELSEWHERE", elsewhere.URL) }
	var shot bytes.Buffer
	expect.NoError(t, png.Encode(&shot, image.NewGray(image.Rect(0, 0, 64, 48))))
	w := rig.Start(t, rig.Options{Files: rig.Files{
		"given/report.html": aimed(activeHTML), "given/chart.svg": aimed(activeSVG), "shot": base64.StdEncoding.EncodeToString(shot.Bytes()),
	}})
	pull := w.Delivered(w.Submit(w.Attaching("cp given/* /tmp; base64 -d shot > /tmp/shot.png; touch a", "shot.png", "report.html", "chart.svg")))
	expect.Equal(t, "the files", w.Files(pull), []string{"a"})
	w.App.Stop()
	w.Serve()

	b := openBrowser(t, w.AttachmentLink(pull, "shot.png"))
	b.holds(`document.querySelector(":target img").naturalWidth == 64`)
	for _, name := range []string{"chart.svg", "report.html"} {
		b.do(chromedp.Navigate(w.AttachmentLink(pull, name)))
		b.click("#evidence a", name)
		b.see("p", "An agent made")
		b.do(chromedp.MouseClickXY(100, 150))
		// The frame is loaded anew, so that this page hears all that it says. The second load comes after that.
		b.with("iframe", "", `addEventListener("message", () => window.ran = true), it.onload = () => window.loaded = true`)
		for range 2 {
			b.with("iframe", "", `window.loaded = false, it.srcdoc += " "`)
			b.holds("window.loaded")
		}
		b.holds("!window.ran")
	}
	b.click("p a", "Source")
	b.see("pre", "<script>fetch(")
	expect.Equal(t, "contacts with another server", contacts.Load(), int64(0))
}
