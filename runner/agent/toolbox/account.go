package toolbox

import (
	"errors"
	"fmt"
	"slices"

	"sluice/workflow"
)

const recorded = "Recorded."

type review struct {
	Reason string `json:"reason" jsonschema:"what the person should look at, and why"`
}

func (t *Toolbox) requestReview(args review) (string, error) {
	if err := checkRequired("reason", &args.Reason, maxText); err != nil {
		return "", err
	}
	t.report.Account.ReviewRequest = args.Reason
	return "Recorded: a person will review this task. End your turn now, with a summary of your work.", nil
}

type progress struct {
	Remaining []string `json:"remaining,omitempty" jsonschema:"the work that is left, one item each"`
	Blockers  []string `json:"blockers,omitempty" jsonschema:"what keeps you from going on, one item each"`
}

func (t *Toolbox) reportProgress(args progress) (string, error) {
	if err := errors.Join(checkItems("remaining", args.Remaining, maxLine), checkItems("blockers", args.Blockers, maxLine)); err != nil {
		return "", err
	}
	t.report.Account.Remaining, t.report.Account.Blockers = args.Remaining, args.Blockers
	return recorded, nil
}

type evidence struct {
	Criterion int    `json:"criterion" jsonschema:"its number in the task's list, counted from 1"`
	Met       bool   `json:"met"`
	Evidence  string `json:"evidence" jsonschema:"what you ran or read, and what it showed"`

	Attachments []string `json:"attachments,omitempty" jsonschema:"the paths of files that show it"`
}

func (t *Toolbox) reportEvidence(args evidence) (string, error) {
	if args.Criterion < 1 || args.Criterion > t.criteria {
		return "", fmt.Errorf("there is no criterion %d: give a number from 1 to %d", args.Criterion, t.criteria)
	}
	if err := checkRequired("evidence", &args.Evidence, maxText); err != nil {
		return "", err
	}
	attachments, err := t.attach(args.Criterion, args.Attachments)
	if err != nil {
		return "", err
	}
	claims := &t.report.Account.Claims
	*claims = slices.DeleteFunc(*claims, func(c workflow.Claim) bool { return c.Criterion == args.Criterion })
	*claims = append(*claims, workflow.Claim{Criterion: args.Criterion, Met: args.Met, Evidence: args.Evidence, Attachments: attachments})
	return recorded, nil
}

type assignment struct {
	Instruction string `json:"instruction" jsonschema:"all that the worker needs to know: it does not see your conversation"`
}

func (t *Toolbox) assignWork(args assignment) (string, error) {
	if err := checkRequired("instruction", &args.Instruction, maxInstruction); err != nil {
		return "", err
	}
	t.report.Assignment, t.report.Done, t.report.Summary = args.Instruction, false, ""
	return "Assigned. End your turn now: the worker's report comes as the next message.", nil
}

type conclusion struct {
	Summary string `json:"summary" jsonschema:"what was done and how you checked it, for the reviewer"`
}

func (t *Toolbox) finishTask(args conclusion) (string, error) {
	if err := checkRequired("summary", &args.Summary, maxInstruction); err != nil {
		return "", err
	}
	t.report.Assignment, t.report.Done, t.report.Summary = "", true, args.Summary
	return "Recorded: the task is done. End your turn now.", nil
}
