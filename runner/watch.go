package runner

import (
	"context"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// A repository's mailbox has a field for each live run, so that the pushes and failed checks of a
// busy repository find their runs without a request to GitHub, and before a pull request opens.
const watchFields = "watch/"

// watch tells the repository's mailbox of a run's branches before its first task starts, and of its end.
func (h *handling) watch(effect workflow.Effect) {
	switch e := effect.(type) {
	case job.Prepare:
		if run := h.issue.Run(e.Subject.Run); !slices.ContainsFunc(run.Tasks, (*state.Task).Started) {
			h.sendWatch(run)
		}
	case job.CleanUp:
		h.sendWatch(h.issue.Run(e.Subject.Run))
	}
}

func (h *handling) sendWatch(run *state.Run) {
	watch := store.Watch{Owner: store.Owner{Issue: h.issue.Number, Subject: run.Subject(nil)}}
	if !run.Ended() {
		watch.Target, watch.Tip = run.Workspace.Base, run.Integration.Start
		watch.Branches = append([]string{run.Workspace.Branch}, lists.Map(run.Tasks, func(t *state.Task) string { return t.Workspace.Branch })...)
	}
	h.send(store.Message{Watch: &watch}.To(h.issue.Repo.ID, 0))
}

func (h *handling) keepWatch(watch store.Watch) {
	if field := watchFields + watch.Subject.Run; len(watch.Branches) > 0 {
		h.set(field, store.Encode(watch))
	} else {
		h.change.Delete = append(h.change.Delete, field)
	}
}

func (h *handling) watches() ([]store.Watch, error) {
	var values [][]byte
	for field, value := range h.stored {
		if strings.HasPrefix(field, watchFields) {
			values = append(values, value)
		}
	}
	return store.DecodeAll[store.Watch](values)
}

// recheckTargets finds the pushes and deletions that no webhook told of, with one request for each target branch.
func (h *handling) recheckTargets(ctx context.Context, repo workflow.Repo) error {
	watches, err := h.watches()
	tips := map[string]workflow.Commit{}
	for _, watch := range watches {
		if _, asked := tips[watch.Target]; !asked {
			if tips[watch.Target], err = h.GitHub.Repo(repo).Head(ctx, watch.Target); err != nil {
				return err
			}
		}
		if tip := tips[watch.Target]; tip != watch.Tip {
			watch.Tip = tip
			h.keepWatch(watch)
			h.send(store.Home{Repo: repo, Issue: watch.Issue}.Message(event.BaseMoved{Run: watch.Subject.Run}))
		}
	}
	return err
}

func (h *handling) forwardToWatchers(hook webhooks.Event) error {
	watches, err := h.watches()
	for _, watch := range watches {
		if hook.Kind == webhooks.BranchPushed {
			watch.Branches = []string{watch.Target}
		}
		if slices.ContainsFunc(hook.Branches.Names, func(name string) bool { return slices.Contains(watch.Branches, name) }) {
			h.forward(hook, watch.Owner)
		}
	}
	return err
}
