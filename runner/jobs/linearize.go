package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (a *attempt) linearize(ctx context.Context, request job.Linearize) (job.Outcome, error) {
	known := lists.Without([]workflow.Commit{request.Start, request.Base}, "")
	if err := a.mirror.Need(ctx, lists.Without(append(known, request.Head, request.Kept), "")...); err != nil {
		return nil, err
	}
	commits, err := a.mirror.Log(ctx, request.Head, known...)
	if err != nil {
		return nil, err
	}
	broken, err := a.brokenRule(ctx, commits)
	if err != nil {
		return nil, err
	}
	r := rebase{attempt: a, head: request.Head, base: request.Base, messages: request.Messages, signsOff: request.Message.SignOff}
	done, rewrites := job.Linearized{Result: request.Result(), Head: request.Head}, true
	switch {
	case a.rules.Own.AppendOnly && broken != "":
		return request.Fail(&workflow.Hold{Reason: workflow.PushRefused, Cause: broken +
			" Another rule allows no force-push to the delivery, so Sluice can't replace it. Exclude `sluice/**/*` from that rule."}), nil
	case a.rules.Own.AppendOnly:
		return done, nil
	case request.Kept != "" && broken == "":
		if commits, err = a.mirror.Log(ctx, request.Head, append(known, request.Kept)...); err != nil {
			return nil, err
		}
		rewrites = request.Rewords || slices.ContainsFunc(commits, func(c repo.Logged) bool { return c.Message != withoutMarker(c.Message) })
	}
	if r.keepsMerges = request.Kept != "" && !a.rules.Linear(); rewrites {
		if done.Head, err = r.run(ctx, commits); err != nil {
			return nil, err
		}
	}
	since := known[len(known)-1]
	if done.Head, done.CIWait, err = a.guarded(ctx, request.CI, since, done.Head, request.Message); err != nil || done.Head == request.Head {
		return done, err
	}
	outcome, err := a.push(ctx, done, repo.Update{Branch: request.Branch, Old: request.Head, New: done.Head})
	if !errors.Is(err, repo.ErrStale) {
		return outcome, err
	}
	tip, err := a.tip(ctx, request.Branch)
	if err != nil || tip != "" {
		return job.Linearized{Result: request.Result(), MovedTo: tip}, err
	}
	return a.push(ctx, done, repo.Update{Branch: request.Branch, New: done.Head})
}

// brokenRule says, in a sentence, which of the commits keeps the delivery from being merged. It is empty if none does.
func (a *attempt) brokenRule(ctx context.Context, commits []repo.Logged) (string, error) {
	for _, c := range commits {
		if a.rules.Linear() && len(c.Parents) > 1 {
			return fmt.Sprintf("A rule requires a linear history, and `%s` is a merge.", c.ID.Short()), nil
		}
		if fits, err := a.signedAsRequired(ctx, c.ID); err != nil || !fits {
			return fmt.Sprintf("A rule requires signed commits, and `%s` is not Verified.", c.ID.Short()), err
		}
	}
	return "", nil
}

func (a *attempt) signedAsRequired(ctx context.Context, commit workflow.Commit) (bool, error) {
	if !a.rules.Signed() {
		return true, nil
	}
	return a.verified(ctx, commit)
}

// rebase makes a linear history that ends in the files of head.
type rebase struct {
	*attempt
	head         workflow.Commit
	base         workflow.Commit // the last commit of the target branch that head holds, if any
	onto         workflow.Commit // replaces the commit on which the branch began, and has the same files
	keepsMerges  bool            // of the target branch
	messages     []job.Message   // replace those of their tasks' commits
	keepsMarkers bool
	signsOff     bool

	history *history
}

// run returns the new head. A commit that would come out the same is kept, with its id.
func (r *rebase) run(ctx context.Context, commits []repo.Logged) (workflow.Commit, error) {
	if r.history = newHistory(r.author.Name, r.head, commits); len(r.history.line) == 0 {
		return r.head, nil
	}
	tip, takesBase, err := r.begin(ctx)
	if err != nil {
		return "", err
	}
	parts, first, reached := r.history.cut(r.keepsMerges), tip, r.history.root()
	for n, p := range parts {
		if reached, err = r.complete(ctx, reached, p); err != nil {
			return "", err
		}
		tree := repo.TreeOf(reached)
		if p.line <= takesBase {
			if tree, err = r.merge(ctx, reached, r.base, r.history.line[takesBase].ID); err != nil {
				return "", err
			}
		}
		// A pull request needs a commit, so the last one stays if it is the only one.
		if tip, err = r.add(ctx, tip, tree, p, n == len(parts)-1 && tip == first); err != nil {
			return "", err
		}
	}
	if differs, err := r.differ(ctx, tip, r.head); err != nil || differs || tip == first {
		return r.head, err // a branch of nothing but merges has no commit that could hold their changes
	}
	return tip, nil
}

