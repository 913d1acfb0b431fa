package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestARefusedWorkflowWaitsForAPersonWhileItsIssueIsOpen(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.Open("The playbook fails", "@sh touch fixed\n\n"+rig.YAMLBlock("tasks:\n  - name: Install\n    apt: {name: git}"), "sluice")
	w.AwaitComment(issue, "fault", "/submit --prompt")
	w.AwaitLabel(issue, "needs you")
	w.Command(issue, "/inbox")
	w.AwaitComment(issue, "Waiting for a person: 1", "Not started")

	w.Close(issue)
	rig.Eventually(t, "the label to go", func() bool { return w.Get("/issues/%d", issue).Get("labels.#.name").Raw == `["sluice"]` })
	w.Command(issue, "/inbox")
	w.AwaitComment(issue, "Nothing in this repository waits")

	w.SetState(issue, "open")
	w.AwaitLabel(issue, "needs you")
	w.Command(issue, "/submit --prompt")
	w.AwaitLabel(issue, "ready to merge")
}

func TestEveryWayToSubmit(t *testing.T) {
	w := rig.Start(t, rig.Options{FormLabels: []string{"sluice"}})
	git := w.Clone()

	later := w.Open("Labelled later", "@sh echo later > later.txt")
	w.Do(http.MethodPost, fmt.Sprint("/issues/", later, "/labels"), rig.Object{"labels": []string{"sluice"}})
	expect.Equal(t, "the diff of an issue that was labelled later", w.Files(w.Delivered(later)), []string{"later.txt"})

	broken := w.Open("A block that is only an example", "@sh echo prompt > prompt.txt\n\n"+rig.YAMLBlock("tasks: [{id: 1, promt: x}]"))
	w.Refused(broken, "/submit", "`promt`", "`prompt`")
	w.Command(broken, "/submit --prompt")
	expect.Equal(t, "the diff after --prompt", w.Files(w.Delivered(broken)), []string{"prompt.txt"})

	gated := w.Open("Gated by the command", rig.YAMLBlock(`
taskAutoAccepted: always
tasks:
  - {id: 1, run: touch one, autoAccepted: always}
  - {id: 2, run: echo first > two, dependencies: [1]}
  - {id: 3, run: echo first > three, dependencies: [2], autoAccepted: always}`))
	w.Command(gated, "/submit --task-auto-accepted none")
	w.AwaitCheck(w.Pull(gated, 2), "Review needed")
	w.Rewrite(gated, rig.YAMLBlock("tasks: [{id: 3, run: echo edited > three}]"))
	w.Refused(gated, "/submit", "already has a live run")
	w.Command(gated, "/accept")
	w.Delivered(gated)
	expect.Equal(t, "what the task did after an edit", git.Show(rig.IntegrationBranch(gated), "three"), "first")

	outsider := w.As("outsider")
	form := outsider.Open("From a form", "@sh echo seen > form.txt", "sluice")
	outsider.Comment(form, "/submit")
	w.Command(form, "/validate")
	expect.Equal(t, "the branches of an outsider's issue", git.Branches(fmt.Sprint("sluice/", form, "/")), nil)
	w.Command(form, "/submit")
	outsider.Rewrite(form, "@sh echo swapped > form.txt")
	w.Delivered(form)
	expect.Equal(t, "what the writer submitted", git.Show(rig.IntegrationBranch(form), "form.txt"), "seen")
}

func TestAOneTaskWorkflowHasOnePullRequestAndOneGate(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/sluice.yml": "taskAutoAccepted: none\ndagAutoAccepted: none\n"}})
	git := w.Clone()
	issue := w.Open("Keep the prompt", "Visible\u200b prose.<!-- hidden words -->\r\n\r\n@sh cp $PROMPT_FILE prompt.txt\r\n")
	w.As("admin").Comment(issue, "An admin's remark.<!-- hidden aside -->")
	w.As("reader").Comment(issue, "A reader's remark.")
	w.As("outsider").Comment(issue, "An outsider's remark.")
	w.Command(issue, "@sluice Be brief.")

	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	prompt := git.Show(rig.IntegrationBranch(issue), "prompt.txt")
	expect.Has(t, "the prompt", prompt, "Keep the prompt", "Visible prose.", "An admin's remark.", "writer gave this instruction on starting the work:\nBe brief.")
	expect.Lacks(t, "the prompt", prompt, "hidden", "reader's", "outsider's", "@sluice")
	expect.Equal(t, "the branches", git.Branches("sluice/"), []string{rig.IntegrationBranch(issue)})
	expect.Equal(t, "the commits", len(w.List("/pulls/%d/commits", pull)), 1)
	w.AwaitComment(pull, "@writer", "/accept")
	w.Command(pull, "/accept")
	w.Delivered(issue)
	w.AwaitLabel(issue, "ready to merge")
	expect.Equal(t, "the number of pull requests", len(w.List("/pulls?state=all")), 1)
	expect.Has(t, "its body", w.Card(pull), "Closes #1", "prompt.txt")
}

