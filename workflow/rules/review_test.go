package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

func reviews(eff workflow.Effect) bool { return turnOf(eff).Role == workflow.Reviewer }

// reviewStageOf is the stage that the option `review` asks for, or the zero stage.
func reviewStageOf(o options) plan.Stage {
	if !o.has("review") {
		return plan.Stage{}
	}
	return plan.Stage{Kind: plan.ReviewStage, Agent: plan.Agent{Name: "codex"}}
}

// finishReview ends the turn of a reviewing agent, whether a stage or a person has started it.
func (w *world) finishReview(words []string) bool {
	j := w.running(words[0], reviews)
	if j == nil {
		return false
	}
	done := job.Worked{Output: "I have looked.", Review: &workflow.AgentReview{Summary: "I read it.", LookFirst: "At a.txt."}}
	assessments := map[string]workflow.Assessment{}
	for deed := range strings.SplitSeq(words[1], " and ") {
		switch does, what, _ := strings.Cut(deed, " "); does {
		case "finds":
			if what != "nothing" {
				done.Review.Findings = append(done.Review.Findings, workflow.Finding{Path: "a.txt", From: 1, To: 1, Severity: workflow.Severity(what), Text: "It is off by one."})
			}
		case "denies":
			assessments[what] = workflow.Unfulfilled
		case "doubts":
			assessments[what] = workflow.Uncertain
		case "spends":
			done.Cost = workflow.Cost{Tokens: int64(number(what)), USDUnknown: true}
		case "fails":
			done.Failure = &workflow.Hold{Reason: workflow.AgentFailed, Cause: "It broke."}
		case "quits":
			done.Review = nil
		default:
			w.fail("a reviewer cannot do this: %s", deed)
		}
	}
	for n := 1; done.Review != nil && n <= turnOf(j.effect).Criteria; n++ {
		assessment := cmp.Or(assessments[strconv.Itoa(n)], workflow.Fulfilled)
		done.Review.Judgements = append(done.Review.Judgements, workflow.Judgement{Criterion: n, Assessment: assessment, Evidence: "I ran it."})
	}
	if isWork(j.effect) {
		w.finishWork(j, done)
	} else {
		w.remove(j)
		done.Ticket = j.ticket
		w.post(j.issue, job.Consulted{Result: done.Result, Review: done.Review})
	}
	return true
}

func describeReviews(all state.AgentReviews) string {
	return listed("reviews", each(all, func(r workflow.AgentReview) string {
		points := append(each(r.Findings, func(f workflow.Finding) string { return string(f.Severity) }),
			each(r.Doubts(), func(j workflow.Judgement) string { return string(j.Assessment) })...)
		return fmt.Sprintf("%s%s: %s", r.Commit, when(r.By != "", " for "+r.By), cmp.Or(strings.Join(points, " + "), "clean"))
	}))
}

// checkReviews makes sure that what Sluice has accepted by itself has a finished review from each of its review stages,
// and that no finding has gone past every person.
func (w *world) checkReviews(r *state.Run, t *state.Task) {
	if t.State() != state.Accepted || t.Decision().By != "" || r.Archived || t.Carried() || t.OnlyAnswers() && !t.Plan.OnlyReviews() {
		return
	}
	for n, stage := range t.Plan.Stages {
		if !stage.Reviews() {
			continue
		}
		at := slices.IndexFunc(t.Output.Reviews, func(r workflow.AgentReview) bool { return r.Stage == stage.Name })
		seen := slices.ContainsFunc(t.Route.Stages[n:], func(later state.StageProgress) bool { return later.By != "" })
		if at < 0 || !t.Output.Reviews[at].Clean() && !seen && !t.Plan.OnlyReviews() {
			w.fail("task %d was accepted automatically%s", t.ID, describeReviews(t.Output.Reviews))
		}
	}
}

// checkReviewer makes sure that a reviewer starts afresh, with nothing that an agent of the script has said or left.
func (w *world) checkReviewer(eff workflow.Effect) {
	turn := turnOf(eff)
	work, _ := workOf(eff)
	said := []string{"Summary of ", "I ran it.", "Please look.", "Because.", "off by one"}
	if turn.Session != (workflow.Session{}) || work.Files != "" || slices.ContainsFunc(said, func(text string) bool { return strings.Contains(turn.Prompt.String(), text) }) {
		w.fail("a reviewer gets the session %v, the files %q and the prompt\n%s", turn.Session, work.Files, turn.Prompt)
	}
}
