package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestOversizedWorkflowsAreRefusedCheaply(t *testing.T) {
	t.Parallel()
	crowd, bomb := "tasks:\n", "metadata:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for n := 1; n <= 501; n++ {
		crowd += fmt.Sprintf("- {id: %d, title: Work, run: ls}\n", n)
	}
	for n := 1; n <= 30; n++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 9))
	}
	const task = "tasks: [{id: 1, title: Work, run: ls}]\n"
	for _, c := range []struct{ name, yaml, refusal string }{
		{"501 tasks", crowd, "500"},
		{"an alias bomb", task + bomb, "1 MiB"},
		{"101 levels", task + "metadata: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "100 levels"},
		{"400,000 levels", task + "metadata: " + strings.Repeat("[", 400_000) + strings.Repeat("]", 400_000), "nested"},
	} {
		file := filepath.Join(t.TempDir(), "workflow.yml")
		expect.NoError(t, os.WriteFile(file, []byte(c.yaml), 0o600))
		// The cap is on data, not on address space, of which Go reserves far more than it uses.
		validate := exec.Command("sh", "-c", `ulimit -d 524288 && exec "$0" validate "$1"`, rig.NoRace, file)
		validate.Env = []string{}
		report, err := validate.CombinedOutput()
		expect.Equal(t, "the outcome for "+c.name, fmt.Sprint(err), "exit status 1")
		expect.Has(t, "the report on "+c.name, string(report), c.refusal)
	}
}

const sixFaults = `
baseRef: mian
tasks:
  - {id: 1, prompt: a, dependencies: [2]}
  - {id: 2, prompt: b, dependencies: [1], agent: cluade}
  - {id: 3, prompt: c, titel: d}
  - {id: 3, prompt: e, dependencies: [9]}
`

func TestAFaultyWorkflowGetsOneReportAndCreatesNothing(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	issue := w.Open("Faulty", rig.YAMLBlock(sixFaults), "sluice")
	report := w.AwaitComment(issue, "6 faults")
	expect.Has(t, "the report", report.Body, "line 2", "`mian`", "`main`", "`cluade`", "`claude`", "`titel`", "`title`", "cycle", "line 7")

	w.Command(issue, "/validate")
	again := w.AwaitCommentAfter(issue, report.ID, "6 faults")
	expect.Equal(t, "Sluice's comments", len(w.Said(issue)), 2)
	expect.Equal(t, "the branches", git.Branches(""), []string{"main"})
	w.AwaitLabel(issue, "needs you")

	file := filepath.Join(t.TempDir(), "issue.md")
	expect.NoError(t, os.WriteFile(file, []byte(rig.YAMLBlock(sixFaults)), 0o600))
	validate := rig.Run(t, w.Env, "validate", file)
	expect.Equal(t, "the status of sluice validate", validate.Wait(), 1)
	faults := regexp.MustCompile(`line \d+: .*`)
	submitted := faults.FindAllString(report.Body, -1)
	expect.Equal(t, "the faults by /validate", faults.FindAllString(again.Body, -1), submitted)
	expect.Equal(t, "the faults by sluice validate, which cannot look up a baseRef", faults.FindAllString(validate.Output(), -1), submitted[1:])

	w.Rewrite(issue, rig.YAMLBlock("tasks:\n  - {id: 1, run: [}"))
	w.AwaitCommentAfter(issue, again.ID, "1 fault", "line ")
	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, run: touch mended}]"))
	expect.Equal(t, "the diff after an edit", w.Files(w.Delivered(issue)), []string{"mended"})
}

func TestATemplateRunsWithItsInputsAsTextAndKeepsItsRevision(t *testing.T) {
	const path, text = ".github/sluice/echo.yml", `$(touch ran) "; touch ran # ${{ inputs.text }}`
	w := rig.Start(t, rig.Options{Files: rig.Files{
		path: rig.EchoTemplate, ".github/sluice/broken.yml": "tasks:\n  - {id: 1, rn: a}\n", ".gitignore": "installed.log\n",
		".github/sluice.yml": "queue: none\nsetup: 'echo \"setup saw [$INPUT_TEXT]\" > installed.log'",
	}})
	git := w.Clone()
	w.AwaitComment(w.Submit("uses: ecko"), "unknown template", "Did you mean `echo`?")
	w.AwaitComment(w.Submit("uses: ../sluice"), "unknown template")
	w.AwaitComment(w.Submit("uses: echo\nwith: {txt: a}"), "needs the input `text`", "Did you mean `text`?")
	w.AwaitComment(w.Submit("uses: broken"), "`.github/sluice/broken.yml`, line 2", "Did you mean `run`?")
	expect.Equal(t, "the branches of faulty issues", len(git.Branches("sluice/")), 0)

	use := "uses: echo\nwith:\n  text: '" + text + "'"
	issue := w.Submit(use)
	first, _ := w.AtGate(issue, 1)
	git.Push("main", rig.Files{path: strings.Replace(rig.EchoTemplate, "first revision", "second revision", 1)})
	w.Command(first, "/accept")
	expect.Equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), []string{"revision.txt", "said.txt"})
	expect.Equal(t, "the input", git.Show(rig.IntegrationBranch(issue), "said.txt"), text)
	expect.Equal(t, "the run's revision", git.Show(rig.IntegrationBranch(issue), "revision.txt"), "first revision\nsetup saw []")

	git.Write(rig.Files{"docs/good.yml": use, "docs/bad.yml": "uses: echo"})
	for file, want := range map[string]string{
		path: "is valid", "docs/good.yml": "Say $(touch ran)", "docs/bad.yml": "needs the input `text`", ".github/sluice/broken.yml": "`rn`",
	} {
		validate := rig.Run(t, nil, "validate", filepath.Join(git.Dir, file))
		expect.Equal(t, "whether "+file+" is faulty", validate.Wait() == 1, strings.Contains(want, "`"))
		expect.Has(t, "the report on "+file, validate.Output(), want)
	}
}
