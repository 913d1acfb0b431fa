package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/lists"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

// mention comments, and waits for a reply that has the words.
func mention(w *rig.World, pull int, text string, words ...string) {
	w.AwaitCommentAfter(pull, w.Comment(pull, text), append(words, "@writer")...)
}

func subjectsOf(git rig.Clone, branch string) []string {
	return strings.Split(git.Fetch().Git("log", "--first-parent", "--reverse", "--format=%an: %s", "origin/main..origin/"+branch), "\n")
}

func TestAMentionAddsToAPersonsPullRequest(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": safeCI, ".github/sluice.yml": "verify: test -e fixed.txt"}})
	git := w.Clone()
	pull := git.OpenPull("feature/sub", "main", rig.Files{"sub.txt": "a minus b\n"})
	w.FailStatus(w.Head(pull), "unit", "sub is wrong")
	w.Review(pull, "COMMENT", "", rig.Object{"path": "sub.txt", "line": 1, "body": "Mind the sign."})
	w.As("admin").Review(pull, "APPROVE", "Fine.")
	w.Comment(pull, "Write `@sluice fix it` for that.")
	before := w.Get("/pulls/%d", pull)

	mention(w, pull, "@Sluice why is it red?\n@say The sign is wrong.", "changed no file", "> The sign is wrong.")
	expect.Equal(t, "the head after a question", w.Head(pull), before.Get("head.sha").Str)

	w.Review(pull, "COMMENT", "", rig.Object{"path": "sub.txt", "line": 1, "body": `@sluice fix this
@sh cat "$HISTORY_FILE" > heard.txt; echo fixed > fixed.txt
@tool describe_change {"commit_message": "fix: mind the sign"}`})
	rig.Eventually(t, "a reply in the thread", func() bool { return rig.Has(w.Get("/pulls/%d/comments", pull).Raw, "Added") })
	heard := git.Show("feature/sub", "heard.txt")
	expect.Has(t, "what the session had heard", heard, "Subtract", "It adds sub.\n\nAnd more.", "+a minus b", "sub is wrong", "Mind the sign.", "why is it red?")
	expect.Equal(t, "hidden text", strings.Contains(heard, "hidden"), false)

	git.Push("feature/sub", rig.Files{"more.txt": "mine"})
	git.Push("main", rig.Files{"base.txt": "newer"})
	mention(w, pull, "/update", "Added")
	mention(w, pull, "/cancel", "Reverted")
	expect.Equal(t, "the history", lists.Without(subjectsOf(git, "feature/sub"), "writer: A person's commit"), []string{
		"sluice[bot]: fix: mind the sign", "sluice[bot]: Merge branch 'main' into feature/sub", `sluice[bot]: Revert "fix: mind the sign"`,
	})
	expect.Equal(t, "the files", lists.Keep(git.Paths("feature/sub"), func(p string) bool { return strings.HasSuffix(p, ".txt") }),
		[]string{"base.txt", "more.txt", "sub.txt"})
	expect.Equal(t, "skip markers", strings.Contains(git.Git("log", "origin/feature/sub"), "[skip ci]"), false)
	expect.Equal(t, "CI's runs on Sluice's branches", len(ciRuns(w)), 0)
	expect.Equal(t, "Sluice's branches", git.Branches("sluice/"), nil)
	w.AwaitCheck(pull, "Not a Sluice delivery") // or else a rule that requires it would block the merge
	w.AwaitStatus(pull, "Sluice: done", "Answered", "Reverted")
	const owned = "[title,body,draft,state,labels,requested_reviewers]"
	expect.Equal(t, "the pull request", w.Get("/pulls/%d", pull).Get(owned).Raw, before.Get(owned).Raw)
}

