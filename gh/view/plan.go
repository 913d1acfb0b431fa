package view

import (
	"fmt"

	"sluice/workflow/effect"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// MaxDraft is the longest plan, in bytes. A plan is never shortened, since what a writer
// submits must be what they saw.
const MaxDraft = 24_000

// PlanKey marks the comment of the plan with that number.
func PlanKey(number int) string { return fmt.Sprint("plan/", number) }

// Plan shows a plan with its graph.
func (v View) Plan(n effect.PlanNotice) string {
	run := new(state.Issue).AddRun(n.Plan, plan.Background{}, state.Submission{}) // only to draw its graph
	log := v.LogURL(v.Issue.PlannerSubject())
	return write(log, func(p *page) {
		p.add("## Plan", joined(" ", call(n.To), "This workflow is valid and has "+counted(len(run.Tasks), "task")+". Nothing has run."))
		p.add(p.quote(n.Summary))
		p.add(v.of(run).graph(p)...)
		p.add(codeIn("yaml", n.Draft.YAML))
		p.add("- Run it: `/submit --plan`\n- Have it revised: `/plan GUIDANCE`\n- Change it yourself: copy it into the issue, and comment `/submit`")
		p.add(joined(" · ", around("Planning cost: ", cost(n.Cost), ""), link("Log", log)))
	})
}
