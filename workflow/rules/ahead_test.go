package rules_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice/workflow/job"
	"sluice/workflow/state"
)

// What a person does where a task waits. TASK is that task, and WISH a word that is used only once.
var decisions = []string{
	"alice on task TASK: /accept", "alice on task TASK: /accept", "alice on issue: /accept TASK", "alice approves task TASK: Thanks.",
	"alice on task TASK: /{request-changes|rework} WISH",
	"alice on issue: /{cancel|reject|defer} TASK --downstream {proceed|cascade}",
	"alice pushes WISH to task TASK",
	"alice on issue: /amend ID WISH",
	"bob says on issue: WISH",
}

var wishes = regexp.MustCompile(`wish\d+`)

// Two worlds get the same workflow and the same decisions. One works ahead, and is caught at any point of that.
func TestWorkAheadChangesNoResult(t *testing.T) {
	const (
		options = "{|| gated}{||||| shared}{|| max=1| max=2}{|| verify=make}{|| review}"
		tasks   = "{| gated| gated}{|||| route=run:work| route=prompt:work,run:test>work| route=prompt:work,gate:look>work,prompt:docs| route=loop:work rounds=2}"
	)
	adopted := 0
	rapid.Check(t, func(t *rapid.T) {
		plain, ahead := newWorld(t), newWorld(t)
		submit := randomWorkflow(t, options, tasks)
		plain.do(submit)
		ahead.do(strings.Replace(submit, "submits", "submits ahead", 1))
		for n := 0; !plain.run().Ready() && !plain.run().Ended(); n++ {
			plain.finishOwnSteps()
			ahead.finishOwnSteps()
			ahead.checkSameAs(plain)
			for range pick(t, []int{0, 1, 2, 20}) {
				if steps := ahead.steps(true); len(steps) > 0 {
					ahead.finishStep(pick(t, steps))
				}
			}
			ahead.checkSameAs(plain) // so nothing has been pushed or opened
			line := "alice on issue: /accept --workflow"
			if at := slices.IndexFunc(plain.run().Tasks, (*state.Task).NeedsPerson); at >= 0 {
				pattern := strings.NewReplacer("TASK", fmt.Sprint(plain.run().Tasks[at].ID), "WISH", fmt.Sprint("wish", n)).Replace(pick(t, decisions))
				line = fill(t, pattern, plain.run())
			}
			plain.do(line)
			ahead.do(line)
			if n > 200 {
				plain.fail("the run does not end")
			}
		}
		adopted += strings.Count(strings.Join(ahead.output, "\n"), " adopts ")
	})
	if adopted < 20 {
		t.Errorf("only %d steps were adopted", adopted)
	}
}

// steps lists the running steps that are ahead of a gate, or the others.
func (w *world) steps(ahead bool) []*openJob {
	steps := only(w.jobs, func(j *openJob) bool {
		_, began := j.effect.(job.WorkAhead)
		return isWork(j.effect) && (began && !j.adopted) == ahead
	})
	slices.SortFunc(steps, func(a, b *openJob) int { return int(a.ticket.Subject.Task - b.ticket.Subject.Task) })
	return steps
}

func (w *world) finishOwnSteps() {
	for len(w.steps(false)) > 0 || w.do("verify passes") {
		if steps := w.steps(false); len(steps) > 0 {
			w.finishStep(steps[0])
		}
	}
}

func sessionOf(work job.Work) string { return fmt.Sprint(work.Subject.Task, turnOf(work).Role) }

// notePrompt adds to what a step's session has been told.
func (w *world) notePrompt(work job.Work) {
	if w.prompted == nil {
		w.prompted = map[string]string{}
	} else if turnOf(work).Session.ID == "" {
		delete(w.prompted, sessionOf(work))
	}
	w.prompted[sessionOf(work)] += turnOf(work).Prompt.String() + work.Feedback
}

// finishStep has a step do what follows from its files and from the wishes that it has heard, and from nothing else.
func (w *world) finishStep(j *openJob) {
	work, _ := workOf(j.effect)
	heard := wishes.FindAllString(w.prompted[sessionOf(work)], -1)
	if reviews(j.effect) { // It gets the comments as they were last read, which depends on when other tasks start.
		heard = nil
	}
	slices.Sort(heard)
	sum := crc32.ChecksumIEEE(fmt.Append(nil, work.Stage, each(w.git.changes(j.from), change.path), slices.Compact(heard)))
	id, file := work.Subject.Task, fmt.Sprintf("%d-%x", work.Subject.Task, sum)
	switch {
	case reviews(j.effect):
		w.do(fmt.Sprintf("reviewer %d finds %s", id, []string{"nothing", "minor", "serious"}[sum%3]))
	case work.Turn != nil:
		w.do(fmt.Sprintf("agent %d changes %s and %s", id, file, []string{"finishes", "assigns more"}[sum%2]))
	case work.Stage == "work":
		w.do(fmt.Sprintf("command %d changes %s", id, file))
	default:
		w.do(fmt.Sprintf("command %d %s", id, []string{"fails", "passes", "passes"}[sum%3]))
	}
}

// checkSameAs compares all that people can see of two worlds, apart from the ids of commits and pull requests.
func (w *world) checkSameAs(other *world) {
	seen := func(w *world) string {
		lines := each(w.run().Tasks, func(t *state.Task) string {
			return fmt.Sprint(t.ID, t.State(), t.Gate(), t.Route.At, t.Workspace.Pull.State, t.Output.Summary, t.HasFindings(), len(t.Output.Reviews.At(t.Work.Head.Commit)))
		})
		for _, name := range slices.Sorted(maps.Keys(w.git.branches)) {
			lines = append(lines, fmt.Sprint(name, each(w.git.changes(w.git.branches[name]), change.path)))
		}
		return snapshotTime.ReplaceAllString(fmt.Sprintln(w.run().Phase(), len(w.pulls))+strings.Join(lines, "\n"), "")
	}
	if got, want := seen(w), seen(other); got != want {
		w.fail("with work ahead:\n%s\nwithout:\n%s", got, want)
	}
}