func TestWorkOnAPersonsPullRequestWaitsWhereCIMust(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": secretCI}})
	git := w.Clone()
	pull := git.OpenPull("sub", "main", rig.Files{"sub.txt": "mine\n"})
	addRuleset(w, "Signed", "~DEFAULT_BRANCH", nil, "required_signatures")
	head := w.Head(pull)
	mention(w, pull, "@sluice add a file\n@sh touch one.txt", "Review needed", "DEPLOY_TOKEN", "See the changes", "`/accept`")
	w.As("admin").Review(pull, "APPROVE", "This is about the person's work.")
	w.Command(pull, "/status") // which comes after the review
	expect.Equal(t, "the head, and the runs", []any{w.Head(pull), len(ciRuns(w))}, []any{head, 0})

	git.Git("commit", "-q", "--amend", "-m", "Reworded")
	git.Git("push", "-q", "--force", "origin", "HEAD:sub")
	mention(w, pull, "/accept", "Added")
	expect.Equal(t, "the history", subjectsOf(git, "sub"), []string{"writer: Reworded", "sluice[bot]: add a file"})
	expect.Equal(t, "the signature", w.Get("/commits/%s", w.Head(pull)).Get("commit.verification.verified").Bool(), true)

	mention(w, pull, "@sluice change it\n@sh echo agent > sub.txt", "Review needed")
	head = git.Push("sub", rig.Files{"sub.txt": "mine again\n"})
	mention(w, pull, "/accept", "was not added", "conflicts", "`sub.txt`")
	expect.Equal(t, "the snapshot's file", w.RestoreSnapshot(pull).Git("show", "HEAD:sub.txt"), "agent")

	mention(w, pull, "@sluice once more\n@sh touch two.txt", "Review needed")
	w.Close(pull)
	w.AwaitStatus(pull, "Sluice: done", "Cancelled")
	rig.Eventually(t, "only two snapshots to be left", func() bool {
		return len(git.Branches("sluice/")) == 2 && len(git.Branches(rig.RunBranch(pull, "snapshots/"))) == 2
	})
	expect.Equal(t, "the person's branch", git.Fetch().Git("rev-parse", "origin/sub"), head)
}

func TestSomeBranchesAreNeverPushedTo(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	release := git.OpenPull("release", "main", rig.Files{"release.txt": "1"})
	guarded := git.OpenPull("guarded", "main", rig.Files{"guarded.txt": "1"})
	addRuleset(w, "Guarded", "refs/heads/guarded", nil, "deletion")
	git.Push("main", rig.Files{"base.txt": "1"})
	back := int(w.Do(http.MethodPost, "/pulls", rig.Object{"head": "main", "base": "release", "title": "Back"}).Get("number").Int())

	issue := w.Open("Write it", "@sh touch one.txt")
	w.Command(issue, "@sluice\n@sh touch two.txt") // on an issue it submits
	expect.Equal(t, "what a mention on an issue delivers", w.Files(w.Delivered(issue)), []string{"one.txt", "two.txt"})
	w.Refused(w.Delivery(issue), "@sluice use tabs", "`/request-changes use tabs`", "`/ask use tabs`")
	toRelease := w.Submit("baseRef: release\ntasks: [{id: 1, run: touch one, autoAccepted: none}]")
	w.AwaitCheck(w.Delivery(toRelease), "Review needed")

	const request = "@sluice do it\n@sh touch new.txt"
	fork, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Branch: "guarded", Title: "Theirs", Files: rig.Files{"a.txt": "a"}})
	expect.NoError(t, err)
	w.Refused(fork, request, "comes from a fork")
	w.Refused(back, request, "the default branch")
	mention(w, guarded, request, "`guarded` is protected")
	mention(w, release, request, fmt.Sprintf("#%d delivers to `release`", toRelease))
	w.As("reader").Refused(release, request, "write access")
	for _, branch := range []string{"main", "release", "guarded"} {
		expect.Equal(t, "the last author on "+branch, git.Fetch().Git("log", "-1", "--format=%an", "origin/"+branch), "writer")
	}
}

func TestAnAgentsResolutionOnAPersonsPullRequestIsVerifiedAndNamed(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		"colour": "white\n", ".puppet/default.sh": `! grep -q '<<<<<<<' colour || echo purple > colour`, ".github/sluice.yml": "verify: test -e allowed",
	}})
	git := w.Clone()
	pull := git.OpenPull("red", "main", rig.Files{"colour": "red\n"})
	git.Push("main", rig.Files{"colour": "blue\n"})
	w.Refused(pull, "@sluice /update", "not at work here yet")
	mention(w, pull, "@sluice why?\n@say So.", "changed no file")

	w.Command(pull, "@sluice update")
	w.AwaitComment(pull, "check-failed")
	expect.Equal(t, "the branch while verify fails", git.Show("red", "colour"), "red")
	w.Refused(pull, "@sluice fix that", "started nothing", "`/accept`", "`/cancel`")
	w.Command(pull, "/cancel")

	git.Push("red", rig.Files{"allowed": "yes"})
	mention(w, pull, "/update", "Added", "resolved the conflicts in `colour`")
	expect.Equal(t, "the resolution", git.Show("red", "colour"), "purple")
}
