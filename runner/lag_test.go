package runner_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/config"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

var lagging = standin.Faults{LagMs: 1000}

func TestNothingIsLostOrRefusedWhileGitHubLags(t *testing.T) {
	w := rig.Start(t, rig.Options{
		Files: rig.Recording(rig.Files{config.SettingsFile: "approvers: [admin]\nfixCI: 0\n"}), Env: []string{"SLUICE_SWEEP_EVERY=1h"},
		NoApp: true,
	})
	w.RefuseRequests()("/app/installations") // Otherwise the labelling would get a token before the lag begins.
	w.Serve()
	git, admin := w.Clone(), w.As("admin")
	w.SetFaults(lagging)
	issue := w.SubmitGated("seq 9 > one.txt", "1: touch two.txt")
	pull, check := w.AtGate(issue, 1)
	branch := rig.WorkBranch(issue, 1)
	heard := func() string {
		t.Helper()
		check = w.NextGate(pull, check)
		return git.Show(branch, "heard.txt")
	}
	w.Refused(pull, "/accept", "admin") // the settings were read with a new token

	admin.Review(pull, "REQUEST_CHANGES", "Count further.", rig.OnLine("one.txt", 1, "Start at zero."))
	expect.Has(t, "a request", heard(), "Count further.", "Start at zero.")
	admin.Review(pull, "REQUEST_CHANGES", "", rig.OnLine("one.txt", 2, "Skip two."))
	expect.Has(t, "a request with no body", heard(), "Skip two.")
	admin.Review(pull, "COMMENT", "", rig.OnLine("one.txt", 3, "/request-changes Not three."), rig.OnLine("one.txt", 4, "Nor four."))
	got := heard()
	expect.Has(t, "a command in an inline comment", got, "Not three.", "Nor four.")
	expect.Lacks(t, "the third request", got, "Skip two.")
	expect.Equal(t, "the commits: one a round", len(w.List("/pulls/%d/commits", pull)), 4)

	pushed := git.Push(branch, rig.Files{"mine.txt": "mine\n"})
	expect.Equal(t, "the commit at the gate after a person's push", w.NextGate(pull, check).Commit, pushed)

	w.SetFaults(standin.Faults{LagMs: lagging.LagMs, DropWebhooks: true})
	admin.Comment(issue, "/cancel 1 --downstream proceed")
	w.SetFaults(lagging)
	admin.Refused(pull, "/accept", "cancelled")

	second, check := w.AtGate(issue, 2)
	w.SetFaults(standin.Faults{LagMs: lagging.LagMs, DropWebhooks: true})
	admin.Comment(second, "/request-changes Not yet.")
	w.SetFaults(lagging)
	admin.Press(check, "Accept")
	w.NextGate(second, check)
	admin.Command(second, "/accept")
	w.AwaitPull(second, "merged")
	delivery := w.Delivered(issue)
	for _, result := range []struct{ conclusion, label string }{{"failure", "needs you"}, {"success", "ready to merge"}} {
		w.CI().Do(http.MethodPost, "/check-runs", rig.Object{"name": "test", "head_sha": w.Head(delivery), "conclusion": result.conclusion})
		w.AwaitLabel(issue, result.label)
	}
	expect.Equal(t, "the reports of refusals", len(w.Said(issue, "GitHub refuses")), 0)
	expect.Equal(t, "the tokens", w.CountCalls("/access_tokens"), 1)
}

func TestAPullRequestThatIsNeverMarkedMergedIsNotAwaitedForEver(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	w.SetFaults(standin.Faults{MissMerges: true})
	// One run's tasks are never marked, and the other's delivery is merged by a push.
	ofTasks := w.Submit("queue: none\n" + rig.PuppetTasks("touch one.txt", "touch two.txt"))
	ofDelivery := w.Submit("queue: none\n" + rig.PuppetTasks("touch three.txt"))
	delivery, task := w.Delivered(ofDelivery), w.Pull(ofTasks, 1)
	git.Fetch().Git("push", "-q", "origin", "origin/"+rig.IntegrationBranch(ofDelivery)+":main")
	merged := w.Delivered(ofTasks)
	w.Do(http.MethodPut, fmt.Sprint("/pulls/", merged, "/merge"), nil)

	for _, pull := range []int{task, delivery} {
		w.AwaitComment(pull, "has not marked it as merged")
		w.AwaitPull(pull, "closed")
	}
	git.AwaitBranches(rig.RunBranch(ofTasks, ""), rig.IntegrationBranch(ofTasks))
	w.AwaitLabel(ofTasks, "done")
	w.AwaitLabel(ofDelivery, "done")
	expect.Lacks(t, "the status", w.AwaitStatus(ofDelivery), "Nothing was delivered")
}
