package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

// demoRun is a running `sluice demo`, known only by its info file.
type demoRun struct {
	*rig.Process
	t    *testing.T
	info gjson.Result
	temp string
}

func runDemo(t *testing.T, env []string, args ...string) *demoRun {
	t.Helper()
	file, temp := filepath.Join(t.TempDir(), "info.json"), t.TempDir()
	return awaitDemo(t, rig.Run(t, append(env, "TMPDIR="+temp), append([]string{"demo", "--info", file}, args...)...), file, temp)
}

func awaitDemo(t *testing.T, p *rig.Process, infoFile, temp string) *demoRun {
	t.Helper()
	d := &demoRun{Process: p, t: t, temp: temp}
	d.Await("Ctrl-C")
	rig.Eventually(t, "the info file", func() bool {
		data, err := os.ReadFile(infoFile)
		d.info = gjson.ParseBytes(data)
		return err == nil
	})
	return d
}

// api sends a request as the writer, to a path under the repository.
func (d *demoRun) api(method, path string, body rig.Object) gjson.Result {
	d.t.Helper()
	payload, _ := json.Marshal(body)
	request, err := http.NewRequest(method, fmt.Sprint(d.info.Get("api_url"), "/repos/", d.info.Get("repo"), path), strings.NewReader(string(payload)))
	if err != nil {
		d.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+d.info.Get("tokens.writer").Str)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode >= http.StatusMultipleChoices {
		d.t.Fatalf("%s %s: %s %s, %v", method, path, reply.Status, text, err)
	}
	return gjson.ParseBytes(text)
}

func (d *demoRun) get(path string) gjson.Result { return d.api(http.MethodGet, path, nil) }

// pull submits an issue, and returns the path of its pull request once that has a comment with the words.
func (d *demoRun) pull(body string, words ...string) string {
	d.t.Helper()
	issue := d.api(http.MethodPost, "/issues", rig.Object{"title": "A wish", "body": body, "labels": []string{"sluice"}}).Get("number").Int()
	var pull gjson.Result
	rig.Eventually(d.t, fmt.Sprintf("a comment with %q", words), func() bool {
		pull = d.get("/pulls").Get(fmt.Sprintf(`#(head.ref=="sluice/%d/integration").number`, issue))
		return pull.Exists() && rig.Has(d.get("/issues/"+pull.Raw+"/comments").Raw, words...)
	})
	return "/pulls/" + pull.Raw
}

// delivers submits an issue, and returns the diff of its delivery.
func (d *demoRun) delivers(body string) string {
	d.t.Helper()
	return d.get(d.pull(body, "ready") + "/files").Get("#.[filename,patch]").Raw
}

func TestTheDemoIgnoresARealAppsSettingsAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	own, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer own.Close()
	go func() {
		if _, err := own.Accept(); err == nil {
			t.Error("the demo called the user's own Redis or GitHub")
		}
	}()
	data, listen := t.TempDir(), rig.FreeAddress(t)
	d := runDemo(t, []string{
		"REDIS_URL=redis://" + own.Addr().String(), "SLUICE_GITHUB_API_URL=http://" + own.Addr().String(), "SLUICE_LISTEN=" + own.Addr().String(),
		"SLUICE_DATA_DIR=" + data, "SLUICE_BLOB_URL=file://" + data, "SLUICE_PRIVATE_KEY_FILE=absent.pem", "SLUICE_ROLES=web",
		"SLUICE_AGENT=codex", "SLUICE_CONFIG=" + settingsFile(t, "agent: codex"), "SLUICE_WORKERS=many",
	}, "--empty", "--listen", listen)
	expect.Has(t, "the output", d.Output(), "scripted", "http://"+listen+"/demo/calc/issues?key=")
	expect.Has(t, "the API's address", d.info.Get("api_url").Str, listen)
	expect.Has(t, "the info file", d.info.Get("@keys").Raw, "webhook_url", "webhook_secret", "clone_url", "board_url", "env")
	expect.Equal(t, "the tokens", d.info.Get("tokens.@keys").Raw, `["admin","outsider","reader","writer"]`)
	expect.Equal(t, "the repository", d.get("").Get("[full_name,private,default_branch]").Raw, `["demo/calc",false,"main"]`)
	expect.Equal(t, "the issues", len(d.get("/issues").Array()), 0)
	expect.Has(t, "the scripted agent's work", d.delivers("Anything at all."), "notes/task-1.md")

	d.api(http.MethodPut, "/pulls/"+d.get("/pulls").Get("0.number").Raw+"/merge", nil)
	expect.Has(t, "its work for a second issue", d.delivers("Anything at all."), "notes/task-1.md", "Gone over again")

	d.pull(rig.YAMLBlock("tasks: [{id: 1, run: mkdir -p locked/in && chmod 0 locked/in locked; exit 1}]"), "check-failed")
	expect.NoError(t, d.Process.Process.Signal(syscall.SIGINT))
	expect.Equal(t, "the exit status", d.Wait(), 0)
	expect.Lacks(t, "the output", d.Output(), "level=")
	for _, dir := range []string{d.temp, d.Dir, data} {
		left, _ := filepath.Glob(dir + "/*")
		expect.Equal(t, "what is left", left, nil)
	}
	folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range folders {
		folder, _ := os.Readlink(link)
		expect.Lacks(t, "a running process's folder", folder, d.temp, d.Dir)
	}
}

