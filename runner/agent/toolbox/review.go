package toolbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// Limits on a review, which is stored for as long as its run lasts.
const (
	maxFindings = 30
	maxFinding  = 2000
)

// Locate checks a finding's file and lines against the commit under review, and completes it.
type Locate func(workflow.Finding) (workflow.Finding, error)

// reviewing is a review that has yet to be finished.
type reviewing struct {
	*Toolbox
	locate Locate
	draft  workflow.AgentReview
}

// OfferReviewing adds a reviewing agent's tools. Nothing is reported unless it calls finish_review.
func (t *Toolbox) OfferReviewing(locate Locate) {
	r := &reviewing{Toolbox: t, locate: locate}
	add(t, "report_finding", "Report one fault of the change. Call it once for each.", r.reportFinding)
	if t.criteria > 0 {
		add(t, "judge_criterion", "Say whether one of the criteria is met, by what you have seen yourself. "+attachingText, r.judgeCriterion)
	}
	add(t, "finish_review", "Finish the review, once you have reported every finding. Then end your turn.", r.finishReview)
}

type finding struct {
	File     string `json:"file,omitempty" jsonschema:"its path from the top of the repository; leave it out only if no file is concerned"`
	From     int    `json:"start_line,omitempty" jsonschema:"in the file as it is now, counted from 1; leave it out for the whole file"`
	To       int    `json:"end_line,omitempty" jsonschema:"if the fault has several lines"`
	Severity string `json:"severity" jsonschema:"serious or minor"`
	Text     string `json:"text" jsonschema:"what is wrong, when that shows, and how you know, in a few sentences"`
}

func (r *reviewing) reportFinding(args finding) (string, error) {
	severity, err := oneOf("severity", args.Severity, workflow.Serious, workflow.Minor)
	err = errors.Join(err, checkRequired("text", &args.Text, maxFinding), checkLength("file", &args.File, maxLine))
	if args.To == 0 {
		args.To = args.From
	} else if args.From == 0 {
		args.From = args.To
	}
	switch {
	case err != nil:
		return "", err
	case args.From < 0 || args.To < args.From:
		return "", errors.New("lines are counted from 1, and end_line can't come before start_line")
	case args.From > 0 && args.File == "":
		return "", errors.New("there are lines, but no file")
	}
	found, err := r.locate(workflow.Finding{Path: args.File, From: args.From, To: args.To, Severity: severity, Text: args.Text})
	if err != nil {
		return "", err
	}
	all := lists.Union(slices.Clone(r.draft.Findings), found)
	slices.SortStableFunc(all, func(a, b workflow.Finding) int { return rank(a) - rank(b) })
	if len(all) > maxFindings {
		return "", fmt.Errorf("a review holds at most %d findings: name any other that is serious in the summary of finish_review", maxFindings)
	}
	r.draft.Findings = all
	return r.recorded(), nil
}

func rank(f workflow.Finding) int {
	return slices.Index([]workflow.Severity{workflow.Serious, workflow.Minor}, f.Severity)
}

type judgement struct {
	Criterion int    `json:"criterion" jsonschema:"its number in the list, counted from 1"`
	Verdict   string `json:"verdict" jsonschema:"one of: met, not met, cannot tell"`
	Evidence  string `json:"evidence" jsonschema:"what you ran or read, and what it showed"`

	Attachments []string `json:"attachments,omitempty" jsonschema:"the paths of files that show it"`
}

func (r *reviewing) judgeCriterion(args judgement) (string, error) {
	if args.Criterion < 1 || args.Criterion > r.criteria {
		return "", fmt.Errorf("there is no criterion %d: give a number from 1 to %d", args.Criterion, r.criteria)
	}
	assessment, err := oneOf("verdict", args.Verdict, workflow.Fulfilled, workflow.Unfulfilled, workflow.Uncertain)
	if err = errors.Join(err, checkRequired("evidence", &args.Evidence, maxFinding)); err != nil {
		return "", err
	}
	attachments, err := r.attach(args.Criterion, args.Attachments)
	if err != nil {
		return "", err
	}
	r.draft.Judgements = lists.Keep(r.draft.Judgements, func(j workflow.Judgement) bool { return j.Criterion != args.Criterion })
	r.draft.Judgements = append(r.draft.Judgements, workflow.Judgement{
		Criterion: args.Criterion, Assessment: assessment, Evidence: args.Evidence, Attachments: attachments,
	})
	return r.recorded(), nil
}

type ending struct {
	Summary   string `json:"summary" jsonschema:"what you read and ran, and what you could not check, in a few sentences"`
	LookFirst string `json:"look_first" jsonschema:"where a person with two minutes should look, by file and lines, and why"`
}

func (r *reviewing) finishReview(args ending) (string, error) {
	for n := 1; n <= r.criteria; n++ {
		if r.draft.Judgement(n).Assessment == "" {
			return "", fmt.Errorf("criterion %d has no verdict: call judge_criterion first", n)
		}
	}
	if err := errors.Join(checkRequired("summary", &args.Summary, maxFinding), checkRequired("look_first", &args.LookFirst, maxLine)); err != nil {
		return "", err
	}
	r.draft.Summary, r.draft.LookFirst = args.Summary, args.LookFirst
	r.report.Review = new(r.draft)
	return "Recorded: the review is finished. End your turn now.", nil
}

// recorded adds what comes late to a review that is finished already.
func (r *reviewing) recorded() string {
	if r.report.Review != nil {
		r.report.Review = new(r.draft)
	}
	return recorded
}

// oneOf reads one of the choices in any letter case, and with `_` or `-` for a space.
func oneOf[T ~string](name, word string, choices ...T) (T, error) {
	choice := T(strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(strings.TrimSpace(word))))
	if !slices.Contains(choices, choice) {
		return "", fmt.Errorf("%s must be one of %q", name, choices)
	}
	return choice, nil
}
