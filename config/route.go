package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow/plan"
)

// stageNames name the stage of a task that has only one.
var stageNames = map[plan.StageKind]string{plan.PromptStage: "work", plan.RunStage: "run", plan.LoopStage: "loop"}

// stageName is one word, so that /goto can tell it from the reason that follows.
var stageName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_.-]*$`)

// isStageName checks the length outside the pattern, which would otherwise take 3 MB to compile.
func isStageName(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && stageName.MatchString(name)
}

// readRoute returns a task's stages. A task with only a prompt, a command or a loop has one.
func (r *reader) readRoute(o object, agents agentLevels) []plan.Stage {
	var route []plan.Stage
	for _, work := range o.exactlyOne("task", "prompt", "details", "run", "stages", "loop") {
		if work.name == "stages" {
			route = r.readStages(work, agents)
			continue
		}
		stage := r.readWork(work, agents)
		stage.Name = stageNames[stage.Kind]
		route = []plan.Stage{stage}
	}
	route = withVerify(route, unlessNone(cmp.Or(o.get("verify").verify(), r.fields.Verify)))
	return r.withReview(route, o.get("review"), agents.agent())
}

// verify reads a command, or the word none, which turns off the command of a level above.
func (f field) verify() string {
	command := f.command()
	if strings.EqualFold(strings.TrimSpace(command), none) {
		return none
	}
	if indexFold([]string{"no", "off", "skip"}, strings.TrimSpace(command)) >= 0 {
		f.wrong("would run %s as a command. To go without a check, write `verify: none`.", textutil.Ticked(command))
	}
	return command
}

func unlessNone(word string) string {
	if word == none {
		return ""
	}
	return word
}

func withVerify(route []plan.Stage, command string) []plan.Stage {
	if command == "" || len(route) == 0 {
		return route
	}
	return plan.WithVerify(route, command, nil)
}

// exactlyOne returns those of the fields that are present, and records a fault unless there is exactly one.
func (o object) exactlyOne(what string, names ...string) []field {
	found := lists.Keep(lists.Map(names, o.get), field.present)
	choices := textutil.Either(lists.Without(names, "details"))
	if o.lacks(names...) {
		o.fault(o.line, "This %s needs one of %s.", what, choices)
	}
	if len(found) > 1 {
		o.fault(max(found[0].line, found[1].line), "This %s has both `%s` and `%s`, and takes only one of %s.", what, found[0].name, found[1].name, choices)
	}
	return found
}

func (r *reader) readWork(work field, agents agentLevels) plan.Stage {
	switch work.name {
	case "run":
		return plan.Stage{Kind: plan.RunStage, Text: work.command()}
	case "review":
		return r.readReviewStage(work, agents.agent())
	case "gate":
		work.matching(isTrue, "`true`")
		return plan.Stage{Kind: plan.GateStage}
	case "loop":
		loop, ok := work.object(loopShape)
		if ok && loop.lacks("prompt") {
			loop.fault(loop.line, "A loop needs a `prompt`.")
		}
		role := func(name string) plan.Agent {
			return agents.then(plan.Agent{Name: loop.get(name).agent(r.agents)}).agent()
		}
		return plan.Stage{
			Kind: plan.LoopStage, Text: loop.get("prompt").prompt(), Agent: role("worker"), Lead: role("lead"),
			MaxRounds: cmp.Or(loop.get("maxRounds").count(), defaultRounds),
		}
	}
	return plan.Stage{Kind: plan.PromptStage, Text: work.prompt(), Agent: agents.agent()}
}

func (r *reader) readStages(f field, agents agentLevels) []plan.Stage {
	items := f.list()
	if len(items) > maxStages {
		f.wrong("holds %d stages, and the limit is %d.", len(items), maxStages)
		return nil
	}
	var route []plan.Stage
	var written []object
	var names []string
	for _, item := range items {
		o, ok := item.object(stageShape)
		if !ok {
			continue
		}
		stage := r.readStage(o, agents.then(readAgent(o, r.agents)))
		if first := indexFold(names, stage.Name); first >= 0 && stage.Name != "" {
			o.fault(o.get("name").line, "The stage name %s is used twice; the first is on line %d.",
				textutil.Ticked(stage.Name), written[first].get("name").line+o.offset)
		}
		route, written, names = append(route, stage), append(written, o), append(names, stage.Name)
	}
	for i, o := range written {
		route[i].ReturnTo = readReturn(o.get("returnTo"), route, names, i)
		if route[i].Reviews() {
			returnReview(o, route[:i+1])
		}
	}
	switch {
	case len(items) == 0 && !f.is(yaml.MappingNode):
		f.wrong("is empty: a route needs a stage.")
	case len(route) > 0 && !slices.ContainsFunc(route, func(s plan.Stage) bool { return s.Kind != plan.GateStage }):
		f.wrong("holds only gates: add a stage that does some work.")
	}
	return route
}

func (r *reader) readStage(o object, agents agentLevels) plan.Stage {
	var stage plan.Stage
	for _, work := range o.exactlyOne("stage", "prompt", "details", "run", "gate", "loop", "review") {
		stage = r.readWork(work, agents)
	}
	stage.Name = o.get("name").matching(isStageName, "one word of letters, digits, `-`, `_` and `.`")
	if o.lacks("name") {
		o.fault(o.line, "This stage needs a `name`.")
	}
	if stage.Kind == "" || stage.Reviews() {
		return stage
	}
	if stage.HasAgent() {
		o.refuse("on an agent's stage: only a `run` stage, a review or a gate sends work back", "returnTo")
	} else {
		o.refuse("on a stage in which no agent works", "agent", "model", "effort")
	}
	switch {
	case stage.Kind != plan.RunStage:
		o.refuse("except on a `run` or `review` stage", "attempts")
	case o.lacks("returnTo"):
		o.refuse("without `returnTo`", "attempts")
	default:
		stage.Attempts = cmp.Or(o.get("attempts").count(), plan.DefaultAttempts)
	}
	return stage
}

// readReturn returns the name of the stage that route[at] sends work back to, if any.
func readReturn(f field, route []plan.Stage, names []string, at int) string {
	if route[at].HasAgent() {
		return ""
	}
	name := f.word()
	switch target := indexFold(names, name); {
	case name == "":
	case target < 0:
		nearest, _ := textutil.Nearest(name, names[:at])
		if nearest != "" {
			nearest = didYouMean(nearest)
		}
		f.wrong("names %s, which is no stage of this task.%s", textutil.Ticked(name), nearest)
	case target >= at:
		f.wrong("must name an earlier stage, and %s is not one.", textutil.Ticked(name))
	case !route[target].Works():
		f.wrong("names %s, a %s, which can't act on feedback: name a stage that does work.", textutil.Ticked(name), route[target].Kind)
	default:
		return names[target]
	}
	return ""
}
