package config

import (
	"encoding/json"
	"maps"
	"slices"
)

// schemaRoots are the kinds of file that have a JSON Schema.
var schemaRoots = map[string]shape{"workflow": workflowShape, "settings": settingsShape, "template": templateShape}

// SchemaNames lists what Schema takes.
func SchemaNames() []string { return slices.Sorted(maps.Keys(schemaRoots)) }

// Schema is the JSON Schema of a workflow, a template or a repository's settings. It knows the fields
// that the parser knows, in their usual spelling, but not the rules between them.
func Schema(name string) ([]byte, error) {
	root := schemaRoots[name].schema()
	root.Schema, root.Description = "http://json-schema.org/draft-07/schema#", "Sluice: "+schemaRoots[name].name
	root.Type = append(root.Type, "null") // a file of comments
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// schema is as much of JSON Schema as Sluice needs. The zero value allows anything.
type schema struct {
	Schema      string            `json:"$schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Examples    []string          `json:"examples,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Each        map[string]schema `json:"patternProperties,omitempty"`
	Others      *bool             `json:"additionalProperties,omitempty"`
}

func (s shape) schema() schema {
	object := schema{Type: []string{"object"}, Properties: map[string]schema{}, Others: new(false)}
	for _, name := range s.fields {
		object.Properties[name] = fieldSchema(name)
	}
	return object
}

// fieldSchema describes a field's value. One that has no hint is still offered, and takes any value.
func fieldSchema(name string) schema {
	list := func(of shape) schema { return schema{Type: []string{"array"}, Items: new(of.schema())} }
	var s schema
	switch name {
	case "tasks":
		s = list(taskShape)
	case "stages":
		s = list(stageShape)
	case "loop":
		s = loopShape.schema()
	case "inputs":
		input := inputShape.schema()
		input.Type = append(input.Type, "null")
		s = schema{Type: []string{"object"}, Each: map[string]schema{".": input}}
	case "services":
		s = schema{Type: []string{"object"}, Each: map[string]schema{".": serviceShape.schema()}}
	case "budget":
		s = budgetShape.schema()
	default:
		s = hints[name].value
	}
	s.Description = hints[name].meaning
	return s
}

var (
	textSchema  = schema{Type: []string{"string", "number", "boolean"}}
	flagSchema  = schema{Type: []string{"boolean"}}
	countSchema = schema{Type: []string{"integer"}, Minimum: new(1)}
	agentSchema = schema{Type: []string{"string"}, Examples: builtInAgents} // the operator may add more
)

func choiceSchema(choices ...string) schema { return schema{Enum: choices} }

// listSchema also takes a single value, as the parser does.
func listSchema(item schema) schema {
	return schema{Type: append([]string{"array"}, item.Type...), Items: &item}
}

// hints are what an editor shows and checks for a field.
var hints = map[string]struct {
	value   schema
	meaning string
}{
	"tasks":              {meaning: "The graph of tasks"},
	"name":               {textSchema, "A workflow's name, for people, or a stage's, in one word"},
	"metadata":           {meaning: "Anything, for people only"},
	"baseRef":            {textSchema, "The branch, tag or commit to start from (the default branch)"},
	"executionMode":      {choiceSchema("isolated-branches", sharedWorkspace), "Whether each task has a branch of its own (isolated-branches)"},
	"maxConcurrency":     {countSchema, "How many tasks work at once (4)"},
	"workAhead":          {flagSchema, "Tasks behind a gate start on the result that waits there (false)"},
	"taskAutoAccepted":   {choiceSchema(always, none), "none makes each task wait for a review (always)"},
	"dagAutoAccepted":    {choiceSchema("done", none), "none makes the whole workflow wait for a review (done)"},
	"queue":              {textSchema, "The line that the workflow waits in, or none"},
	"agent":              {agentSchema, "The agent that does the work"},
	"model":              {textSchema, "The agent's model"},
	"effort":             {textSchema, "How hard the model thinks, in the agent's own words"},
	"mergeConflictAgent": {agentSchema, "The agent that resolves conflicts (the task's)"},
	"verify":             {textSchema, "A command that must pass, or none; its failures go back to the agent"},
	"review":             {textSchema, "true, or what to look for: a fresh agent reviews the work before a person does (false)"},
	"budget":             {meaning: "The most that agents may spend before the work is held"},
	"usd":                {schema{Type: []string{"number", "string"}, Minimum: new(0)}, "US dollars, as the agent reports them"},
	"tokens":             {countSchema, "Tokens, in and out, cached ones too"},

	"uses":        {textSchema, "The name of a template in " + TemplateFolder},
	"with":        {schema{Type: []string{"object", "null"}}, "The values of the template's inputs"},
	"inputs":      {meaning: "What an issue gives this template, by name"},
	"description": {textSchema, "What it is for, for people"},
	"default":     {meaning: "The input's value where the issue gives none; without one, the input is required"},
	"required":    {flagSchema, "false lets an input with no default be empty"},

	"id":             {countSchema, "The task's number, unique in the workflow"},
	"title":          {textSchema, "The title of the task and its pull request"},
	"prompt":         {textSchema, "What the agent is to do"},
	"details":        {textSchema, "Another name for prompt"},
	"run":            {textSchema, "A shell command, in place of an agent or to start a service"},
	"stages":         {meaning: "The stages that the task passes through, on its one branch"},
	"loop":           {meaning: "A lead assigns work to a worker and checks it, round by round"},
	"dependencies":   {listSchema(countSchema), "The ids of the tasks whose results this one starts from"},
	"autoAccepted":   {choiceSchema(always, none), "none makes this task wait for a review"},
	"mode":           {choiceSchema("auto", "ask", "yolo", "bypassPermissions"), "ask sends the agent's permission requests to a person (auto)"},
	"branchName":     {textSchema, "A fixed name for the task's branch"},
	"criteria":       {listSchema(textSchema), "What must be true of the result"},
	"requirePreview": {flagSchema, "Wait for a deployment of the result"},
	"timeout":        {textSchema, "The longest that one round may take (2h), or a service to get ready (1m)"},

	"gate":      {flagSchema, "Wait here for a review"},
	"returnTo":  {textSchema, "The earlier stage that gets a failure, serious findings or a change request"},
	"attempts":  {countSchema, "How often this command (3) or review (2) runs in all"},
	"lead":      {agentSchema, "The agent that assigns and checks"},
	"worker":    {agentSchema, "The agent that does what is assigned"},
	"maxRounds": {countSchema, "The most rounds before a person is asked (20)"},

	"image":        {textSchema, "The OCI image that tasks run in, or devcontainer for the one that devcontainer.json names"},
	"setup":        {textSchema, "A command that installs dependencies before a task"},
	"setupInputs":  {listSchema(textSchema), "Paths whose change makes setup run again, beside the known manifests and lock files"},
	"env":          {schema{Type: []string{"object"}, Each: map[string]schema{".": textSchema}}, "Variables for setup, services, commands and agents"},
	"services":     {meaning: "Servers that run beside each agent and command, by name"},
	"port":         {countSchema, "The port that takes connections once the service is up"},
	"ready":        {textSchema, "A command that passes once the service is up"},
	"allowHosts":   {listSchema(textSchema), "What tasks may reach: host, host:port or *.domain"},
	"approvers":    {listSchema(textSchema), "The writers, or teams of them, who may decide and answer (all writers)"},
	"reviewers":    {listSchema(textSchema), "Who is called to a gate: logins, ORG/TEAM or codeowners (the assignees, or else the submitter)"},
	"remindAfter":  {textSchema, "How long a gate waits before it reminds its reviewers once, or never (never)"},
	"selfReview":   {choiceSchema("gates", always, "never"), "How far a submitter may review their own workflow (gates)"},
	"fixCI":        {schema{Type: []string{"integer"}, Minimum: new(0)}, "How often red CI goes back to an agent; 0 for never (2)"},
	"ignoreChecks": {listSchema(textSchema), "Checks whose failure starts no agent; * stands for any text"},
	"ci":           {choiceSchema("auto", always), "always lets CI run on work that no person has seen, whatever CI can reach (auto)"},
	"signOff":      {flagSchema, "Add the App's Signed-off-by to its commits"},
	"arbiter":      {choiceSchema("auto", "off"), "auto has an agent propose the next step for a held task (off)"},
}
