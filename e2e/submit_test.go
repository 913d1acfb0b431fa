package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func yamlBlock(text string) string { return "```yaml\n" + strings.TrimSpace(text) + "\n```\n" }

func rewriteIssue(p rig.Person, issue int, body string) {
	p.T.Helper()
	p.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), rig.Object{"body": body})
}

func integrationOf(issue int) string { return runBranch(issue, "integration") }

func TestEveryWayToSubmit(t *testing.T) {
	w := start(t, rig.Options{FormLabels: []string{"sluice"}})
	git := w.Clone()

	later := w.Open("Labelled later", "@sh echo later > later.txt")
	w.Do(http.MethodPost, fmt.Sprint("/issues/", later, "/labels"), rig.Object{"labels": []string{"sluice"}})
	equal(t, "the diff of an issue that was labelled later", w.Files(w.Delivered(later)), []string{"later.txt"})

	broken := w.Open("A block that is only an example", "@sh echo prompt > prompt.txt\n\n"+yamlBlock("tasks: [{id: 1, promt: x}]"))
	w.Refused(broken, "/submit", "`promt`", "`prompt`")
	w.Command(broken, "/submit --prompt")
	equal(t, "the diff after --prompt", w.Files(w.Delivered(broken)), []string{"prompt.txt"})

	gated := w.Open("Gated by the command", yamlBlock(`
taskAutoAccepted: always
tasks:
  - {id: 1, run: touch one, autoAccepted: always}
  - {id: 2, run: echo first > two, dependencies: [1]}
  - {id: 3, run: echo first > three, dependencies: [2], autoAccepted: always}`))
	w.Command(gated, "/submit --task-auto-accepted none")
	w.AwaitCheck(w.Pull(gated, 2), "Review needed")
	rewriteIssue(w.Person, gated, yamlBlock("tasks: [{id: 3, run: echo edited > three}]"))
	w.Refused(gated, "/submit", "already has a live run")
	w.Command(gated, "/accept")
	w.Delivered(gated)
	equal(t, "what the task did after an edit", git.Show(integrationOf(gated), "three"), "first")

	outsider := w.As("outsider")
	form := outsider.Open("From a form", "@sh echo seen > form.txt", "sluice")
	outsider.Comment(form, "/submit")
	w.Command(form, "/validate")
	equal(t, "the branches of an outsider's issue", git.Branches(fmt.Sprint("sluice/", form, "/")), nil)
	w.Command(form, "/submit")
	rewriteIssue(outsider, form, "@sh echo swapped > form.txt")
	w.Delivered(form)
	equal(t, "what the writer submitted", git.Show(integrationOf(form), "form.txt"), "seen")
}

func TestAOneTaskWorkflowHasOnePullRequestAndOneGate(t *testing.T) {
	w := start(t, rig.Options{Files: files{".github/sluice.yml": "taskAutoAccepted: none\ndagAutoAccepted: none\n"}})
	git := w.Clone()
	issue := w.Open("Keep the prompt", "Visible\u200b prose.<!-- hidden words -->\r\n\r\n@sh cp $PROMPT_FILE prompt.txt\r\n")
	w.As("admin").Comment(issue, "An admin's remark.<!-- hidden aside -->")
	w.As("reader").Comment(issue, "A reader's remark.")
	w.As("outsider").Comment(issue, "An outsider's remark.")
	w.Command(issue, "/submit")
	w.Comment(issue, "A late remark.")

	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	prompt := git.Show(integrationOf(issue), "prompt.txt")
	has(t, "the prompt", prompt, "Keep the prompt", "Visible prose.", "An admin's remark.")
	lacks(t, "the prompt", prompt, "hidden", "reader's", "outsider's", "late remark", "/submit")
	equal(t, "the branches", git.Branches("sluice/"), []string{integrationOf(issue)})
	equal(t, "the commits", len(w.List("/pulls/%d/commits", pull)), 1)
	w.AwaitComment(pull, "@writer", "/accept")
	w.Command(pull, "/accept")
	w.Delivered(issue)
	w.AwaitLabel(issue, workflow.PhaseReady)
	equal(t, "the number of pull requests", len(w.List("/pulls?state=all")), 1)
	has(t, "its body", w.Card(pull), "Closes #1", "prompt.txt")
}

