package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/lists"
	"sluice/queue"
	"sluice/workflow"
)

const (
	// A pass labels so few repositories of an account that most of GitHub's 500 writes an hour are left to the runs.
	labelsAtOnce = 20
	labelEvery   = 10 * time.Minute
	labelRetry   = 15 * time.Second
)

// LabelNow is a message that has new repositories given the label that submits an issue.
func LabelNow() queue.Message { return queue.Message{To: labelsMailbox, Body: []byte(atOnce)} }

// labelledField marks a repository that has had its label, so that one which its people delete stays deleted.
func labelledField(repo workflow.Repo) string { return fmt.Sprint("labelled/", repo.ID) }

// labelAll labels the repositories that state does not mark, and marks them in done. After a failure it returns
// a timer for another pass, so that one account holds up neither the others nor the server's start.
func (r *Recovery) labelAll(ctx context.Context, state, done map[string][]byte) []queue.Message {
	accounts, err := r.GitHub.Accounts(ctx)
	for _, account := range accounts {
		if account.SuspendedAt == "" {
			err = errors.Join(err, r.labelAccount(ctx, account.ID, state, done))
		}
	}
	if err == nil || ctx.Err() != nil {
		return nil
	}
	r.Log.Warn("cannot give every repository the label sluice now", "error", err)
	retry := LabelNow()
	retry.After, retry.Once = labelRetry, time.Now().Truncate(labelRetry).String() // Passes that fail together share one timer.
	return []queue.Message{retry}
}

func (r *Recovery) labelAccount(ctx context.Context, installation int64, state, done map[string][]byte) error {
	repos, err := r.GitHub.Repos(ctx, installation)
	if gh.Refused(err) {
		r.Log.Warn("cannot list an installation's repositories", "installation", installation, "error", err)
		return nil
	} else if err != nil {
		return err
	}
	repos = lists.Keep(repos, func(repo workflow.Repo) bool { return state[labelledField(repo)] == nil })
	slices.SortFunc(repos, func(a, b workflow.Repo) int { return cmp.Compare(b.ID, a.ID) }) // A new repository must not wait for the old ones.
	for _, repo := range lists.First(repos, labelsAtOnce) {
		switch err := r.GitHub.Repo(repo).DefineLabel(ctx, view.SubmitLabel); {
		case gh.Gone(err): // It may be too new to be found, so the next pass tries again.
			continue
		case gh.Refused(err):
			r.Log.Warn("cannot give a repository the label sluice", "repo", repo.FullName(), "error", err)
		case err != nil:
			return err
		}
		done[labelledField(repo)] = []byte("1")
	}
	return nil
}
