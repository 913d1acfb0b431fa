package pages

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf8"
)

// Sizes in pixels.
const (
	letterWidth = 7.4
	lineHeight  = 18
	padding     = 11
	layerGap    = 48
	nodeGap     = 16
	arrowLength = 7
)

// svg draws the chart in layers, with every box the same size.
func (c *flowchart) svg() string {
	var width, height float64
	for _, node := range c.nodes {
		height = max(height, float64(len(node.lines)*lineHeight+2*padding))
		for _, line := range node.lines {
			width = max(width, float64(utf8.RuneCountInString(line))*letterWidth+2*padding)
		}
	}
	length, breadth := c.orient(width, height)
	layers, steps := c.route()
	along, across := place(layers, length, breadth)
	totalWidth, totalHeight := c.orient(along, across)

	var out strings.Builder
	fmt.Fprintf(&out, `<div class="chart"><svg role="img" aria-label="Flowchart" width="%.0f" viewBox="-2 -2 %.0f %.0f">`,
		totalWidth+4, totalWidth+4, totalHeight+4)
	for _, step := range steps {
		c.drawEdge(&out, step[0], step[1], length)
	}
	for _, node := range c.nodes {
		c.drawNode(&out, node, width, height)
	}
	return out.String() + `</svg></div>`
}

// orient turns along and across into x and y, and back.
func (c *flowchart) orient(a, b float64) (float64, float64) {
	if c.downward {
		return b, a
	}
	return a, b
}

// route gives an edge a bend in each layer that it skips, so that it passes between the boxes.
// The edges of one source share their bends.
func (c *flowchart) route() (layers [][]*chartNode, steps [][2]*chartNode) {
	add := func(node *chartNode) {
		for len(layers) <= node.layer {
			layers = append(layers, nil)
		}
		layers[node.layer] = append(layers[node.layer], node)
	}
	for _, node := range c.nodes {
		add(node)
	}
	bendAfter := map[*chartNode]*chartNode{}
	for _, edge := range c.edges {
		last, target := edge[0], edge[1]
		for last.layer+1 < target.layer {
			if bendAfter[last] == nil {
				bendAfter[last] = &chartNode{layer: last.layer + 1, from: []*chartNode{last}}
				add(bendAfter[last])
				steps = append(steps, [2]*chartNode{last, bendAfter[last]})
			}
			last = bendAfter[last]
		}
		target.from = append(target.from, last)
		steps = append(steps, [2]*chartNode{last, target})
	}
	return layers, steps
}

// place centres each layer, with its nodes in the order of their sources, and returns the whole size.
func place(layers [][]*chartNode, length, breadth float64) (along, across float64) {
	for i, layer := range layers {
		for _, node := range layer {
			for _, source := range node.from {
				node.across += source.across / float64(len(node.from))
			}
		}
		slices.SortStableFunc(layer, func(a, b *chartNode) int { return cmp.Compare(a.across, b.across) })
		used := -float64(nodeGap)
		for _, node := range layer {
			size := breadth
			if node.lines == nil {
				size = 0
			}
			node.along, node.across = float64(i)*(length+layerGap)+length/2, used+nodeGap+size/2
			used += nodeGap + size
		}
		for _, node := range layer {
			node.across -= used / 2
		}
		across = max(across, used)
	}
	for _, node := range slices.Concat(layers...) {
		node.across += across / 2
	}
	return float64(len(layers))*(length+layerGap) - layerGap, across
}

func (c *flowchart) drawEdge(out *strings.Builder, from, to *chartNode, length float64) {
	point := func(along, across float64) string {
		x, y := c.orient(along, across)
		return fmt.Sprintf("%.0f,%.0f", x, y)
	}
	start, tip := from.along+length/2, to.along-length/2
	end, middle := tip-arrowLength, (start+tip)/2
	fmt.Fprintf(out, `<path d="M%s C%s %s %s L%s"/>`, point(start, from.across),
		point(middle, from.across), point(middle-arrowLength, to.across), point(end, to.across), point(tip, to.across))
	if to.lines == nil {
		fmt.Fprintf(out, `<path d="M%s L%s"/>`, point(tip, to.across), point(tip+length, to.across))
		return
	}
	fmt.Fprintf(out, `<polygon points="%s %s %s"/>`, point(tip, to.across), point(end, to.across-4), point(end, to.across+4))
}

func (c *flowchart) drawNode(out *strings.Builder, node *chartNode, width, height float64) {
	x, y := c.orient(node.along, node.across)
	colours := c.classes[node.class]
	fmt.Fprintf(out, `<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" rx="8" fill="%s" stroke="%s"/>`,
		x-width/2, y-height/2, width, height, cmp.Or(colours["fill"], "#f6f8fa"), cmp.Or(colours["stroke"], "#8c959f"))
	for i, line := range node.lines {
		fmt.Fprintf(out, `<text x="%.0f" y="%.0f" fill="%s">%s</text>`,
			x, y+float64(2*i+1-len(node.lines))*lineHeight/2, cmp.Or(colours["color"], "#1f2328"), html.EscapeString(line))
	}
}
