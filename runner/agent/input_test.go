package agent_test

import (
	"context"
	"errors"
	"testing"

	"sluice/runner/agent"
	"sluice/workflow"
)

// person gives one answer to every form, and keeps the forms.
type person struct {
	answers  []workflow.Answer
	declined bool
	err      error
	asked    []*workflow.Form
}

func (p *person) input(_ context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
	p.asked = append(p.asked, form)
	return p.answers, p.declined, p.err
}

func choosing(option int) []workflow.Answer { return []workflow.Answer{{Options: []int{option}}} }

func TestPermission(t *testing.T) {
	k := newPuppet(t)
	ask := func(p *person) string {
		return k.run(agent.Turn{Prompt: "@permit true", AsksFirst: true, Input: p.input}).Summary
	}
	allowing := &person{answers: choosing(0)}
	equal(t, "allowed", ask(allowing), "Allowed: true")
	same(t, allowing.asked, []*workflow.Form{{Kind: workflow.Permission, Detail: "true", Questions: []workflow.Question{{
		Text: "Run a command", Type: workflow.OneChoice, Required: true,
		Options: []workflow.Option{{Label: "Allow"}, {Label: "Always allow", Dangerous: true}, {Label: "Reject", Declines: true}},
	}}}})
	equal(t, "rejected", ask(&person{answers: choosing(2)}), "Refused: true")
	equal(t, "declined", ask(&person{answers: choosing(0), declined: true}), "Refused: true")
	equal(t, "an empty answer", ask(&person{}), "Refused: true")
	equal(t, "nobody to ask", k.run(agent.Turn{Prompt: "@permit true", AsksFirst: true}).Summary, "Refused: true")

	unasked := &person{declined: true}
	equal(t, "not asking first", k.run(agent.Turn{Prompt: "@permit true", Input: unasked.input}).Summary, "Allowed: true")
	equal(t, "forms", len(unasked.asked), 0)
}

func TestLateAnswerAppliesOnceToTheSameRequest(t *testing.T) {
	k := newPuppet(t)
	absent := &person{answers: choosing(0), err: context.DeadlineExceeded}
	out := k.try(t.Context(), agent.Turn{Prompt: "@permit echo x >> f", AsksFirst: true, Input: absent.input})
	if !errors.Is(out.Err, absent.err) || k.file("f") != "missing" {
		t.Fatalf("outcome %+v", out)
	}

	form, refusing := absent.asked[0], &person{declined: true}
	form.State, form.Answers = workflow.FormAnswered, choosing(0)
	k.run(agent.Turn{
		Prompt:  "@permit echo y >> f\n@permit echo x >> f\n@permit echo x >> f",
		Session: out.Session, AsksFirst: true, Input: refusing.input, Answered: []*workflow.Form{form},
	})
	equal(t, "file", k.file("f"), "x")
	equal(t, "asked again", len(refusing.asked), 2)
}

func TestTellVoidsAWaitingRequest(t *testing.T) {
	k := newPuppet(t)
	tell := make(chan agent.Message, 1)
	out := k.run(agent.Turn{
		Prompt: "@permit touch f", AsksFirst: true, Tell: tell,
		Input: func(ctx context.Context, _ *workflow.Form) ([]workflow.Answer, bool, error) {
			tell <- agent.Message{ID: 1, Text: "@say Never mind."}
			<-ctx.Done()
			return nil, false, ctx.Err()
		},
	})
	equal(t, "summary", out.Summary, "Never mind.")
	equal(t, "file", k.file("f"), "missing")
}

func TestElicitation(t *testing.T) {
	k := newPuppet(t)
	const prompt = `@form About the shed {"required": ["sides"], "properties": {` +
		`"sides": {"type": "array", "items": {"enum": ["north", "south"]}}, ` +
		`"colour": {"type": "string", "title": "Colour", "oneOf": [{"const": "r", "title": "Red"}]}, "colour_custom": {"type": "string"}, ` +
		`"gloss": {"type": "boolean"}, "coats": {"type": "integer"}, "note": {"type": "string"}}}`
	p := &person{answers: []workflow.Answer{{Options: []int{0, 1}}, {Options: []int{0}, Text: "dark"}, {Options: []int{1}}, {Text: " 2"}, {}}}
	equal(t, "summary", k.run(agent.Turn{Prompt: prompt, Input: p.input}).Summary,
		`Answered: {"coats":2,"colour":"r","colour_custom":"dark","gloss":false,"sides":["north","south"]}`)
	same(t, p.asked, []*workflow.Form{{Kind: workflow.Elicitation, Detail: "About the shed", Questions: []workflow.Question{
		{Text: "sides", Type: workflow.SeveralChoices, Required: true, Options: []workflow.Option{{Label: "north"}, {Label: "south"}}},
		{Text: "Colour", Type: workflow.OneChoice, Other: true, Options: []workflow.Option{{Label: "Red"}}},
		{Text: "gloss", Type: workflow.OneChoice, Options: []workflow.Option{{Label: "Yes"}, {Label: "No"}}},
		{Text: "coats (a number)", Type: workflow.FreeText},
		{Text: "note", Type: workflow.FreeText},
	}}})

	p = &person{declined: true}
	equal(t, "declined", k.run(agent.Turn{Prompt: "@form Why?", Input: p.input}).Summary, "Declined")
	p = &person{answers: choosing(1)}
	equal(t, "no to a form with no field", k.run(agent.Turn{Prompt: "@form Go? {}", Input: p.input}).Summary, "Declined")
}
