package rig

import (
	"net/http"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"sluice/gh/standin"
)

// SetFaults replaces the stand-in's faults, once the webhooks under way have arrived.
func (w *World) SetFaults(faults standin.Faults) {
	w.T.Helper()
	if err := w.GitHub.Settle(w.T.Context()); err != nil {
		w.T.Fatal(err)
	}
	if err := w.GitHub.SetFaults(faults); err != nil {
		w.T.Fatal(err)
	}
}

// CountCalls counts the App's requests so far whose "METHOD path" has all the words.
func (w *World) CountCalls(words ...string) (count int) {
	for _, call := range w.GitHub.Calls() {
		if Has(strings.Join([]string{call.Method, call.Path}, " "), words...) {
			count++
		}
	}
	return count
}

// AsApp acts with a token of the App's own, as a second worker would.
func (w *World) AsApp() Person {
	w.T.Helper()
	tokens, err := ghinstallation.New(http.DefaultTransport, w.GitHub.AppID, w.GitHub.InstallationID, w.GitHub.PrivateKey)
	if err != nil {
		w.T.Fatal(err)
	}
	tokens.BaseURL = w.GitHub.APIURL
	token, err := tokens.Token(w.T.Context())
	if err != nil {
		w.T.Fatal(err)
	}
	return Person{T: w.T, w: w, Login: standin.BotLogin, token: token}
}
