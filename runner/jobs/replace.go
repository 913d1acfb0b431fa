package jobs

import (
	"context"
	"slices"
	"strings"

	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

// Jobs make their commits as if the repository had no rules. Just before a push, those that a rule would refuse are replaced.

// replacing is the replacement of some of the commits that a push would send.
type replacing struct {
	*attempt
	updates  []repo.Update
	unsent   map[workflow.Commit]repo.Logged // Sluice's own that the remote lacks. No other commit is ever replaced
	replaced map[workflow.Commit]workflow.Commit
	staged   workflow.Commit // what is on the job's staging ref
}

// withinRules returns a push as the repository's rules allow it, and its outcome with the ids that are then pushed.
func (a *attempt) withinRules(ctx context.Context, push recordedPush) (recordedPush, error) {
	if a.rules.Own.AppendOnly {
		appended, err := a.replace(ctx, push, (*replacing).appendAll)
		if err != nil {
			return push, err
		}
		if _, lands := push.Outcome.Value.(job.Landed); lands { // it may take a branch back to an accepted commit, which stays the result
			appended.Outcome = push.Outcome
		}
		push = appended
	}
	if slices.ContainsFunc(push.Updates, func(u repo.Update) bool { return a.signingOf(u) != signNone }) {
		return a.replace(ctx, push, (*replacing).signAll)
	}
	return push, nil
}

// replace has a function replace some commits, and then makes the rest of the push follow.
func (a *attempt) replace(ctx context.Context, push recordedPush, start func(*replacing, context.Context) error) (recordedPush, error) {
	r := &replacing{attempt: a, updates: slices.Clone(push.Updates), replaced: map[workflow.Commit]workflow.Commit{}}
	err := start(r, ctx)
	if err != nil || len(r.replaced) == 0 {
		return push, err
	}
	if err := r.findUnsent(ctx); err != nil {
		return push, err
	}
	for n, u := range r.updates {
		if r.updates[n].New, err = r.remade(ctx, u.New, u.New, signNone); err != nil {
			return push, err
		}
	}
	// An outcome of any kind may name a commit in any field, and an id means the same wherever it stands.
	var pairs []string
	for old, replacement := range r.replaced {
		pairs = append(pairs, string(old), string(replacement))
	}
	outcome, err := store.Decode[store.Tagged[job.Outcome]]([]byte(strings.NewReplacer(pairs...).Replace(string(store.Encode(push.Outcome)))))
	return recordedPush{r.updates, outcome}, err
}

func (r *replacing) findUnsent(ctx context.Context) error {
	if r.unsent != nil {
		return nil
	}
	published, err := r.mirror.Published(ctx, func(branch string) bool {
		return branch == r.integration || branch == r.home.Repo.DefaultBranch || strings.HasPrefix(branch, "sluice/"+r.ticket.Subject.Run+"/") ||
			slices.ContainsFunc(r.updates, func(u repo.Update) bool { return u.Branch == branch })
	})
	if err != nil {
		return err
	}
	r.unsent = map[workflow.Commit]repo.Logged{}
	for _, u := range r.updates {
		if u.New == "" {
			continue
		}
		if err := r.mirror.Need(ctx, u.New); err != nil {
			return err
		}
		commits, err := r.mirror.Log(ctx, u.New, published...)
		if err != nil {
			return err
		}
		for _, c := range commits {
			if !r.made(c) {
				continue
			}
			if signed, err := r.mirror.HasSignature(ctx, c.ID); err != nil {
				return err
			} else if !signed { // one that is signed has been pushed before, to a branch that has gone
				r.unsent[c.ID] = c
			}
		}
	}
	return nil
}

// made reports whether a commit is one of Sluice's own.
func (a *attempt) made(c repo.Logged) bool { return c.Author.Name == a.author.Name }

// remade returns what to push in place of a commit in the history of tip.
func (r *replacing) remade(ctx context.Context, id, tip workflow.Commit, signs signing) (replacement workflow.Commit, err error) {
	c, unsent := r.unsent[id]
	if replacement, done := r.replaced[id]; done {
		return replacement, nil
	} else if !unsent {
		return id, nil
	}
	signs = signs.at(c)
	parents := slices.Clone(c.Parents)
	for n, parent := range parents {
		if parents[n], err = r.remade(ctx, parent, tip, signs); err != nil {
			return "", err
		}
	}
	switch {
	case signs == signEach:
		replacement, err = r.sign(ctx, c, tip, parents)
	case slices.Equal(parents, c.Parents):
		replacement = id
	default:
		replacement, err = r.onto(ctx, c, parents...)
	}
	r.replaced[id] = replacement
	return replacement, err
}

// onto gives a commit other parents. The same ones always give the same id.
func (r *replacing) onto(ctx context.Context, c repo.Logged, parents ...workflow.Commit) (workflow.Commit, error) {
	if err := r.mirror.Need(ctx, parents...); err != nil {
		return "", err
	}
	return r.mirror.Commit(ctx, repo.NewCommit{Tree: c.Tree, Parents: parents, Message: c.Message, Author: r.author, At: c.At})
}
