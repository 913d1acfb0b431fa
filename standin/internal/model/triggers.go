package model

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/lists"
)

// words is a YAML list of strings, or a single one.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// trigger holds the filters of one event in a workflow file.
type trigger struct {
	Types          words `yaml:"types"`
	Branches       words `yaml:"branches"`
	BranchesIgnore words `yaml:"branches-ignore"`
	Tags           words `yaml:"tags"`
	TagsIgnore     words `yaml:"tags-ignore"`
	Paths          words `yaml:"paths"`
	PathsIgnore    words `yaml:"paths-ignore"`
}

// readTrigger returns a workflow's name, and its filters for an event. They are nil if the event does not start it.
func readTrigger(file []byte, event EventName) (name string, _ *trigger) {
	var workflow struct {
		Name string    `yaml:"name"`
		On   yaml.Node `yaml:"on"`
	}
	var events words
	var filtered map[EventName]yaml.Node
	var t trigger
	if yaml.Unmarshal(file, &workflow) != nil {
		return "", nil
	}
	if workflow.On.Kind != yaml.MappingNode {
		if workflow.On.Decode(&events) != nil || !slices.Contains(events, string(event)) {
			return "", nil
		}
	} else if workflow.On.Decode(&filtered) != nil {
		return "", nil
	} else if filters, listed := filtered[event]; !listed || filters.Decode(&t) != nil {
		return "", nil
	}
	return workflow.Name, &t
}

// takesRef applies the filters for branches and tags. A workflow that filters only one kind runs for none of the other.
func (t *trigger) takesRef(name string, isTag bool) bool {
	forBranches, forTags := t.Branches != nil || t.BranchesIgnore != nil, t.Tags != nil || t.TagsIgnore != nil
	if isTag {
		return (forTags || !forBranches) && passes(name, t.Tags, t.TagsIgnore)
	}
	return (forBranches || !forTags) && passes(name, t.Branches, t.BranchesIgnore)
}

func (t *trigger) takesAction(action Action) bool {
	if t.Types == nil {
		return action == "opened" || action == "synchronize" || action == "reopened"
	}
	return slices.Contains(t.Types, string(action))
}

// takesPaths asks for the changed paths only if it filters by them.
func (t *trigger) takesPaths(changed func() []string) bool {
	return t.Paths == nil && t.PathsIgnore == nil ||
		slices.ContainsFunc(changed(), func(path string) bool { return passes(path, t.Paths, t.PathsIgnore) })
}

func passes(name string, only, ignore words) bool {
	return (only == nil || only.cover(name)) && !ignore.cover(name)
}

var filterToken = regexp.MustCompile(`\*\*/|\*\*|\\.|\[[^\]]+\]|.`)

// cover applies filter patterns in order, so the last that matches decides. One that starts with ! excludes.
func (w words) cover(name string) (covered bool) {
	special := map[string]string{"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
	for _, pattern := range w {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		parts := lists.Map(filterToken.FindAllString(pattern, -1), func(token string) string {
			if expression, ok := special[token]; ok {
				return expression
			} else if len(token) > 1 && token[0] == '[' {
				return token
			}
			return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
		})
		if matches, _ := regexp.MatchString("^"+strings.Join(parts, "")+"$", name); matches {
			covered = !excludes
		}
	}
	return covered
}
