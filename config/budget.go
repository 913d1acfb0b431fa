package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Meters says which costs of an agent's work can be measured.
type Meters struct{ USD, Tokens bool }

// Measured returns the parts of a budget that can be measured.
func (m Meters) Measured(b workflow.Budget) (parts workflow.Budget) {
	if m.USD {
		parts.USD = b.USD
	}
	if m.Tokens {
		parts.Tokens = b.Tokens
	}
	return parts
}

// MetersOf says which parts of a budget can be enforced for an agent with its model.
func (d Defaults) MetersOf(agent plan.Agent) Meters {
	own := d.Agents[agent.Name]
	known, declared := builtInMeters[agent.Name], own.Meters
	known.USD = known.USD && ClaudeKnowsPrice(own.Provider.Kind, cmp.Or(agent.Model, own.Model))
	return Meters{USD: known.USD || declared.USD, Tokens: known.Tokens || declared.Tokens}
}

// readMeters reads what the operator says that an agent reports. Sluice counts the tokens of one that has an API.
func readMeters(agent object) Meters {
	reports := each(agent.get("reports"), func(f field) string { return f.oneOf(budgetShape.fields...) })
	return Meters{USD: slices.Contains(reports, "usd"), Tokens: slices.Contains(reports, "tokens") || agent.get("api").present()}
}

func (f field) budget() workflow.Budget {
	if !f.present() {
		return workflow.Budget{}
	}
	if !f.is(yaml.MappingNode) || len(f.node.Content) == 0 {
		f.wrong("must name `usd`, `tokens` or both, as in `{usd: 5, tokens: 2000000}`.")
		return workflow.Budget{}
	}
	o, _ := f.object(budgetShape)
	return workflow.Budget{USD: o.get("usd").dollars(), Tokens: o.get("tokens").tokens()}
}

// tokens reads a count that may be written as 2,000,000 or 2_000_000.
func (f field) tokens() int64 {
	if f.is(yaml.ScalarNode) && textutil.Ungrouped(f.node.Value) != f.node.Value {
		f.node = &yaml.Node{Kind: yaml.ScalarNode, Value: textutil.Ungrouped(f.node.Value)}
	}
	return f.positive(63)
}

func (f field) dollars() (usd float64) {
	const most = 1e9
	f.matching(func(word string) bool {
		if parsed, _ := strconv.ParseFloat(strings.TrimPrefix(word, "$"), 64); parsed > 0 && parsed <= most {
			usd = parsed
		}
		return usd > 0
	}, "a number of dollars above zero, such as `5` or `0.50`")
	return usd
}

// budgetedAgents lists the agents to which a budget for these tasks applies, each once for each way to measure it.
func (r *reader) budgetedAgents(tasks ...plan.Task) []plan.Agent {
	agents := []plan.Agent{r.plan.Resolver}
	for _, t := range tasks {
		for _, stage := range t.Stages {
			agents = append(agents, stage.Agent, stage.Lead)
		}
	}
	type measured struct {
		name string
		Meters
	}
	seen := map[measured]bool{}
	agents = slices.DeleteFunc(agents, func(agent plan.Agent) bool {
		key := measured{agent.Name, r.Operator.MetersOf(agent)}
		repeated := seen[key]
		seen[key] = true
		return repeated || agent.Name == ""
	})
	slices.SortStableFunc(agents, func(a, b plan.Agent) int { return cmp.Compare(a.Name, b.Name) })
	return agents
}

// checkBudget refuses a budget that can't be measured for one of the agents, since it would only seem to be a limit.
func (r *reader) checkBudget(written field, budget workflow.Budget, agents []plan.Agent) {
	for _, agent := range agents {
		meters, name := r.Operator.MetersOf(agent), textutil.Ticked(agent.Name)
		switch {
		case budget != workflow.Budget{} && meters == Meters{}:
			written.wrong("can't be measured for the agent %s, which reports neither tokens nor money. Choose another agent, or remove the budget.", name)
		case budget.USD > 0 && !meters.USD && builtInMeters[agent.Name].USD:
			written.wrong("in `usd` can't be measured for the agent %s, which knows no price for its model. Set `tokens` instead, or choose another model.", name)
		case budget.USD > 0 && !meters.USD:
			written.wrong("in `usd` can't be measured for the agent %s, which reports no money while it works. Set `tokens` instead, or choose another agent.", name)
		case budget.Tokens > 0 && !meters.Tokens:
			written.wrong("in `tokens` can't be measured for the agent %s, which reports none. Set `usd` instead, or choose another agent.", name)
		}
	}
}

// resolveBudget checks the workflow's budget once its tasks are known. The operator's default was not chosen for
// these agents, so only the parts that can be measured for one of them are kept. Each agent needs at least one.
func (r *reader) resolveBudget() {
	agents := r.budgetedAgents(r.plan.Tasks...)
	if r.budget.present() {
		r.checkBudget(r.budget, r.plan.Budget, agents)
		return
	}
	whole := r.plan.Budget
	if whole == (workflow.Budget{}) || len(agents) == 0 {
		return
	}
	r.plan.Budget = workflow.Budget{}
	for _, agent := range agents {
		meters := r.Operator.MetersOf(agent)
		parts := meters.Measured(whole)
		if r.plan.Budget = workflow.Overlaid(r.plan.Budget, parts); parts == (workflow.Budget{}) {
			r.fault(0, "The operator's default `budget` can't be measured for the agent %s. %s", textutil.Ticked(agent.Name), meters.remedy())
		}
	}
}

func (m Meters) remedy() string {
	switch {
	case m.Tokens:
		return "Set a `budget` in `tokens`, here or in `" + SettingsFile + "`, or choose another agent."
	case m.USD:
		return "Set a `budget` in `usd`, here or in `" + SettingsFile + "`, or choose another agent."
	}
	return "Choose another agent, or ask the operator to say in its settings what it `reports`."
}

// anyRepo stands in `repoBudgets` for each repository that is not named.
const anyRepo = "*"

func (f field) repoBudgets() map[string]workflow.Budget {
	var budgets map[string]workflow.Budget
	for _, entry := range f.entries() {
		if entry.name != anyRepo && !repoName.MatchString(entry.name) {
			entry.wrong("must be `owner/name`, or `\"*\"` for each other repository.")
		}
		if budgets == nil {
			budgets = map[string]workflow.Budget{}
		}
		budgets[strings.ToLower(entry.name)] = entry.budget()
	}
	return budgets
}

// RepoBudget is the most that the repository, named owner/name, may spend in a month.
func (s Server) RepoBudget(name string) workflow.Budget {
	return cmp.Or(s.RepoBudgets[strings.ToLower(name)], s.RepoBudgets[anyRepo])
}
