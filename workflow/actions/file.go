package actions

import (
	"maps"
	"regexp"
	"strings"
)

// A file is what matters of one workflow.
type file struct {
	triggers   map[event]trigger
	secrets    []string // Those outside its jobs, which every job gets.
	jobs       []job
	unreadable bool
}

func readFile(content []byte) file {
	root, ok := parseYAML(content)
	if !ok {
		return file{triggers: likelyTriggers(string(content)), unreadable: true}
	}
	shared := maps.Clone(root.fields)
	delete(shared, "jobs")
	f := file{triggers: readTriggers(root.get("on")), secrets: appendSecrets(nil, value{fields: shared})}
	writes := canWrite(root.get("permissions"), true)
	jobs := root.get("jobs")
	f.unreadable = jobs.fields == nil && !jobs.isNull()
	for _, v := range jobs.fields {
		if v.fields == nil {
			f.unreadable = true
		} else {
			f.jobs = append(f.jobs, readJob(v, writes))
		}
	}
	return f
}

func (f file) startsOn(e event) bool {
	_, ok := f.triggers[e]
	return ok
}

var (
	// onSection is the line "on:", and all up to the next key at the margin.
	onSection = regexp.MustCompile(`(?im)^\x{feff}?["']?on["']? *:.*(\n([ \t\r#-].*)?$)*`)
	eventWord = regexp.MustCompile(`[a-z_]+`)
)

// likelyTriggers reads a broken file's "on" by itself. If that is broken too, every event that the file mentions counts.
func likelyTriggers(content string) map[event]trigger {
	if root, ok := parseYAML([]byte(strings.Join(onSection.FindAllString(content, 2), "\n"))); ok && !root.get("on").isNull() {
		return readTriggers(root.get("on"))
	}
	triggers := map[event]trigger{}
	for _, word := range eventWord.FindAllString(strings.ToLower(content), -1) {
		triggers[event(word)] = trigger{}
	}
	return triggers
}
