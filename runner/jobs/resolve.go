package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// resolvedTree is a merge without conflicts, or why there is none.
type resolvedTree struct {
	tree repo.Tree
	why  string
	cost workflow.Cost
}

// resolveConflicts has an agent resolve a merge's conflicts. Only the conflicting files are taken from
// it, since nobody reviews this, and only if it changed each and left no marker.
func (e *execution) resolveConflicts(ctx context.Context, merged repo.Merged, ours, theirs workflow.Commit, turn job.Turn, branch string) (resolvedTree, error) {
	if len(merged.Conflicts) == 0 {
		return resolvedTree{tree: merged.Tree}, nil
	}
	local := job.Message{Text: "Merge, with its conflicts"} // never pushed
	marked, err := e.commit(ctx, merged.Tree, local, ours, theirs)
	if err != nil {
		return resolvedTree{}, err
	}
	checkout, err := e.open(ctx, source{commit: marked, branch: branch, merging: &repo.Merging{Merged: merged, Ours: ours, Theirs: theirs}}, nil, nil, false)
	if err != nil {
		return resolvedTree{}, err
	}
	defer checkout.Release()
	worked, err := e.turn(ctx, checkout, prompt.WithConflicts(turn, merged.Conflicts))
	result := resolvedTree{cost: worked.Cost, why: "The agent was stopped."}
	if worked.Failure != nil {
		result.why, err = worked.Failure.Cause, cmp.Or(err, checkout.lackedRoom(worked.Failure))
	}
	if err != nil || worked.Failure != nil || e.stopped() {
		return result, err
	}
	captured, err := e.capture(ctx, checkout, repo.CaptureOptions{})
	if err != nil {
		return result, err
	}
	edited, err := e.commit(ctx, captured.Tree, local, marked)
	if err != nil {
		return result, err
	}
	tree, err := e.mirror.Overlay(ctx, merged.Tree, edited, merged.Conflicts)
	if err != nil {
		return result, err
	}
	changes, err := e.mirror.Changes(ctx, marked, edited)
	if err != nil {
		return result, err
	}
	left, err := e.mirror.Unresolved(ctx, tree, ours, theirs, merged.Conflicts)
	if err != nil {
		return result, err
	}
	leaks, err := e.mirror.Contains(ctx, marked, edited, e.serverSecrets())
	// Some conflicts have no markers, as in a binary file. To leave one alone would drop a side unseen.
	_, untouched := splitByChange(merged.Conflicts, changes)
	result.why = "The agent could not resolve that."
	if err != nil || len(left)+len(untouched) > 0 || leaks {
		return result, err
	}
	result.tree = tree
	return result, e.mirror.SendLargeFiles(ctx, marked, workflow.Commit(tree))
}

func splitByChange(paths []string, changes []workflow.FileChange) (changed, unchanged []string) {
	touched := map[string]bool{}
	for _, change := range changes {
		touched[change.Path], touched[change.From] = true, true
	}
	return lists.Keep(paths, func(path string) bool { return touched[path] }), lists.Keep(paths, func(path string) bool { return !touched[path] })
}

// resolution is the work on one conflict's branch.
type resolution struct {
	*execution
	job.Resolve
	resolved job.Resolved
	tip      workflow.Commit // of the branch on GitHub, if it exists
}

func (a *attempt) resolve(ctx context.Context, request job.Resolve) (job.Outcome, error) {
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, "A merge conflict ("+request.Turn.Agent.Name+")")
	defer end()
	r := &resolution{execution: exec, Resolve: request, resolved: job.Resolved{Result: request.Result()}}
	var err error
	if r.tip, err = a.tip(ctx, request.Branch); err != nil {
		return nil, err
	}
	if err := a.mirror.Need(ctx, request.Clash.Theirs); err != nil {
		return nil, err
	}
	ours, _, err := a.mirror.Join(ctx, a.joining(request.Clash.Ours[0], request.Clash.Ours[1:], request.Message))
	if err != nil {
		return nil, err
	}
	head, err := r.merge(ctx, ours)
	if err != nil || head == r.tip {
		return r.resolved, err
	}
	// The marker goes on top, since a ready delivery may come to hold the resolution itself.
	if head, err = a.withoutCI(ctx, head, request.Message); err != nil {
		return nil, err
	}
	outcome, err := a.push(ctx, r.resolved, repo.Update{Branch: request.Branch, Old: r.tip, New: head})
	if hold := refusal(err); hold != nil {
		r.resolved.Commit, r.resolved.Failure = "", hold
		return r.resolved, r.hideSecrets(ctx, err)
	}
	return outcome, err
}

func (r *resolution) hold(why string, paths []string) {
	cause := fmt.Sprintf("Two results change the same part of `%s`. %s", strings.Join(lists.First(paths, 10), "`, `"), why)
	r.resolved.Failure = conflictHold(cause, r.Branch, r.Clash.Theirs, paths)
}

// merge returns what the branch should be at: the resolution or, with a hold, our side.
// Whatever a person has pushed there comes first.
func (r *resolution) merge(ctx context.Context, ours workflow.Commit) (workflow.Commit, error) {
	head, theirs := cmp.Or(r.tip, ours), r.Clash.Theirs
	for _, side := range r.Clash.Ours {
		if has, err := r.mirror.IsAncestor(ctx, side, head); err != nil || !has {
			r.hold(fmt.Sprintf("The branch no longer holds `%s`, which is one of them; merge that too.", side), r.Clash.Paths)
			return head, err
		}
	}
	merged, err := r.mirror.Merge(ctx, head, theirs)
	if err != nil {
		return "", err
	}
	if merged, err = r.takeRewritten(ctx, merged, ours, head); err != nil {
		return "", err
	}
	r.resolved.ByPerson = len(merged.Conflicts) == 0
	result, err := r.resolveConflicts(ctx, merged, head, theirs, r.Turn, r.Branch)
	r.resolved.Cost = result.cost
	if err != nil || result.tree == "" {
		r.hold(result.why, merged.Conflicts)
		return head, err
	}
	if left, err := r.mirror.Unresolved(ctx, result.tree, ours, theirs, r.Clash.Paths); err != nil || len(left) > 0 {
		r.hold("What was pushed still has conflict markers.", left)
		return head, err
	}
	done, err := r.mirror.IsAncestor(ctx, theirs, head)
	if err == nil && !done {
		head, err = r.commit(ctx, result.tree, r.Message, head, theirs)
	}
	r.resolved.Commit = head
	return head, err
}

// takeRewritten resolves the conflicting files that a person has rewritten on the branch without
// merging: their version is the resolution.
func (r *resolution) takeRewritten(ctx context.Context, merged repo.Merged, ours, head workflow.Commit) (repo.Merged, error) {
	changes, err := r.mirror.Changes(ctx, ours, head)
	if err != nil {
		return merged, err
	}
	var rewritten []string
	rewritten, merged.Conflicts = splitByChange(merged.Conflicts, changes)
	if len(rewritten) > 0 {
		merged.Tree, err = r.mirror.Overlay(ctx, merged.Tree, head, rewritten)
	}
	return merged, err
}
