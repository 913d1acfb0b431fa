package config

import (
	"cmp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow/plan"
)

// review reads a flag, or what to look for. It returns none for a review that is turned off.
func (f field) review(agents []string) string {
	text := f.prompt()
	switch word := strings.TrimSpace(text); {
	case isOff(word):
		return none
	case indexFold(agents, word) >= 0:
		f.wrong("says what to look for, and not who reviews. Write a stage such as `{name: critique, review: true, agent: %s}`.", strings.ToLower(word))
	}
	return text
}

// reviewStage returns the stage that a value of `review` asks for, or the zero stage.
func reviewStage(value string, agent plan.Agent) plan.Stage {
	switch {
	case unlessNone(value) == "":
		return plan.Stage{}
	case isTrue(strings.TrimSpace(value)):
		value = ""
	}
	return plan.Stage{Kind: plan.ReviewStage, Text: value, Agent: agent}
}

// withReview adds a task's own `review`, or else the one from above if an agent works in the task.
func (r *reader) withReview(route []plan.Stage, own field, agent plan.Agent) []plan.Stage {
	value := own.review(r.agents)
	if slices.ContainsFunc(route, plan.Stage.Reviews) && value != "" {
		own.wrong("has no effect on a task that has a `review` stage: say it there.")
	}
	if slices.ContainsFunc(route, plan.Stage.HasAgent) {
		value = cmp.Or(value, r.fields.Review)
	}
	if len(route) == 0 {
		return nil
	}
	return plan.WithReview(route, reviewStage(value, agent))
}

func (r *reader) readReviewStage(work field, agent plan.Agent) plan.Stage {
	value := work.review(r.agents)
	if value == none {
		work.wrong("can't turn a stage off: remove the stage, or write `review: true` or what to look for.")
	}
	stage := reviewStage(value, agent)
	stage.Kind = plan.ReviewStage
	return stage
}

// returnReview says where the objections of the review at the end of a route go: to the last agent, unless it names one.
func returnReview(o object, route []plan.Stage) {
	review, earlier := &route[len(route)-1], route[:len(route)-1]
	authors := lists.Keep(earlier, plan.Stage.HasAgent)
	switch named := func(s plan.Stage) bool { return s.Name == review.ReturnTo }; {
	case !slices.ContainsFunc(earlier, plan.Stage.Works):
		o.get("review").wrong("has nothing to review: put it after a stage that does some work.")
	case review.ReturnTo != "" && !slices.ContainsFunc(authors, named):
		o.get("returnTo").wrong("names %s, a command, which can't act on findings: name an agent's stage.", textutil.Ticked(review.ReturnTo))
	case len(authors) == 0:
		o.refuse("on a review with no agent before it", "attempts")
	default:
		review.ReturnTo = cmp.Or(review.ReturnTo, authors[len(authors)-1].Name)
		review.Attempts = cmp.Or(o.get("attempts").count(), plan.DefaultReviews)
	}
}
