package e2e

import (
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"sluice/app/manifest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent"
	"sluice/runner/agent/agenttest"
	"sluice/standin"
)

// runSetup starts `sluice setup`, and returns the link that it prints.
func runSetup(t *testing.T, env []string, args ...string) (*rig.Process, string) {
	t.Helper()
	p := rig.Run(t, append([]string{"SLUICE_LISTEN=127.0.0.1:0"}, env...), append([]string{"setup"}, args...)...)
	p.Await("ssh -L")
	return p, regexp.MustCompile(`http://\S+/setup/\S+`).FindString(p.Output())
}

// pathWithNode has a Node.js that is new enough, and the other folders, before the usual ones.
func pathWithNode(t *testing.T, folders ...string) string {
	path := filepath.Join(agenttest.Node(t), "bin") + ":" + os.Getenv("PATH")
	for _, folder := range folders {
		path = folder + ":" + path
	}
	return "PATH=" + path
}

func TestFromNothingToADeliveryInTwoCommandsAndFourClicks(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	w.Restage(standin.Options{NoApp: true})
	model := agenttest.NewModel(t, agenttest.InOrder(agenttest.Shell("echo hello > hello.txt")))
	home := t.TempDir()
	machine := []string{"HOME=" + home, pathWithNode(t, filepath.Dir(agenttest.Real(t, "claude", model).Command[0])), "SLUICE_LISTEN=" + w.Address}

	setup, link := runSetup(t, append(machine, "ANTHROPIC_BASE_URL="+model.URL(agent.Anthropic)), "--github-url", w.GitHub.URL)
	b := openBrowser(t, link) // the first click
	b.see(".note", "CI runs agents' code outside the sandbox")
	b.fill("#key", "a-wrong-key")
	b.with("#usd", "", `it.value = "5"`)
	b.click("#register", "")
	b.see("#faults", "the key is refused")
	b.fill("#key", agenttest.Key)
	b.click("#register", "")
	b.see("#create-app", "")
	b.with("body", "", "history.back()")
	b.see(`#usd[value="5"]`, "")
	b.click("#register", "")
	b.click("#create-app", "")
	b.click("#install", "")
	expect.Equal(t, "the exit status", setup.Wait(), 0)
	first := w.GitHub.URL + "/demo/calc/issues/new?labels=sluice"
	expect.Has(t, "the terminal", setup.Output(), first, "sluice serve")
	expect.Lacks(t, "the terminal", setup.Output(), agenttest.Key, w.GitHub.WebhookSecret, "PRIVATE KEY")
	w.Get("/labels/sluice")
	for _, name := range []string{"server.yml", "secrets.env", "app.pem"} {
		info, err := os.Stat(filepath.Join(home, ".local/state/sluice", name))
		expect.NoError(t, err)
		expect.Equal(t, "the mode of "+name, info.Mode(), fs.FileMode(0o600))
	}

	// No webhook can arrive: the App's address leads nowhere.
	rig.Run(t, machine, "serve").Await("Sluice is ready")
	b.do(chromedp.Navigate(first + "&key=" + rig.PagesKey))
	b.fill("#issue-title", "Say hello")
	b.click("#issue-submit", "")
	delivery := w.Delivered(1)
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"hello.txt"})
	b.open("main", "Say hello")

	doctor := rig.Run(t, machine, "doctor")
	expect.Equal(t, "the doctor's exit status, beside the server", doctor.Wait(), 0)
	expect.Has(t, "the doctor's report", doctor.Output(), "can be read from GitHub's log", "It starts and answers")
	expect.Lacks(t, "the doctor's report", doctor.Output(), "note")

	// The stand-in has enforced the manifest, and nothing that it lets the App write went unused.
	for _, call := range w.GitHub.Calls() {
		if call.Status == http.StatusForbidden {
			t.Errorf("app.yml does not allow %s %s", call.Method, call.Path)
		}
	}
	uses := map[string]string{"checks": "/check-runs", "issues": "/issues/", "pull_requests": "/pulls"}
	for name, level := range manifest.Read().Permissions {
		if pushes := name == "contents"; level == "write" && !pushes && (uses[name] == "" || w.CountCalls("POST", uses[name]) == 0) {
			t.Errorf("app.yml asks to write %s, and no call does", name)
		}
	}

	again := rig.Run(t, machine, "setup")
	expect.Equal(t, "a second set-up's exit status", again.Wait(), 0)
	expect.Has(t, "a second set-up", again.Output(), "holds an App already", first)
}