func TestAnAgentKnowsTheIssueAndWhatIsUpstream(t *testing.T) {
	w := start(t, rig.Options{})
	// The block is no part of the prose, or every task would obey every prompt.
	issue := w.Open("The shed", "Prose before.\n\n"+yamlBlock(`
tasks:
  - {id: 1, title: Prime, prompt: "@sh touch one\n@say The wall is primed."}
  - {id: 2, title: Oil, prompt: "@sh touch two\n@say The door is oiled."}
  - {id: 3, title: Paint, dependencies: [1], prompt: "@sh cp $PROMPT_FILE prompt.txt && git add -A && git commit -qm Own && touch after"}`)+"\nProse after.", "sluice")
	w.Delivered(issue)
	prompt := w.Clone().Show(integrationOf(issue), "prompt.txt")
	has(t, "the prompt", prompt, "The shed", "Prose before.", "Prose after.", "The wall is primed.")
	lacks(t, "the prompt", prompt, "oiled", "dependencies")

	third := w.Pull(issue, 3)
	w.AwaitCheck(third, "Accepted")
	equal(t, "the diff of an agent that commits", w.Files(third), []string{"after", "prompt.txt"})
	commits := w.List("/pulls/%d/commits", third)
	equal(t, "its commits", len(commits), 1)
	has(t, "its commit", commits[0].Get("commit.message").Str, "Sluice-Task: 1/3/1")
	has(t, "its card", w.Card(third), "`prompt.txt`", "added", "Base commit", fmt.Sprint("#", w.Pull(issue, 1)))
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
	w := start(t, rig.Options{})
	git := w.Clone()
	issue := w.Open("Faulty", yamlBlock(sixFaults), "sluice")
	report := w.AwaitComment(issue, "6 faults")
	has(t, "the report", report.Body, "line 2", "`mian`", "`main`", "`cluade`", "`claude`", "`titel`", "`title`", "cycle", "line 7")

	w.Command(issue, "/validate")
	again := w.AwaitCommentAfter(issue, report.ID, "6 faults")
	equal(t, "Sluice's comments", len(w.Said(issue)), 2)
	equal(t, "the branches", git.Branches(""), []string{"main"})
	w.AwaitLabel(issue, workflow.PhaseNeedsYou)

	file := filepath.Join(t.TempDir(), "issue.md")
	if err := os.WriteFile(file, []byte(yamlBlock(sixFaults)), 0o600); err != nil {
		t.Fatal(err)
	}
	validate := rig.Run(t, w.Env, "validate", file)
	equal(t, "the status of sluice validate", validate.Wait(), 1)
	faults := regexp.MustCompile(`line \d+: .*`)
	submitted := faults.FindAllString(report.Body, -1)
	equal(t, "the faults by /validate", faults.FindAllString(again.Body, -1), submitted)
	equal(t, "the faults by sluice validate, which cannot look up a baseRef", faults.FindAllString(validate.Output(), -1), submitted[1:])

	rewriteIssue(w.Person, issue, yamlBlock("tasks:\n  - {id: 1, run: [}"))
	w.AwaitCommentAfter(issue, again.ID, "1 fault", "line ")
	rewriteIssue(w.Person, issue, yamlBlock("tasks: [{id: 1, run: touch mended}]"))
	equal(t, "the diff after an edit", w.Files(w.Delivered(issue)), []string{"mended"})
}

func TestASecondRunHasItsOwnName(t *testing.T) {
	w := start(t, rig.Options{})
	git := w.Clone()
	issue := w.Submit("tasks: [{id: 1, run: 'true'}, {id: 2, run: 'true'}]")
	w.AwaitStatus(issue, "nothing to deliver")
	w.AwaitLabel(issue, workflow.PhaseDone)
	equal(t, "the delivery of nothing", w.FindPull(issue, 0), 0)

	rewriteIssue(w.Person, issue, yamlBlock("tasks: [{id: 1, run: touch second}]"))
	w.Command(issue, "/submit")
	second := w.Delivered(issue)
	equal(t, "the second run's branch", w.Get("/pulls/%d", second).Get("head.ref").Str, "sluice/1-2/integration")
	has(t, "its commit", git.Fetch().Git("log", "-1", "--format=%B", "origin/sluice/1-2/integration"), "Sluice-Task: 1-2/1/1")
	w.Refused(issue, "/submit", "merge or close")

	w.Close(second)
	rig.Eventually(t, "the run to end", func() bool { return !strings.Contains(w.Card(second), "Merging this pull request delivers") })
	w.Command(issue, "/submit")
	rig.Eventually(t, "a third run", func() bool { return w.FindPull(issue, 0) != second })
	equal(t, "the third run's branch", w.Get("/pulls/%d", w.Delivered(issue)).Get("head.ref").Str, "sluice/1-3/integration")
}

