package migrate

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// issue is what format 1 has of one issue.
type issue struct {
	state    fields
	jobs     []oldJob // in flight
	messages [][]byte // not handled yet, among them the outcomes of finished jobs
}

var (
	issuePaths = paths{"again": "resubmit", "heard": "handled", "refused": "toldNoRight", "rewound": "outdated"}

	runPaths = paths{
		"submitter": "submission.by", "submittedAt": "submission.at", "resumes": "submission.resumes", "inherits": "submission.inherits",
		"integration": "workspace.branch", "target": "workspace.base", "pull": "workspace.pull", "repairs": "workspace.repairs",
		"start": "integration.start", "from": "integration.from", "head": "integration.head",
		"delivers": "integration.delivers", "discard": "integration.discard",
		"base": "target.commit", "replays": "target.replays", "misfit": "target.problem", "moved": "target.moved", "probed": "target.probed",
		"wantsPull": "delivery.wantsPull", "reopened": "delivery.reopened", "retired": "delivery.retired",
		"approval": "delivery.approval", "verified": "delivery.verified",
		"spent": "cleanup.branches", "swept": "cleanup.done",
		"allowed": "allowedHosts", "unheard": "missedObjections",
	}

	taskPaths = paths{
		"state": "status.state", "gate": "status.gate", "hold": "status.hold", "decision": "status.decision",
		"conflict": "status.conflict", "awaitsPreview": "status.preview",
		"branch": "workspace.branch", "base": "workspace.base", "pull": "workspace.pull", "repairs": "workspace.repairs",
		"baseline": "work.baseline", "head": "work.head", "found": "work.startedOn", "took": "work.target", "placeholder": "work.placeholder",
		"lastRound": "work.lastRound", "unpushed": "work.unpushed", "unfinished": "work.unfinished", "snapshots": "work.snapshots",
		"chores": "work.rollbacks", "refreshing": "work.updateDue", "discarded": "work.setAside",
		"landed": "merged.intoIntegration", "baseMerged": "merged.intoBase",
		"stage": "route.at", "stages": "route.stages", "round": "route.round", "gatePassedAt": "route.gatePassedAt", "revised": "route.takenOver",
		"summary": "output.summary", "changes": "output.changes", "leftOut": "output.leftOut", "account": "output.account",
		"previews": "output.previews", "refused": "output.refusedHosts",
		"requests": "feedback.requests", "objectors": "feedback.objectors", "threads": "feedback.threads",
		"amended": "feedback.amended", "told": "feedback.told", "proposals": "feedback.proposals",
		"notes": "agent.instructions", "sessions": "agent.sessions", "agentFiles": "agent.files", "stored": "agent.blobs",
		"settled": "", "generation": "",
	}

	// An archived task of format 1 has no other fields than these and those that keep their names.
	archivedTaskPaths = paths{
		"state": "status.state", "gate": "status.gate", "hold": "status.hold", "decision": "status.decision",
		"branch": "workspace.branch", "pull": "workspace.pull", "stages": "", "settled": "",
	}
)

// converted returns the issue's state in format 2, where runs and tasks go by their names and not by
// their indexes, and all jobs are in one table.
func (of issue) converted() (fields, error) {
	state, objects := maps.Clone(of.state), map[string]object{}
	for name, data := range of.state {
		if kind, _, _ := strings.Cut(name, "/"); slices.Contains([]string{"issue", "run", "plan", "task"}, kind) {
			var err error
			if objects[name], err = decode(data); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			delete(state, name)
		}
	}
	own := objects["issue"]
	next, jobs := map[string]object{"issue": own}, &jobTable{inFlight: of.tickets()}
	for n := 0; objects[fmt.Sprint("run/", n)] != nil; n++ {
		run, given := objects[fmt.Sprint("run/", n)], objects[fmt.Sprint("plan/", n)]
		tasks := make([]object, len(given.at("plan").list("tasks")))
		for index := range tasks {
			tasks[index] = objects[fmt.Sprint("task/", n, "/", index)]
		}
		if len(tasks) == 0 || slices.ContainsFunc(tasks, func(t object) bool { return t == nil }) {
			return nil, fmt.Errorf("run/%d lacks its plan or a task", n)
		}
		jobs.takeFrom(run, tasks)
		maps.Copy(next, convertRun(own.at("repo")["id"], run, given, tasks))
	}
	jobs.takePlanner(own)
	convertIssue(own)
	if len(jobs.rows) > 0 {
		own["jobs"] = jobs.rows
	}
	for name, o := range next {
		var err error
		if state[name], err = json.Marshal(o); err != nil {
			return nil, err
		}
	}
	return state, nil
}