// setupVisitor is a browser without scripts. It follows no redirect.
type setupVisitor struct {
	t      *testing.T
	client *http.Client
}

func newSetupVisitor(t *testing.T) setupVisitor {
	jar, _ := cookiejar.New(nil)
	return setupVisitor{t, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// visit gets a page, or posts a form if there is one. It returns where a redirect leads, or else the page.
func (v setupVisitor) visit(address string, form url.Values, status int) string {
	v.t.Helper()
	send := func() (*http.Response, error) { return v.client.Get(address) }
	if form != nil {
		send = func() (*http.Response, error) { return v.client.PostForm(address, form) }
	}
	response, err := send()
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		v.t.Fatalf("%s gave %d, not %d:\n%s", address, response.StatusCode, status, page)
	}
	if target := response.Header.Get("Location"); target != "" {
		return target
	}
	return string(page)
}

// refused posts wrong answers, and returns the form that they lead back to.
func (v setupVisitor) refused(link string, answers url.Values) string {
	v.t.Helper()
	v.visit(link, answers, http.StatusSeeOther)
	return v.visit(link, nil, http.StatusOK)
}

// pageForm returns the address and the fields of a page's form.
func pageForm(page string) (string, url.Values) {
	fields := url.Values{}
	for _, field := range regexp.MustCompile(`name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	return html.UnescapeString(regexp.MustCompile(`action="([^"]*)"`).FindStringSubmatch(page)[1]), fields
}

