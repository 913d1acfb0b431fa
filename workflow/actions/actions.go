// Package actions reads a repository's GitHub Actions workflows, and says what they would give to unreviewed code.
// Whatever it can't decide counts as a risk.
package actions

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sluice/lists"
)

// Files maps the path of each file in .github/workflows to its content.
type Files map[string][]byte

// Workflows are the parsed files, by path. The zero value has none.
type Workflows struct {
	files map[string]file
}

// Read parses the files. Like GitHub, it leaves out those that are not named as YAML.
func Read(files Files) Workflows {
	w := Workflows{files: map[string]file{}}
	for name, content := range files {
		if ext := strings.ToLower(path.Ext(name)); ext == ".yml" || ext == ".yaml" {
			w.files[name] = readFile(content)
		}
	}
	return w
}

// Any reports whether some workflow runs on a push to a branch, or on a pull request.
func (w Workflows) Any() bool {
	for _, f := range w.files {
		if f.startsOn(push) || f.startsOn(pullRequest) {
			return true
		}
	}
	return false
}

// Risks lists what the workflows give to code that is pushed to branch, and shown in a pull request into base.
// They are sorted by file, kind and detail.
func (w Workflows) Risks(branch, base string) []Risk {
	pulled := w.startedBy(pullRequest, base)
	closed := lists.Keep(pulled, func(name string) bool { return w.files[name].triggers[pullRequest].onClose })
	risks := slices.Concat(
		w.risksOf(w.startedBy(push, branch), pushFacts(branch)),
		w.risksOf(pulled, pullFacts(branch, base)),
		w.risksOf(closed, mergeFacts(branch, base)),
	)
	slices.SortFunc(risks, compareRisks)
	return slices.Compact(risks)
}

// Unstoppable lists the files that have a risk, and that Sluice's branches and pull requests start whether or not CI waits.
func (w Workflows) Unstoppable() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		if slices.ContainsFunc(unstoppableEvents, func(e event) bool {
			return w.files[name].startsOn(e) && len(w.risksOf([]string{name}, eventFacts(e))) > 0
		}) {
			names = append(names, name)
		}
	}
	return names
}

// startedBy lists the files that an event on a branch starts.
func (w Workflows) startedBy(e event, branch string) (names []string) {
	for name, f := range w.files {
		if t, ok := f.triggers[e]; ok && t.admits(branch) {
			names = append(names, name)
		}
	}
	return names
}

// A call is one way in which a file runs. A called workflow's token can write only if its caller's can.
type call struct {
	file     string
	mayWrite bool
}

// risksOf follows the files that have started into those that they call.
func (w Workflows) risksOf(started []string, known facts) (risks []Risk) {
	var calls []call
	for _, name := range started {
		calls = append(calls, call{name, true})
	}
	seen := map[call]bool{}
	for ; len(calls) > 0; calls = calls[1:] {
		c := calls[0]
		if seen[c] {
			continue
		}
		seen[c] = true
		add := func(kind Kind, details ...string) {
			for _, detail := range details {
				risks = append(risks, Risk{c.file, kind, shortened(detail)})
			}
		}
		f := w.files[c.file]
		if f.unreadable {
			add(Unreadable, "")
		}
		jobs := mayRun(f.jobs, known)
		if len(jobs) > 0 {
			add(Secret, f.secrets...)
		}
		for _, j := range jobs {
			add(Secret, j.secrets...)
			add(SelfHosted, j.ownRunners...)
			writes := c.mayWrite && j.writes
			if called, ok := w.local(j.uses); ok {
				calls = append(calls, call{called, writes})
				continue
			}
			if writes {
				add(WritingToken, j.id)
			}
			// Another repository's workflow chooses its own runner, which may be one of the caller's.
			if j.uses != "" {
				add(Unreadable, j.uses)
			}
		}
	}
	return risks
}

// local finds the file that a job's "uses" names, if it is one of these.
func (w Workflows) local(uses string) (name string, ok bool) {
	root, name, _ := strings.Cut(uses, "/")
	_, found := w.files[name]
	return name, found && (root == "." || root == "$")
}
