package runner_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

const ownBranches = "refs/heads/sluice/**/*"

// addRuleset makes a ruleset of rules without parameters, and returns what lifts it.
func addRuleset(w *rig.World, name, branches string, more rig.Object, types ...string) (lift func()) {
	var rules []rig.Object
	for _, kind := range types {
		rules = append(rules, rig.Object{"type": kind})
	}
	set := rig.Object{"name": name, "enforcement": "active", "rules": rules, "conditions": rig.Object{"ref_name": rig.Object{"include": []string{branches}}}}
	maps.Copy(set, more)
	id := w.MainRepo().Do(http.MethodPost, "/rulesets", set).Get("id").Int()
	return func() { w.MainRepo().Do(http.MethodDelete, fmt.Sprint("/rulesets/", id), nil) }
}

func TestASubmissionIsRefusedForARuleThatBindsTheApp(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	addRuleset(w, "Bypassed", "~ALL", rig.Object{"bypass_actors": []rig.Object{{"actor_type": "Integration", "actor_id": w.GitHub.AppID}}}, "creation", "update")
	addRuleset(w, "Bases", "refs/heads/sluice/*/base/*", nil, "update")
	addRuleset(w, "Releases", "refs/heads/release/**", nil, "creation")

	issue := w.Open("A workflow", rig.YAMLBlock(rig.PuppetTasks("touch one", "touch two", "touch three")))
	w.Comment(issue, "/submit") // a label is reported twice, and so would be read twice
	refusal := w.AwaitComment(issue, "Bases", "Restrict updates", rig.RunBranch(issue, "base/t1"), "bypass list", "Nothing was started")
	expect.Equal(t, "the rulesets that are named", rig.Has(w.Body(refusal.ID), "Bypassed"), false)
	expect.Equal(t, "the reads for the target, and for eight branches of two kinds", w.CountCalls("/rules/branches/"), 2)
	expect.Equal(t, "the branches", w.Clone().Branches("sluice/"), nil)

	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, title: One, run: touch one, branchName: release/one}]"))
	w.AwaitComment(issue, "Releases", "Restrict creations", "branchName")
	w.Comment(issue, "/validate")
	w.AwaitComment(issue, "Releases", "`/validate` to check again")

	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, title: One, run: touch one, branchName: release/next/one}]"))
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"one"})
}

// verification says of each commit of a pull request whether it is Verified.
func verification(w *rig.World, pull int) []bool {
	return lists.Map(w.List("/pulls/%d/commits", pull), func(c gjson.Result) bool { return c.Get("commit.verification.verified").Bool() })
}

func signings(w *rig.World) int { return w.CountCalls("POST", "/git/commits") }

func TestOnlyTheDeliveredWorkIsSignedForARuleOnTheTarget(t *testing.T) {
	const ciFile = ".github/workflows/ci.yml"
	w := rig.Start(t, rig.Options{Files: rig.Files{ciFile: "name: 1\n"}})
	git := w.Clone()
	git.Git("push", "-q", "origin", "origin/main:refs/heads/release")
	git.Push("main", rig.Files{ciFile: "name: 2\n"})

	// The work is behind main on a workflow file, so GitHub refuses it on a new ref.
	addRuleset(w, "Signed", "refs/heads/release", nil, "required_signatures")
	issue := w.Submit("baseRef: release\ntasks: [{id: 1, title: Two, run: 'echo two > two; chmod +x two; ln -s two link'}]")
	delivery := w.Delivered(issue)
	expect.Equal(t, "what is Verified", verification(w, delivery), []bool{true})
	expect.Equal(t, "the signings", signings(w), 1)
	expect.Equal(t, "the modes", git.Fetch().Git("ls-tree", "--format=%(objectmode)", w.Head(delivery), "link", "two"), "120000\n100755")
	expect.Equal(t, "the staging refs", git.Git("ls-remote", "origin", "refs/sluice/*"), "")

	// GitHub is the committer, and still the commit is Sluice's own. A squash of it is not.
	copyOf := func(commit string) int {
		w.Do(http.MethodPost, "/git/refs", rig.Object{"ref": "refs/heads/copy-" + commit[:7], "sha": commit})
		return int(w.Do(http.MethodPost, "/pulls", rig.Object{"title": "Copy", "head": "copy-" + commit[:7], "base": "main"}).Get("number").Int())
	}
	unchecked := w.AsApp().Do(http.MethodPost, "/git/commits", rig.Object{
		"message": "Not checked yet", "tree": git.Git("rev-parse", w.Head(delivery)+"^{tree}"), "parents": []string{w.Head(delivery)},
	}).Get("sha").Str
	own := copyOf(unchecked)
	w.Merge(delivery, "squash")
	w.AwaitCheck(copyOf(w.Get("/branches/release").Get("commit.sha").Str), "Not a Sluice delivery")
	expect.Equal(t, "the checks of Sluice's own commit", w.Get("/commits/%s/check-runs", w.Head(own)).Get("total_count").Int(), 0)
}

func TestARunOnlyAppendsSignedCommitsToBranchesThatItCannotDelete(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	addRuleset(w, "Strict", ownBranches, nil, "required_signatures", "non_fast_forward")
	addRuleset(w, "Kept", "refs/heads/sluice/*/t1-*", nil, "deletion")
	issue := w.SubmitGated("touch one.txt", "1: touch two.txt")
	first, check := w.AtGate(issue, 1)
	edit := func(file string) {
		_, err := w.GitHub.EditFiles("writer", rig.WorkBranch(issue, 1), "By hand", map[string]string{file: "mine"})
		expect.NoError(t, err)
	}
	edit("dropped.txt")
	check = w.NextGate(first, check)
	w.Command(first, "/rework")
	check = w.NextGate(first, check)
	expect.Equal(t, "the head that is reviewed", check.Commit, w.Head(first))

	// A late commit goes to a snapshot, and the pull request still ends as merged.
	lift := addRuleset(w, "Frozen", "refs/heads/sluice/*/integration", nil, "update")
	w.Command(first, "/accept")
	w.AwaitComment(issue, "push-refused")
	edit("late.txt")
	lift()
	w.Command(issue, "/continue")
	w.AwaitPull(first, "merged")
	expect.Has(t, "the snapshot", w.RestoreSnapshot(first, "after the decision").Git("ls-files"), "late.txt")
	files := strings.Join(w.DeliverAll(issue, 2), " ")
	if !rig.Has(files, "one.txt", "two.txt") || rig.Has(files, "dropped.txt") || rig.Has(files, "late.txt") {
		t.Errorf("the delivery has %s", files)
	}
	delivery := w.Delivered(issue)
	expect.Equal(t, "a commit that is not Verified", slices.Contains(verification(w, delivery), false), false)
	w.Merge(delivery, "squash")
	git.AwaitBranches(rig.RunBranch(issue, "t"), rig.WorkBranch(issue, 1))
	git.AwaitBranches(rig.RunBranch(issue, "base/"))
}

func TestClassicProtectionIsReadToo(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	w.SetFaults(standin.Faults{FreePlan: true})
	w.MainRepo().SetPrivate(true)
	w.MainRepo().Do(http.MethodPut, "/branches/main/protection", rig.Object{
		"required_status_checks": nil, "enforce_admins": false, "required_pull_request_reviews": nil, "restrictions": nil,
	})
	w.MainRepo().Do(http.MethodPost, "/branches/main/protection/required_signatures", nil)
	delivery := w.Delivered(w.Submit("tasks: [{id: 1, title: One, run: touch one}]"))
	expect.Equal(t, "what is Verified", verification(w, delivery), []bool{true})
}
