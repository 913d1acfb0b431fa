package model

import (
	"cmp"
	"encoding/json"

	"sluice/standin/internal/git"
)

// Deployment is a request to deploy a commit.
type Deployment struct {
	Node
	DeploymentRequest
	Commit   *git.Commit
	Creator  *User
	Statuses []*DeploymentStatus
}

// DeploymentRequest holds the fields of a new deployment.
type DeploymentRequest struct {
	Ref         string          `json:"ref"`
	Task        string          `json:"task"`
	Environment string          `json:"environment"`
	Description string          `json:"description"`
	Payload     json.RawMessage `json:"payload"`
	Transient   bool            `json:"transient_environment"`
}

// DeploymentState is how far a deployment has come.
type DeploymentState string

// DeploymentStatus is one report on a deployment.
type DeploymentStatus struct {
	Node
	StatusRequest
	Deployment *Deployment
	Creator    *User
}

// StatusRequest holds the fields of a new deployment status.
type StatusRequest struct {
	State          DeploymentState `json:"state"`
	Description    string          `json:"description"`
	Environment    string          `json:"environment"`
	EnvironmentURL string          `json:"environment_url"`
	LogURL         string          `json:"log_url"`
	TargetURL      string          `json:"target_url"`
}

// Deploy records a deployment.
func (r *Repository) Deploy(by *User, request DeploymentRequest) (*Deployment, error) {
	if err := r.Need(by, Write); err != nil {
		return nil, err
	}
	commit := r.Git.Resolve(request.Ref)
	if commit == nil {
		return nil, Unprocessable("No ref found for: %s", request.Ref)
	}
	request.Task, request.Environment = cmp.Or(request.Task, "deploy"), cmp.Or(request.Environment, "production")
	if len(request.Payload) == 0 {
		request.Payload = json.RawMessage("{}")
	}
	deployment := &Deployment{DeploymentRequest: request, Commit: commit, Creator: by}
	deployment.Node = r.store(deployment)
	r.Deployments = append(r.Deployments, deployment)
	return deployment, nil
}

// ReportDeployment adds a status. As on GitHub, no webhook tells of an inactive one.
func (r *Repository) ReportDeployment(by *User, deployment *Deployment, request StatusRequest) (*DeploymentStatus, error) {
	state := oneOf("DeploymentStatus", "state", request.State, "error", "failure", "inactive", "in_progress", "queued", "pending", "success")
	if err := cmp.Or(r.Need(by, Write), atMost(140, "DeploymentStatus", "description", request.Description), state); err != nil {
		return nil, err
	}
	request.Environment = cmp.Or(request.Environment, deployment.Environment)
	request.LogURL = cmp.Or(request.LogURL, request.TargetURL)
	status := &DeploymentStatus{StatusRequest: request, Deployment: deployment, Creator: by}
	status.Node = r.store(status)
	deployment.Statuses, deployment.Updated = append(deployment.Statuses, status), status.Created
	if request.State != "inactive" {
		r.emit(Event{Name: DeploymentStatusEvent, Action: "created", Sender: by, DeploymentStatus: status})
	}
	return status, nil
}
