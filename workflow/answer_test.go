package workflow

import (
	"strings"
	"testing"
)

func TestWrittenAnswers(t *testing.T) {
	options := []Option{{Label: "Red"}, {Label: "Green, dark"}, {Label: "Blue"}}
	text, one := Question{Type: FreeText}, Question{Text: "Which?", Type: OneChoice, Options: options, Required: true}
	several := Question{Type: SeveralChoices, Options: options}
	counted := Question{Type: OneChoice, Options: []Option{{Label: "2"}, {Label: "4"}, {Label: "8 or more"}}}
	orOther := counted
	orOther.Other = true
	for _, c := range []struct {
		questions     []Question
		written, want string
	}{
		{[]Question{one}, `"red".`, "Red"},
		{[]Question{one}, "3", "Blue"},
		{[]Question{one}, "1) 2", "Green, dark"},
		{[]Question{one}, "", "Question 1 (`Which?`) needs an answer."},
		{[]Question{several}, "green,  dark", "Green, dark"},
		{[]Question{several}, "red, 3, red", "Red+Blue"},
		{[]Question{text}, "1.5 seconds", "1.5 seconds"},
		{[]Question{text}, "1: Steps:\n2. mix", "Steps:\n2. mix"},
		{[]Question{one, text}, "2. later\n1. blue", "Blue|later"},
		{[]Question{one, text}, "1: red\n1: blue", "Question 1 is answered twice."},
		{[]Question{one, text}, "1.\u00a0red\n\u00a02\u202f: later", "Red|later"},
		{[]Question{text, text}, "1：a\n2）b", "a|b"},
		{[]Question{text, text}, "- 1: a\n- 2: b", "a|b"},
		{[]Question{text, text}, "Q1: a\n**Question 2:** b", "a|b"},
		{[]Question{counted}, "4", "4"},
		{[]Question{counted}, "3", "Question 1 has no choice `3`: it offers `2`, `4` or `8 or more`."},
		{[]Question{orOther}, "3", "3"},
		{[]Question{text, text}, "yes", "`yes` does not start with its question's number."},
	} {
		answers, faults := (&Form{Questions: c.questions}).Read(c.written)
		got := strings.Join(faults, " ")
		if got == "" {
			var words []string
			for n, q := range c.questions {
				words = append(words, strings.Join(q.Words(answers[n]), "+"))
			}
			got = strings.Join(words, "|")
		}
		if got != c.want {
			t.Errorf("%q gives %q, not %q", c.written, got, c.want)
		}
	}
}
