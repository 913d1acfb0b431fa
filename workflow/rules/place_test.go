package rules_test

import (
	"sluice/workflow"
	"sluice/workflow/job"
)

// delay says that a task's step waits for a place on the server, or has got one.
func (w *world) delay(words []string) bool {
	j := w.running(words[0], func(effect workflow.Effect) bool {
		_, works := effect.(job.Work)
		return works
	})
	if j == nil {
		return false
	}
	j.delayed = words[1] != "gets"
	w.send(j.issue, job.Delayed{Ticket: j.ticket, Over: !j.delayed})
	return true
}
