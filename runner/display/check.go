package display

import (
	"context"
	"slices"

	"sluice/gh/view"
	"sluice/runner/store"
	"sluice/workflow/state"
)

// logInCheck is how much of a log's end a completed check carries.
const logInCheck = 16 << 10

// showCheck updates the last check run where that works, and starts a new one where it does not:
// a run belongs to one commit, and GitHub never reopens a completed one.
func (p *pass) showCheck(ctx context.Context, run *state.Run, want view.Check) (err error) {
	field := fieldOf(run.Name, "check", want.Key)
	last := p.recall(field)
	now := written{
		ID: last.ID, Hash: hash(want), Commit: want.Commit, ExternalID: want.ExternalID, Running: want.Status != view.Completed,
		Placeholder: slices.ContainsFunc(run.Tasks, func(t *state.Task) bool { return t.Work.Placeholder == want.Commit }),
	}
	if last.Hash == now.Hash && !last.Tried {
		return nil
	}
	var tail []byte
	if !now.Running {
		if tail, err = p.Logs.Tail(ctx, store.LogName(p.home.Repo.ID, want.Log), logInCheck); err != nil {
			return err
		}
	}
	text := view.LogText(string(tail))
	if err := p.beforeWriting(ctx, field); err != nil {
		return err
	}
	if !last.Tried && last.Commit == want.Commit && (last.Running || !now.Running && last.ExternalID == want.ExternalID) {
		if err := p.client.UpdateCheck(ctx, last.ID, want, text); err != nil {
			return err
		}
		return p.remember(ctx, field, now)
	}
	if now.ID, err = p.adoptOrCreate(ctx, field, last, want, text); err != nil {
		return err
	}
	if last.Running && last.Commit != want.Commit && !last.Placeholder {
		// Its commit stays in the pull request, where it would look busy for ever.
		p.try(p.client.UpdateCheck(ctx, last.ID, view.Check{
			Name: want.Name, ExternalID: last.ExternalID, DetailsURL: want.DetailsURL, Status: view.Completed, Conclusion: view.Cancelled,
			Title: "Superseded", Summary: "The work went on at commit " + want.Commit.Short() + ".",
		}, ""))
	}
	return p.remember(ctx, field, now)
}

// adoptOrCreate takes over the check run of an earlier try, if that is sure to be the newest. A list
// that lags can lack a newer one, which would hide it. A new run hides all the others.
func (p *pass) adoptOrCreate(ctx context.Context, field string, last written, want view.Check, text string) (int64, error) {
	if last.Tried && last.Unanswered <= 1 {
		id, err := p.client.FindCheck(ctx, want)
		if err != nil {
			return 0, err
		} else if id > last.ID || id == last.ID && id != 0 && last.Unanswered == 0 {
			return id, p.client.UpdateCheck(ctx, id, want, text)
		}
	}
	trying := p.recall(field)
	trying.Unanswered++
	if err := p.remember(ctx, field, trying); err != nil {
		return 0, err
	}
	return p.client.CreateCheck(ctx, want, text)
}
