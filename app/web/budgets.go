package web

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/gh/view"
	"sluice/runner/board"
	"sluice/runner/spend"
	"sluice/workflow"
)

// Budgets are the operator's limits for a month.
type Budgets struct {
	Server workflow.Budget
	OfRepo func(name string) workflow.Budget // nil if there are none
}

// figures sets a month's spend beside its limits. The server's is about every repository, so only the operator sees that.
func (b Budgets) figures(month spend.Month, viewer Viewer, repos []workflow.Repo) g.Node {
	var all g.Group
	add := func(whose string, balance workflow.Balance) {
		var note string
		if balance.Empty() {
			note = "used up"
		}
		if balance.Budget.USD > 0 {
			all = append(all, figure("Budget of "+whose, board.Dollars(balance.Spent.USD)+" of "+board.Dollars(balance.Budget.USD), note))
		}
		if balance.Budget.Tokens > 0 {
			all = append(all, figure("Tokens of "+whose, view.Amount(balance.Spent.Tokens)+" of "+view.Amount(balance.Budget.Tokens), note))
		}
	}
	if viewer.SeesAll {
		add("the server", workflow.Balance{Budget: b.Server, Spent: month.Server})
	}
	for _, repo := range repos {
		if name := repo.FullName(); b.OfRepo != nil {
			add(name, workflow.Balance{Budget: b.OfRepo(name), Spent: month.Repos[repo.ID]})
		}
	}
	return g.If(len(all) > 0, h.Dl(h.Class("totals"), all))
}
