package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/workflow"
)

// otherSuffix is how Claude Code names the text field that goes with a choice.
const otherSuffix = "_custom"

// field is one property of an elicitation's schema.
type field struct {
	key      string
	question workflow.Question
	values   []json.RawMessage // of its options
	numeric  bool
}

// elicit puts an agent's own form to a person.
func (h *requestHandler) elicit(ctx context.Context, request gjson.Result) (any, *acp.RequestError) {
	if mode := request.Get("mode").String(); mode != "form" && mode != "" {
		return object{"action": "decline"}, nil
	}
	fields, err := readFields(request.Get("requestedSchema"))
	if err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	form := &workflow.Form{Kind: workflow.Elicitation, Detail: clipWithHash(request.Get("message").String())}
	form.Questions = lists.Map(fields, func(f field) workflow.Question { return f.question })
	if len(fields) == 0 { // The message alone is the question.
		form.Questions = []workflow.Question{{
			Text: "Do you agree?", Type: workflow.OneChoice, Required: true,
			Options: []workflow.Option{{Label: "Yes"}, {Label: "No", Declines: true}},
		}}
	}

	answers, declined, err := h.ask(ctx, form)
	switch {
	case err != nil:
		return object{"action": "cancel"}, nil
	case declined || len(answers) != len(form.Questions) || len(fields) == 0 && !slices.Equal(answers[0].Options, []int{0}):
		h.log.logEvent("Declined.")
		return object{"action": "decline"}, nil
	}
	content := object{}
	for i, f := range fields {
		f.fill(content, answers[i])
	}
	h.log.logEvent("Answered: " + encode(content))
	return object{"action": "accept", "content": content}, nil
}

// readFields keeps the order in which the agent wrote the properties.
func readFields(schema gjson.Result) (fields []field, err error) {
	required := lists.Map(schema.Get("required").Array(), gjson.Result.String)
	for key, property := range schema.Get("properties").ForEach {
		if n := len(fields) - 1; n >= 0 && key.String() == fields[n].key+otherSuffix && len(fields[n].values) > 0 {
			fields[n].question.Other = true
			continue
		}
		f := readField(key.String(), property)
		f.question.Required = slices.Contains(required, f.key)
		fields = append(fields, f)
		if len(fields) > maxChoices || len(f.values) > maxChoices {
			return nil, fmt.Errorf("a form may have %d fields, of %[1]d options each", maxChoices)
		}
	}
	return fields, nil
}

func readField(key string, property gjson.Result) field {
	f := field{key: key}
	f.question.Text = clip(cmp.Or(described(property), key), maxShown)
	offer := func(text, value string) {
		f.question.Options = append(f.question.Options, workflow.Option{Label: label(text)})
		f.values = append(f.values, json.RawMessage(value))
	}
	kind, choices := workflow.OneChoice, property
	switch property.Get("type").String() {
	case "array":
		kind, choices = workflow.SeveralChoices, property.Get("items")
	case "boolean":
		offer("Yes", "true")
		offer("No", "false")
	case "number", "integer":
		f.numeric = true
		f.question.Text += " (a number)"
	}
	for _, value := range choices.Get("enum").Array() {
		offer(value.String(), value.Raw)
	}
	for _, option := range slices.Concat(choices.Get("oneOf").Array(), choices.Get("anyOf").Array()) {
		if value := option.Get("const"); value.Exists() {
			offer(cmp.Or(described(option), value.String()), value.Raw)
		}
	}
	f.question.Type = kind
	if len(f.values) == 0 {
		f.question.Type = workflow.FreeText
	}
	return f
}

// described joins a schema's title and description.
func described(schema gjson.Result) string {
	title, description := schema.Get("title").String(), schema.Get("description").String()
	if title != "" && description != "" {
		return title + ": " + description
	}
	return title + description
}

// fill writes an answer in the form that the schema asked for.
func (f field) fill(content object, answer workflow.Answer) {
	var chosen []json.RawMessage
	for _, i := range answer.Options {
		if i >= 0 && i < len(f.values) {
			chosen = append(chosen, f.values[i])
		}
	}
	if len(chosen) > 0 {
		content[f.key] = chosen[0]
		if f.question.Type == workflow.SeveralChoices {
			content[f.key] = chosen
		}
	}
	var number json.Number
	switch text := strings.TrimSpace(answer.Text); {
	case text == "":
	case f.question.Other:
		content[f.key+otherSuffix] = text
	case f.numeric && json.Unmarshal([]byte(text), &number) == nil:
		content[f.key] = number
	default: // Words are passed on even where a number was wanted, since the agent can ask again.
		content[f.key] = text
	}
}
