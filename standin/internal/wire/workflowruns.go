package wire

import "sluice/standin/internal/model"

// WorkflowRun renders a run of Actions.
func (r Renderer) WorkflowRun(run *model.WorkflowRun) Object {
	self := r.API("/actions/runs/%d", run.ID)
	return dated("WFR", run.Node).With(Object{
		"name": run.Name, "path": run.Path, "display_title": run.Title, "event": run.Event, "status": model.Queued, "conclusion": nil,
		"workflow_id": run.WorkflowID, "run_number": run.Number, "run_attempt": 1, "run_started_at": Time(run.Created),
		"head_branch": run.Branch, "head_sha": run.Head.SHA, "head_commit": simpleCommit(run.Head), "pull_requests": r.pullsAt(run.Head),
		"actor": r.User(run.Actor), "triggering_actor": r.User(run.Actor),
		"repository": r.ListedRepo(), "head_repository": r.repository(run.HeadRepo),
		"url": self, "html_url": r.Page("/actions/runs/%d", run.ID), "workflow_url": r.API("/actions/workflows/%d", run.WorkflowID),
		"jobs_url": self + "/jobs", "logs_url": self + "/logs", "artifacts_url": self + "/artifacts",
		"cancel_url": self + "/cancel", "rerun_url": self + "/rerun", "check_suite_url": r.API("/check-suites/%d", run.ID),
	})
}
