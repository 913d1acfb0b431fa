package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

const (
	maxTasks           = 500
	maxStages          = 50
	defaultConcurrency = 4
	defaultFixCI       = 2
	defaultRounds      = 20
	defaultTimeout     = 2 * time.Hour
)

// Submission is an issue as it stood when it was submitted, with everything needed to read it.
type Submission struct {
	Title, Body string
	Submitter   string // a login
	AsPrompt    bool   // /submit --prompt
	AllGated    bool   // /submit --task-auto-accepted none
	AllAuto     bool   // /submit --task-auto-accepted always

	Settings      []byte // of SettingsFile; nil if there is none
	Files         Files  // of the default branch, for templates; nil if there are none
	DefaultBranch string
	Operator      Defaults
}

// Result is a plan, or every fault that stands in its way.
type Result struct {
	Plan   *plan.Plan // nil if there are faults, and for a settings file
	Prose  string     // the body without the workflow; empty if the body is the prompt
	YAML   string     // the workflow's block, if there is one
	Faults []plan.Fault
	Err    error // is an error from Files. If it is set, no other field is.

	// BaseRef is the one that was named, if any, also when there are faults. Whether it exists is
	// for the caller to check.
	BaseRef     string
	BaseRefFile string
	BaseRefLine int
}

// MissingBaseRef is the fault to add if BaseRef does not exist. refs are some names that do.
func (r Result) MissingBaseRef(refs ...string) plan.Fault {
	return plan.Fault{File: r.BaseRefFile, Line: r.BaseRefLine, Message: "`baseRef` names " + textutil.Ticked(r.BaseRef) +
		", which is no branch, tag or commit of this repository." + new(source).suggest(r.BaseRef, refs)}
}

// ReadWorkflow reads the workflow in an issue. An issue without one is a workflow of one task.
func ReadWorkflow(submission Submission) Result {
	r := newReader(submission)
	if !r.fits(len(r.Body)) {
		return r.result()
	}
	body := textutil.Clean(r.Body)
	layout := scan(body)
	block, found := findBlock(layout)
	if r.AsPrompt || !found {
		if line := strayWorkflow(body, layout); line > 0 && !r.AsPrompt {
			r.fault(line, "This looks like a workflow, but is not in a YAML block. Put three backticks and `yaml` on a line above it, "+
				"and three backticks below it.")
		}
		r.readPrompt(visible(body, layout.Marks))
		return r.result()
	}
	r.offset = lineAt(body, block.TextStart) - 1
	if !block.Closed {
		r.fault(1, "The YAML block that starts here is never closed: end it with a line of three backticks.")
	}
	above, below := visible(body[:block.Start], layout.Marks), visible(body[block.End:], layout.Marks[block.End:])
	if cutShort(below) {
		r.fault(lineAt(block.Text, len(block.Text)), "These backticks end the YAML block, but tasks follow below them. "+
			"If they are part of a prompt, indent them with it, and put four backticks around the workflow.")
	}
	if root, ok := r.parse(block.Text); ok {
		r.readWorkflow(root)
	}
	result := r.result()
	result.YAML = block.Text
	result.Prose = strings.TrimSpace(strings.TrimSpace(above) + "\n\n" + strings.TrimLeft(below, "\n"))
	return result
}

// reader turns one submission into a plan.
type reader struct {
	Submission
	*source
	agents     []string
	repository repository
	template   *source // the template that the issue uses
	err        error

	fields      Fields // of all levels together
	agentLevels agentLevels
	baseRef     field
	budget      field // absent: the operator's, if any
	plan        plan.Plan
}

func newReader(submission Submission) *reader {
	r := &reader{Submission: submission, source: &source{}, template: &source{}, agents: submission.Operator.AgentNames()}
	r.Title = oneLine(Visible(r.Title))
	r.repository = readRepository(&source{file: SettingsFile}, r.Settings, r.agents)
	r.baseRef, r.budget = r.repository.get("baseRef"), r.repository.get("budget")
	r.fields = r.repository.fields.over(r.Operator.Workflow)
	r.agentLevels = agentLevels{{Name: cmp.Or(r.Operator.Agent, defaultAgent)}, r.Operator.Workflow.Agent, r.repository.fields.Agent}
	return r
}

