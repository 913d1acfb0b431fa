package jobs

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"sluice/queue"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// review runs a reviewing agent on the files of a commit, with setup's products. Nothing of its workspace is read afterwards.
func (e *execution) review(ctx context.Context, commit workflow.Commit, branch string, turn job.Turn) (job.Worked, error) {
	if err := e.mirror.Need(ctx, turn.Since, commit); err != nil {
		return job.Worked{}, err
	}
	// One commit in place of the author's keeps their messages out of the history.
	change, err := e.mirror.Commit(ctx, repo.NewCommit{
		Tree: repo.TreeOf(commit), Parents: []workflow.Commit{turn.Since}, Message: "The change under review", Author: e.author, At: e.GitHub.Now(),
	})
	if err != nil {
		return job.Worked{}, err
	}
	diff := queue.NewHeadTail(diffInBrief, 0)
	if err := e.mirror.WritePatch(ctx, turn.Since, change, diff); err != nil {
		return job.Worked{}, err
	}
	w, hold, err := e.workspace(ctx, source{commit: change, branch: branch, baseline: turn.Since}, commit)
	if w == nil {
		return job.Worked{Result: job.Result{Ticket: e.ticket, Failure: hold}}, err
	}
	defer w.Release()
	turn.Reviewed = change
	return e.turn(ctx, w, prompt.WithDiff(turn, e.Secrets.redactText(diff.String())))
}

// reviewStage ends as a check does that has changed nothing, so it learns of a push that came meanwhile.
func (r *round) reviewStage(ctx context.Context, start workflow.Commit) (err error) {
	if r.worked, err = r.review(ctx, start, r.Branch, *r.Turn); err != nil {
		return err
	}
	return r.commitTree(ctx, repo.TreeOf(r.draft))
}

// checks reports whether the round judges the files as they are, so that its result holds for no others.
func (r *round) checks() bool { return r.Verifies || r.Turn != nil && r.Turn.Role == workflow.Reviewer }

// locate checks where a finding is, by the commits and not by the checkout, which the agent may have changed.
func (e *execution) locate(ctx context.Context, turn job.Turn, f workflow.Finding) (workflow.Finding, error) {
	if f.Path == "" {
		return f, nil
	}
	f.Path = path.Clean(f.Path)
	changes, err := e.mirror.Changes(ctx, turn.Since, turn.Reviewed)
	if err != nil {
		return f, err
	}
	lines, found, err := e.mirror.CountLines(ctx, turn.Reviewed, f.Path)
	changed := slices.IndexFunc(changes, func(c workflow.FileChange) bool { return c.Path == f.Path })
	switch {
	case err != nil:
	case !found && changed >= 0: // the change removes it
		f.From, f.To = 0, 0
	case !found:
		err = fmt.Errorf("the commit has no file %q: give its path from the top of the repository%s, or no file", f.Path, likeliest(f.Path, changes))
	case f.To > lines:
		err = fmt.Errorf("%q has %d lines", f.Path, lines)
	case changed >= 0 && f.To > 0:
		f.InDiff, err = e.mirror.InOneHunk(ctx, turn.Since, turn.Reviewed, changes[changed], f.From, f.To)
	}
	return f, err
}

// likeliest offers the changed file that a path means if it is absolute, or has a diff's prefix.
func likeliest(given string, changes []workflow.FileChange) (offer string) {
	for _, change := range changes {
		if strings.HasSuffix(given, "/"+change.Path) {
			offer = cmp.Or(offer, fmt.Sprintf(", such as %q", change.Path))
		}
	}
	return offer
}
