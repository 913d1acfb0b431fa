package runner

import (
	"context"
	"slices"

	"sluice/lists"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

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
	if !run.Ended() && !run.OnPersonsPull() {
		watch.Target, watch.Tip = run.Workspace.Base, run.Integration.Start
		watch.Branches = append([]string{run.Workspace.Branch}, lists.Map(run.Tasks, func(t *state.Task) string { return t.Workspace.Branch })...)
	}
	h.send(store.Message{Watch: &watch}.To(h.issue.Repo.ID, 0))
}

func (h *handling) keepWatch(watch store.Watch) {
	if field := store.WatchFields + watch.Subject.Run; len(watch.Branches) > 0 {
		h.set(field, store.Encode(watch))
	} else {
		h.change.Delete = append(h.change.Delete, field)
	}
}

// recheckTargets finds the pushes and deletions that no webhook told of, with one request for each target branch.
func (h *handling) recheckTargets(ctx context.Context, repo workflow.Repo) error {
	watches, err := store.Watches(h.stored)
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
	watches, err := store.Watches(h.stored)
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