func TestAnAgentKnowsTheIssueAndWhatIsUpstream(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	// The block is no part of the prose, or every task would obey every prompt.
	issue := w.Open("The shed", "Prose before.\n\n"+rig.YAMLBlock(`
tasks:
  - {id: 1, title: Prime, prompt: "@sh touch one\n@say The wall is primed."}
  - {id: 2, title: Oil, prompt: "@sh touch two\n@say The door is oiled."}
  - {id: 3, title: Paint, dependencies: [1], prompt: "@sh cp $PROMPT_FILE prompt.txt && git add -A && git commit -qm Own && touch after"}`)+"\nProse after.", "sluice")
	w.Delivered(issue)
	prompt := w.Clone().Show(rig.IntegrationBranch(issue), "prompt.txt")
	expect.Has(t, "the prompt", prompt, "The shed", "Prose before.", "Prose after.", "The wall is primed.", `Task 2, "Oil"`, "not in the checkout")
	expect.Lacks(t, "the prompt", prompt, "\nThe door is oiled", "dependencies")

	third := w.Pull(issue, 3)
	w.AwaitCheck(third, "Accepted")
	expect.Equal(t, "the diff of an agent that commits", w.Files(third), []string{"after", "prompt.txt"})
	commits := w.List("/pulls/%d/commits", third)
	expect.Equal(t, "its commits", len(commits), 1)
	expect.Has(t, "its commit", commits[0].Get("commit.message").Str, "Sluice-Task: 1/3/1")
	expect.Has(t, "its card", w.Card(third), "`prompt.txt`", "added", "Base commit", fmt.Sprint("#", w.Pull(issue, 1)))
}

func TestASecondRunHasItsOwnName(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	issue := w.Submit("tasks: [{id: 1, run: 'true'}, {id: 2, run: 'true'}]")
	w.AwaitStatus(issue, "nothing to deliver")
	w.AwaitLabel(issue, "done")
	expect.Equal(t, "the delivery of nothing", w.FindPull(issue, 0), 0)

	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, run: touch second}]"))
	w.Command(issue, "/submit")
	second := w.Delivered(issue)
	expect.Equal(t, "the second run's branch", w.Get("/pulls/%d", second).Get("head.ref").Str, "sluice/1-2/integration")
	expect.Has(t, "its commit", git.Fetch().Git("log", "-1", "--format=%B", "origin/sluice/1-2/integration"), "Sluice-Task: 1-2/1/1")
	w.Refused(issue, "/submit", "merge or close")

	w.Close(second)
	rig.Eventually(t, "the run to end", func() bool { return !strings.Contains(w.Card(second), "Merging this pull request delivers") })
	w.Command(issue, "/submit")
	rig.Eventually(t, "a third run", func() bool { return w.FindPull(issue, 0) != second })
	expect.Equal(t, "the third run's branch", w.Get("/pulls/%d", w.Delivered(issue)).Get("head.ref").Str, "sluice/1-3/integration")
}

func TestBaseRefAndTheDefaultBranchsSettings(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/sluice.yml": "queue: none\nsetup: echo main > $HOME/settings\n"}})
	git := w.Clone()
	git.Write(rig.Files{"release.txt": "1\n", ".github/sluice.yml": "setup: exit 1\nnonsense: true\n"})
	release := git.CommitTo("release")
	git.Git("tag", "-a", "-m", "One", "v1")
	git.Git("push", "-q", "origin", "v1")

	for ref, target := range map[string]string{"release": "release", "v1": "main", release: "main"} {
		issue := w.Submit("baseRef: '" + ref + "'\ntasks: [{id: 1, run: cat release.txt $HOME/settings > seen}]")
		expect.Equal(t, "where "+ref+" is delivered", w.Get("/pulls/%d", w.Delivered(issue)).Get("base.ref").Str, target)
		expect.Equal(t, "what its task saw", git.Show(rig.IntegrationBranch(issue), "seen"), "1\nmain")
	}
	expect.Equal(t, "the branch release", git.Fetch().Git("rev-parse", "origin/release"), release)
}

