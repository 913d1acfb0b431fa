package toolbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
)

const (
	asked = "A person has been asked. End your turn now, with no further tool call. " +
		"The answer comes as the next message, perhaps days later."
	yesOrNo workflow.QuestionType = "yes_no"
)

// refusals are the labels that say no to a confirmation.
var refusals = []string{"decline", "no", "cancel", "reject", "deny", "abort"}

type question struct {
	Text     string   `json:"text"`
	Type     string   `json:"type,omitempty" jsonschema:"text, one (of the options), several (of the options) or yes_no; by default one if there are options, else text"`
	Options  []string `json:"options,omitempty" jsonschema:"two or more, for the types one and several"`
	Required *bool    `json:"required,omitempty" jsonschema:"whether it must be answered; true by default"`
	Other    bool     `json:"other,omitempty" jsonschema:"whether the person may answer a choice in their own words"`
}

type questions struct {
	Questions []question `json:"questions"`
}

func (t *Toolbox) askQuestions(args questions) (string, error) {
	if n := len(args.Questions); n < 1 || n > maxItems {
		return "", fmt.Errorf("there are %d questions: ask from 1 to %d", n, maxItems)
	}
	form := &workflow.Form{Kind: workflow.Questions}
	for i, q := range args.Questions {
		question, err := q.check()
		if err != nil {
			return "", fmt.Errorf("question %d: %w", i+1, err)
		}
		form.Questions = append(form.Questions, question)
	}
	t.raise(form)
	return asked, nil
}

func (q question) check() (workflow.Question, error) {
	err := checkRequired("text", &q.Text, maxLine)
	kind := workflow.QuestionType(strings.ToLower(strings.TrimSpace(q.Type)))
	switch {
	case kind == "" && len(q.Options) > 0:
		kind = workflow.OneChoice
	case kind == "":
		kind = workflow.FreeText
	case (kind == workflow.FreeText || kind == yesOrNo) && len(q.Options) > 0:
		return workflow.Question{}, fmt.Errorf("the type %s takes no options: use one or several", kind)
	case kind == yesOrNo:
		kind, q.Options = workflow.OneChoice, []string{"Yes", "No"}
	}
	checked := workflow.Question{Text: q.Text, Type: kind, Required: q.Required == nil || *q.Required}
	switch kind {
	case workflow.FreeText:
		return checked, err
	case workflow.OneChoice, workflow.SeveralChoices:
		options, optionsErr := choices(q.Options)
		checked.Options, checked.Other = options, q.Other
		return checked, errors.Join(err, optionsErr)
	default:
		return checked, fmt.Errorf("there is no type %.40q: use text, one, several or yes_no", q.Type)
	}
}

// choices checks that a person can tell the labels apart.
func choices(labels []string) (options []workflow.Option, err error) {
	if len(labels) < 2 {
		return nil, errors.New("give at least 2 options")
	}
	if err := checkItems("options", labels, maxLabel); err != nil {
		return nil, err
	}
	for _, label := range labels {
		label = strings.Join(strings.Fields(label), " ")
		if slices.ContainsFunc(options, func(o workflow.Option) bool { return strings.EqualFold(o.Label, label) }) {
			return nil, fmt.Errorf("the option %q is given twice", label)
		}
		options = append(options, workflow.Option{Label: label})
	}
	return options, nil
}

type confirmation struct {
	Action  string   `json:"action" jsonschema:"what you mean to do, in one sentence"`
	Detail  string   `json:"detail,omitempty" jsonschema:"what it costs, or why it is hard to undo"`
	Options []string `json:"options,omitempty" jsonschema:"two or more choices; Confirm and Decline by default"`
}

func (t *Toolbox) requestConfirmation(args confirmation) (string, error) {
	if len(args.Options) == 0 {
		args.Options = []string{"Confirm", "Decline"}
	}
	options, err := choices(args.Options)
	if err := errors.Join(checkRequired("action", &args.Action, maxLine), checkLength("detail", &args.Detail, maxText), err); err != nil {
		return "", err
	}
	for i, option := range options {
		options[i].Declines = slices.Contains(refusals, strings.ToLower(option.Label))
	}
	t.raise(&workflow.Form{
		Kind: workflow.Confirmation, Detail: args.Detail,
		Questions: []workflow.Question{{Text: args.Action, Type: workflow.OneChoice, Options: options, Required: true}},
	})
	return asked, nil
}
