package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Submission is the workflow that a command finds in an issue. It is zero if a writer did not give the command.
type Submission struct {
	config.Result
	Comments workflow.Conversation
	Settings []byte // the repository's
	Rules    ruleset.Found
	Pull     gh.Pull          // the person's, if that is where the command was given
	Problem  *command.Problem // with the plan that /submit --plan means
}

// submission reads the workflow from the body as it stood in the webhook, so that nobody can change
// it between a writer's command and the run. /plan reads the issue as a one-task workflow.
func (l *lookup) submission(ctx context.Context, f Facts, c command.Command) ([]Facts, error) {
	if err := l.authorize(ctx, &f.Act.Origin); err != nil || !f.Act.Writer {
		return []Facts{f}, err
	}
	found, body := &Submission{}, f.Thread.Body
	if c.Name == command.Plan {
		c = command.Command{Name: command.Plan, AsPrompt: true}
	} else if c.FromPlan {
		block, problem, err := l.lastPlan(ctx, f.Comment.ID)
		if f.Submission.Problem = problem; err != nil || problem != nil {
			return []Facts{f}, err
		}
		body = block + body // the first block counts as the workflow
	}
	var earlier []Facts
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found.Comments, err = l.submittedComments(ctx, f, c)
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
		if err := l.checkReviewers(ctx, &found.Result); err != nil {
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
	f.Submission = *found // only now, since the lookups read f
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
