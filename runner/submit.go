package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

var submitOnLabel = command.Command{Name: command.Submit}

func (r *reading) cannotSubmit(c command.Command) *command.Problem {
	problem := &command.Problem{Name: c.Name, Try: []string{c.String()}}
	switch {
	case r.subject.Run != "":
		problem.Cause = fmt.Sprintf("A workflow is written in an issue, not in a pull request. Say this on #%d.", r.issue.Number)
	case r.hook.Thread.IsPull:
		problem.Cause = "A workflow is written in an issue, not in a pull request. Open an issue and say this there."
	case !r.hook.Thread.Open && c.Name == command.Submit:
		problem.Cause = "This issue is closed. Reopen it, then submit it again."
	default:
		return nil
	}
	return problem
}

// submit reads the workflow from the body as it stood in the event, so that nobody can change
// it between a writer's word and the run.
func (r *reading) submit(ctx context.Context, o workflow.Origin, c command.Command) ([]workflow.Event, error) {
	if r.issue.Ignores(o) || !r.hook.Thread.Open && o.Gesture != workflow.ByComment {
		return nil, nil
	}
	if err := r.authorize(ctx, &o); err != nil || !o.Writer {
		return []workflow.Event{workflow.Submitted{Origin: o}}, err
	}
	if c.FromPlan {
		body, problem, err := r.planned(ctx)
		if problem != nil {
			return []workflow.Event{workflow.Misspoke{Origin: o, Problem: *problem}}, err
		} else if err != nil {
			return nil, err
		}
		r.hook.Thread.Body = body
	}
	submitted := workflow.Submitted{Origin: o, Again: c, DryRun: c.Name == command.Validate, Resume: c.Resume}
	submitted.Again.FromPlan = false // an edit submits the issue's own body
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		submitted.Background.Comments, err = r.writersComments(ctx, o, c)
		return err
	})
	group.Go(func() error {
		result, err := r.readWorkflow(ctx, o, c)
		submitted.Plan, submitted.Faults = result.Plan, result.Faults
		submitted.Background.Title, submitted.Background.Prose = config.Visible(r.hook.Thread.Title), result.Prose
		return err
	})
	var ended []workflow.Event
	group.Go(func() (err error) {
		ended, err = r.deliveryEnd(ctx)
		return err
	})
	err := group.Wait()
	return append(ended, submitted), err
}

// deliveryEnd finds out whether the last run's delivery has just been merged or closed, also after
// it was reopened. People submit right after that, and their comment can overtake the news.
func (r *reading) deliveryEnd(ctx context.Context) ([]workflow.Event, error) {
	run := r.issue.Latest()
	if run == nil || run.Pull.Number == 0 || run.Pull.State == workflow.PullMerged {
		return nil, nil
	}
	delivery := *r
	delivery.subject, delivery.hook.Thread = workflow.Subject{Run: run.Name}, webhooks.Thread{Number: run.Pull.Number, IsPull: true}
	pull, err := delivery.readPull(ctx)
	if err != nil || pull.State() == workflow.PullOpen || pull.State() == run.Pull.State {
		return nil, err
	}
	act, err := delivery.endOf(ctx, pull)
	if act.ID == 0 {
		return nil, err
	}
	delivery.hook = delivery.hookOf(webhooks.PullClosed, act)
	return delivery.pullEnded(ctx)
}

// submission puts the issue together with the repository's settings.
func (r *reading) submission(ctx context.Context, o workflow.Origin, c command.Command) (config.Submission, error) {
	files := r.client.Files(ctx, "")
	settings, err := files.Read(config.SettingsFile)
	return config.Submission{
		Title: r.hook.Thread.Title, Body: r.hook.Thread.Body, Submitter: o.By,
		AsPrompt: c.AsPrompt, AllGated: c.AllGated, AllAuto: c.AllAuto,
		Settings: settings, Files: files, DefaultBranch: r.issue.Repo.DefaultBranch, Operator: r.Settings.Operator(),
	}, err
}

func (r *reading) readWorkflow(ctx context.Context, o workflow.Origin, c command.Command) (config.Result, error) {
	submission, err := r.submission(ctx, o, c)
	if err != nil {
		return config.Result{}, err
	}
	result := config.ReadWorkflow(submission)
	if result.BaseRef == "" {
		return result, result.Err
	}
	if exists, err := r.client.HasRef(ctx, result.BaseRef); err != nil || exists {
		return result, err
	}
	branches, err := r.client.SomeBranches(ctx)
	result.Plan, result.Faults = nil, append(result.Faults, result.MissingBaseRef(append(branches, r.issue.Repo.DefaultBranch)...))
	slices.SortStableFunc(result.Faults, func(a, b workflow.Fault) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return result, err
}

// writersComments returns what writers said on the issue up to the submission. Nobody else's
// words may reach an agent.
func (r *reading) writersComments(ctx context.Context, o workflow.Origin, c command.Command) ([]workflow.Remark, error) {
	if r.hook.Kind == webhooks.IssueOpened || c.Name == command.Validate {
		return nil, nil
	}
	comments, err := r.client.Comments(ctx, r.issue.Number, time.Time{})
	if err != nil {
		return nil, err
	}
	// A label has no place among the comments, so this keeps one of the same second from being caught up on.
	for _, comment := range comments {
		if r.hook.Kind != webhooks.Commented && !comment.At.After(o.At) && comment.ID > r.bookmarkOf(r.hook).ID {
			r.markRead(r.hookOfComment(comment))
		}
	}
	var remarks []workflow.Remark
	add := func(by, text string) {
		if text = strings.TrimSpace(config.Visible(text)); text != "" {
			remarks = append(remarks, workflow.Remark{By: by, Text: text})
		}
	}
	writers := map[string]bool{o.By: true}
	for _, comment := range comments {
		later := comment.At.After(o.At) || r.hook.Comment.ID != 0 && comment.ID > r.hook.Comment.ID
		if said, problem := command.Parse(comment.Body, command.OnIssue); later || comment.ByBot || said != nil || problem != nil {
			continue
		}
		if _, known := writers[comment.By]; !known {
			if writers[comment.By], err = r.client.IsWriter(ctx, comment.By); err != nil {
				return nil, err
			}
		}
		if writers[comment.By] {
			add(comment.By, comment.Body)
		}
	}
	add(o.By, c.Message)
	return remarks, nil
}
