package actions

import (
	"maps"
	"regexp"
	"strings"

	"sluice/lists"
)

// A file is what matters of one workflow.
type file struct {
	triggers   map[event]trigger
	secrets    []string // Those outside its jobs, which every job gets.
	jobs       []job
	unreadable bool
}

// A job is what matters of one job. Its steps' conditions don't: the runner holds a secret even if the step is skipped.
// Nor does its environment, which gives nothing without a named secret or a permission.
type job struct {
	id         string
	condition  expression
	secrets    []string
	writes     bool
	ownRunners []string
	uses       string // The workflow that it calls, if any.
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
	for id, v := range root.get("jobs").fields {
		f.unreadable = f.unreadable || v.fields == nil
		if v.fields != nil {
			f.jobs = append(f.jobs, readJob(id, v, writes))
		}
	}
	jobs := root.get("jobs")
	f.unreadable = f.unreadable || jobs.fields == nil && !jobs.isNull()
	return f
}

func readJob(id string, v value, workflowWrites bool) job {
	j := job{
		id:         id,
		condition:  parseCondition(v.get("if").text),
		secrets:    appendSecrets(nil, v),
		writes:     canWrite(v.get("permissions"), workflowWrites),
		ownRunners: ownRunners(v.get("runs-on"), v.get("strategy").get("matrix")),
		uses:       v.get("uses").word(),
	}
	if v.get("secrets").is("inherit") {
		j.secrets = append(j.secrets, anySecret)
	}
	return j
}

// canWrite reads "permissions". Without them a job has its workflow's, and a workflow has its repository's, which may write.
func canWrite(permissions value, inherited bool) bool {
	if permissions.isNull() {
		return inherited
	}
	for _, level := range permissions.fields {
		if !level.is("read") && !level.is("none") {
			return true
		}
	}
	return permissions.fields == nil && !permissions.is("read-all")
}

func (f file) startsOn(e event) bool {
	_, ok := f.triggers[e]
	return ok
}

func (f file) jobsThatMayRun(known facts) []job {
	return lists.Keep(f.jobs, func(j job) bool { return known.decide(j.condition) != no })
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
