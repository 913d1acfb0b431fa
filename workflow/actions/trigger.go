package actions

import (
	"slices"
	"strings"
)

// An event is a name under "on".
type event string

const (
	push        event = "push"
	pullRequest event = "pull_request"
)

// unstoppableEvents follow from Sluice's branches and pull requests, and heed no skip marker.
var unstoppableEvents = []event{"create", "pull_request_target", "pull_request_review", "pull_request_review_comment", "workflow_run"}

// peoplesTypes are what only people do to a pull request. Sluice also edits, labels and closes it.
var peoplesTypes = []string{
	"assigned", "unassigned", "milestoned", "demilestoned", "locked", "unlocked",
	"enqueued", "dequeued", "auto_merge_enabled", "auto_merge_disabled",
}

// A trigger holds an event's filters of branches. Filters of paths are left out, since the work may touch any.
type trigger struct {
	branches, ignored filter
	onClose           bool
}

// readTriggers leaves out those that no branch or pull request of Sluice's can fire.
func readTriggers(on value) map[event]trigger {
	triggers := map[event]trigger{}
	for _, item := range on.list() {
		if name := item.word(); name != "" {
			triggers[event(strings.ToLower(name))] = trigger{}
		}
		for name, v := range item.fields {
			if types := v.get("types").list(); !onlyTags(v) && !onlyPeoplesTypes(types) {
				triggers[event(name)] = trigger{
					branches: readFilter(v.get("branches")),
					ignored:  readFilter(v.get("branches-ignore")),
					onClose:  slices.ContainsFunc(types, func(t value) bool { return t.is("closed") }),
				}
			}
		}
	}
	return triggers
}

func onlyTags(v value) bool {
	has := func(key string) bool { return !v.get(key).isNull() }
	_, branches := v.fields["branches"]
	_, ignored := v.fields["branches-ignore"]
	return (has("tags") || has("tags-ignore")) && !branches && !ignored
}

func onlyPeoplesTypes(types []value) bool {
	return len(types) > 0 && !slices.ContainsFunc(types, func(t value) bool { return !slices.ContainsFunc(peoplesTypes, t.is) })
}

func (t trigger) admits(branch string) bool {
	return (len(t.branches) == 0 || t.branches.matches(branch) != no) && t.ignored.matches(branch) != yes
}