func TestABranchThatIsTakenIsNotTouched(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	git.Write(rig.Files{"mine.txt": "mine\n"})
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
	expect.Equal(t, "a fixed name", w.Get("/pulls/%d", w.Pull(issue, 3)).Get("head.ref").Str, "feature/three")
	w.Refused(issue, "/rework 1")
	w.Command(issue, "/cancel 2")
	w.Command(alone, "/cancel")
	w.AwaitLabel(alone, "done")
	expect.Equal(t, "the taken branches", git.Fetch().Git("rev-parse", "origin/mine", "origin/other"), mine+"\n"+mine)

	git.Git("push", "-q", "origin", ":mine")
	w.Command(issue, "/continue 1")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"one", "three"})
	expect.Lacks(t, "the body of a delivery with a cancelled task", w.Card(delivery), "Closes")
}

func TestOnlyApproversDecideAndOthersAreToldOnce(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/sluice.yml": "approvers: ['@Admin']\n"}})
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
	expect.Equal(t, "the refusals", len(w.Said(pull, "nothing was done")), 3)
	expect.Equal(t, "the check", w.Check(pull).ID, gate.ID)
	expect.Equal(t, "the downstream task's pull request", w.FindPull(issue, 2), 0)

	w.As("admin").Command(pull, "/accept")
	expect.Has(t, "the delivery's body", w.Card(w.Delivered(issue)), "admin")
}

func TestAnEditRepeatsAFaultySubmissionWithItsOptionsAndWords(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	const yaml = "taskAutoAccepted: none\ntasks: [{id: 1, %s: '@sh cp $PROMPT_FILE prompt.txt'}, {id: 2, run: touch two}]"
	issue := w.Open("Misspelt", rig.YAMLBlock(fmt.Sprintf(yaml, "promt")))
	w.Refused(issue, "/submit --task-auto-accepted always Mind the paint.", "`promt`")
	w.Rewrite(issue, rig.YAMLBlock(fmt.Sprintf(yaml, "prompt")))
	w.Delivered(issue)
	expect.Has(t, "the prompt", w.Clone().Show(rig.IntegrationBranch(issue), "prompt.txt"), "Mind the paint.")
}

func TestOnlyWhatAWriterSawReachesAnAgent(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Recording(nil)})
	issue := w.As("outsider").Open("A wish", `Paint [the shed][shed]. <img src="shed.png" alt="unseen1"> ![unseen2](door.png "unseen3")

[shed]: https://example.com/shed "unseen4"
[//]: # (unseen5)

<?unseen6?>`)
	w.Command(issue, "/submit --task-auto-accepted none")
	pull := w.Delivery(issue)
	gate := w.AwaitCheck(pull, "Review needed")
	heard := w.Clone().FileOf(pull, "heard.txt")
	expect.Has(t, "the prompt", heard, "the shed", "https://example.com/shed", "shed.png", "door.png")
	expect.Lacks(t, "the prompt", heard, "unseen")

	// A fork's pull request can copy a card, with its marker, and the branch's name.
	twin, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Branch: rig.IntegrationBranch(issue), Title: "A wish", Body: w.Card(pull), Files: rig.Files{"theirs": "x"}})
	expect.NoError(t, err)
	accept := w.Comment(twin, "/accept")
	w.Review(twin, "APPROVE", "")
	w.Review(twin, "REQUEST_CHANGES", "@sh touch steered")
	w.As("outsider").Close(twin)
	w.Refused(twin, "/submit", "no longer open") // answered after all of the above
	w.Command(issue, "/status")
	expect.Equal(t, "a thumbs-up on the twin", w.ThumbedUp(accept), false)
	expect.Equal(t, "the check", w.Check(pull).ID, gate.ID)
	w.Command(pull, "/accept")
	w.AwaitCheck(pull, "Accepted")
	expect.Equal(t, "the delivery", w.Files(pull), []string{"heard.txt", "history.txt"})
}
