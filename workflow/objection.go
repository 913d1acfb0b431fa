package workflow

import (
	"slices"
	"strings"

	"sluice/textutil"
)

// objections warns a person of what others have asked of the tasks, which they may not have seen.
// It is a sentence with a space after it, or empty.
func objections(o Origin, tasks ...*Task) string {
	var people []string
	for _, t := range tasks {
		people = union(people, t.Objectors...)
		for _, waiting := range t.Pending {
			if asksForChanges(waiting.Command.Name) {
				people = union(people, waiting.Origin.By)
			}
		}
	}
	if people = others(people, o); len(people) == 0 {
		return ""
	}
	return "Changes were requested by " + textutil.Listed(people, "and") + ": read that before you overrule it. "
}

// overrule tells those whose changes to t a merge has not waited for.
func (s *step) overrule(t *Task, merge Origin) {
	people := slices.Clone(t.Objectors)
	for _, request := range t.Requests { // the news of a merge can come after the round has ended
		if request.By != "" && request.To != "" && request.From == merge.Commit {
			people = union(people, request.By)
		}
	}
	for _, login := range others(people, merge) {
		s.reply(Origin{Thread: merge.Thread, By: login}, refuse("This pull request was merged by %s before task %d had finished the changes "+
			"that you asked for. If they are still needed, ask for them again on an open delivery or in a new workflow.", merge.By, t.ID))
	}
	t.Objectors = nil
}

func others(people []string, o Origin) []string {
	return keep(people, func(login string) bool { return !strings.EqualFold(login, o.By) })
}
