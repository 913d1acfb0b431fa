package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// builtInMeters has a row for each profile in package agent, which this one can't import.
//
// Every built-in agent reaches its model through Sluice, which counts the tokens. Only Claude
// Code prices each call. OpenCode says what a turn cost when it is over, which is too late to stop it.
var builtInMeters = map[string]Meters{
	"claude": {USD: true, Tokens: true}, "opencode": {Tokens: true}, "codex": {Tokens: true}, "gemini": {Tokens: true},
}

var builtInAgents = slices.Sorted(maps.Keys(builtInMeters))

// defaultAgent is the default where the operator names none.
const defaultAgent = "claude"

// ScriptedAgent is the demo's agent. It is known only on a server whose default it is.
const ScriptedAgent = "scripted"

// Defaults is what the operator decides for every workflow. The zero value is usable.
type Defaults struct {
	Agent    string           // empty: claude
	Agents   map[string]Agent // in the operator's settings
	Workflow Fields
}

// AgentNames lists the built-in agents and the operator's own, sorted.
func (d Defaults) AgentNames() []string {
	names := slices.AppendSeq(slices.Clone(builtInAgents), maps.Keys(d.Agents))
	if d.Agent == ScriptedAgent {
		names = append(names, ScriptedAgent)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fields are a workflow's own fields as one level sets them. A zero field is left to the level above.
type Fields struct {
	Name               string
	BaseRef            string
	ExecutionMode      string
	MaxConcurrency     int
	WorkAhead          *bool
	TaskAutoAccepted   string
	DagAutoAccepted    string
	Queue              string
	Agent              plan.Agent
	MergeConflictAgent string
	Verify             string // a command, or none
	Review             string // a true flag, what to look for, or none
	Budget             workflow.Budget
	Reviewers          []string
	RemindAfter        time.Duration
}

const (
	sharedWorkspace = "shared-workspace"
	none            = "none"
	always          = "always"
)

var queueName = regexp.MustCompile(`^.{1,100}$`)

func readFields(o object, agents []string) Fields {
	return Fields{
		Name:               o.get("name").label(),
		BaseRef:            o.get("baseRef").matching(isRefName, "the name of a branch, a tag or a commit"),
		ExecutionMode:      o.get("executionMode").oneOf("isolated-branches", sharedWorkspace),
		MaxConcurrency:     o.get("maxConcurrency").count(),
		WorkAhead:          o.get("workAhead").setFlag(),
		TaskAutoAccepted:   o.get("taskAutoAccepted").oneOf(always, none),
		DagAutoAccepted:    o.get("dagAutoAccepted").oneOf("done", none),
		Queue:              strings.ToLower(o.get("queue").matching(queueName.MatchString, "a name of at most 100 characters")),
		Agent:              readAgent(o, agents),
		MergeConflictAgent: o.get("mergeConflictAgent").agent(agents),
		Verify:             o.get("verify").verify(),
		Review:             o.get("review").review(agents),
		Budget:             o.get("budget").budget(),
		Reviewers:          o.get("reviewers").reviewers(),
		RemindAfter:        o.get("remindAfter").remindAfter(),
	}
}

// over fills f's zero fields from the level above. The agent is inherited through [agentLevels] instead.
func (f Fields) over(above Fields) Fields {
	if f.Reviewers == nil {
		f.Reviewers = above.Reviewers
	}
	return Fields{
		Name:               cmp.Or(f.Name, above.Name),
		BaseRef:            cmp.Or(f.BaseRef, above.BaseRef),
		ExecutionMode:      cmp.Or(f.ExecutionMode, above.ExecutionMode),
		MaxConcurrency:     cmp.Or(f.MaxConcurrency, above.MaxConcurrency),
		WorkAhead:          cmp.Or(f.WorkAhead, above.WorkAhead),
		TaskAutoAccepted:   cmp.Or(f.TaskAutoAccepted, above.TaskAutoAccepted),
		DagAutoAccepted:    cmp.Or(f.DagAutoAccepted, above.DagAutoAccepted),
		Queue:              cmp.Or(f.Queue, above.Queue),
		MergeConflictAgent: cmp.Or(f.MergeConflictAgent, above.MergeConflictAgent),
		Verify:             cmp.Or(f.Verify, above.Verify),
		Review:             cmp.Or(f.Review, above.Review),
		Budget:             cmp.Or(f.Budget, above.Budget),
		Reviewers:          f.Reviewers,
		RemindAfter:        cmp.Or(f.RemindAfter, above.RemindAfter),
	}
}

func readAgent(o object, agents []string) plan.Agent {
	return plan.Agent{
		Name:   o.get("agent").agent(agents),
		Model:  o.get("model").model(),
		Effort: strings.ToLower(o.get("effort").word()),
	}
}

// model reads a model's name. Its length is limited, since agents get it in a variable or an argument.
func (f field) model() string {
	name := f.word()
	if len(name) > 1000 {
		f.wrong("is longer than 1,000 bytes, the limit.")
	}
	return name
}

func (f field) agent(known []string) string {
	name := f.word()
	if i := indexFold(known, name); i >= 0 {
		return known[i]
	}
	if name != "" {
		f.wrong("names an unknown agent, %s.%s Choose %s.", textutil.Ticked(name), f.suggest(name, known), textutil.Either(known))
	}
	return ""
}

// agentLevels holds each level's choice of agent, from the operator's down to the most specific.
type agentLevels []plan.Agent

func (l agentLevels) then(choice plan.Agent) agentLevels { return append(slices.Clip(l), choice) }

// agent returns the last agent that was named. A model or an effort applies only if it was set for that agent.
func (l agentLevels) agent() plan.Agent {
	var chosen plan.Agent
	for _, level := range l {
		chosen.Name = cmp.Or(level.Name, chosen.Name)
	}
	current := ""
	for _, level := range l {
		if current = cmp.Or(level.Name, current); current == chosen.Name {
			chosen.Model, chosen.Effort = cmp.Or(level.Model, chosen.Model), cmp.Or(level.Effort, chosen.Effort)
		}
	}
	return chosen
}
