package jobs_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

// describing has the puppet run a command, and describe that.
func describing(command, message, title, body string) string {
	args, _ := json.Marshal(map[string]string{"commit_message": message, "title": title, "body": body})
	return fmt.Sprintf("@sh %s\n@tool describe_change %s", command, args)
}

// conventional starts a repository that has conventional commits and a template, and asks for a sign-off.
func conventional(t *testing.T) (*rig.World, rig.Clone) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	git.Write(rig.Files{".github/sluice.yml": "signOff: true\n", ".github/PULL_REQUEST_TEMPLATE.md": "## Why\n", "docs/other.md": "\n"})
	git.Git("add", ".")
	git.Git("commit", "-qm", "chore(repo): add a template")
	git.Git("push", "-q", "origin", "HEAD:main")
	return w, git
}

// passesChecks holds a delivery's commits to real commitlint, and to what a DCO check asks. It returns their subjects.
func passesChecks(t *testing.T, w *rig.World, git rig.Clone, pull int) []string {
	t.Helper()
	head := w.Head(pull)
	git.Fetch()
	program := agenttest.Commitlint(t)
	lint := exec.CommandContext(t.Context(), program[0], append(program[1:], "--strict", "--from", "origin/main", "--to", head)...)
	lint.Dir = git.Dir
	if said, err := lint.CombinedOutput(); err != nil {
		t.Errorf("commitlint: %v\n%s", err, said)
	}
	log := func(format string) []string {
		return strings.Split(git.Git("log", "--reverse", "--format="+format, "origin/main.."+head), "\n")
	}
	expect.Equal(t, "the sign-offs", log("%(trailers:key=Signed-off-by,valueonly,separator=%x2C)"), log("%an <%ae>"))
	return log("%s")
}

func TestOneTaskIsDeliveredInItsAgentsWords(t *testing.T) {
	w, git := conventional(t)
	const message = "feat(calc)!: add sub\n\nIt was missing, and this line is\nwrapped.\n\nBREAKING-CHANGE: minus is gone"
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, title: Add it, autoAccepted: none, prompt: %q}]", describing("grep ^Write $PROMPT_FILE > heard",
		message+"\n\nCo-Authored-By: Claude <claude@example.com>", "feat(calc)!: subtract",
		"## Why\n<!-- Say why. -->\nFixes #1, with the key "+w.KeyLine()+"\n\n- [x] Tested")))
	pull := w.Delivery(issue)
	round := w.AwaitCheck(pull, "Review needed").Commit
	w.Command(pull, "/accept LGTM")
	w.Delivered(issue)
	w.AwaitCard(pull, "-->\n\n## Why\n\nFixes\u200b #1, with the key \\[secret]\n\n- ☑ Tested\n\n---\n\nCloses", "with a note:\n\n> LGTM\n\n<details>")
	expect.Equal(t, "the title", w.Get("/pulls/%d", pull).Get("title").Str, "feat(calc)!: subtract")
	expect.Equal(t, "the commits", passesChecks(t, w, git, pull), []string{"feat(calc)!: add sub"})
	expect.Equal(t, "the delivered commit", w.Head(pull), round)
	expect.Has(t, "the message", git.Git("log", "-1", "--format=%B", round), message+"\n\nSluice-Task:")
	expect.Has(t, "the prompt", git.FileOf(pull, "heard"), `Read ".github/PULL_REQUEST_TEMPLATE.md". Its last commits`, `: "chore(repo): add a template", "`)
}

func TestAMessageMustMeetTheRepositorysRules(t *testing.T) {
	w, git := conventional(t)
	pattern := func(operator, text string) rig.Object {
		return rig.Object{"type": "commit_message_pattern", "parameters": rig.Object{"operator": operator, "pattern": text}}
	}
	w.MainRepo().Do(http.MethodPost, "/rulesets", rig.Object{
		"name": "Messages", "enforcement": "active", "conditions": rig.Object{"ref_name": rig.Object{"include": []string{"~DEFAULT_BRANCH"}, "exclude": []string{}}},
		"rules": []rig.Object{pattern("starts_with", "feat"), pattern("contains", "Signed-off-by:")},
	})
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, autoAccepted: none, prompt: %q}]", describing("cp $PROMPT_FILE heard", "Add it", "", "")))
	pull := w.Delivery(issue)
	w.AwaitCard(pull, "nothing was recorded", "a commit's message must start with `feat`. With Sluice's trailers")
	expect.Has(t, "the prompt", git.FileOf(pull, "heard"), "must start with `feat` and must contain `Signed-off-by:`.")
	w.Refused(pull, `/accept -m "Add it"`, "must start with `feat`. Give another")
	git.Push(rig.RunBranch(issue, "integration"), rig.Files{"mine": "a message that does not start with feat"})
	w.AwaitNextSecond()
	w.Command(pull, `/accept -m "feat: add it"`)
	w.AwaitComment(pull, "Ready to merge", "deliver it by a squash, with a message that must start with `feat`")
}

func TestEveryCommitOfADiamondPassesCommitlint(t *testing.T) {
	w, git := conventional(t)
	issue := w.Submit(fmt.Sprintf(`tasks:
  - {id: 1, title: Specify, autoAccepted: none, prompt: %q}
  - {id: 2, title: Implement, dependencies: [1], verify: echo formatted > two, prompt: %q}
  - {id: 3, title: Test, dependencies: [1], autoAccepted: none, prompt: %q}
  - {id: 4, title: "chore: format", dependencies: [2, 3], run: touch four}`,
		describing("touch one", "docs: specify sub", "", "Only the specification."),
		describing("touch two", "feat: add sub\n\nBREAKING CHANGE: minus is gone", "feat: subtract", "The whole."),
		describing("touch three", "Not conventional", "", "")))
	first, check := w.AtGate(issue, 1)
	w.Command(first, "/request-changes @sh touch more")
	w.NextGate(first, check)
	expect.Equal(t, "a later round's subject", git.Fetch().Git("log", "-1", "--format=%s", "origin/"+rig.RunBranch(issue, "t1-specify")), "docs: specify sub")
	w.Command(first, "/accept LGTM")
	third, _ := w.AtGate(issue, 3)
	w.AwaitCheck(w.Pull(issue, 2), "Accepted")
	w.Command(third, "/accept -m \"test: cover sub\"\nWith a body.")
	pull := w.Delivered(issue)
	subjects := []string{"docs: specify sub", "feat: add sub", "test: cover sub", "chore: format"}
	expect.Equal(t, "the commits", passesChecks(t, w, git, pull), subjects)

	w.Command(pull, "/request-changes "+describing("touch five", "fix(#1): handle zero", "fix: not the title", ""))
	w.AwaitCard(pull, "-->\n\nThe whole.\n\n## Also in this pull request\n\n- **test: cover sub**", "With a body.", "handle zero**", "Merging this pull request delivers")
	expect.Equal(t, "the commits after a follow-up", passesChecks(t, w, git, pull), append(subjects, "fix(#\u200b1): handle zero"))
	expect.Equal(t, "the title", w.Get("/pulls/%d", pull).Get("title").Str, "feat: subtract")
}
