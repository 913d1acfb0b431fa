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

// writeWorkflow lists every task of the run as it stands to t, and gives the summaries of those that t builds on.
func writeWorkflow(p *page, r *state.Run, t *state.Task) {
	included := includedIn(r, t)
	if len(r.Tasks) > 1 {
		p.section("The whole workflow", append(taskLists(r, t, setOf(included)), "Leave the other tasks' work to them.")...)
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

// taskLists puts each task under the first heading that fits it.
func taskLists(r *state.Run, t *state.Task, included map[*state.Task]bool) (texts []string) {
	below, described, rest := setOf(r.Below(t)), setOf(nearest(r, t, included)), r.Tasks
	add := func(heading string, fits func(*state.Task) bool) {
		lines := lists.Map(lists.Keep(rest, fits), func(u *state.Task) string { return taskLine(u, described[u]) })
		if rest = slices.DeleteFunc(slices.Clone(rest), fits); len(lines) > 0 {
			texts = append(texts, heading+"\n"+strings.Join(lines, "\n"))
		}
	}
	add("Done, and in the checkout:", func(u *state.Task) bool { return included[u] })
	add("This task:", func(u *state.Task) bool { return u == t })
	add("Done, but not in the checkout:", (*state.Task).PassesOn)
	add("Dropped, so not part of the result:", (*state.Task).Over)
	add("Will build on this task:", func(u *state.Task) bool { return below[u] })
	add("Not done yet, and on the same branch:", (*state.Task).Shares)
	add("Independent of this task, and not in the checkout:", func(*state.Task) bool { return true })
	return texts
}

// nearest picks the tasks whose work matters most to t's and is not in its checkout: those that come right after it,
// and then its neighbours in the workflow's order.
func nearest(r *state.Run, t *state.Task, included map[*state.Task]bool) []*state.Task {
	own, distance := slices.Index(r.Tasks, t), map[*state.Task]int{}
	for n, u := range r.Tasks {
		distance[u] = max(n-own, own-n)
	}
	for _, u := range lists.First(r.Dependents(t), mostDescribed/2) {
		distance[u] = 0
	}
	others := lists.Keep(r.Tasks, func(u *state.Task) bool {
		return u != t && !included[u] && !u.FollowsUp() && (!u.Over() || u.PassesOn())
	})
	slices.SortStableFunc(others, func(a, b *state.Task) int { return distance[a] - distance[b] })
	return lists.First(others, mostDescribed)
}

func taskLine(t *state.Task, described bool) string {
	line := fmt.Sprintf("- Task %d, %.80q", t.ID, t.Plan.Title)
	if len(t.Plan.Dependencies) > 0 {
		line += ", after " + ranges(t.Plan.Dependencies)
	}
	if described {
		line += ". " + purpose(t.Plan)
	}
	return line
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
