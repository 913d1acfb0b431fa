package rig

import (
	"fmt"
	"net/http"

	"sluice/app/manifest"
	"sluice/gh/standin"
	"sluice/gh/standin/pages"
)

// Restage replaces the stand-in with one whose App is missing or wrong in some way. What the
// options leave open is as app.yml has it. Call it before Serve.
func (w *World) Restage(o standin.Options) {
	w.T.Helper()
	if o.Permissions == nil {
		o.Permissions = manifest.Read().Permissions
	}
	if o.Events == nil {
		o.Events = manifest.Read().Events
	}
	o.Dir, o.OnExchange = w.Dir, w.check
	o.Pages = func(s *standin.Server) http.Handler { return pages.New(s, PagesKey) }
	next, err := standin.Start(o)
	if err != nil {
		w.T.Fatal(err)
	}
	w.GitHub.Close()
	w.GitHub = next
	w.Env = append(w.Env, fmt.Sprint("SLUICE_APP_ID=", next.AppID), "SLUICE_WEBHOOK_SECRET="+next.WebhookSecret, "SLUICE_GITHUB_URL="+next.URL)
}
