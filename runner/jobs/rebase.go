package jobs

import (
	"cmp"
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

// rebase makes a linear history that ends in the files of head.
type rebase struct {
	*attempt
	head         workflow.Commit
	base         workflow.Commit // the last commit of the target branch that head holds, if any
	onto         workflow.Commit // replaces the commit on which the branch began, and has the same files
	keepsMerges  bool            // of the target branch
	messages     []job.Message   // replace those of their tasks' commits
	keepsMarkers bool

	history *history
}

// run returns the new head. A commit that would come out the same is kept, with its id.
func (r *rebase) run(ctx context.Context, commits []repo.Logged) (workflow.Commit, error) {
	if r.history = newHistory(r.made, r.head, commits); len(r.history.line) == 0 {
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
			if tree, err = r.merge(ctx, r.base, reached, r.history.line[takesBase].Parents[0], r.history.line[takesBase].ID); err != nil {
				return "", err
			}
		}
		// A pull request needs a commit, so the last one stays if it is the only one.
		if tip, err = r.add(ctx, tip, tree, p, n == len(parts)-1 && tip == first && r.onto == ""); err != nil {
			return "", err
		}
	}
	if differs, err := r.differ(ctx, tip, r.head); err != nil || differs || len(parts) == 0 && r.onto == "" {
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
	tree, err := r.merge(ctx, reached, p.last, cmp.Or(r.history.lastWork[p.line], p.last), own.ID)
	if err != nil {
		return "", err
	}
	return r.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: []workflow.Commit{reached, p.last}, Author: r.author}) // never pushed
}

// merge merges theirs into ours. A later merge, resolved, has taken in theirs as it had become by then, which is later. Files that
// conflict are taken from there, without what came between theirs and later if that can be told apart.
func (r *rebase) merge(ctx context.Context, ours, theirs, later, resolved workflow.Commit) (repo.Tree, error) {
	merged, err := r.mirror.Merge(ctx, ours, theirs)
	if err != nil || len(merged.Conflicts) == 0 {
		return merged.Tree, err
	}
	tree, err := r.mirror.Overlay(ctx, merged.Tree, resolved, merged.Conflicts)
	if err != nil {
		return "", err
	}
	earlier, err := r.mirror.Replay(ctx, later, resolved, theirs)
	if err != nil {
		return "", err
	}
	return r.mirror.Overlay(ctx, tree, workflow.Commit(earlier.Tree), lists.Without(merged.Conflicts, earlier.Conflicts...))
}

// add puts a part on top of tip. A part of Sluice's that changes no file is left out, unless it is needed.
func (r *rebase) add(ctx context.Context, tip workflow.Commit, tree repo.Tree, p part, needed bool) (workflow.Commit, error) {
	empty, err := r.mirror.SameTree(ctx, tree, repo.TreeOf(tip))
	if err != nil || empty && r.made(p.like) && p.merged == nil && !needed {
		return tip, err
	}
	c := repo.NewCommit{Tree: tree, Parents: append([]workflow.Commit{tip}, p.merged...), Message: r.messageOf(p), Author: r.author, At: r.GitHub.Now()}
	if same, err := r.unchanged(ctx, p.like, c); err != nil || same {
		return p.like.ID, err
	}
	switch {
	case r.made(p.like):
	case r.rules.Signed(): // GitHub signs only what is the App's own
		c.Message = withTrailer(c.Message, coAuthor(p.like))
		if r.signsOff {
			c.Message += r.signOff()
		}
	default:
		c.Original = &repo.Authorship{Identity: p.like.Author, At: p.like.At}
	}
	return r.mirror.Commit(ctx, c)
}

func (r *rebase) messageOf(p part) string {
	if !r.made(p.like) {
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

func coAuthor(c repo.Logged) string {
	return fmt.Sprintf("Co-authored-by: %s <%s>\n", c.Author.Name, c.Author.Email)
}

// withTrailer adds a trailer to those that end a message, or starts them.
func withTrailer(message, trailer string) string {
	message = strings.TrimSpace(message)
	if at := strings.LastIndex(message, "\n"); at >= 0 && strings.Contains(strings.SplitN(message[at:], " ", 2)[0], "-by:") {
		return message + "\n" + trailer
	}
	return message + "\n\n" + trailer
}
