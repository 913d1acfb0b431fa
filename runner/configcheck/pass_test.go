package configcheck_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestTheWorkflowsCheckCanBeRequired(t *testing.T) {
	const passed = "Not a Sluice delivery"
	w := rig.Start(t, rig.Options{})
	require := func(rule string, parameters rig.Object) {
		w.MainRepo().Do(http.MethodPost, "/rulesets", rig.Object{
			"name": rule, "enforcement": "active", "rules": []rig.Object{{"type": rule, "parameters": parameters}},
			"conditions": rig.Object{"ref_name": rig.Object{"include": []string{"~DEFAULT_BRANCH"}}},
		})
	}
	require("required_status_checks", rig.Object{"required_status_checks": []rig.Object{{"context": "sluice/workflow"}}})
	open := func(head, base string) int {
		return int(w.Do(http.MethodPost, "/pulls", rig.Object{"title": head, "head": head, "base": base}).Get("number").Int())
	}
	branch := func(name, commit string) string {
		w.Do(http.MethodPost, "/git/refs", rig.Object{"ref": "refs/heads/" + name, "sha": commit})
		return name
	}
	issue := w.SubmitGated("touch one")
	delivery, git := w.Delivery(issue), w.Clone()
	gate := w.AwaitCheck(delivery, "Review needed")
	branch("release", w.Get("/branches/main").Get("commit.sha").Str)
	copied := open(branch("copy", gate.Commit), "main")
	open(rig.IntegrationBranch(issue), "release")
	// Sluice has yet to hear of this push, so the commit has no check.
	var pushed string
	deliver := w.Delayed(func() { pushed = git.Push(rig.IntegrationBranch(issue), rig.Files{"mine": "1"}) })
	open(branch("copy-of-mine", pushed), "main")
	w.AwaitWebhooks()

	git.Switch("main")
	git.Write(rig.Files{"two": "2"})
	git.CommitTo("sluice/settings")
	own := open("sluice/settings", "main")
	forked, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Title: "Theirs", Files: rig.Files{"three": "3"}})
	expect.NoError(t, err)
	w.AwaitCheck(own, passed)
	w.AwaitCheck(forked, passed)
	w.Merge(own, "squash")
	deliver()
	w.NextGate(delivery, gate)
	status, _ := w.Try(http.MethodPut, fmt.Sprint("/pulls/", copied, "/merge"), nil)
	expect.Equal(t, "merging a copy of unreviewed work", status, http.StatusMethodNotAllowed)

	require("merge_queue", nil)
	enqueue := func(pull int) string {
		group, err := w.GitHub.Enqueue("writer", pull)
		expect.NoError(t, err)
		return group
	}
	enqueue(forked)
	w.AwaitPull(forked, "merged")
	for _, commit := range []string{gate.Commit, pushed} {
		expect.Lacks(t, "the checks on a head of Sluice's", w.Get("/commits/%s/check-runs?filter=all", commit).Raw, passed)
	}

	w.Command(delivery, "/accept")
	w.Delivered(issue)
	var group string
	deliver = w.Delayed(func() { group = enqueue(delivery) })
	w.Command(delivery, "/request-changes\n@sh touch four")
	rig.Eventually(t, "the follow-up's check", func() bool { return w.Check(delivery).Conclusion != "success" })
	deliver()
	rig.Eventually(t, "the group to fail", func() bool {
		return w.Get("/commits/%s/check-runs", group).Get("check_runs.0.conclusion").Str == "failure"
	})
	w.AwaitCheck(delivery, "Review needed")
	w.Command(delivery, "/accept")
	enqueue(w.Delivered(issue))
	w.AwaitStatus(issue, "was delivered")
}