// begin returns the commit to build on. If the branch has taken a newer base in, it also returns the index of the
// commit that did so, and otherwise -1.
func (r *rebase) begin(ctx context.Context) (_ workflow.Commit, takesBase int, err error) {
	root := r.history.root()
	if r.onto != "" {
		return r.onto, -1, nil
	} else if r.keepsMerges || root == r.base {
		return root, -1, nil
	}
	behind := false
	if r.base != "" {
		behind, err = r.mirror.IsAncestor(ctx, root, r.base)
	}
	if !behind { // the run began on commits that the target lacks, and those are not Sluice's to move
		r.keepsMerges = true
		return root, -1, err
	}
	takesBase, _ = slices.BinarySearchFunc(r.history.line, r.base, func(c repo.Logged, base workflow.Commit) int {
		holds, failure := r.mirror.IsAncestor(ctx, base, c.ID)
		if err = errors.Join(err, failure); holds {
			return 1
		}
		return -1
	})
	return r.base, min(takesBase, len(r.history.line)-1), err
}

// complete returns a commit that holds the part, and all that was reached before it.
func (r *rebase) complete(ctx context.Context, reached workflow.Commit, p part) (workflow.Commit, error) {
	own := r.history.line[p.line]
	if p.last == own.ID {
		return own.ID, nil
	}
	tree, err := r.merge(ctx, reached, p.last, own.ID)
	if err != nil {
		return "", err
	}
	return r.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: []workflow.Commit{reached, p.last}, Author: r.author}) // never pushed
}

// merge merges two commits, and takes the files that conflict from a later commit, where that has been resolved.
func (r *rebase) merge(ctx context.Context, ours, theirs, resolved workflow.Commit) (repo.Tree, error) {
	merged, err := r.mirror.Merge(ctx, ours, theirs)
	if err != nil || len(merged.Conflicts) == 0 {
		return merged.Tree, err
	}
	return r.mirror.Overlay(ctx, merged.Tree, resolved, merged.Conflicts)
}

// add puts a part on top of tip. A part of Sluice's that changes no file is left out, unless it is needed.
func (r *rebase) add(ctx context.Context, tip workflow.Commit, tree repo.Tree, p part, needed bool) (workflow.Commit, error) {
	empty, err := r.mirror.SameTree(ctx, tree, repo.TreeOf(tip))
	if err != nil || empty && r.history.own(p.like) && p.merged == nil && !needed {
		return tip, err
	}
	c := repo.NewCommit{Tree: tree, Parents: append([]workflow.Commit{tip}, p.merged...), Message: r.messageOf(p), Author: r.author, At: r.GitHub.Now()}
	if same, err := r.unchanged(ctx, p.like, c); err != nil || same {
		return p.like.ID, err
	}
	switch {
	case r.history.own(p.like):
	case r.rules.Signed(): // GitHub signs only what is the App's own
		c.Message = withTrailer(c.Message, fmt.Sprintf("Co-authored-by: %s <%s>\n", p.like.Author.Name, p.like.Author.Email))
		if r.signsOff {
			c.Message += r.signOff()
		}
	default:
		c.Original = &repo.Authorship{Identity: p.like.Author, At: p.like.At}
	}
	return r.mirror.Commit(ctx, c)
}

func (r *rebase) messageOf(p part) string {
	if !r.history.own(p.like) {
		return view.DefuseSkipping(p.like.Message)
	} else if at := slices.IndexFunc(r.messages, func(m job.Message) bool { return withoutRound(m.Stamp) == p.task }); at >= 0 {
		return r.commitText(r.messages[at])
	} else if r.keepsMarkers {
		return p.like.Message
	}
	return withoutMarker(p.like.Message)
}

// unchanged reports whether an existing commit can stand for a new one.
func (r *rebase) unchanged(ctx context.Context, old repo.Logged, c repo.NewCommit) (bool, error) {
	if !slices.Equal(old.Parents, c.Parents) || strings.TrimSpace(old.Message) != strings.TrimSpace(c.Message) {
		return false, nil
	}
	if same, err := r.mirror.SameTree(ctx, old.Tree, c.Tree); err != nil || !same {
		return false, err
	}
	return r.signedAsRequired(ctx, old.ID)
}

// withTrailer adds a trailer to those that end a message, or starts them.
func withTrailer(message, trailer string) string {
	message = strings.TrimSpace(message)
	if at := strings.LastIndex(message, "\n"); at >= 0 && strings.Contains(strings.SplitN(message[at:], " ", 2)[0], "-by:") {
		return message + "\n" + trailer
	}
	return message + "\n\n" + trailer
}
