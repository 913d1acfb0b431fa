package standin_test

import (
	"net/url"
	"testing"

	"golang.org/x/oauth2"

	"sluice/standin"
)

const callback = "http://127.0.0.1/back"

func (f *fixture) authorize(form url.Values, status int) (code string) {
	f.t.Helper()
	form.Set("client_id", f.ClientID)
	target, err := url.Parse(f.post("/login/oauth/authorize", form, status).header.Get("Location"))
	f.must(err)
	return target.Query().Get("code")
}

func TestACodeGivesOneTokenForWhatThePersonWasGiven(t *testing.T) {
	f := start(t, standin.Options{CallbackURLs: []string{callback}})
	exchange := func(code, secret, verifier string) answer {
		return f.post("/login/oauth/access_token", url.Values{"client_id": {f.ClientID}, "client_secret": {secret}, "code": {code}, "code_verifier": {verifier}}, 200)
	}
	codeFor := func(login string) string {
		return f.authorize(url.Values{"login": {login}, "code_challenge": {oauth2.S256ChallengeFromVerifier("v")}, "code_challenge_method": {"S256"}}, 302)
	}
	tokenFor := func(code string) string {
		reply, err := url.ParseQuery(exchange(code, f.ClientSecret, "v").body)
		f.must(err)
		return reply.Get("access_token")
	}
	f.authorize(url.Values{"login": {"writer"}, "redirect_uri": {callback + "/below"}}, 400)
	exchange(codeFor("reader"), "wrong", "v").says("incorrect_client_credentials")
	exchange(codeFor("reader"), f.ClientSecret, "wrong").says("bad_verification_code")
	code := codeFor("reader")
	reader := tokenFor(code)
	exchange(code, f.ClientSecret, "v").says("bad_verification_code")

	installation := f.call(reader, "GET /user/installations", nil, 200).text("installations.0.id")
	repos := "GET /user/installations/" + installation + "/repositories"
	f.call(reader, repos, nil, 200).has("repositories.0.full_name", standin.Repo, "repositories.0.permissions.push", "false")
	outsider := tokenFor(codeFor("outsider"))
	f.call(outsider, "GET /user/installations", nil, 200).has("total_count", "0")
	f.call(outsider, repos, nil, 404)
	f.call("writer", "GET /user/installations", nil, 403)
}

func TestAPrivateStandInSignsNobodyInWithoutTheirToken(t *testing.T) {
	f := start(t, standin.Options{Private: true, CallbackURLs: []string{callback}})
	f.authorize(url.Values{"login": {"writer"}}, 401)
	f.authorize(url.Values{"login": {"writer"}, "password": {f.Tokens["reader"]}}, 401)
	f.authorize(url.Values{"login": {"writer"}, "password": {f.Tokens["writer"]}}, 302)
}
