// Package view turns the state of an issue into what GitHub should show.
package view

import (
	"sluice/workflow"
	"sluice/workflow/command"
)

// View shows one issue.
type View struct {
	Issue     *workflow.Issue
	Web       string // the repository's html URL
	LogURL    func(workflow.Subject) string
	BundleURL func(bundle string) string
}

// Label is an issue label.
type Label struct{ Name, Color, Description string }

// Want is the state that a pull request should come to.
type Want string

// What can be wanted of a pull request.
const (
	Open   Want = "open"
	Closed Want = "closed"
	Merged Want = "merged"
)

// Pull is a pull request that should exist.
type Pull struct {
	Key                     string
	Subject                 workflow.Subject
	Number                  int
	Head, Base, Title, Body string
	Draft                   bool
	Want                    Want
}

// CheckStatus is a check run's status, as GitHub spells it.
type CheckStatus string

// The statuses that Sluice uses.
const (
	InProgress CheckStatus = "in_progress"
	Completed  CheckStatus = "completed"
)

// Conclusion is a completed check run's conclusion, as GitHub spells it.
type Conclusion string

// The conclusions that Sluice uses.
const (
	ActionRequired Conclusion = "action_required"
	Failure        Conclusion = "failure"
	Success        Conclusion = "success"
	Cancelled      Conclusion = "cancelled"
)

// Check is a check run.
type Check struct {
	Key, Name                  string
	Commit                     workflow.Commit
	ExternalID                 string
	Status                     CheckStatus
	Conclusion                 Conclusion
	Title, Summary, DetailsURL string
	Buttons                    []Button
	Log                        workflow.Subject
}

// Button is one of a check's buttons.
type Button struct{ Label, Identifier, Description string }

// Press is what a button means.
type Press struct {
	Subject workflow.Subject
	Epoch   int
	Command command.Command
}

// Notice is a comment that calls a person.
type Notice struct {
	Key       string
	Thread    int
	NeedsPull string
	Body      string
	Reviewers []string
	Form      bool
	Create    bool
}

// Status is the status comment.
func (v View) Status() string { return "" }

// Label is the issue's label.
func (v View) Label() Label { return Label{} }

// Labels lists all five.
func Labels() []Label { return nil }

// Pulls lists a run's pull requests.
func (v View) Pulls(run *workflow.Run) []Pull { return nil }

// ParseMarker reads the first line of a pull request's body.
func ParseMarker(firstLine string) (issue int, subject workflow.Subject, ok bool) { return }

// Checks lists a run's checks.
func (v View) Checks(run *workflow.Run) []Check { return nil }

// LogText is the text of a completed check.
func LogText(tail string) string { return "" }

// ParseButton reads a pressed button.
func ParseButton(externalID, identifier string) (Press, bool) { return Press{}, false }

// Notices lists the comments that are due.
func (v View) Notices(run *workflow.Run) []Notice { return nil }

// ReadSheet reads a form's comment back.
func ReadSheet(body string) (subject workflow.Subject, form int, sheet workflow.Sheet, ok bool) {
	return
}

// Reply answers a person.
func Reply(r workflow.Reply) string { return "" }

// Report is the comment on a validated or refused workflow.
func Report(r workflow.Report) string { return "" }

// PlainReport is the same report for a terminal.
func PlainReport(r workflow.Report) string { return "" }

// SnapshotNotice says where work was set aside.
func (v View) SnapshotNotice(n workflow.SnapshotNotice) string { return "" }

// AgentReply is an agent's answer or proposal.
func (v View) AgentReply(r workflow.AgentReply) string { return "" }

// Logs answers /logs.
func (v View) Logs(subject workflow.Subject, tail string, lines int) string { return "" }

// Inbox lists everything that waits for a person.
func Inbox(views []View) string { return "" }

// Marked puts a hidden marker with key on a comment's first line.
func Marked(key, body string) string { return body }

// MarkedKey returns the key that Marked put on a comment.
func MarkedKey(body string) (key string, ok bool) { return }

// Defuse keeps mentions and closing keywords in plain text, such as a commit message, from taking effect.
func Defuse(text string) string { return text }
