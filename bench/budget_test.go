package bench

import (
	"fmt"
	"regexp"
	"testing"

	"sluice/rig"
)

// The budget is what Sluice may ask of GitHub. A workflow's overhead is shared out among its tasks.
const (
	budgetTasks       = 20
	automaticRequests = 8
	gatedRequests     = 18
	taskPushes        = 3
	runPushes         = 3
)

var variableParts = regexp.MustCompile(`^/repos/[^/]+/[^/]+|/sluice.*|/[0-9a-f]+\b`)

// everyOtherRun finds the tasks with even ids, which are given to an agent.
var everyOtherRun = regexp.MustCompile(`(\{id: \d*[02468],.*)run: '`)

// usage is what one workflow has asked of GitHub.
type usage struct {
	requests, pushes int
	kinds            map[string]int
}

func (s usage) within(requests int) bool {
	return s.requests <= requests*budgetTasks && s.pushes <= taskPushes*budgetTasks+runPushes
}

// measureUsage runs one chain, in which no two tasks can share a request or a push, from its submission
// to the end of the cleanup after its merge.
func measureUsage(t *testing.T, gated bool, command string) usage {
	w := start(t, rig.Options{NoApp: true})
	pushes, env := w.countPushes()
	w.Serve(env...)
	before := len(w.GitHub.Calls())
	issue := w.Submit(everyOtherRun.ReplaceAllString(chains(1, budgetTasks, gated, command), "${1}prompt: '@sh "))
	for task := 1; gated && task <= budgetTasks; task++ {
		w.Comment(w.awaitGate(issue, task), "/accept")
	}
	w.awaitDone(issue)
	w.Merge(w.Delivered(issue), "merge")
	git := w.Clone()
	rig.Eventually(t, "the branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })
	w.AwaitStatus(issue, "was delivered")
	w.App.Stop()

	s := usage{pushes: int(pushes.Load()), kinds: map[string]int{}}
	for _, call := range w.GitHub.Calls()[before:] {
		s.requests++
		s.kinds[call.Method+" "+variableParts.ReplaceAllString(call.Path, "")]++
	}
	t.Logf("%+v", s)
	return s
}

// Redelivery, the status comment and the label go by the clock, and so by the machine's load.
// This test leaves them one request a task; `make bench` counts them too.
func TestAWorkflowStaysWithinItsBudgetOfRequestsAndPushes(t *testing.T) {
	for gated, requests := range map[bool]int{false: automaticRequests, true: gatedRequests} {
		t.Run(fmt.Sprint("gated=", gated), func(t *testing.T) {
			t.Parallel()
			s := measureUsage(t, gated, "true")
			for _, paced := range []string{"GET /app/hook/deliveries", "PATCH /issues/comments", "POST /issues/labels", "DELETE /issues/labels"} {
				s.requests -= s.kinds[paced]
			}
			if !s.within(requests - 1) {
				t.Errorf("%d tasks may take %d requests and %d pushes each, and took %+v", budgetTasks, requests-1, taskPushes, s)
			}
		})
	}
}
