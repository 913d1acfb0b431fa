package runner

import (
	"slices"
	"strings"

	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

// A repository's box has a field for each live run, so that the pushes and failed checks of a
// busy repository find their runs without a request to GitHub, and before a pull request opens.
const watchFields = "watch/"

// watch tells the repository's box of a run's branches before its first task starts, and of its end.
func (h *handling) watch(effect workflow.Effect) {
	var name string
	switch e := effect.(type) {
	case workflow.Prepare:
		if slices.ContainsFunc(h.issue.Run(e.Subject.Run).Tasks, (*workflow.Task).Started) {
			return
		}
		name = e.Subject.Run
	case workflow.Sweep:
		name = e.Subject.Run
	default:
		return
	}
	run := h.issue.Run(name)
	watch := store.Watch{Owner: store.Owner{Issue: h.issue.Number, Subject: workflow.Subject{Run: name}}}
	if !run.Ended() {
		watch.Target, watch.Branches = run.Target, []string{run.Integration}
		for _, t := range run.Tasks {
			watch.Branches = append(watch.Branches, t.Branch)
		}
	}
	h.send(store.Letter{Watch: &watch}.To(h.issue.Repo.ID, 0))
}

func (h *handling) keepWatch(watch store.Watch) {
	if field := watchFields + watch.Subject.Run; len(watch.Branches) > 0 {
		h.set(field, store.Encode(watch))
	} else {
		h.change.Delete = append(h.change.Delete, field)
	}
}

func (h *handling) forwardToWatchers(hook webhooks.Event) error {
	for field, value := range h.state {
		if !strings.HasPrefix(field, watchFields) {
			continue
		}
		watch, err := store.Decode[store.Watch](value)
		if err != nil {
			return err
		}
		if hook.Kind == webhooks.BranchPushed {
			watch.Branches = []string{watch.Target}
		}
		if slices.ContainsFunc(hook.Branches.Names, func(name string) bool { return slices.Contains(watch.Branches, name) }) {
			h.forward(hook, watch.Owner)
		}
	}
	return nil
}
