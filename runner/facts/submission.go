package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/gh/view"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Submission is the workflow that a command finds in an issue. It is zero if a writer did not give the command.
type Submission struct {
	config.Result
	Comments []workflow.Remark
	Settings []byte // the repository's
	Rules    ruleset.Found
	Problem  *command.Problem // with the plan that /submit --plan means
}

// submission reads the workflow from the body as it stood in the webhook, so that nobody can change
// it between a writer's command and the run. /plan reads the issue as a one-task workflow.
func (l *lookup) submission(ctx context.Context, f Facts, c command.Command) ([]Facts, error) {
	if err := l.authorize(ctx, &f.Act.Origin); err != nil || !f.Act.Writer {
		return []Facts{f}, err
	}
	found, body := &f.Submission, f.Thread.Body
	if c.Name == command.Plan {
		c = command.Command{Name: command.Plan, AsPrompt: true}
	} else if c.FromPlan {
		block, problem, err := l.lastPlan(ctx, f.Comment.ID)
		if found.Problem = problem; err != nil || problem != nil {
			return []Facts{f}, err
		}
		body = block + body // the first block counts as the workflow
	}
	var earlier []Facts
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found.Comments, err = l.writersComments(ctx, f.Hook, c)
		return err
	})
	group.Go(func() (err error) {
		files := l.client.Files(ctx, "")
		if found.Settings, err = files.Read(config.SettingsFile); err == nil {
			found.Result = config.ReadWorkflow(config.Submission{
				Title: f.Thread.Title, Body: body, Submitter: f.Act.By, AsPrompt: c.AsPrompt, AllGated: c.AllGated, AllAuto: c.AllAuto,
				Settings: found.Settings, Files: files, DefaultBranch: l.issue.Repo.DefaultBranch, Operator: l.Settings.Operator(),
			})
		}
		if err != nil || c.Name == command.Plan { // the planner's job finds out whether the base exists
			return err
		}
		if err = l.checkBaseRef(ctx, &found.Result); err == nil {
			found.Rules, err = l.rulesFor(ctx, found.Plan, c)
		}
		return err
	})
	if c.Name != command.Plan {
		group.Go(func() (err error) {
			earlier, err = l.deliveryEnd(ctx, f.Hook)
			return err
		})
	}
	err := group.Wait()
	return append(earlier, f), err
}

// checkBaseRef adds a fault if the workflow names a base that does not exist.
func (l *lookup) checkBaseRef(ctx context.Context, result *config.Result) error {
	if result.BaseRef == "" {
		return result.Err
	}
	if exists, err := l.client.HasRef(ctx, result.BaseRef); err != nil || exists {
		return err
	}
	branches, err := l.client.SomeBranches(ctx)
	result.Plan, result.Faults = nil, append(result.Faults, result.MissingBaseRef(append(branches, l.issue.Repo.DefaultBranch)...))
	slices.SortStableFunc(result.Faults, func(a, b plan.Fault) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return err
}

// writersComments returns what writers said on the issue up to the submission. Nobody else's
// words may reach an agent.
func (l *lookup) writersComments(ctx context.Context, hook Hook, c command.Command) (remarks []workflow.Remark, err error) {
	if hook.Kind == webhooks.IssueOpened || c.Name == command.Validate {
		return nil, nil
	}
	comments, err := l.commentsUpTo(ctx, hook.Comment.ID)
	if err != nil {
		return nil, err
	}
	add := func(by, text string) {
		if text = strings.TrimSpace(config.Visible(text)); text != "" {
			remarks = append(remarks, workflow.Remark{By: by, Text: text})
		}
	}
	writers := map[string]bool{hook.Sender.Login: true}
	for _, comment := range comments {
		if comment.At.After(hook.At) || hook.Comment.ID != 0 && comment.ID > hook.Comment.ID {
			continue
		}
		if hook.Kind != webhooks.Commented { // a label has no id among the comments, and none of its second may be caught up on
			l.markRead(hook.ofComment(comment))
		}
		if comment.ByBot || (act.Act{}).Speaks(comment.Body) {
			continue
		}
		if _, known := writers[comment.By]; !known {
			if writers[comment.By], err = l.client.IsWriter(ctx, comment.By); err != nil {
				return nil, err
			}
		}
		if writers[comment.By] {
			add(comment.By, comment.Body)
		}
	}
	add(hook.Sender.Login, c.Message)
	return remarks, nil
}

// lastPlan returns the block of the last plan above a comment. Its text comes from the state, since
// comments can be edited.
func (l *lookup) lastPlan(ctx context.Context, above int64) (block string, problem *command.Problem, err error) {
	comments, err := l.commentsUpTo(ctx, above)
	if err != nil {
		return "", nil, err
	}
	problem = &command.Problem{Name: command.Submit, Try: []string{command.Command{Name: command.Plan}.String()},
		Cause: "There is no plan above your comment, so nothing was started."}
	drafts := l.issue.Planning.Drafts
	for _, comment := range slices.Backward(comments) {
		key, _ := view.MarkedKey(comment.Body)
		at := slices.IndexFunc(drafts, func(d plan.Draft) bool { return key == view.PlanKey(d.Number) })
		if at < 0 || comment.By != l.GitHub.Bot || comment.ID > above {
			continue
		}
		if edited, _, err := l.client.LastEdit(ctx, comment.Node); err != nil || edited {
			problem.Cause = "The plan's comment has been edited, so nothing was started. To run your own version, copy it into the issue."
			problem.Try = append([]string{command.Command{Name: command.Submit}.String()}, problem.Try...)
			return "", problem, err
		}
		fence := strings.Repeat("`", max(3, strings.Count(drafts[at].YAML, "`")+1))
		return fence + "yaml\n" + drafts[at].YAML + "\n" + fence + "\n\n", nil, nil
	}
	return "", problem, nil
}
