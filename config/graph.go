package config

import (
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// graph checks how tasks depend on each other.
type graph struct {
	tasks   map[workflow.TaskID]*task
	path    []workflow.TaskID // from where the search began
	visited map[workflow.TaskID]bool
}

func checkGraph(tasks []task) {
	g := graph{tasks: map[workflow.TaskID]*task{}, visited: map[workflow.TaskID]bool{}}
	for i, t := range tasks {
		if first, repeated := g.tasks[t.ID]; repeated {
			id := t.written.get("id")
			id.fault(id.line, "The id `%d` is used twice; the first is on line %d.", t.ID, first.written.get("id").line+id.offset)
		} else if t.ID != 0 {
			g.tasks[t.ID] = &tasks[i]
		}
	}
	for i, t := range tasks {
		if g.tasks[t.ID] != &tasks[i] || !g.visited[t.ID] {
			g.visit(&tasks[i])
		}
	}
}

func (g *graph) visit(t *task) {
	g.visited[t.ID], g.path = true, append(g.path, t.ID)
	for i, id := range t.Dependencies {
		need := t.needs[i]
		if need.full() {
			break
		}
		switch start := slices.Index(g.path, id); {
		case id == t.ID:
			need.fault(need.line, "Task %d depends on itself, a cycle: %s.", id, arrows([]workflow.TaskID{id, id}))
		case g.tasks[id] == nil:
			need.wrong("names task `%d`, which does not exist.%s", id, g.nearest(id, t.ID))
		case start >= 0:
			need.fault(need.line, "These tasks wait for each other in a cycle: %s.", arrows(append(slices.Clone(g.path[start:]), id)))
		case !g.visited[id]:
			g.visit(g.tasks[id])
		}
	}
	g.path = g.path[:len(g.path)-1]
}

func (g *graph) nearest(wrong, own workflow.TaskID) string {
	distance := func(id workflow.TaskID) workflow.TaskID { return max(id-wrong, wrong-id) }
	var best workflow.TaskID
	for id := range g.tasks {
		if id != own && (best == 0 || distance(id) < distance(best) || distance(id) == distance(best) && id < best) {
			best = id
		}
	}
	if best == 0 {
		return ""
	}
	return didYouMean(strconv.Itoa(int(best)))
}

func arrows(path []workflow.TaskID) string {
	return strings.Join(lists.Map(path, func(id workflow.TaskID) string { return strconv.Itoa(int(id)) }), " → ")
}