func TestTheDemoWithOnesOwnAgentAndRepository(t *testing.T) {
	t.Parallel()
	own := rig.New(t, rig.Options{NoApp: true, Files: rig.Files{"mine.txt": "My own.\n"}}).Clone()
	own.Git("switch", "-q", "-c", "trunk")
	config := settingsFile(t, "agents: {mine: {command: ["+rig.Puppet+"], state: [.mine]}}")

	d := runDemo(t, nil, "--config", config, "--repo", own.Dir, "--agent", "mine")
	expect.Has(t, "the output", d.Output(), "the agent mine")
	expect.Equal(t, "the issues", len(d.get("/issues").Array()), 0)
	expect.Has(t, "the work", d.delivers("@sh cp mine.txt copy.txt"), "copy.txt", "+My own.")
	expect.Equal(t, "the original", own.Git("status", "--short")+own.Git("branch", "--all", "--list", "*sluice*"), "")
	d.Stop()

	d = runDemo(t, nil, "--config", config, "--empty")
	expect.Has(t, "the default agent's work", d.delivers("@sh echo mine > who"), "notes/task-1.md")
	expect.Has(t, "the added agent's work", d.delivers(rig.YAMLBlock(`tasks: [{id: 1, agent: mine, prompt: "@sh echo mine > who"}]`)), "+mine")
}

func TestTheDemoCopiesTagsAndLFSObjects(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{NoApp: true})
	lib := w.PrivateRepo("lib", rig.Files{"lib.txt": "A library.\n"})
	lib.AddCollaborator("writer", "pull")
	own := w.MainRepo().CloneWithLFS("writer")
	own.Git("lfs", "track", "*.wav")
	own.Write(rig.Files{"beep.wav": "Beep."})
	own.Submodule("add", lib.CloneURL, "lib")
	own.CommitTo("main")
	own.Git("tag", "--annotate", "--message=One", "v1.0")

	d := runDemo(t, nil, "--no-app", "--repo", own.Dir)
	copied := w.PublicRepo("blank", nil).CloneWithLFS("writer")
	copied.Git("remote", "set-url", "origin", strings.Replace(d.info.Get("clone_url").Str, "://", "://writer:"+d.info.Get("tokens.writer").Str+"@", 1))
	copied.Switch("main")
	expect.Equal(t, "the version", copied.Git("describe"), "v1.0")
	expect.Equal(t, "the tree", copied.Git("rev-parse", "HEAD^{tree}"), own.Git("rev-parse", "HEAD^{tree}"))
	expect.Has(t, "the commit's sound", copied.Show("main", "beep.wav"), "oid sha256:")
	expect.Equal(t, "the checkout's sound", copied.Git("grep", "-h", "Beep", "beep.wav"), "Beep.")
}