func TestBaseRefAndTheDefaultBranchsSettings(t *testing.T) {
	w := start(t, rig.Options{Files: files{".github/sluice.yml": "queue: none\nsetup: echo main > $HOME/settings\n"}})
	git := w.Clone()
	git.Write(files{"release.txt": "1\n", ".github/sluice.yml": "setup: exit 1\nnonsense: true\n"})
	release := git.CommitTo("release")
	git.Git("tag", "-a", "-m", "One", "v1")
	git.Git("push", "-q", "origin", "v1")

	for ref, target := range map[string]string{"release": "release", "v1": "main", release: "main"} {
		issue := w.Submit("baseRef: '" + ref + "'\ntasks: [{id: 1, run: cat release.txt $HOME/settings > seen}]")
		equal(t, "where "+ref+" is delivered", w.Get("/pulls/%d", w.Delivered(issue)).Get("base.ref").Str, target)
		equal(t, "what its task saw", git.Show(integrationOf(issue), "seen"), "1\nmain")
	}
	equal(t, "the branch release", git.Fetch().Git("rev-parse", "origin/release"), release)
}

func TestABranchThatIsTakenIsNotTouched(t *testing.T) {
	w := start(t, rig.Options{})
	git := w.Clone()
	git.Write(files{"mine.txt": "mine\n"})
	mine := git.CommitTo("mine")
	git.Git("push", "-q", "origin", "HEAD:refs/heads/other")
	issue := w.Submit(`
tasks:
  - {id: 1, run: touch one, branchName: mine}
  - {id: 2, run: touch two, branchName: other/below}
  - {id: 3, run: touch three, branchName: feature/three}`)
	alone := w.Submit("queue: none\ntasks: [{id: 1, run: touch alone, branchName: mine}]")
	w.AwaitComment(issue, "branch-taken", "`mine`")
	w.AwaitComment(issue, "branch-taken", "Rename or delete `other`.")
	w.AwaitComment(alone, "branch-taken", "`mine`")
	equal(t, "a fixed name", w.Get("/pulls/%d", w.Pull(issue, 3)).Get("head.ref").Str, "feature/three")
	w.Refused(issue, "/rework 1")
	w.Command(issue, "/cancel 2")
	w.Command(alone, "/cancel")
	w.AwaitLabel(alone, workflow.PhaseDone)
	equal(t, "the taken branches", git.Fetch().Git("rev-parse", "origin/mine", "origin/other"), mine+"\n"+mine)

	git.Git("push", "-q", "origin", ":mine")
	w.Command(issue, "/continue 1")
	delivery := w.Delivered(issue)
	equal(t, "the delivery's diff", w.Files(delivery), []string{"one", "three"})
	lacks(t, "the body of a delivery with a cancelled task", w.Card(delivery), "Closes")
}

func TestOnlyApproversDecideAndOthersAreToldOnce(t *testing.T) {
	w := start(t, rig.Options{Files: files{".github/sluice.yml": "approvers: ['@Admin']\n"}})
	issue := w.Submit("tasks: [{id: 1, run: touch one, autoAccepted: none}, {id: 2, run: touch two, dependencies: [1]}]")
	pull := w.Pull(issue, 1)
	gate := w.AwaitCheck(pull, "Review needed")
	for login, cause := range map[string]string{"reader": "write access", "outsider": "write access", "writer": "approvers"} {
		w.As(login).Refused(pull, "/accept", cause)
		w.As(login).Comment(pull, "/reject")
		w.As(login).Review(pull, "APPROVE", "")
	}
	w.Press(gate, "Accept")
	w.Refused(pull, "/acept", "/accept") // answered after all of the above
	equal(t, "the refusals", len(w.Said(pull, "nothing was done")), 3)
	equal(t, "the check", w.Check(pull).ID, gate.ID)
	equal(t, "the downstream task's pull request", w.FindPull(issue, 2), 0)

	w.As("admin").Command(pull, "/accept")
	has(t, "the delivery's body", w.Card(w.Delivered(issue)), "admin")
}

func TestAnEditRepeatsAFaultySubmissionWithItsOptionsAndWords(t *testing.T) {
	w := start(t, rig.Options{})
	const yaml = "taskAutoAccepted: none\ntasks: [{id: 1, %s: '@sh cp $PROMPT_FILE prompt.txt'}, {id: 2, run: touch two}]"
	issue := w.Open("Misspelt", yamlBlock(fmt.Sprintf(yaml, "promt")))
	w.Refused(issue, "/submit --task-auto-accepted always Mind the paint.", "`promt`")
	rewriteIssue(w.Person, issue, yamlBlock(fmt.Sprintf(yaml, "prompt")))
	w.Delivered(issue)
	has(t, "the prompt", w.Clone().Show(integrationOf(issue), "prompt.txt"), "Mind the paint.")
}
