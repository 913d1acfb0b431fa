package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/manual"
	"sluice/standin"
)

const echoTemplate = `inputs:
  text:
tasks:
  - {id: 1, title: "Say ${{ inputs.text }}", run: 'printf %s "$INPUT_TEXT" > said.txt', autoAccepted: none}
  - {id: 2, dependencies: [1], run: echo first revision | cat - /dev/null installed.log > revision.txt}
`

func TestATemplateRunsWithItsInputsAsTextAndKeepsItsRevision(t *testing.T) {
	const path, text = ".github/sluice/echo.yml", `$(touch ran) "; touch ran # ${{ inputs.text }}`
	w := start(t, rig.Options{Files: files{
		path: echoTemplate, ".github/sluice/broken.yml": "tasks:\n  - {id: 1, rn: a}\n", ".gitignore": "installed.log\n",
		".github/sluice.yml": "queue: none\nsetup: 'echo \"setup saw [$INPUT_TEXT]\" > installed.log'",
	}})
	git := w.Clone()
	w.AwaitComment(w.Submit("uses: ecko"), "unknown template", "Did you mean `echo`?")
	w.AwaitComment(w.Submit("uses: ../sluice"), "unknown template")
	w.AwaitComment(w.Submit("uses: echo\nwith: {txt: a}"), "needs the input `text`", "Did you mean `text`?")
	w.AwaitComment(w.Submit("uses: broken"), "`.github/sluice/broken.yml`, line 2", "Did you mean `run`?")
	equal(t, "the branches of faulty issues", len(git.Branches("sluice/")), 0)

	use := "uses: echo\nwith:\n  text: '" + text + "'"
	issue := w.Submit(use)
	first := w.Pull(issue, 1)
	w.AwaitCheck(first, "Review needed")
	git.Push("main", files{path: strings.Replace(echoTemplate, "first revision", "second revision", 1)})
	w.Command(first, "/accept")
	equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), []string{"revision.txt", "said.txt"})
	equal(t, "the input", git.Show(integrationOf(issue), "said.txt"), text)
	equal(t, "the run's revision", git.Show(integrationOf(issue), "revision.txt"), "first revision\nsetup saw []")

	git.Write(files{"docs/good.yml": use, "docs/bad.yml": "uses: echo"})
	for file, want := range map[string]string{
		path: "is valid", "docs/good.yml": "Say $(touch ran)", "docs/bad.yml": "needs the input `text`", ".github/sluice/broken.yml": "`rn`",
	} {
		validate := rig.Run(t, nil, "validate", filepath.Join(git.Dir, file))
		equal(t, "whether "+file+" is faulty", validate.Wait() == 1, strings.Contains(want, "`"))
		has(t, "the report on "+file, validate.Output(), want)
	}
}

// awaitConfigCheck returns the check on a pull request's head, and its annotations as "path:line message".
func awaitConfigCheck(w *rig.World, pull int, title string) (run gjson.Result, notes []string) {
	w.T.Helper()
	rig.Eventually(w.T, fmt.Sprintf("sluice/config to say %q on #%d", title, pull), func() bool {
		run = w.Get("/commits/%s/check-runs", w.Head(pull)).Get(`check_runs.#(name=="sluice/config")`)
		return run.Get("output.title").Str == title
	})
	for _, note := range w.List("/check-runs/%d/annotations", run.Get("id").Int()) {
		notes = append(notes, fmt.Sprint(note.Get("path"), ":", note.Get("start_line"), " ", note.Get("message")))
	}
	return run, notes
}