func TestSetupServesOneBrowserAndGoesOnWhereverItIsStopped(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	w.Restage(standin.Options{NoApp: true})
	data, model := filepath.Join(w.Dir, "data"), agenttest.NewModel(t, agenttest.InOrder())
	machine := []string{
		"SLUICE_DATA_DIR=" + data, pathWithNode(t), agentRegistry(t, "gemini", "gemini"), "SLUICE_LISTEN=" + w.Address,
		"SLUICE_GITHUB_URL=" + w.GitHub.URL, "GOOGLE_GEMINI_BASE_URL=" + model.URL(agent.Gemini), "GEMINI_API_KEY=an-old-key",
	}
	setup, link := runSetup(t, machine)
	refusesToStart(t, rig.Run(t, machine, "setup"), "another `sluice setup` is running")
	owner, other := newSetupVisitor(t), newSetupVisitor(t)
	answers := url.Values{"agent": {"gemini"}, "organisation": {"@demo"}, "publicUrl": {"https://sluice.example.com/"}}
	answers["usd"], answers["tokens"] = []string{"$7.50"}, []string{"2,000,000"}

	other.visit(link+"x", nil, http.StatusNotFound)
	other.visit(link, answers, http.StatusForbidden)
	expect.Has(t, "the first form", owner.visit(link, nil, http.StatusOK), "unset GEMINI_API_KEY")
	other.visit(link, nil, http.StatusForbidden)
	other.visit(link, answers, http.StatusForbidden)

	expect.Has(t, "the form with a wrong budget", owner.refused(link, url.Values{"usd": {"7,50"}, "tokens": {"-1"}}), "dollars like 20", "tokens like")
	wrong := owner.refused(link, url.Values{"agent": {"codex"}, "organisation": {"a/<b>"}, "publicUrl": {"example.com"}})
	expect.Has(t, "the form with its faults", wrong, "OPENAI_API_KEY).", "as it stands in its address", "Write the public address", `value="a/&lt;b&gt;"`)
	expect.Has(t, "the form with a private address", owner.refused(link, url.Values{"publicUrl": {"http://192.168.1.5"}}), "a private one", `id="reachable"`)
	expect.Has(t, "the form with the old key", owner.refused(link, answers), "another key than the one in GEMINI_API_KEY", "401")

	answers.Set("key", "\u200b"+agenttest.Key+"\u00a0")
	action, fields := pageForm(owner.visit(link, answers, http.StatusOK))
	name := gjson.Get(fields.Get("manifest"), "name").Str
	expect.Has(t, "the form's address", action, w.GitHub.URL+"/organizations/demo/settings/apps/new?state=")
	expect.Equal(t, "the webhook's address", gjson.Get(fields.Get("manifest"), "hook_attributes.url").Str, "https://sluice.example.com/webhooks")
	expect.Lacks(t, "what goes to GitHub", action+fields.Encode(), agenttest.Key)
	action, fields = pageForm(owner.visit(action, fields, http.StatusOK))
	back := owner.visit(w.GitHub.URL+action, fields, http.StatusFound)

	// GitHub has made the App, and the browser has yet to come back.
	setup.Stop()
	expect.Has(t, "the terminal", setup.Output(), name)
	setup, link = runSetup(t, machine)
	expect.Has(t, "the second start", setup.Output(), name, w.GitHub.URL+"/organizations/demo/settings/apps")
	reopened := owner.visit(link, nil, http.StatusOK)
	expect.Has(t, "the reopened form", reopened, `value="7.50"`, `value="demo"`, `value="gemini" selected`, "keep the key", name)
	expect.Lacks(t, "the reopened form", reopened, agenttest.Key)

	other.visit(back, nil, http.StatusForbidden)
	owner.visit(regexp.MustCompile(`state=\w+`).ReplaceAllString(back, "state=guess"), nil, http.StatusForbidden)
	owner.visit(regexp.MustCompile(`code=`).ReplaceAllString(back, "code=x"), nil, http.StatusBadGateway)

	// GitHub gives the credentials once, so they must outlast a failure to store them, and the process.
	secrets := filepath.Join(data, "secrets.env")
	expect.NoError(t, os.Mkdir(secrets, 0o700))
	expect.Has(t, "the page", owner.visit(back, nil, http.StatusInternalServerError), "reload this page")
	setup.Stop()
	expect.NoError(t, os.Remove(secrets))
	setup = rig.Run(t, machine, "setup")
	setup.Await("/installations/new")
	expect.Has(t, "the terminal", setup.Output(), "GEMINI_API_KEY in the environment differs")
	expect.Lacks(t, "the terminal", setup.Output(), "delete", agenttest.Key)
	setup.Stop()

	action, fields = pageForm(owner.visit(regexp.MustCompile(`\S+/installations/new`).FindString(setup.Output()), nil, http.StatusOK))
	owner.visit(w.GitHub.URL+action, fields, http.StatusOK)
	expect.Has(t, "the last set-up", exits(t, 0, machine, "setup"), "/demo/calc/issues/new?labels=sluice")
	w.Get("/labels/sluice")
	if _, err := os.Stat(filepath.Join(data, "setup.json")); err == nil {
		t.Error("the draft is still there")
	}

	list := rig.Run(t, machine, "agents")
	list.Wait()
	if !regexp.MustCompile(`gemini \(default\) +[\d.]+ +ready`).MatchString(list.Output()) {
		t.Errorf("the chosen agent is not ready:\n%s", list.Output())
	}
	stored, _ := os.ReadFile(filepath.Join(data, "server.yml"))
	expect.Has(t, "the stored settings", string(stored), "intake: webhook", "usd: 7.5\n", "tokens: 2000000\n", "publicUrl: https://sluice.example.com\n")
}

// Nothing is sent to these addresses: the test only reads where the browser would go.
func TestSetupLeadsToTheOperatorsOwnGitHub(t *testing.T) {
	t.Parallel()
	settings := "SLUICE_CONFIG=" + settingsFile(t, "agents: {mine: {command: [sh]}}")
	for _, address := range []string{"https://acme.ghe.com", "https://git.example.com"} {
		setup, link := runSetup(t, []string{settings}, "--github-url", address+"/")
		owner := newSetupVisitor(t)
		owner.visit(link, nil, http.StatusOK)
		action, fields := pageForm(owner.visit(link, url.Values{"agent": {"mine"}}, http.StatusOK))
		expect.Has(t, "the form's address", action, address+"/settings/apps/new?state=")
		expect.Equal(t, "the webhook", gjson.Get(fields.Get("manifest"), "hook_attributes").Raw, `{"url":"https://sluice.invalid/webhooks","active":true}`)
		setup.Stop()
		expect.Has(t, "the terminal", setup.Output(), "stopped before an App was stored")
	}
}
