package view

import (
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// evidence keeps what Sluice saw for itself apart from what the agent says.
func (r runView) evidence(p *page, t *state.Task) {
	stages := indexes(t.Plan.Stages)
	if len(stages) > 1 || t.Plan.HasLoop() {
		p.section("Stages", table(p, []string{"Stage", "Done by", "Result"}, stages, func(at int) []string {
			return []string{p.title(t.Plan.Stages[at].Name), actor(t.Plan.Stages[at]), r.stageResult(t, at)}
		}))
	}
	ran := lists.Keep(stages, func(at int) bool {
		return t.Plan.Stages[at].Kind == plan.RunStage && t.Route.Stages[at].Result != ""
	})
	p.section("What Sluice ran", bullets(p, ran, func(at int) string {
		stage, result, output := t.Plan.Stages[at], r.stageResult(t, at), folded("Output", p.output(t.Route.Stages[at].Output))
		guards := around("Where they passed before this task, these must too: ", few(stage.Guards, p.name), "")
		switch {
		case stage.Text == "":
			return paragraphs("The accepted tasks' checks: "+result, guards, output)
		case oneLine(stage.Text) != stage.Text:
			return paragraphs("A script: "+result, codeBlock(p.clip(stage.Text)), guards, output)
		}
		return paragraphs("Ran "+p.name(stage.Text)+": "+result, guards, output)
	}))
	claimed := func(c state.Criterion) string {
		return map[state.CriterionStatus]string{state.Met: "met (claim)", state.NotMet: "**not met**", state.NotChecked: "**not checked**"}[c.Status]
	}
	if criteria := t.Criteria(); len(criteria) > 0 && len(t.Output.Reviews) > 0 {
		p.section("Criteria", "These are the words of two agents. Sluice has verified neither, and passing stages prove none.", r.judgedCriteria(p, t, claimed))
	} else if len(criteria) > 0 {
		p.section("Criteria", "These are the agent's claims. Sluice has not verified them, and passing stages prove none.",
			table(p, []string{"Criterion", "Status", "The agent's evidence"}, criteria, func(c state.Criterion) []string {
				return []string{p.text(c.Text), claimed(c), r.withAttachments(p, t, c.Evidence, c.Attachments)}
			}))
	}
	if r.hold(t) == nil { // a hold has listed these already
		p.section("What the agent says remains", bullets(p, t.Output.Account.Remaining, p.text))
		p.section("What the agent says blocks it", bullets(p, t.Output.Account.Blockers, p.text))
	}
	p.section("Preview", preview(p, t))
}

// withAttachments shows an agent's evidence, and links to its files. GitHub can't show them, since they need a sign-in.
func (r runView) withAttachments(p *page, t *state.Task, evidence string, files []workflow.Attachment) string {
	links := lists.Map(lists.First(files, p.items), func(a workflow.Attachment) string {
		return link(p.name(a.Name), r.AttachmentURL(r.run.Subject(t), a))
	})
	return joined(" · ", p.text(evidence), around("Attached: ", joined(", ", links...), ""))
}

func actor(s plan.Stage) string {
	switch s.Kind {
	case plan.RunStage:
		return "Sluice"
	case plan.GateStage:
		return "a person"
	case plan.ReviewStage:
		return "a reviewing agent: " + person(s.Agent.Name)
	case plan.LoopStage:
		return "a loop: " + person(s.Lead.Name) + " leads " + person(s.Agent.Name)
	default:
		return "an agent" + around(": ", person(s.Agent.Name), "")
	}
}

func (r runView) stageResult(t *state.Task, at int) string {
	stage, progress := t.Plan.Stages[at], t.Route.Stages[at]
	result := string(progress.Result)
	switch {
	case progress.Result != "" && stage.Reviews():
		result = reviewStageResult(t, at)
	case progress.Result == state.StageFailed:
		result = bold(result)
	case progress.Result == state.StagePassed && stage.Kind == plan.GateStage:
		result += around(" by ", person(progress.By), "")
	case progress.Result == state.StagePassed && stage.Kind != plan.RunStage:
		result = "done" // an agent's stage ends; it proves nothing
	case result == "" && at == t.Route.At:
		result = "not finished"
	case result == "":
		result = "not reached"
	}
	if progress.Result != "" && progress.Commit != t.Work.Head.Commit {
		result += around(" at the earlier commit ", r.commit(progress.Commit), "")
	}
	switch {
	case stage.Kind == plan.LoopStage:
		result += fmt.Sprintf(", round %d of at most %d", progress.Loop.Rounds, progress.Loop.MaxRounds)
	case progress.Runs > 0 && progress.Result != state.StageFailed && stage.Reviews():
		result += ", after sending the work back " + counted(progress.Runs, "time")
	case progress.Runs > 0 && progress.Result != state.StageFailed:
		result += ", after " + counted(progress.Runs, "failed attempt")
	case progress.Runs > 0 && stage.Attempts > 1:
		result += fmt.Sprintf(", attempt %d of %d", progress.Runs, stage.Attempts)
	}
	return result
}

func preview(p *page, t *state.Task) string {
	deployed := t.Preview()
	if deployed == nil {
		if t.Plan.RequirePreview {
			return "The gate needs a preview, and this commit has none yet."
		}
		return ""
	}
	where := around(" in ", p.optionalName(deployed.Environment), "")
	switch deployed.State {
	case workflow.PreviewReady:
		return link("This commit is deployed", deployed.URL) + where + "."
	case workflow.PreviewFailed:
		return link("The deployment of this commit", deployed.URL) + where + " **failed**."
	default:
		return "This commit is being deployed" + where + "."
	}
}