func TestAPullRequestThatChangesTemplatesOrSettingsIsChecked(t *testing.T) {
	const path = ".github/sluice/echo.yml"
	w := start(t, rig.Options{})
	git := w.Clone()
	propose := func(branch string, changes files) int {
		git.Switch("main")
		git.Write(changes)
		git.CommitTo(branch)
		return int(w.Do("POST", "/pulls", rig.Object{"title": branch, "head": branch, "base": "main"}).Get("number").Int())
	}
	fork := func(branch string, changes files) int {
		pull, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Title: branch, Branch: branch, Files: changes})
		if err != nil {
			t.Fatal(err)
		}
		return pull
	}
	other := propose("other", files{"notes.txt": "a", ".github/sluice/README.md": "a"})
	pull := propose("template", files{path: echoTemplate + "  - {id: 3, run: 'echo ${{ inputs.text }}'}\n", ".github/sluice.yml": "\nfixCI: often"})
	run, notes := awaitConfigCheck(w, pull, "2 faults")
	equal(t, "the conclusion for faults", run.Get("conclusion").Str, "failure")
	has(t, "the annotations", strings.Join(notes, "\n"), path+":6 `run`", `"$INPUT_TEXT"`, ".github/sluice.yml:2 `fixCI`")
	equal(t, "the check on another pull request", w.Check(other).ID, 0)
	equal(t, "the requests for it", w.CountCalls(fmt.Sprint("/pulls/", other)), 1)

	git.Push("template", files{path: echoTemplate, ".github/sluice.yml": "fixCI: 1"})
	run, _ = awaitConfigCheck(w, pull, "Valid")
	equal(t, "the conclusion once it is mended", run.Get("conclusion").Str, "success")
	issue := w.Open("Say hello", "```yaml\nuses: echo\nwith: {text: hello}\n```")
	w.Refused(issue, "/submit", "unknown template")
	w.Merge(pull, "merge")
	w.Command(issue, "/submit")
	w.AwaitCheck(w.Pull(issue, 1), "Review needed")

	own := w.Submit("queue: none\ntasks: [{id: 1, run: 'echo stup: a > .github/sluice.yml'}]")
	awaitConfigCheck(w, w.Delivered(own), "1 fault")

	forked := fork("many", files{".github/sluice/many.yml": "tasks:\n" + strings.Repeat("  - {run: a}\n", 120)})
	rig.Eventually(t, "all of a fork's annotations", func() bool {
		_, notes = awaitConfigCheck(w, forked, "120 faults")
		return len(notes) == 120
	})
	equal(t, "Sluice's comments on a fork's pull request", len(w.Said(forked)), 0)

	// Each of these would take 52 requests. The writer's comes after them all.
	flood, before := files{}, w.CountCalls("/contents/")
	for n := range 49 {
		flood[fmt.Sprintf(".github/sluice/t%d.yml", n)] = "a"
	}
	for n := range 5 {
		fork(fmt.Sprint("flood", n), flood)
	}
	w.AwaitWebhooks()
	awaitConfigCheck(w, propose("later", files{".github/sluice.yml": "fixCI: 3"}), "Valid")
	if read := w.CountCalls("/contents/") - before; read > 160 {
		t.Errorf("a flood from forks made Sluice read %d files", read)
	}
}

// shippedAgent does what each prompt of the shipped templates asks, and needs two tries at a failing test.
const shippedAgent = `asked() { grep -q "$1" "$PROMPT_FILE"; }
if asked 'none of them shows the bug'; then echo 'grep -q fixed calc.txt' > bug_test.sh
elif asked 'Fix the cause of this bug: wrong sum'; then echo fixed >> calc.txt
elif asked 'fails because of this bug: wrong sum'; then echo true > bug_test.sh
elif asked 'meet here for the first time: sub'; then echo sub > guide.md
elif asked 'Write the tests for'; then echo 'test -f sub.txt' > sub_test.sh
elif asked 'Implement the contract'; then cp contract.txt sub.txt
elif asked 'Write the contract for this feature: sub'; then echo sub > contract.txt
elif asked 'Upgrade left-pad to its latest stable version'; then echo 2 > lock.txt
fi`

func TestTheShippedTemplatesRun(t *testing.T) {
	repository := files{
		".puppet/default.sh": shippedAgent, ".github/sluice.yml": "queue: none", "calc.txt": "calc\n",
		"old_test.sh": "true", "test.sh": `for test in *_test.sh; do sh -e "$test" || exit; done`,
	}
	shipped := manual.Glob(t, "examples/templates/*")
	for _, name := range shipped {
		repository[".github/sluice/"+filepath.Base(name)] = manual.Text(t, name)
	}
	equal(t, "the templates that this test knows", len(shipped), 3)
	w := start(t, rig.Options{Files: repository})
	use := func(name, with string) int {
		return w.Submit("uses: " + name + "\nwith: {test: sh test.sh, " + with + "}")
	}
	feature, bugfix, upgrade := use("feature", "feature: sub"), use("bugfix", "bug: wrong sum"), use("upgrade", "dependency: left-pad")
	accept := func(pull int) {
		w.AwaitCheck(pull, "Review needed")
		w.Command(pull, "/accept")
	}
	// The puppet claims no criterion, so each task that has some waits for a person.
	accept(w.Pull(feature, 1))
	accept(w.Pull(feature, 4))
	accept(w.Delivery(bugfix))
	accept(w.Delivery(upgrade))
	equal(t, "the feature", w.Files(w.Delivered(feature)), []string{"contract.txt", "guide.md", "sub.txt", "sub_test.sh"})
	equal(t, "the fix", w.Files(w.Delivered(bugfix)), []string{"bug_test.sh", "calc.txt"})
	equal(t, "its test", w.Clone().Show(integrationOf(bugfix), "bug_test.sh"), "grep -q fixed calc.txt")
	equal(t, "the upgrade", w.Files(w.Delivered(upgrade)), []string{"lock.txt"})
}