func TestServeIsTheAppOfADemoWithoutOne(t *testing.T) {
	t.Parallel()
	first, second, _ := strings.Cut(manual.Take(t, "docs/demo.md#the-info-file", 1)[0], "\n# In another terminal:")
	dir, temp, config := t.TempDir(), t.TempDir(), settingsFile(t, "agents: {mine: {command: ["+rig.Puppet+"]}}")
	stage := rig.RunScript(t, dir, []string{pathWithout(t, "bwrap", ""), "TMPDIR=" + temp}, first+" --config "+config)
	d := awaitDemo(t, stage, filepath.Join(dir, "info.json"), temp)
	app := rig.RunScript(t, dir, []string{"TMPDIR=" + t.TempDir()}, second)
	app.Await("Sluice is ready")
	hook, err := url.Parse(d.info.Get("webhook_url").Str)
	expect.NoError(t, err)
	expect.Has(t, "the App's log", app.Output(), hook.Host)
	expect.Has(t, "the default agent's work", d.delivers("Anything at all."), "notes/task-1.md")
	expect.Has(t, "the added agent's work", d.delivers(rig.YAMLBlock(`tasks: [{id: 1, agent: mine, prompt: "@sh echo mine > who"}]`)), "+mine")
}

func TestOnlyTheScriptedDemoRunsWithoutASandbox(t *testing.T) {
	t.Parallel()
	env := []string{pathWithout(t, "bwrap", noNamespaces)}
	d := runDemo(t, env, "--empty")
	expect.Has(t, "the output", d.Output(), "WITHOUT A SANDBOX", "No permissions")
	expect.Has(t, "the scripted agent's work", d.delivers("Anything at all."), "notes/task-1.md")
	d.pull(rig.YAMLBlock("tasks: [{id: 1, agent: claude, prompt: Anything.}]"), "claude needs a sandbox")

	repo := rig.New(t, rig.Options{NoApp: true}).Clone().Dir
	for _, args := range [][]string{{"--agent", "scripted"}, {"--repo", repo}, {"--config", settingsFile(t, "workers: 2")}} {
		refusesToStart(t, rig.Run(t, env, append([]string{"demo"}, args...)...), "the sandbox cannot start", "SLUICE_SANDBOX=off")
	}
}

func TestTheDemoNamesWhatStopsIt(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	demo := func(missing string, args ...string) *rig.Process {
		return rig.Run(t, []string{pathWithout(t, missing, ""), "TMPDIR=" + temp}, append([]string{"demo"}, args...)...)
	}
	refusesToStart(t, demo("git"), "git", "install")
	refusesToStart(t, demo("redis-server"), "redis-server", "install")
	refusesToStart(t, demo("", "--agent", "claude"), "claude")
	refusesToStart(t, demo("", "--agent", "cluade"), "--agent", "`claude`")
	refusesToStart(t, demo("", "--repo", t.TempDir()), "--repo", "git repository")
	refusesToStart(t, demo("", "--config", "absent.yml"), "absent.yml")
	refusesToStart(t, demo("", "--listen", "nonsense"), "--listen", "nonsense")
	refusesToStart(t, demo("", "--empty", "--info", "absent/info.json"), "--info")
	left, _ := filepath.Glob(temp + "/*")
	expect.Equal(t, "what is left", left, nil)
}

func TestTheDemosCopyOfOnesOwnRepositoryNeedsAToken(t *testing.T) {
	t.Parallel()
	d := runDemo(t, nil, "--no-app", "--repo", rig.New(t, rig.Options{NoApp: true}).Clone().Dir)
	for address, want := range map[string]int{
		d.info.Get("api_url").Str + "/repos/demo/calc":                     http.StatusNotFound,
		d.info.Get("clone_url").Str + "/info/refs?service=git-upload-pack": http.StatusUnauthorized,
	} {
		reply, err := http.Get(address)
		expect.NoError(t, err)
		_ = reply.Body.Close()
		expect.Equal(t, address, reply.StatusCode, want)
	}
	expect.Equal(t, "what a writer reads", d.get("").Get("private").Bool(), true)
}
