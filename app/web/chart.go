package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// chart gives a heading to a drawing, which is nil if there is nothing to draw.
func chart(name, class string, drawing g.Node) g.Node {
	if drawing == nil {
		drawing = h.P(h.Class("faint"), g.Text("None in this month."))
	}
	return h.Section(h.Class("panel "+class), h.H2(g.Text(name)), drawing)
}

// dayChart has a column for each day of the month.
func dayChart(month time.Time, amounts []float64, say func(float64) string, tone string) g.Node {
	most := slices.Max(amounts)
	if most == 0 {
		return nil
	}
	var days g.Group
	for n, amount := range amounts {
		label := fmt.Sprintf("%s: %s", month.AddDate(0, 0, n).Format("Mon 2 Jan"), say(amount))
		days = append(days, h.Li(h.Data("label", label), g.If(amount > 0, h.TabIndex("0")),
			h.SVG(h.Role("img"), h.Aria("label", label), g.If(amount > 0,
				g.El("rect", h.Class(tone), h.Width("100%"), h.Height(percent(amount, most)), g.Attr("y", percent(most-amount, most)), g.Attr("rx", "2")))),
			h.Small(h.Aria("hidden", "true"), g.Textf("%d", n+1))))
	}
	return h.Div(h.Class("days"), h.Small(g.Text(say(most))), h.Ol(days))
}

type bar struct {
	name   string
	amount float64
	merged int64
}

// bars adds amounts up by name.
type bars map[string]bar

func (b bars) add(name string, amount float64, merged int64) {
	b[name] = bar{name, b[name].amount + amount, b[name].merged + merged}
}

func (b bars) byName() []bar {
	return slices.SortedFunc(maps.Values(b), func(x, y bar) int { return cmp.Compare(x.name, y.name) })
}

func (b bars) largestFirst() []bar {
	return slices.SortedStableFunc(slices.Values(b.byName()), func(x, y bar) int { return cmp.Compare(y.amount, x.amount) })
}

// barChart has a line for each bar. Its name is a link if address is not nil.
func barChart(all []bar, say func(float64) string, address func(name string) string, tone string) g.Node {
	if len(all) == 0 {
		return nil
	}
	most := slices.MaxFunc(all, func(x, y bar) int { return cmp.Compare(x.amount, y.amount) }).amount
	return h.Ol(h.Class("bars"), g.Map(all, func(b bar) g.Node {
		name := h.Span(g.Text(b.name))
		if address != nil {
			name = h.A(h.Href(address(b.name)), g.Text(b.name))
		}
		return h.Li(h.P(name, g.If(b.merged > 0, h.Small(g.Textf("%d merged", b.merged))), h.Strong(g.Text(say(b.amount)))),
			h.SVG(h.Aria("hidden", "true"), g.El("rect", h.Class(tone), h.Width(percent(b.amount, most)), h.Height("100%"), g.Attr("rx", "3"))))
	}))
}
