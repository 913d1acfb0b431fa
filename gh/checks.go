package gh

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v62/github"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// checkRun is all that Sluice reads of a check run.
type checkRun struct {
	ID int64 `json:"id"`
}

func checkFields(check view.Check, text string) fields {
	output := fields{"title": check.Title, "summary": check.Summary}
	if text != "" {
		output["text"] = text
	}
	actions := make([]github.CheckRunAction, len(check.Buttons))
	for n, button := range check.Buttons {
		actions[n] = github.CheckRunAction{Label: button.Label, Description: button.Description, Identifier: button.Identifier}
	}
	body := fields{
		"name": check.Name, "external_id": check.ExternalID, "details_url": check.DetailsURL,
		"status": check.Status, "output": output, "actions": actions,
	}
	if check.Status == view.Completed {
		body["conclusion"] = check.Conclusion
	}
	return body
}

// OwnChecks lists the App's latest check run of each name on a commit.
func (c *Client) OwnChecks(ctx context.Context, commit workflow.Commit) ([]*github.CheckRun, error) {
	latest, _, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, string(commit),
		&github.ListCheckRunsOptions{AppID: &c.app.options.AppID})
	if err != nil {
		return nil, err
	}
	return latest.CheckRuns, nil
}

// FindCheck returns the App's latest check run on the commit if that can be updated to the check, and otherwise zero.
func (c *Client) FindCheck(ctx context.Context, check view.Check) (int64, error) {
	latest, err := c.OwnChecks(ctx, check.Commit)
	for _, run := range lists.Keep(latest, func(run *github.CheckRun) bool { return run.GetName() == check.Name }) {
		if run.GetStatus() != string(view.Completed) || run.GetExternalID() == check.ExternalID && check.Status == view.Completed {
			return run.GetID(), nil
		}
	}
	return 0, err
}

// CreateCheck starts a new check run, which replaces earlier ones of its name.
func (c *Client) CreateCheck(ctx context.Context, check view.Check, text string) (int64, error) {
	body := checkFields(check, text)
	body["head_sha"] = check.Commit
	run, err := call[checkRun](ctx, c, http.MethodPost, "check-runs", body)
	return run.ID, err
}

// UpdateCheck changes a check run. GitHub does not reopen a completed one.
func (c *Client) UpdateCheck(ctx context.Context, id int64, check view.Check, text string) error {
	_, err := call[checkRun](ctx, c, http.MethodPatch, fmt.Sprint("check-runs/", id), checkFields(check, text))
	return err
}

// Conclusions holds how the App's checks on a commit stand, by name. That of a running one is empty.
type Conclusions map[string]view.Conclusion

// Judged reports whether the commit has a check on a task or a workflow.
func (c Conclusions) Judged() bool {
	_, task := c[view.TaskCheck]
	_, delivery := c[view.WorkflowCheck]
	return task || delivery
}

// Conclusions reads the App's latest checks on a commit.
func (c *Client) Conclusions(ctx context.Context, commit workflow.Commit) (Conclusions, error) {
	latest, _, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, string(commit),
		&github.ListCheckRunsOptions{AppID: &c.app.options.AppID})
	if err != nil {
		return nil, err
	}
	conclusions := Conclusions{}
	for _, run := range slices.Backward(latest.CheckRuns) { // the newest comes first
		conclusions[run.GetName()] = view.Conclusion(run.GetConclusion())
	}
	return conclusions, nil
}

// AnnotationsAtOnce is the most that GitHub takes in one request.
const AnnotationsAtOnce = 50

// Verdict is a check that is complete when it is made.
type Verdict struct {
	Name           string
	Commit         workflow.Commit
	Conclusion     view.Conclusion
	Title, Summary string
	Faults         []plan.Fault // GitHub shows each beside its line.
}

// PostVerdict adds a check run, which replaces earlier ones of its name.
func (c *Client) PostVerdict(ctx context.Context, v Verdict) error {
	output := func() fields {
		batch := lists.First(v.Faults, AnnotationsAtOnce)
		v.Faults = v.Faults[len(batch):]
		annotations := make([]fields, len(batch))
		for n, fault := range batch {
			line := max(fault.Line, 1)
			annotations[n] = fields{"path": fault.File, "start_line": line, "end_line": line, "annotation_level": "failure", "message": fault.Message}
		}
		return fields{"title": v.Title, "summary": v.Summary, "annotations": annotations}
	}
	run, err := call[checkRun](ctx, c, http.MethodPost, "check-runs",
		fields{"name": v.Name, "head_sha": v.Commit, "status": view.Completed, "conclusion": v.Conclusion, "output": output()})
	for err == nil && len(v.Faults) > 0 {
		_, err = call[checkRun](ctx, c, http.MethodPatch, fmt.Sprint("check-runs/", run.ID), fields{"output": output()})
	}
	return err
}
