package jobs

import (
	"errors"
	"fmt"
	"strings"

	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// Where only a person can help, a job ends in a hold, so that it is not tried again.

// noRoom is the failure of an agent that ran out of disk space.
type noRoom string

func (e noRoom) Error() string { return string(e) }

// lackedRoom returns an error if an agent failed for want of disk space, which says nothing of its work.
func (w *workspace) lackedRoom(failure *workflow.Hold) error {
	if w.overfull || strings.Contains(strings.ToLower(failure.Cause), "no space left") {
		return noRoom(failure.Cause)
	}
	return nil
}

func taken(branch string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.BranchTaken, Cause: fmt.Sprintf("The branch `%s` already exists. Rename or delete it.", branch)}
}

// refusal returns the hold for an error that only a person can remove, or nil for any other.
func refusal(err error) *workflow.Hold {
	if missing, ok := errors.AsType[*repo.Unavailable](err); ok {
		return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Output: missing.Reason,
			Cause: sentence("GitHub's LFS store does not give the content of `%s`. Upload it there, with `git lfs push --all`", missing.Path)}
	}
	if cause, ok := errors.AsType[noRoom](err); ok {
		return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: string(cause)}
	}
	if cause, ok := errors.AsType[sandbox.ImageError](err); ok {
		return imageHold(cause)
	}
	if cause, ok := errors.AsType[cannotWait](err); ok {
		return &workflow.Hold{Reason: workflow.CIUnsafe, Cause: cause.Error()}
	}
	if reason, ok := errors.AsType[notVerified](err); ok {
		return &workflow.Hold{Reason: workflow.PushRefused, Output: string(reason), Cause: "A rule demands signed commits, but GitHub did not sign " +
			"the one that Sluice made through its API. On GitHub Enterprise Server, turn on web commit signing. Or lift that rule."}
	}
	if name, ok := errors.AsType[*repo.Taken](err); ok && name.By != name.Branch {
		return &workflow.Hold{Reason: workflow.BranchTaken, Cause: fmt.Sprintf(
			"The branch `%s` is in the way of `%s`: in git, no branch's name can be a folder in another's. Rename or delete `%[1]s`.", name.By, name.Branch)}
	}
	refused, ok := errors.AsType[*repo.Refused](err)
	if !ok {
		return nil
	}
	const exempt = "If the rule is newer than the run, going on may be enough, since Sluice then reads the rules again. " +
		"Otherwise leave `sluice/**/*` out of that ruleset, or put the App on its bypass list."
	cause := "GitHub refused the push. Lift the rule that forbids it, or have the work changed."
	switch said := strings.ToLower(refused.Reason); {
	case strings.Contains(said, "suspended"):
		return nil // the job waits for that to end
	case refused.ForSecrets():
		return secretHold(refused)
	case refusedForWorkflows(err):
		cause = "GitHub refused the push, because it changes `.github/workflows` and the App lacks the `workflows` permission. " +
			"Grant that, or have the agent leave those files alone."
	case strings.HasPrefix(said, "git lfs"):
		cause = "GitHub's LFS store refused one of the work's files. Check the repository's LFS quota, or have the work changed."
	case strings.Contains(said, "signatures"):
		cause = "GitHub refused the push, because a rule demands signed commits. " + exempt
	case strings.Contains(said, "branches or tags"):
		cause = "GitHub refused the push, because the repository limits how many branches one push may update. Lift that limit in its settings."
	case strings.Contains(said, "rule violations"):
		cause = "GitHub refused the push, because of a repository rule. " + exempt
	}
	return &workflow.Hold{Reason: workflow.PushRefused, Cause: cause, Output: refused.Reason}
}

func unavailable(err error) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("Sluice's server could not do its part: %v", err)}
}

// sentence makes a hold's cause: one line that ends in a full stop.
func sentence(format string, args ...any) string {
	return strings.TrimRight(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), ".") + "."
}

func noBaseRef(ref string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: fmt.Sprintf("The `baseRef` `%s` does not exist.", ref)}
}

func conflictHold(cause, branch string, theirs workflow.Commit, paths []string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.MergeConflict, Cause: cause, Merge: &workflow.Merge{Branch: branch, Theirs: theirs, Paths: paths}}
}

func outOfBudget() *workflow.Hold {
	return &workflow.Hold{Reason: workflow.BudgetExhausted, Cause: "The budget is used up."}
}
