package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/lists"
)

// Mermaid stops at 500 edges and 50,000 characters, and a reader well before that.
const (
	maxNodes = 40
	maxEdges = 200
)

// graph draws the most urgent tasks, coloured by state, and says what it left out. One task is no graph.
func (r runView) graph(p *page) []string {
	if r.run.Single() {
		return nil
	}
	tasks := r.run.Tasks
	var leftOut string
	if limit := min(maxNodes, p.items); len(tasks) > limit {
		tasks = byUrgency(tasks)[:limit]
		leftOut = fmt.Sprintf("The graph shows the %d most urgent of %d tasks.", limit, len(r.run.Tasks))
	}

	var nodes, edges []string
	var tones []tone
	for _, t := range tasks {
		tone := looks[r.state(t)].tone
		tones = lists.Union(tones, tone)
		nodes = append(nodes, fmt.Sprintf(`t%d["%d: %s"]:::%s`, t.ID, t.ID, mermaidText(caption(t.Plan.Title, 40)), tone.name))
		for _, from := range t.Plan.Dependencies {
			if slices.Contains(tasks, r.run.Task(from)) {
				edges = append(edges, fmt.Sprintf("t%d --> t%d", from, t.ID))
			}
		}
	}
	if len(edges) > maxEdges {
		leftOut = joined(" ", leftOut, fmt.Sprintf("Only %d of the %d arrows are drawn.", maxEdges, len(edges)))
		edges = edges[:maxEdges]
	}
	classes := lists.Map(tones, func(t tone) string {
		return fmt.Sprintf("classDef %s fill:%s,stroke:%s,color:#1f2328", t.name, t.fill, t.stroke)
	})
	lines := slices.Concat([]string{"flowchart LR"}, nodes, edges, classes)
	return []string{fenced("mermaid", strings.Join(lines, "\n  ")), leftOut}
}

// mermaidText writes all but words and the plainest punctuation as entity codes.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-/?!'", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// Mermaid finds this keyword even inside quotes.
	return strings.ReplaceAll(out.String(), "direction ", "direction#32;")
}
