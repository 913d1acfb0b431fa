package standin_test

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"testing"

	"sluice/standin"
)

var (
	formAction  = regexp.MustCompile(`action="([^"]*)"`)
	hiddenField = regexp.MustCompile(`name="(\w+)" value="([^"]*)"`)
)

func (f *fixture) post(path string, form url.Values, status int) answer {
	f.t.Helper()
	return f.call(anonymous, "POST "+f.URL+path, []byte(form.Encode()), status, "Content-Type", "application/x-www-form-urlencoded")
}

// click sends a page's form, and returns the query of the address that it leads to.
func (f *fixture) click(page answer, button string, status int) url.Values {
	f.t.Helper()
	page.says(`<button id="` + button + `"`)
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(page.body, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	target, err := url.Parse(f.post(formAction.FindStringSubmatch(page.body)[1], form, status).header.Get("Location"))
	f.must(err)
	return target.Query()
}

func manifest(fields object) url.Values {
	all := object{
		"name": "Team <Sluice>", "url": "https://sluice.invalid", "redirect_url": "http://127.0.0.1/back",
		"hook_attributes": object{"url": "https://sluice.invalid/webhooks"},
		"default_events":  []string{"issues"}, "default_permissions": object{"issues": "write", "contents": "read"},
	}
	maps.Copy(all, fields)
	text, _ := json.Marshal(all)
	return url.Values{"manifest": {string(text)}}
}

func (f *fixture) register(fields object) answer {
	f.t.Helper()
	back := f.click(f.post("/settings/apps/new", manifest(fields), 200), "create-app", 302)
	return f.call(anonymous, "POST /app-manifests/"+back.Get("code")+"/conversions", nil, 201)
}

func TestManifestFlow(t *testing.T) {
	f := start(t, standin.Options{NoApp: true})
	f.call(appItself, "GET /app", nil, 401)
	f.call(anonymous, "GET "+f.URL+"/apps/sluice/installations/new", nil, 404)
	f.post("/organizations/other/settings/apps/new", manifest(nil), 404)
	page := f.post("/organizations/demo/settings/apps/new?state=a%26b", manifest(object{"setup_url": "http://127.0.0.1/done"}), 200)
	back := f.click(page, "create-app", 302)
	convert := "POST /app-manifests/" + back.Get("code") + "/conversions"
	f.call(anonymous, "POST /app-manifests/wrong/conversions", nil, 404)
	made := f.call(anonymous, convert, nil, 201).has("slug", "team-sluice", "pem", string(f.PrivateKey), "webhook_secret", f.WebhookSecret)
	f.call(anonymous, convert, nil, 404)
	f.call(appItself, "GET /app", nil, 200).has("installations_count", "0", "events", `["issues"]`,
		"permissions", `{"contents":"read","issues":"write","metadata":"read"}`)
	f.call(appItself, "GET ~/installation", nil, 404)
	f.call("writer", "POST ~/issues", object{"title": "unheard"}, 201)
	f.heard("ping")

	f.call(anonymous, "GET "+f.URL+"/github-apps/team-sluice/installations/new", nil, 200)
	done := f.click(f.call(anonymous, "GET "+made.text("html_url")+"/installations/new", nil, 200), "install", 302)
	if back.Get("state") != "a&b" || done.Get("installation_id") != fmt.Sprint(f.InstallationID) {
		t.Errorf("came back with %v, then %v", back, done)
	}
	f.heard("installation.created")[0].has("repositories.0.full_name", standin.Repo)
	f.post("/settings/apps/new", manifest(nil), 422)

	f.renewToken(nil)
	f.call(app, "POST ~/issues", object{"title": "x"}, 201).has("user.login", "team-sluice[bot]")
	f.call(app, "POST ~/issues/2/comments", object{"body": "unheard"}, 201)
	f.call(app, "GET ~/pulls", nil, 403)
	f.git("branch", "work")
	f.refusesPush("denied", app, "work")
	f.push("writer", "work")
	f.heard("issues.opened")
	log := f.call(appItself, "GET /app/hook/deliveries?status=failure", nil, 200).
		has("#.event", `["issues","installation","ping"]`, "1.repository_id", "", "2.installation_id", "")
	f.call(appItself, "GET /app/hook/deliveries/"+log.text("0.id"), nil, 200).
		has("status", "failed to connect to host", "status_code", "502", "request.payload.issue.number", "2")

	r := f.receive()
	local := f.call(appItself, "GET /app/hook/config", nil, 200).text("url")
	f.SetWebhookURL("")
	f.call(appItself, "PATCH /app/hook/config", object{"url": "nowhere"}, 422)
	f.call(appItself, "PATCH /app/hook/config", object{"url": local}, 200).has("url", local)
	if sent, got := f.openIssues(1), r.take(); len(got) != 1 || got[0] != sent[0] {
		t.Errorf("got %v, want %v", got, sent)
	}
}

func TestVoidManifests(t *testing.T) {
	f := start(t, standin.Options{NoApp: true})
	for words, fields := range map[string]object{
		"url&#34; wasn":           {"url": nil},
		"t supplied":              {"hook_attributes": object{"active": false}},
		"by permissions: push":    {"default_events": []string{"push"}, "default_permissions": nil},
		"unsupported: install":    {"default_events": []string{"installation"}},
		"not included in":         {"default_permissions": object{"pulls": "write"}},
		"hook url cannot be":      {"hook_attributes": nil},
		"must be a valid URL":     {"redirect_url": "/back"},
		"longer than 34":          {"name": fmt.Sprintf("%035d", 1)},
		"not the JSON that is ex": {"default_events": "issues"},
	} {
		f.post("/settings/apps/new", manifest(fields), 422).says(words)
		f.post("/settings/apps", manifest(fields), 422)
	}
}

func TestAppWithoutActiveHook(t *testing.T) {
	f := start(t, standin.Options{NoApp: true})
	f.register(object{"hook_attributes": nil, "default_events": nil}).says(`"webhook_secret":null`)
	made := f.register(object{"hook_attributes": object{"url": "https://sluice.invalid", "active": false}})
	f.click(f.call(anonymous, "GET "+made.text("html_url")+"/installations/new", nil, 200), "install", 200)
	f.call("writer", "POST ~/issues", object{"title": "x"}, 201)
	f.heard()
	f.call(appItself, "GET /app/hook/deliveries", nil, 404)
}

func TestReadyMadeAppCanBeWrong(t *testing.T) {
	f := start(t, standin.Options{NotInstalled: true, Permissions: map[string]string{"issues": "read"}, Events: []string{}})
	f.call(appItself, "GET /app", nil, 200).has("permissions", `{"issues":"read","metadata":"read"}`, "events", "[]")
	f.call(appItself, "GET /app/installations", nil, 200).has("#", "0")
	f.call(appItself, fmt.Sprintf("POST /app/installations/%d/access_tokens", f.InstallationID), nil, 404)
	f.post("/settings/apps/new", manifest(nil), 422)
}
