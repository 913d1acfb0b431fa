package configcheck_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

// Of several webhooks about one pull request only the last is acted on, and they come in any order.
func TestTheSettingsAreCheckedAtThePresentHead(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	var pull int
	deliverOlder := w.Delayed(func() {
		git.Write(rig.Files{".github/sluice.yml": "fixCI: 1"})
		git.CommitTo("settings")
		pull = int(w.Do(http.MethodPost, "/pulls", rig.Object{"title": "Settings", "head": "settings", "base": "main"}).Get("number").Int())
	})
	w.Delayed(func() { git.Push("settings", rig.Files{".github/sluice.yml": "fixCI: often"}) })
	deliverOlder()
	awaitConfigCheck(w, pull, "1 fault")
}

// awaitConfigCheck returns the check on a pull request's head, and its annotations as "path:line message".
func awaitConfigCheck(w *rig.World, pull int, title string) (run gjson.Result, annotations []string) {
	w.T.Helper()
	rig.Eventually(w.T, fmt.Sprintf("sluice/config to say %q on #%d", title, pull), func() bool {
		run = w.Get("/commits/%s/check-runs", w.Head(pull)).Get(`check_runs.#(name=="sluice/config")`)
		return run.Get("output.title").Str == title
	})
	for _, annotation := range w.List("/check-runs/%d/annotations", run.Get("id").Int()) {
		annotations = append(annotations, fmt.Sprint(annotation.Get("path"), ":", annotation.Get("start_line"), " ", annotation.Get("message")))
	}
	return run, annotations
}

func TestAPullRequestThatChangesTemplatesOrSettingsIsChecked(t *testing.T) {
	const path = ".github/sluice/echo.yml"
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	propose := func(branch string, changes rig.Files) int {
		git.Switch("main")
		git.Write(changes)
		git.CommitTo(branch)
		return int(w.Do("POST", "/pulls", rig.Object{"title": branch, "head": branch, "base": "main"}).Get("number").Int())
	}
	fork := func(branch string, changes rig.Files) int {
		pull, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Title: branch, Branch: branch, Files: changes})
		expect.NoError(t, err)
		return pull
	}
	other := propose("other", rig.Files{"notes.txt": "a", ".github/sluice/README.md": "a"})
	pull := propose("template", rig.Files{path: rig.EchoTemplate + "  - {id: 3, run: 'echo ${{ inputs.text }}'}\n", ".github/sluice.yml": "\nfixCI: often"})
	run, annotations := awaitConfigCheck(w, pull, "2 faults")
	expect.Equal(t, "the conclusion for faults", run.Get("conclusion").Str, "failure")
	expect.Has(t, "the annotations", strings.Join(annotations, "\n"), path+":6 `run`", `"$INPUT_TEXT"`, ".github/sluice.yml:2 `fixCI`")
	expect.Equal(t, "the check on another pull request", w.Get("/commits/%s/check-runs?check_name=sluice/config", w.Head(other)).Get("total_count").Int(), 0)
	expect.Equal(t, "the requests for it", w.CountCalls(fmt.Sprint("/pulls/", other)), 2)

	git.Push("template", rig.Files{path: rig.EchoTemplate, ".github/sluice.yml": "fixCI: 1"})
	run, _ = awaitConfigCheck(w, pull, "Valid")
	expect.Equal(t, "the conclusion once it is mended", run.Get("conclusion").Str, "success")
	issue := w.Open("Say hello", "```yaml\nuses: echo\nwith: {text: hello}\n```")
	w.Refused(issue, "/submit", "unknown template")
	w.Merge(pull, "merge")
	w.Command(issue, "/submit")
	w.AwaitCheck(w.Pull(issue, 1), "Review needed")

	own := w.Submit("queue: none\ntasks: [{id: 1, run: 'echo stup: a > .github/sluice.yml'}]")
	awaitConfigCheck(w, w.Delivered(own), "1 fault")

	forked := fork("many", rig.Files{".github/sluice/many.yml": "tasks:\n" + strings.Repeat("  - {run: a}\n", 120)})
	rig.Eventually(t, "all of a fork's annotations", func() bool {
		_, annotations = awaitConfigCheck(w, forked, "120 faults")
		return len(annotations) == 120
	})
	expect.Equal(t, "Sluice's comments on a fork's pull request", len(w.Said(forked)), 0)

	// Each of these would take 52 requests. The writer's comes after them all.
	flood, before := rig.Files{}, w.CountCalls("/contents/")
	for n := range 49 {
		flood[fmt.Sprintf(".github/sluice/t%d.yml", n)] = "a"
	}
	for n := range 5 {
		fork(fmt.Sprint("flood", n), flood)
	}
	w.AwaitWebhooks()
	awaitConfigCheck(w, propose("later", rig.Files{".github/sluice.yml": "fixCI: 3"}), "Valid")
	if read := w.CountCalls("/contents/") - before; read > 160 {
		t.Errorf("a flood from forks made Sluice read %d files", read)
	}
}
