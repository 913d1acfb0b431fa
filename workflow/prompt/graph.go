package prompt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

const (
	// mostUpstream is how many upstream tasks' summaries an agent gets. Of more, it gets only the nearest.
	mostUpstream = 30
	// mostDescribed is how many other tasks' prompts it gets, and longestExcerpt how many characters of each.
	mostDescribed  = 20
	longestExcerpt = 400
)

// place is how the other tasks of a run stand to one.
type place struct {
	task                      *state.Task
	included, below, describe map[*state.Task]bool
}

// writeWorkflow lists every task of the run as it stands to t, and gives the summaries of those that t builds on.
func writeWorkflow(p *page, r *state.Run, t *state.Task) {
	included := includedIn(r, t)
	at := place{task: t, included: setOf(included), below: setOf(r.Below(t))}
	at.describe = setOf(at.nearest(r))
	if len(r.Tasks) > 1 {
		p.section("The whole workflow", "Each task has its own agent or command, so leave the others' work to them.",
			strings.Join(lists.Map(r.Tasks, at.line), "\n"))
	}
	if len(included) > mostUpstream && !t.FollowsUp() {
		included = r.Nearest(t, r.Dependencies, (*state.Task).PassesOn)
	}
	p.section("Upstream tasks, whose results are in the checkout", lists.Map(included, func(u *state.Task) string {
		return strings.TrimSpace(heading(u) + "\n" + u.Output.Summary)
	})...)
}

// includedIn returns the finished tasks whose work t's checkout has.
func includedIn(r *state.Run, t *state.Task) []*state.Task {
	if t.Shares() || t.FollowsUp() && t.Work.Baseline == t.Work.StartedOn { // a follow-up may have started afresh
		return lists.Without(r.Accepted(), t)
	}
	return lists.Keep(r.Above(t), (*state.Task).PassesOn)
}

func setOf(tasks []*state.Task) map[*state.Task]bool {
	set := make(map[*state.Task]bool, len(tasks))
	for _, t := range tasks {
		set[t] = true
	}
	return set
}

// nearest picks the tasks whose work matters most to this one's and is not in its checkout: those that come right after it,
// and then its neighbours in the workflow's order.
func (at place) nearest(r *state.Run) []*state.Task {
	own, distance := slices.Index(r.Tasks, at.task), map[*state.Task]int{}
	for n, u := range r.Tasks {
		distance[u] = max(n-own, own-n)
	}
	for _, u := range lists.First(r.Dependents(at.task), mostDescribed/2) {
		distance[u] = 0
	}
	others := lists.Keep(r.Tasks, func(u *state.Task) bool {
		return u != at.task && !at.included[u] && !u.FollowsUp() && (!u.Over() || u.PassesOn())
	})
	slices.SortStableFunc(others, func(a, b *state.Task) int { return distance[a] - distance[b] })
	return lists.First(others, mostDescribed)
}

func (at place) line(u *state.Task) string {
	line := fmt.Sprintf("- Task %d, %.80q", u.ID, u.Plan.Title)
	if len(u.Plan.Dependencies) > 0 {
		line += " (after " + ranges(u.Plan.Dependencies) + ")"
	}
	line += ": " + at.relation(u)
	if at.describe[u] {
		line += "\n  " + purpose(u.Plan)
	}
	return line
}

func (at place) relation(u *state.Task) string {
	switch {
	case u == at.task:
		return "the task below."
	case at.included[u]:
		return "done, and in the checkout."
	case u.PassesOn():
		return "done, but not in the checkout."
	case u.Over():
		return string(u.State()) + ", and not part of the result."
	case at.below[u]:
		return "will build on this task."
	case u.Shares():
		return "shares this branch."
	}
	return "independent, and not in the checkout."
}

// purpose says what a task does, by its first stage with an agent or else its first command.
func purpose(t *plan.Task) string {
	at := slices.IndexFunc(t.Stages, plan.Stage.HasAgent)
	if at < 0 {
		at = max(0, slices.IndexFunc(t.Stages, func(s plan.Stage) bool { return s.Kind == plan.RunStage }))
	}
	return excerpt(t.Stages[at])
}

// excerpt quotes the start of a stage's text on one line, so that it can't be taken for the reader's own task.
func excerpt(stage plan.Stage) string {
	text := strings.Join(strings.Fields(stage.Text), " ")
	if start := fmt.Sprintf("%.*s", longestExcerpt, text); start != text {
		text = start + "…"
	}
	switch {
	case stage.HasAgent():
		return "Its agent is told: " + strconv.Quote(text)
	case stage.Kind == plan.RunStage:
		return "It runs: " + strconv.Quote(text)
	}
	return "A person reviews."
}

// ranges lists ids in few words, since a task may depend on hundreds: "1, 2, 5 to 499".
func ranges(ids []workflow.TaskID) string {
	var words []string
	for ids = slices.Sorted(slices.Values(ids)); len(ids) > 0; {
		run := 1
		for run < len(ids) && ids[run] == ids[run-1]+1 {
			run++
		}
		if run < 3 {
			words, ids = append(words, fmt.Sprint(ids[0])), ids[1:]
		} else {
			words, ids = append(words, fmt.Sprint(ids[0], " to ", ids[run-1])), ids[run:]
		}
	}
	return strings.Join(words, ", ")
}