// startPlan sets everything in the plan but its tasks. The fields of all levels must be merged by now.
func (r *reader) startPlan(queue string) {
	switch {
	case r.AllGated:
		r.fields.TaskAutoAccepted = none
	case r.AllAuto:
		r.fields.TaskAutoAccepted = always
	}
	r.plan = plan.Plan{
		Name:           cmp.Or(r.fields.Name, r.Title),
		BaseRef:        cmp.Or(r.fields.BaseRef, r.DefaultBranch),
		Shared:         r.fields.ExecutionMode == sharedWorkspace,
		MaxConcurrency: cmp.Or(r.fields.MaxConcurrency, defaultConcurrency),
		WorkAhead:      r.fields.WorkAhead != nil && *r.fields.WorkAhead,
		Gated:          r.fields.DagAutoAccepted == none,
		Policy:         r.repository.policy,
		Budget:         r.fields.Budget,
		Queue:          unlessNone(cmp.Or(r.fields.Queue, queue)),
		Verify:         unlessNone(r.fields.Verify),
		Review:         reviewStage(r.fields.Review, r.agentLevels.agent()),
		Reviewers:      r.fields.Reviewers,
		RemindAfter:    max(r.fields.RemindAfter, 0),
	}
	if name := r.fields.MergeConflictAgent; name != "" {
		r.plan.Resolver = r.agentLevels.then(plan.Agent{Name: name}).agent()
	}
}

func (r *reader) readPrompt(body string) {
	r.startPlan(none)
	prompt := strings.TrimSpace(r.Title + "\n\n" + strings.TrimLeft(body, "\n"))
	if prompt == "" {
		r.fault(0, "The issue has no visible title or body to use as a prompt.")
	}
	agent := r.agentLevels.agent()
	work := plan.Stage{Name: stageNames[plan.PromptStage], Kind: plan.PromptStage, Text: prompt, Agent: agent}
	r.plan.Tasks = []plan.Task{{
		ID: 1, Title: cmp.Or(r.Title, textutil.Headline(prompt)), Agent: agent, Timeout: defaultTimeout,
		Gated:  r.fields.TaskAutoAccepted == none,
		Stages: plan.WithReview(withVerify([]plan.Stage{work}, r.plan.Verify), r.plan.Review),
	}}
	r.resolveBudget()
}

// mergeLevel lets a template's or a workflow's own fields override those of the levels above.
func (r *reader) mergeLevel(o object) {
	if own := o.get("baseRef"); own.present() {
		r.baseRef, r.fields.BaseRef = own, ""
	}
	if own := o.get("budget"); own.present() {
		r.budget, r.fields.Budget = own, workflow.Budget{}
	}
	own := readFields(o, r.agents)
	r.fields, r.agentLevels = own.over(r.fields), r.agentLevels.then(own.Agent)
}

func (r *reader) readWorkflow(root field) {
	own, ok := root.object(workflowShape)
	if !ok {
		return
	}
	graph := own
	if own.lacks("uses") {
		own.refuse("without `uses`", "with")
	} else {
		graph, ok = r.use(own)
	}
	r.mergeLevel(own)
	if ok {
		r.readGraph(graph)
	}
}

// readGraph reads the tasks of a workflow or a template, once all levels are merged.
func (r *reader) readGraph(o object) {
	queue := none
	if r.Submitter != "" {
		queue = "@" + strings.ToLower(r.Submitter)
	}
	r.startPlan(queue)
	if o.inputs != nil && len(o.inputs.values) > 0 {
		r.plan.Inputs = o.inputs.values
	}

	tasks := o.get("tasks")
	if !tasks.present() && slices.Contains(o.guessed, "tasks") { // The name is misspelt, but the tasks can still be checked.
		for _, entry := range o.entries() {
			if _, typos := textutil.Nearest(entry.name, []string{"tasks"}); typos <= 2 {
				tasks = entry
			}
		}
	}
	switch items := tasks.list(); {
	case o.lacks("tasks"):
		o.fault(o.line, "A workflow needs `tasks`.")
	case tasks.present() && len(items) == 0 && !tasks.is(yaml.MappingNode):
		tasks.wrong("is empty: a workflow needs a task.")
	case len(items) > maxTasks:
		tasks.wrong("holds %d tasks, and the limit is %d.", len(items), maxTasks)
	default:
		r.readTasks(items)
		r.resolveBudget()
	}
}

func (r *reader) result() Result {
	if r.err != nil {
		return Result{Err: r.err}
	}
	result := Result{Faults: slices.Concat(r.report(), r.template.report(), r.repository.report()), BaseRef: r.fields.BaseRef}
	if r.baseRef.present() {
		result.BaseRefFile, result.BaseRefLine = r.baseRef.file, r.baseRef.line+r.baseRef.offset
	}
	if len(result.Faults) == 0 {
		result.Plan = &r.plan
	}
	return result
}
