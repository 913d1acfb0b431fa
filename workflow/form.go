package workflow

import (
	"slices"
	"time"

	"sluice/lists"
)

// FormKind says what an agent wants from a person.
type FormKind string

// Live reports whether an agent waits for this kind of form in mid-turn.
func (k FormKind) Live() bool { return k == Permission || k == Elicitation }

// The kinds of form. The first two end the agent's turn, and the task waits for the answer.
// With the others the agent itself waits, in mid-turn.
const (
	Questions    FormKind = "questions"
	Confirmation FormKind = "confirmation" // one OneChoice question
	Permission   FormKind = "permission"   // one OneChoice question
	Elicitation  FormKind = "elicitation"
)

// FormState says whether a form can still be answered.
type FormState string

// The states of a form.
const (
	FormOpen      FormState = "open"
	FormAnswered  FormState = "answered"
	FormDeclined  FormState = "declined"
	FormWithdrawn FormState = "withdrawn" // replaced by a newer one, or overtaken by a command
)

// Form is one request from an agent to a person. All its text is the agent's.
type Form struct {
	ID        int        `json:"id"` // unique in its run
	Kind      FormKind   `json:"kind"`
	Detail    string     `json:"detail,omitzero"` // context, such as the command that wants permission
	Questions []Question `json:"questions"`

	State    FormState `json:"state"`
	RaisedAt time.Time `json:"raisedAt"`
	Ticks    []Tick    `json:"ticks,omitzero"`   // set by people who may answer
	Void     []Tick    `json:"void,omitzero"`    // set by people who may not
	Redraws  int       `json:"redraws,omitzero"` // how often its comment had to be put right
	Answers  []Answer  `json:"answers,omitzero"` // one for each question
	By       string    `json:"by,omitzero"`
}

// AsksConsent reports whether the form is answered by /confirm or /decline.
func (f *Form) AsksConsent() bool {
	return len(f.Questions) == 1 && (f.Kind == Confirmation || f.Kind == Permission)
}

// Buttons returns the options that can be a check's buttons: those of a form with one
// question, one choice and at most three options.
func (f *Form) Buttons() []Option {
	if len(f.Questions) != 1 || f.Questions[0].Type != OneChoice || len(f.Questions[0].Options) > 3 {
		return nil
	}
	return f.Questions[0].Options
}

// QuestionType says what sort of answer a question takes.
type QuestionType string

// The types of question. A yes-or-no question is OneChoice with the options Yes and No.
const (
	FreeText       QuestionType = "text"
	OneChoice      QuestionType = "one"
	SeveralChoices QuestionType = "several"
)

// Question is one item of a form.
type Question struct {
	Text     string       `json:"text"`
	Type     QuestionType `json:"type"`
	Options  []Option     `json:"options,omitzero"`
	Required bool         `json:"required,omitzero"`
	Other    bool         `json:"other,omitzero"` // a choice may also be answered in words
}

// Words spells an answer out: the labels of its options, then its own text.
func (q Question) Words(answer Answer) []string {
	words := lists.Map(answer.Options, func(n int) string { return q.Options[n].Label })
	if answer.Text != "" {
		words = append(words, answer.Text)
	}
	return words
}

// Option is one choice.
type Option struct {
	Label     string `json:"label"`
	Dangerous bool   `json:"dangerous,omitzero"` // its effect outlasts this request or is hard to undo
	Declines  bool   `json:"declines,omitzero"`  // it says no to a confirmation or permission
}

// Answer answers one question. The zero value leaves it unanswered.
type Answer struct {
	Options []int  `json:"options,omitzero"` // indexes into the question's options
	Text    string `json:"text,omitzero"`    // free text, or "Other"
}

// Tick is one ticked checkbox of a form, by the indexes of its question and option.
type Tick struct {
	Question int `json:"question"`
	Option   int `json:"option"`
}

// Checkboxes is a form's comment as it stood at one moment.
type Checkboxes struct {
	Ticks  []Tick
	Submit bool
}

// AsksTheSameAs reports whether two forms differ only in their ids, ticks and answers.
func (f *Form) AsksTheSameAs(other *Form) bool {
	return f.Kind == other.Kind && f.Detail == other.Detail && slices.EqualFunc(f.Questions, other.Questions, func(a, b Question) bool {
		return a.Text == b.Text && a.Type == b.Type && a.Required == b.Required && a.Other == b.Other && slices.Equal(a.Options, b.Options)
	})
}

// PlainOptions returns the options that say no, or else those that say yes, leaving out the
// dangerous ones: those are chosen only by name.
func (f *Form) PlainOptions(declining bool) []int {
	if !f.AsksConsent() {
		return nil
	}
	var options []int
	for n, option := range f.Questions[0].Options {
		if option.Declines == declining && !option.Dangerous {
			options = append(options, n)
		}
	}
	return options
}

// Has reports whether the form has that checkbox.
func (f *Form) Has(tick Tick) bool {
	return tick.Question >= 0 && tick.Question < len(f.Questions) && tick.Option >= 0 && tick.Option < len(f.Questions[tick.Question].Options)
}

// Ticked returns the answers that the form's checkboxes give.
func (f *Form) Ticked() []Answer {
	answers := make([]Answer, len(f.Questions))
	for _, tick := range f.Ticks {
		answers[tick.Question].Options = append(answers[tick.Question].Options, tick.Option)
	}
	return answers
}
