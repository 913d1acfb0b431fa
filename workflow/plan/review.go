package plan

import (
	"fmt"
	"slices"
	"strings"
)

// DefaultReviews is how often a review runs in all, so its objections go back to the author once.
const DefaultReviews = 2

// ReviewName is the name of a review stage that nobody has named.
const ReviewName = "review"

// Reviews reports whether the stage is a reviewing agent's.
func (s Stage) Reviews() bool { return s.Kind == ReviewStage }

// Works reports whether the stage may change files.
func (s Stage) Works() bool { return s.Kind != GateStage && !s.Reviews() }

// OnlyReviews reports whether the task is the review of a person's pull request.
func (t *Task) OnlyReviews() bool { return len(t.Stages) == 1 && t.Stages[0].Reviews() }

// WithReview adds a review to a route that has none. It follows all the work and its checks, and goes before
// the gates that end the route. The zero stage stands for no review.
func WithReview(route []Stage, review Stage) []Stage {
	if !review.Reviews() || slices.ContainsFunc(route, Stage.Reviews) {
		return route
	}
	review.Name = ReviewName
	return afterWork(route, review, DefaultReviews)
}

// afterWork inserts a stage after the last that may change files, under a name that no other has.
// It sends work back to the last agent, if there is one.
func afterWork(route []Stage, added Stage, attempts int) []Stage {
	at, name := 0, added.Name
	for n, stage := range route {
		if stage.Works() {
			at = n + 1
		}
		if stage.HasAgent() {
			added.ReturnTo, added.Attempts = stage.Name, attempts
		}
	}
	for n := 2; slices.ContainsFunc(route, func(s Stage) bool { return strings.EqualFold(s.Name, added.Name) }); n++ {
		added.Name = fmt.Sprint(name, "-", n)
	}
	return slices.Insert(slices.Clone(route), at, added)
}
