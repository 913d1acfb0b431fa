package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/app/demo"
	"sluice/app/install"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
	"sluice/runner/agent/scripted"
)

// exampleRepository is the demo's, with the checks that the manual's workflows name.
func exampleRepository(t *testing.T) rig.Files {
	repository := expect.Must[rig.Files](t)(demo.SampleFiles())
	maps.Copy(repository, rig.Files{
		".github/sluice.yml": "queue: none\n",
		"go.mod":             "module calc\n", "calc.go": "package   calc\n",
		"package.json": `{"scripts": {"test": "sh test.sh"}}`, ".npmrc": "update-notifier=false\n",
		"check-translations": "#!/bin/sh\ntest -d \"$1\"\n", "locales/en": "Hello\n",
	})
	return repository
}

// exampleIssues returns the bodies of examples/ and of each other workflow in the manual, by their places.
func exampleIssues(t *testing.T, repository rig.Files) map[string]string {
	bodies, seen := map[string]string{}, map[string]bool{}
	for _, page := range manual.Glob(t, "examples/*.md") {
		bodies[page] = manual.Text(t, page)
		for _, example := range manual.YAMLs(t, page) {
			seen[fmt.Sprint(example.Fields)] = true
		}
	}
	for _, page := range manual.Pages(t) {
		for n, example := range manual.YAMLs(t, page) {
			if same := fmt.Sprint(example.Fields); example.Kind == manual.Workflow && !seen[same] {
				seen[same], bodies[fmt.Sprint(example.Place, " ", n+1)] = true, rig.YAMLBlock(example.Text)
				maps.Copy(repository, example.Files)
			}
		}
	}
	return bodies
}

// The demo's agent does the work, also where an example names a real one.
func TestEveryWorkflowInTheManualRunsToItsEnd(t *testing.T) {
	agent := rig.Object{
		"command": []string{rig.NoRace, "scripted-agent"}, "state": []string{scripted.State}, "reports": []string{"usd", "tokens"},
	}
	repository := exampleRepository(t)
	bodies := exampleIssues(t, repository)
	w := rig.Start(t, rig.Options{NoRace: true, Files: repository, Settings: rig.Object{"agent": "demo", "agents": rig.Object{"demo": agent}}})
	git := w.Clone()
	expect.NoError(t, os.Chmod(filepath.Join(git.Dir, "check-translations"), 0o755))
	git.CommitTo("main")
	issues, realAgent := map[string]int{}, regexp.MustCompile(`: (`+strings.Join(install.Names(), "|")+`)\b`)
	w.Team("core")
	people := strings.NewReplacer("your-login", "writer", "your-org", "demo")
	for place, body := range bodies {
		issues[place] = w.Open(place, people.Replace(realAgent.ReplaceAllString(body, ": demo")), "sluice")
	}

	// A reviewer presses each first button: Accept, or a question's first answer.
	pressed := map[int64]bool{}
	rig.Eventually(t, "every delivery to be ready", func() bool {
		ready := 0
		for _, pull := range w.List("/pulls") {
			if !pull.Get("draft").Bool() {
				ready++
			} else if check := w.Check(int(pull.Get("number").Int())); check.Conclusion == "failure" {
				t.Fatalf("%s: %s\n%s", pull.Get("title"), check.Title, check.Summary)
			} else if check.Conclusion == "action_required" && !pressed[check.ID] {
				pressed[check.ID] = true
				w.Press(check, w.GitHub.Buttons(check.ID)[0].Label)
			}
		}
		return ready == len(issues)
	})
	for place, issue := range issues {
		w.AwaitCard(w.Delivered(issue), fmt.Sprint("Closes #", issue))
		if len(w.Files(w.Delivery(issue))) == 0 {
			t.Errorf("%s delivers nothing", place)
		}
	}
	route, loop := w.Delivery(issues["examples/route.md"]), w.Delivery(issues["examples/loop.md"])
	w.AwaitComment(route, "A criterion is not met or not checked")
	expect.Has(t, "the route's card", w.Card(route), "Ran `sh test.sh`: passed", "passed by writer")
	expect.Has(t, "the loop's card", w.Card(loop), "round 1 of at most 10", "Ran `sh test.sh`: passed")
	expect.Equal(t, "the diamond's formatting", git.Show(rig.IntegrationBranch(issues["examples/diamond.md"]), "calc.go"), "package calc")
}

func TestTheStandInsExamplesRun(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	env := []string{"API_URL=" + w.GitHub.APIURL, "ADMIN_TOKEN=" + w.As("admin").Token()}
	expect.Has(t, "the faults that were set", rig.Shell(t, t.TempDir(), env, manual.Take(t, "docs/standin.md#faults", 1)[0]), `"duplicateWebhooks":true`)

	// The overlay puts the program into the module, and leaves the checkout as it is.
	program := rig.TempFile(t, "main.go", strings.Join([]string{
		"package main", `import "sluice/standin"`, fmt.Sprintf("const appURL = %q", w.WebhookURL()),
		"func main() { if err := run(); err != nil { panic(err) } }",
		"func run() error {", manual.Take(t, "docs/standin.md#starting-one", 1)[0], "return nil }",
	}, "\n"))
	overlay := expect.Must[[]byte](t)(json.Marshal(rig.Object{"Replace": rig.Files{manual.Path("example/main.go"): program}}))
	rig.Shell(t, manual.Path(""), append(os.Environ(), "OVERLAY="+rig.TempFile(t, "overlay.json", string(overlay))),
		`go run -overlay "$OVERLAY" ./example`)
}
