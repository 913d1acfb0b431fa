package e2e

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

func TestCodexReviewsClaudeCode(t *testing.T) { reviewByRealAgent(t, "claude", "codex") }

func reviewByRealAgent(t *testing.T, author, critic string) {
	const account = "Trust me, it is green."
	review := func(verdict string, findings ...agenttest.Step) []agenttest.Step {
		steps := append([]agenttest.Step{agenttest.Shell("touch meddled; git log --all; sh test.sh")}, findings...)
		return append(steps,
			agenttest.Tool("judge_criterion", `{"criterion": 1, "verdict": "`+verdict+`", "evidence": "I ran test.sh."}`),
			agenttest.Tool("finish_review", `{"summary": "I ran the test.", "look_first": "The colour."}`), agenttest.Say("Reviewed."))
	}
	finding := func(file, severity, text string) agenttest.Step {
		return agenttest.Tool("report_finding", `{"file": "`+file+`", "start_line": 1, "severity": "`+severity+`", "text": "`+text+`"}`)
	}
	claim := agenttest.Tool("report_evidence", `{"criterion": 1, "met": true, "evidence": "`+account+`"}`)
	authors := agenttest.NewModel(t, agenttest.InOrder(
		agenttest.Shell("echo red > shed.txt"), agenttest.Tool("describe_change", `{"commit_message": "`+account+`"}`), claim, agenttest.Say(account),
		agenttest.Shell("echo green > shed.txt"), claim, agenttest.Say(account)))
	critics := agenttest.NewModel(t, agenttest.InOrder(append(
		review("not met", finding("shed.txt", "serious", "It is red.")),
		review("met", finding("b/shed.txt", "minor", "One coat is thin."), finding("shed.txt", "minor", "One coat is thin."))...)...))
	w := rig.Start(t, rig.Options{
		NoRace: true, Env: []string{"MODEL_KEY=" + agenttest.Key}, Files: rig.Files{"test.sh": `echo "the shed is $(cat shed.txt)"`},
		Settings: rig.Object{
			"agent": author, "sandbox": rig.Object{"tools": []string{agenttest.Node(t)}},
			"agents": rig.Object{author: realAgentSettings(t, author, authors), critic: realAgentSettings(t, critic, critics)},
		},
	})
	pull := w.Delivery(w.Submit(`tasks:
  - id: 1
    criteria: [The shed is green]
    stages:
      - {name: build, prompt: Paint the shed.}
      - {name: critique, review: Mind the colour., agent: ` + critic + `, returnTo: build, attempts: 2}`))
	w.AwaitCheck(pull, "Review needed")

	modelWasSent(t, authors, true, "Paint the shed.", "serious, shed.txt:1: It is red.")
	modelWasSent(t, critics, true, "Paint the shed.", "The shed is green", "Mind the colour.", "| +green", "the shed is green", "the commit has no file")
	modelWasSent(t, critics, false, account, "It is red.", "describe_change")
	expect.Equal(t, "the files", w.Files(pull), []string{"shed.txt"})
	w.AwaitCard(pull, "met (claim): "+account, "met: I ran test.sh.", "1 minor finding")
	rig.Eventually(t, "the review's comment", func() bool { return rig.Has(w.Get("/pulls/%d/comments", pull).Raw, "One coat is thin.") })
}
