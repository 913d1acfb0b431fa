package pages

import (
	"html"
	"regexp"
	"strings"
)

// Mermaid's own default limits.
const (
	maxChartBytes = 50_000
	maxChartEdges = 500
)

// A flowchart is the simple kind of Mermaid diagram that the pages can draw.
type flowchart struct {
	downward bool
	nodes    []*chartNode
	byID     map[string]*chartNode
	edges    [][2]*chartNode
	classes  map[string]map[string]string // name -> property -> colour
}

type chartNode struct {
	lines []string // none for a bend in an edge
	class string
	from  []*chartNode
	layer int
	// along runs with the arrows, and across is at right angles to them. Both give the centre.
	along, across float64
}

const nodeSyntax = `(\w+)(?:\["([^"]*)"\])?(?::::([\w-]+))?`

var (
	chartHeader = regexp.MustCompile(`^flowchart\s+(LR|TD|TB)$`)
	chartLine   = regexp.MustCompile(`^` + nodeSyntax + `(?:\s*-->\s*` + nodeSyntax + `)?$`)
	classLine   = regexp.MustCompile(`^classDef\s+([\w-]+)\s+(.+)$`)
	classColour = regexp.MustCompile(`(fill|stroke|color):\s*(#[0-9a-fA-F]{3,8})`)
	entityCode  = regexp.MustCompile(`#(\d+);|#(\w+);`)
	lineBreak   = regexp.MustCompile(`<br\s*/?>`)
)

// parseFlowchart reports false for any Mermaid that it could not draw faithfully.
func parseFlowchart(source string) (*flowchart, bool) {
	first, rest, _ := strings.Cut(strings.TrimSpace(source), "\n")
	header := chartHeader.FindStringSubmatch(strings.TrimSpace(first))
	if header == nil || len(source) > maxChartBytes {
		return nil, false
	}
	c := &flowchart{downward: header[1] != "LR", byID: map[string]*chartNode{}, classes: map[string]map[string]string{}}
	for line := range strings.Lines(rest) {
		if !c.parseLine(strings.TrimSuffix(strings.TrimSpace(line), ";")) {
			return nil, false
		}
	}
	return c, len(c.nodes) > 0 && len(c.edges) <= maxChartEdges && c.assignLayers()
}

func (c *flowchart) parseLine(line string) bool {
	if m := classLine.FindStringSubmatch(line); m != nil {
		c.classes[m[1]] = map[string]string{}
		for _, colour := range classColour.FindAllStringSubmatch(m[2], -1) {
			c.classes[m[1]][colour[1]] = colour[2]
		}
		return true
	}
	if m := chartLine.FindStringSubmatch(line); m != nil {
		from := c.node(m[1], m[2], m[3])
		if m[4] != "" {
			c.edges = append(c.edges, [2]*chartNode{from, c.node(m[4], m[5], m[6])})
		}
		return true
	}
	return line == "" || strings.HasPrefix(line, "%%")
}

func (c *flowchart) node(id, text, class string) *chartNode {
	node := c.byID[id]
	if node == nil {
		node = &chartNode{lines: []string{id}}
		c.byID[id] = node
		c.nodes = append(c.nodes, node)
	}
	if text != "" {
		node.lines = nil
		for _, line := range lineBreak.Split(text, -1) {
			node.lines = append(node.lines, wrap(entityCode.ReplaceAllStringFunc(line, decodeEntity))...)
		}
	}
	if class != "" {
		node.class = class
	}
	return node
}

// decodeEntity reads Mermaid's #35; and #quot;.
func decodeEntity(code string) string {
	if code[1] > '9' {
		code = code[1:]
	}
	return html.UnescapeString("&" + code)
}

func wrap(text string) []string {
	const width = 24
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		if last := &lines[len(lines)-1]; *last == "" || len([]rune(*last+word)) < width {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// assignLayers puts each node one layer past its furthest source, which a cycle makes impossible.
func (c *flowchart) assignLayers() bool {
	for range len(c.edges) + 1 {
		moved := false
		for _, edge := range c.edges {
			if from, to := edge[0], edge[1]; to.layer <= from.layer {
				to.layer, moved = from.layer+1, true
			}
		}
		if !moved {
			return true
		}
	}
	return false
}
