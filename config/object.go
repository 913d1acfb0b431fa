package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/textutil"
)

// shape lists the fields that one kind of mapping may have.
type shape struct {
	name   string // as in "a task"
	fields []string
}

var (
	defaultFields = []string{
		"baseRef", "executionMode", "maxConcurrency", "workAhead", "taskAutoAccepted", "dagAutoAccepted", "queue",
		"agent", "model", "effort", "mergeConflictAgent", "verify", "review", "budget", "reviewers", "remindAfter", "name", "metadata",
	}
	workflowShape = shape{name: "a workflow", fields: append([]string{"tasks", "uses", "with"}, defaultFields...)}
	templateShape = shape{name: "a template", fields: append([]string{"tasks", "inputs", "description"}, defaultFields...)}
	inputShape    = shape{name: "an input", fields: []string{"default", "description", "required"}}
	taskShape     = shape{name: "a task", fields: []string{
		"id", "title", "prompt", "details", "run", "stages", "loop", "dependencies", "autoAccepted", "agent", "model", "effort",
		"mode", "branchName", "verify", "review", "criteria", "requirePreview", "timeout", "budget", "reviewers",
	}}
	stageShape = shape{name: "a stage", fields: []string{
		"name", "prompt", "details", "run", "gate", "loop", "review", "returnTo", "attempts", "agent", "model", "effort",
	}}
	loopShape     = shape{name: "a loop", fields: []string{"prompt", "lead", "worker", "maxRounds"}}
	settingsShape = shape{
		name:   "the repository's settings",
		fields: append([]string{"setup", "setupInputs", "allowHosts", "approvers", "selfReview", "ci", "fixCI", "ignoreChecks", "signOff", "arbiter", "image", "env", "services"}, defaultFields...),
	}
	budgetShape = shape{name: "a budget", fields: []string{"usd", "tokens"}}
)

// synonyms are names from other tools, and from habit, that no spelling distance would find.
var synonyms = map[string][]string{
	"dependencies": {"needs", "dependson", "depends_on", "depends-on", "depends", "deps", "after", "requires"},
	"prompt":       {"description", "instructions"},
	"run":          {"command", "cmd", "script"},
	"title":        {"name"},
	"name":         {"title", "id"},
	"tasks":        {"jobs", "steps"},
	"with":         {"inputs"},
	"uses":         {"template"},
	"stages":       {"steps"},
	"attempts":     {"retries"},
	"branchName":   {"branch"},
	"usd":          {"dollars", "money", "cost"},
	"baseRef":      {"base", "branch"},

	"taskAutoAccepted": {"autoaccepted"},
	"autoAccepted":     {"taskautoaccepted", "gate"},
}

// object is a mapping whose names were checked against a shape.
type object struct {
	field
	fields  map[string]field
	guessed []string // the fields that misspelt names seem to mean
}

func (o object) get(name string) field {
	if f, ok := o.fields[name]; ok {
		return f
	}
	return field{source: o.source, name: name, line: o.line}
}

// lacks reports whether none of the fields is there, not even misspelt.
func (o object) lacks(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return o.get(name).present() || slices.Contains(o.guessed, name) })
}

// refuse records a fault for each of the fields that is present.
func (o object) refuse(why string, names ...string) {
	for _, name := range names {
		if f := o.get(name); f.present() {
			f.wrong("has no effect %s.", why)
		}
	}
}

func (f field) object(of shape) (object, bool) {
	o := object{field: f, fields: map[string]field{}}
	if !f.blank() && !f.is(yaml.MappingNode) {
		f.fault(f.line, "Expected the fields of %s here, such as `%s: …`.", of.name, of.fields[0])
		return o, false
	}
	for _, entry := range f.entries() {
		if i := indexFold(of.fields, entry.name); i >= 0 {
			entry.name = of.fields[i]
			o.fields[entry.name] = entry
		} else if !f.full() {
			o.unknown(entry, of)
		}
	}
	return o, true
}

func (o *object) unknown(f field, of shape) {
	meant, typos := textutil.Nearest(f.name, of.fields)
	if i := slices.IndexFunc(of.fields, func(name string) bool { return indexFold(synonyms[name], f.name) >= 0 }); i >= 0 {
		meant, typos = of.fields[i], 0
	}
	advice := " Its fields are `" + strings.Join(of.fields, "`, `") + "`."
	homes := []shape{taskShape, workflowShape, stageShape, loopShape, settingsShape, templateShape}
	switch home := slices.IndexFunc(homes, func(s shape) bool { return indexFold(s.fields, f.name) >= 0 }); {
	case of.name == serviceShape.name && strings.EqualFold(f.name, "image"): // as in GitHub Actions
		advice = " A service is a command that runs beside the task: install its program in the task's system, and start it with `run`."
	case home >= 0 && typos > 1:
		advice = " It belongs in " + homes[home].name + "."
	case o.node.Style&yaml.FlowStyle != 0 && isEmpty(f.node):
		advice = " Between `{` and `}` a comma ends a value: put text that holds one in quotes."
	case meant != "" && typos <= max(len(f.name), len(meant))/2:
		advice, o.guessed = didYouMean(meant), append(o.guessed, meant)
	}
	f.wrong("is not a field of %s.%s", of.name, advice)
}

// entries returns a mapping's fields, followed by those that it merges in with `<<`.
func (f field) entries() []field {
	if f.blank() {
		return nil
	}
	if !f.is(yaml.MappingNode) {
		f.wrong("must hold fields, each written as `name: value`.")
		return nil
	}
	var own, merged []field
	lines := map[string]int{}
	for pair := range slices.Chunk(f.node.Content, 2) {
		entry := f.with(strings.TrimSpace(f.with("", pair[0]).node.Value), pair[1])
		entry.line = pair[0].Line
		if isEmpty(pair[1]) { // The parser attaches a comment after an empty value to the key.
			pair[1].LineComment = cmp.Or(pair[1].LineComment, pair[0].LineComment)
		}
		key := strings.ToLower(entry.name)
		switch first, repeated := lines[key]; {
		case key == "<<" && entry.is(yaml.SequenceNode):
			for _, item := range entry.list() {
				merged = append(merged, item.entries()...)
			}
		case key == "<<":
			merged = append(merged, entry.entries()...)
		case repeated:
			entry.wrong("is given twice; the first is on line %d.", first+f.offset)
		default:
			lines[key], own = entry.line, append(own, entry)
		}
	}
	for _, entry := range merged {
		if key := strings.ToLower(entry.name); lines[key] == 0 {
			lines[key], own = entry.line, append(own, entry)
		}
	}
	return own
}
