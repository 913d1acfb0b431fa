package runner

import (
	"context"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/command"
)

// plan gathers what the planner is told, as a submission of the issue as a prompt would.
func (r *reading) plan(ctx context.Context, o workflow.Origin, c command.Command) ([]workflow.Event, error) {
	if err := r.authorize(ctx, &o); err != nil || !o.Writer {
		return []workflow.Event{workflow.PlanAsked{Origin: o}}, err
	}
	submission, err := r.submission(ctx, o, command.Command{AsPrompt: true})
	if err != nil {
		return nil, err
	}
	wish := config.ReadWorkflow(submission)
	comments, err := r.writersComments(ctx, o, command.Command{})
	return []workflow.Event{workflow.PlanAsked{
		Origin: o, Guidance: c.Message, Wish: wish.Plan, Faults: wish.Faults, Comments: comments, Settings: submission.Settings,
	}}, err
}

// planned returns the issue's body with the last plan above the comment in front of it, where it
// counts as the workflow. The plan's text comes from the state, since comments can be edited.
func (r *reading) planned(ctx context.Context) (body string, problem *command.Problem, err error) {
	comments, err := r.client.Comments(ctx, r.issue.Number, time.Time{})
	if err != nil {
		return "", nil, err
	}
	problem = &command.Problem{Name: command.Submit, Try: []string{command.Command{Name: command.Plan}.String()},
		Cause: "There is no plan above your comment, so nothing was started."}
	for _, comment := range slices.Backward(comments) {
		draft, ok := r.draftIn(comment)
		if !ok || comment.ID > r.hook.Comment.ID {
			continue
		}
		if edited, err := r.client.Edited(ctx, comment.Node); err != nil || edited {
			problem.Cause = "The plan's comment has been edited, so nothing was started. To run your own version, copy it into the issue."
			problem.Try = append([]string{command.Command{Name: command.Submit}.String()}, problem.Try...)
			return "", problem, err
		}
		fence := strings.Repeat("`", max(3, strings.Count(draft.YAML, "`")+1))
		return fence + "yaml\n" + draft.YAML + "\n" + fence + "\n\n" + r.hook.Thread.Body, nil, nil
	}
	return "", problem, nil
}

func (r *reading) draftIn(comment gh.Comment) (workflow.Draft, bool) {
	key, _ := view.MarkedKey(comment.Body)
	for _, draft := range r.issue.Planning.Drafts {
		if comment.By == r.GitHub.Bot && key == view.PlanKey(draft.Number) {
			return draft, true
		}
	}
	return workflow.Draft{}, false
}
