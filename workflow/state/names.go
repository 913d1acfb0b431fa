package state

import (
	"fmt"
	"strconv"

	"sluice/textutil"
)

// RunName is the issue's number for its first run, then 12-2, 12-3.
func RunName(issue, earlierRuns int) string {
	if earlierRuns == 0 {
		return strconv.Itoa(issue)
	}
	return fmt.Sprintf("%d-%d", issue, earlierRuns+1)
}

func (r *Record) Branch(name string) string { return "sluice/" + r.Name + "/" + name }

// NextIntegration is the integration branch that the issue's next run would get, unless it names its own.
func (i *Issue) NextIntegration() string {
	return (&Record{Name: RunName(i.Number, len(i.Runs))}).Branch("integration")
}

// CopyBranch is where a rewritten target branch's files go; see [Intake].
func (r *Run) CopyBranch() string { return r.Branch("base/copy") }

// ConflictStem names the conflict at that index of its run.
func ConflictStem(index int) string { return fmt.Sprintf("conflict-%d", index+1) }

// Named lists tasks for a sentence: "task 2", "tasks 2, 3 and 4".
func Named(tasks []*Task) string {
	const most = 20
	var words []string
	for _, t := range tasks[:min(len(tasks), most)] {
		words = append(words, strconv.Itoa(int(t.ID)))
	}
	if len(tasks) > most {
		words = append(words, fmt.Sprintf("%d more", len(tasks)-most))
	}
	if len(tasks) == 1 {
		return "task " + words[0]
	}
	return "tasks " + textutil.Listed(words, "and")
}

func (t *Task) Named() string { return Named([]*Task{t}) }
