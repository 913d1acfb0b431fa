package actions

import (
	"regexp"
	"strings"

	"sluice/lists"
)

// A job is what matters of one job. Its steps' conditions don't: the runner holds a secret even if the step is skipped.
// Nor does its environment, which gives nothing without a named secret or a permission.
type job struct {
	id         string
	condition  expression
	needs      []string // The jobs, in lower case, without which it is skipped.
	secrets    []string
	writes     bool
	ownRunners []string
	uses       string // The workflow that it calls, if any.
}

// statusFunction in a condition can make a job run although one that it needs was skipped.
var statusFunction = regexp.MustCompile(`(?i)(always|cancelled|failure|success)\s*\(`)

func readJob(v value, workflowWrites bool) job {
	j := job{
		id:         v.key,
		condition:  parseCondition(v.get("if").text),
		secrets:    appendSecrets(nil, v),
		writes:     canWrite(v.get("permissions"), workflowWrites),
		ownRunners: ownRunners(v.get("runs-on"), v.get("strategy").get("matrix")),
		uses:       v.get("uses").word(),
	}
	if !statusFunction.MatchString(v.get("if").text) {
		j.needs = lists.Map(v.get("needs").list(), func(need value) string { return strings.ToLower(need.word()) })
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

// mayRun leaves out the jobs whose condition is certainly false, and those that are skipped with them.
func mayRun(jobs []job, known facts) []job {
	var due []string
	neededBy := map[string][]string{}
	for _, j := range jobs {
		if known.decide(j.condition) == no {
			due = append(due, j.id)
		}
		for _, need := range j.needs {
			neededBy[need] = append(neededBy[need], j.id)
		}
	}
	skipped := map[string]bool{}
	for ; len(due) > 0; due = due[1:] {
		if id := due[0]; !skipped[id] {
			skipped[id] = true
			due = append(due, neededBy[strings.ToLower(id)]...)
		}
	}
	return lists.Keep(jobs, func(j job) bool { return !skipped[j.id] })
}
