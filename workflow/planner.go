package workflow

import (
	"fmt"
	"strings"

	"sluice/workflow/command"
)

// keptDrafts is how many plans /submit --plan can still take: it takes the one that its author saw.
const keptDrafts = 3

// Planning is an issue's state of /plan. It belongs to no run.
type Planning struct {
	Asked  int     `json:"asked,omitzero"` // how often; the last is the number of the plan being made
	For    string  `json:"for,omitzero"`   // who waits for it; empty if none is being made
	Drafts []Draft `json:"drafts,omitzero"`
}

// Draft is a valid workflow that the planner wrote.
type Draft struct {
	Number int    `json:"number"`
	YAML   string `json:"yaml"`
}

// PlannerSubject names the planner's jobs and its log.
func (i *Issue) PlannerSubject() Subject { return Subject{Run: fmt.Sprint(i.Number, "-plan")} }

// PlanAsked is /plan. Wish is the issue read as a one-task workflow, which settles the planner's
// agent, budget and branch as it would a task's.
type PlanAsked struct {
	Origin   Origin
	Guidance string
	Wish     *Plan // nil if the repository's settings have faults
	Faults   []Fault
	Comments []Remark
	Settings []byte
}

// Study has a read-only agent write a workflow, and mend it until it is valid.
type Study struct {
	Ticket
	Site     Site   `json:"site"`
	Turn     Turn   `json:"turn"`
	BaseRef  string `json:"baseRef"`
	Settings []byte `json:"settings,omitzero"` // the repository's, which the workflow is checked with
}

// Studied is the outcome of [Study].
type Studied struct {
	Ticket
	YAML    string `json:"yaml,omitzero"`
	Plan    *Plan  `json:"plan,omitzero"`
	Summary string `json:"summary,omitzero"`
	Failure *Hold  `json:"failure,omitzero"`
	Cost    Cost   `json:"cost,omitzero"`
}

// PlanNotice is the comment that shows a plan.
type PlanNotice struct {
	To      string `json:"to"`
	Draft   Draft  `json:"draft"`
	Plan    *Plan  `json:"plan"`
	Summary string `json:"summary,omitzero"`
	Cost    Cost   `json:"cost,omitzero"`
}

func (Study) effect()      {}
func (PlanNotice) effect() {}

func (e PlanAsked) apply(s *step) {
	i, o := s.issue, e.Origin
	if !s.admit(o) {
		return
	}
	if e.Wish == nil {
		s.emit(Report{To: o.By, Faults: e.Faults, DryRun: true})
		return
	}
	s.stopPlanner()
	i.Planning.Asked++
	i.Planning.For = o.By
	task := e.Wish.Tasks[0]
	s.emit(Study{
		Ticket: s.plannerTicket(), BaseRef: e.Wish.BaseRef, Settings: e.Settings,
		Site: Site{AllowHosts: e.Wish.Policy.AllowHosts, Timeout: task.Timeout},
		Turn: Turn{Role: Planner, Agent: task.Agent, Allowance: e.Wish.Budget, Prompt: plannerPrompt(e, i.Planning.Drafts)},
	})
	s.acknowledge(o)
}

func (s *step) plannerTicket() Ticket {
	return Ticket{s.issue.PlannerSubject(), JobID(s.issue.Planning.Asked)}
}

func (s *step) stopPlanner() {
	if s.issue.Planning.For != "" {
		s.issue.Planning.For = ""
		s.emit(Signal{Ticket: s.plannerTicket()})
	}
}

// stopsPlanner reports whether a command means the planner: a bare /stop with no run to stop.
func (s *step) stopsPlanner(o Order) bool {
	return o.Command.Name == command.Stop && s.issue.Planning.For != "" && (s.run == nil || s.run.Decision != nil)
}

func (e Studied) apply(s *step) {
	p := &s.issue.Planning
	if p.For == "" || e.Ticket != s.plannerTicket() {
		return
	}
	to := p.For
	p.For = ""
	if e.Failure != nil {
		again := command.Command{Name: command.Plan}
		s.emit(Reply{Thread: s.issue.Number, To: to, Text: "There is no plan. " + e.Failure.Cause, Try: []string{again.String()}})
		return
	}
	draft := Draft{p.Asked, e.YAML}
	p.Drafts = appendLast(p.Drafts, draft, keptDrafts)
	s.emit(PlanNotice{to, draft, e.Plan, e.Summary, e.Cost})
}

const plannerRules = `You plan a change. Study the repository in this read-only checkout and the issue below, and divide the work into tasks for coding agents. Each task is done on its own branch, by an agent that sees the issue, its own prompt and the results of the tasks that it depends on. Tasks that do not depend on each other run at once, so they should not edit the same lines. Use as few tasks as make the change easy to review.

Reply with a few sentences for the reviewer, and then exactly one fenced yaml block of this form:

` + "```yaml" + `
verify: make test           # optional: must pass after each task, and on the merged result
tasks:
  - id: 1                   # a positive number, unique
    title: Specify it
    prompt: |               # all that the agent needs to know
      What to do, in which files.
    autoAccepted: none      # optional: a person reviews it before anything builds on it
  - id: 2
    title: Implement it
    dependencies: [1]
    prompt: What to do.
    verify: make check      # optional: in place of the workflow's; none if its work cannot pass yet
    criteria: [What must be true afterwards]   # optional
  - id: 3
    title: Format
    dependencies: [2]
    run: make format        # a shell command in place of a prompt
` + "```"

func plannerPrompt(e PlanAsked, earlier []Draft) string {
	var p page
	p.say(plannerRules)
	p.section("The issue", e.Wish.Tasks[0].Stages[0].Text)
	p.section("Comments on the issue", remarks(e.Comments)...)
	p.section("The `verify` of a workflow that names none", e.Wish.Verify)
	if len(earlier) > 0 {
		p.section("The last plan, which you are to revise", earlier[len(earlier)-1].YAML)
	}
	p.section("Guidance from "+e.Origin.By, e.Guidance)
	return p.text()
}

// WithFaults turns a planner's turn into one that mends what it wrote.
func (turn Turn) WithFaults(reply string, faults []Fault) Turn {
	var list strings.Builder
	for _, fault := range faults {
		fmt.Fprintf(&list, "- line %d: %s\n", fault.Line, fault.Message)
	}
	var p page
	p.section("Your last reply", reply)
	p.section("Its faults", list.String()+"\nReply again, with the whole workflow mended.")
	turn.Prompt += "\n" + p.text()
	return turn
}
