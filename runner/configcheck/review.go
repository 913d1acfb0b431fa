package configcheck

import (
	"context"
	"fmt"
	"slices"

	"sluice/config"
	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// These bound the requests that one pull request can cause.
const (
	maxFiles       = 50
	maxAnnotations = 200
)

// review is the work on one proposal.
type review struct {
	Proposal
	client   *gh.Client
	operator config.Defaults
	requests int
}

func isOurs(path string) bool { return path == config.SettingsFile || config.IsTemplate(path) }

func (r *review) run(ctx context.Context) error {
	files, err := r.client.PullFiles(ctx, r.Pull)
	r.requests += 1 + len(files)/100
	if err != nil || !slices.ContainsFunc(files, func(f gh.PullFile) bool { return isOurs(f.Path) || isOurs(f.From) }) {
		return err
	}
	files = slices.DeleteFunc(files, func(f gh.PullFile) bool { return f.Removed || !isOurs(f.Path) })
	r.requests++
	pull, err := r.client.Pull(ctx, r.Pull) // the webhook may be about an older head than the files are
	if err != nil {
		return err
	}
	verdict := gh.Verdict{Name: "sluice/config", Commit: pull.Head.Commit, Conclusion: view.Failure}
	if len(files) > maxFiles {
		verdict.Title = "Too many files to check"
		verdict.Summary = fmt.Sprintf("This changes %d templates, and Sluice checks %d at most. Split it up.", len(files), maxFiles)
	} else if faults, err := r.faultsIn(ctx, verdict.Commit, files); err != nil {
		return err
	} else {
		judge(&verdict, faults)
	}
	r.requests += 1 + len(verdict.Faults)/gh.AnnotationsAtOnce
	return r.client.PostVerdict(ctx, verdict)
}

func (r *review) faultsIn(ctx context.Context, commit workflow.Commit, files []gh.PullFile) (faults []plan.Fault, err error) {
	head := r.client.Files(ctx, commit)
	r.requests++
	settings, err := head.Read(config.SettingsFile)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		data := settings
		if file.Path != config.SettingsFile {
			r.requests++
			if data, err = head.Read(file.Path); err != nil {
				return nil, err
			}
		}
		faults = append(faults, config.CheckFile(file.Path, data, settings, r.operator)...)
	}
	return faults, nil
}

// judge puts nothing of the pull request's in the summary, which is Markdown. Annotations are plain text.
func judge(v *gh.Verdict, faults []plan.Fault) {
	v.Faults = faults[:min(len(faults), maxAnnotations)]
	v.Title = fmt.Sprint(len(faults), " faults")
	v.Summary = "Each fault is shown beside its line. Once on the default branch, a faulty template refuses the issues " +
		"that use it, and faulty settings refuse all. `sluice validate FILE` checks a file before you push it."
	switch {
	case len(faults) == 0:
		v.Conclusion, v.Title = view.Success, "Valid"
		v.Summary = "The templates and settings that this changes are valid. They take effect once they are on the default branch. " +
			"A run that has been submitted keeps what it started with."
	case len(faults) == 1:
		v.Title = "1 fault"
	case len(faults) > maxAnnotations:
		v.Summary += fmt.Sprintf(" Only the first %d are shown.", maxAnnotations)
	}
}
