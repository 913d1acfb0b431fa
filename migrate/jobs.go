package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// jobTable gathers the jobs that format 1 tracked in its runs, tasks, conflicts and red commits.
type jobTable struct {
	rows     []object
	inFlight map[string]object
}

// tickets returns what the issue's queued jobs and waiting outcomes say of themselves, by run and
// number. That is surer than the state, which does not have each job's kind and task.
func (of issue) tickets() map[string]object {
	tickets := map[string]object{}
	add := func(body []byte, field string) {
		whole, _ := decode(body) // what can't be read says nothing
		name, data := newName(whole.at(field).text("is")), whole.at(field).at("data")
		if data["job"] == nil {
			return
		}
		key := fmt.Sprint(data.at("subject")["run"], "/", data["job"])
		if tickets[key] == nil {
			tickets[key] = object{"subject": data["subject"]}
		}
		if kind, ends := strings.CutSuffix(name, "-done"); ends || field == "effect" {
			tickets[key]["kind"] = kind
		}
	}
	for _, job := range of.jobs {
		add(job.body, "effect")
	}
	for _, message := range of.messages {
		add(message, "event")
	}
	return tickets
}

// add enters a job, if there is one. task and kind count only if the job itself is not found.
func (t *jobTable) add(run object, id, task any, kind string, row object) {
	if id == nil {
		return
	}
	row["job"], row["kind"] = id, kind
	row.set("subject.run", run["name"])
	row.set("subject.task", task)
	maps.Copy(row, t.inFlight[fmt.Sprint(run["name"], "/", id)])
	if slices.Contains(run.list("delayed"), id) {
		row["delayed"] = true
	}
	t.rows = append(t.rows, row)
}

// takeFrom moves a run's jobs into the table.
func (t *jobTable) takeFrom(run object, tasks []object) {
	for _, task := range tasks {
		if job := asObject(task.take("job")); job != nil {
			if then := haltedOf(job.text("then"), task.at("halted")); then != nil {
				job["then"] = then
			}
			t.add(run, job.take("id"), task["id"], taskJobKind(task, job), job)
		}
		for _, aside := range task.objects("asides") {
			t.add(run, aside["job"], task["id"], "consult", aside.move(paths{"thread": "asker.thread", "for": "asker.by", "session": "reads"}))
		}
		delete(task, "asides")
	}
	for _, conflict := range run.objects("conflicts") {
		row := object{"conflict": conflict["branch"]}
		row.set("killed", conflict.take("killed"))
		t.add(run, conflict.take("job"), conflict["for"], "resolve", row)
	}
	for _, red := range run.objects("red") {
		t.add(run, red.take("job"), nil, "read-ci", object{"commit": red["commit"]})
	}
	own, verifying := object{}, asObject(run.take("verifying"))
	own.set("pushed", run.take("pushed"))
	t.add(run, run.take("job"), nil, runJobKind(run), own)
	t.add(run, run.take("probe"), nil, "probe", object{})
	t.add(run, verifying["job"], verifying.at("subject")["task"], "verify", object{"commit": verifying["commit"]})
	t.add(run, run.at("approval").take("job"), nil, "read-reviews", object{})
	delete(run, "delayed")
	if run["archived"] == true { // only its reviews still count
		t.rows = slices.DeleteFunc(t.rows, func(row object) bool { return row.at("subject")["run"] == run["name"] && row["kind"] != "read-reviews" })
	}
}

func (t *jobTable) takePlanner(issue object) {
	if by := issue.at("planning").take("for"); by != nil {
		planner := object{"name": fmt.Sprint(issue["number"], "-plan")}
		t.add(planner, issue.at("planning")["asked"], nil, "write-plan", object{"role": "planner", "asker": object{"thread": issue["number"], "by": by}})
	}
}

func taskJobKind(task, job object) string {
	switch {
	case job["kind"] != "step":
		return newName(job.text("kind"))
	case task["refreshing"] == true && job["role"] == nil:
		return "update-task"
	}
	return "work"
}

func runJobKind(run object) string {
	switch {
	case run["endedAt"] != nil && run["spent"] != nil:
		return "clean-up"
	case run["start"] == nil:
		return "begin"
	}
	return "land"
}
