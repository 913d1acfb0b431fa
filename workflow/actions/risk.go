package actions

import (
	"cmp"
	"strings"
)

// A Risk is one reason for CI to wait for a person.
type Risk struct {
	File   string `json:"file,omitzero"`
	Kind   Kind   `json:"kind,omitzero"`
	Detail string `json:"detail,omitzero"`
}

// Kind says what is at risk, and so what Detail holds.
type Kind string

const (
	Secret          Kind = "secret"          // Detail is its name, or empty if it may be any.
	WritingToken    Kind = "writingToken"    // Detail is the job.
	SelfHosted      Kind = "selfHosted"      // Detail is the label, the group or the expression.
	Unreadable      Kind = "unreadable"      // Detail is the workflow that File calls, or empty if File itself can't be read.
	ChangedWorkflow Kind = "changedWorkflow" // Only a caller that compares two commits can find this.
)

// Cause is one clause for a card. File and Detail are the repository's text, so they enter it only through name.
func (r Risk) Cause(name func(string) string) string {
	file := name(r.File)
	switch {
	case r.Kind == Secret && r.Detail == "":
		return file + " can use any secret"
	case r.Kind == Secret:
		return file + " uses the secret " + name(r.Detail)
	case r.Kind == WritingToken:
		return file + " gives the job " + name(r.Detail) + " a token that may write (a missing `permissions:` counts)"
	case r.Kind == SelfHosted:
		return file + " runs on " + name(r.Detail) + ", which may be self-hosted"
	case r.Kind == ChangedWorkflow:
		return "the work changes " + file
	case r.Detail != "":
		return file + " calls " + name(r.Detail) + ", which Sluice can't read"
	default:
		return "Sluice can't read " + file
	}
}

// Remedy is a sentence that says what to change so that CI needn't wait. It holds none of the repository's text.
func (r Risk) Remedy() string {
	const elsewhere = "to a workflow that Sluice's branches and pull requests don't start."
	switch {
	case r.Kind == Secret:
		return "Move the jobs that need secrets " + elsewhere
	case r.Kind == WritingToken:
		return "Set `permissions: {contents: read}`, and move the jobs that must write " + elsewhere
	case r.Kind == SelfHosted:
		return "Name a GitHub-hosted runner, such as `ubuntu-latest`, or move the job " + elsewhere
	case r.Kind == ChangedWorkflow:
		return "Change workflow files in a pull request of your own."
	case r.Detail != "":
		return "Copy the called workflow into this repository, or move the call " + elsewhere
	default:
		return "Correct the file's YAML."
	}
}

func compareRisks(a, b Risk) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Detail, b.Detail))
}

const longestDetail = 120

// shortened makes a detail fit one line of a card.
func shortened(detail string) string {
	letters := []rune(strings.Join(strings.Fields(detail), " "))
	if len(letters) > longestDetail {
		return string(letters[:longestDetail-1]) + "…"
	}
	return string(letters)
}