func convertIssue(o object) {
	o.move(issuePaths)
	for n, id := range o.list("handled") {
		o.list("handled")[n] = strings.Replace(fmt.Sprint(id), "departure of ", "departure/", 1)
	}
	convertSigns(o.at("outdated"))
}

// convertRun returns the fields of one run.
func convertRun(repo any, run, given object, tasks []object) map[string]object {
	name, archived, plan := run.text("name"), run.take("archived") == true, given.at("plan")
	if run.take("atGate") != true {
		delete(run, "gateAt")
	}
	convertPosition(run.move(runPaths))
	dropThreadTexts(append(run.objects("missedObjections"), run.at("pending").at("origin"))...)
	run.set("workspace.repo", repo)
	run.set("workspace.owner", "run")
	if head := run.at("integration").at("head")["commit"]; run.at("decision").text("verdict") == "accepted" && run.at("workspace").at("pull").text("state") == "open" {
		// The delivery has been ready, and CI has run on it. People may have approved it, so it keeps its commits.
		run.set("delivery.linear", head)
		run.set("delivery.kept", head)
		run.set("ci.tasks", len(tasks))
	}
	next := map[string]object{"run/" + name: run, "plan/" + name: given}
	for index, task := range tasks {
		dropThreadTexts(task)
		for _, waiting := range task.objects("pending") {
			dropThreadTexts(waiting.at("origin"))
		}
		task.set("decision.carriedFrom", task.take("acceptedIn"))
		if halted := haltedOf(task.text("state"), asObject(task.take("halted"))); halted != nil {
			task.set("status.halted", halted)
		}
		if archived {
			task.move(archivedTaskPaths)
		} else {
			next[fmt.Sprint("task/", name, "/", task["id"])] = task.move(taskPaths)
		}
		task.set("workspace.repo", repo)
		task.set("workspace.owner", ownerOf(plan, index))
	}
	if !archived {
		return next
	}
	run.move(paths{"position": "", "gateAt": "", "halt": "", "pending": "", "budget": "", "allowedHosts": "", "missedObjections": "", "red": ""})
	run["plan"], run["tasks"] = plan, tasks
	return map[string]object{"archived/" + name: run}
}

// dropThreadTexts drops the copy that each review thread had of its comment. The feedback, or the command's message, has that too.
func dropThreadTexts(holders ...object) {
	for _, holder := range holders {
		for _, thread := range holder.objects("threads") {
			delete(thread, "text")
		}
	}
}

// ownerOf infers whose workspace a task has, as format 1 did at each use.
func ownerOf(plan object, index int) string {
	switch tasks := plan.objects("tasks"); {
	case plan["shared"] == true:
		return "shared"
	case len(tasks) == 1 || tasks[1]["followUp"] != nil || tasks[index]["followUp"] != nil:
		return "run"
	}
	return "task"
}

// haltedOf returns the pause or stop that leads to a state, or nil for any other state. Format 1
// told a stop by a closed issue from others by its sentence.
func haltedOf(state string, remark object) object {
	if state != "paused" && state != "stopped" {
		return nil
	}
	halted := object{"halt": state}
	for from, to := range map[string]string{"by": "by", "text": "reason"} {
		if remark.text(from) != "" {
			halted[to] = remark[from]
		}
	}
	if state == "stopped" && remark.text("text") == "The issue or its pull request was closed." {
		halted["halt"] = "closed"
	}
	return halted
}

// signIDs finds what a sign of a restore is about in its sentence, which was all that format 1 stored.
var signIDs = map[*regexp.Regexp]string{
	regexp.MustCompile(`^.*'s (\w+) (\d+) on #\d+ has been carried out$`): "$1/$2",
	regexp.MustCompile(`^this issue has had a run$`):                      "run",
	regexp.MustCompile(`^Sluice has (ended|opened) pull request #(\d+)$`): "$1/$2",
	regexp.MustCompile("^Sluice has pushed `(\\w+)` to `(.*)`$"):          "pushed/$1/$2",
	regexp.MustCompile(`^pull request #(\d+) has been merged$`):           "merged/$1",
}

func convertSigns(o object) {
	for n, sign := range o.list("signs") {
		id := fmt.Sprint(sign)
		for pattern, template := range signIDs {
			id = pattern.ReplaceAllString(id, template)
		}
		o.list("signs")[n] = object{"id": id, "text": sign}
	}
}

// awaitsMerge reports whether a converted state has a run that is decided and has not ended.
func awaitsMerge(state fields) bool {
	for name, run := range state {
		if strings.HasPrefix(name, "run/") && gjson.GetBytes(run, "decision").Exists() && !gjson.GetBytes(run, "endedAt").Exists() {
			return true
		}
	}
	return false
}
