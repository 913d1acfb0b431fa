package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// Each checkbox carries a hidden marker, so an agent's words can't pass for one.
var (
	formMarker     = regexp.MustCompile(`^<!-- sluice:form ([\d-]+)/(\d{1,18}) (\d{1,9}) drawn \d+ -->$`)
	tickedCheckbox = regexp.MustCompile(`^[-*+]\s+\[[xX]\]\s.*<!-- (?:submit|option (\d{1,9})\.(\d{1,9})) -->$`)
)

// ReadCheckboxes reads which checkboxes of a form's comment are ticked. A person may have edited more than
// checkboxes, so the caller must check that the form has such options.
func ReadCheckboxes(body string) (subject workflow.Subject, form int, ticked workflow.Checkboxes, ok bool) {
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if !ok {
			if match := formMarker.FindStringSubmatch(line); match != nil {
				subject, form, ok = parseSubject(match[1], match[2]), digits(match[3]), true
			}
			continue
		}
		switch checkbox := tickedCheckbox.FindStringSubmatch(line); {
		case checkbox == nil:
		case checkbox[1] == "":
			ticked.Submit = true
		default:
			ticked.Ticks = lists.Union(ticked.Ticks, workflow.Tick{Question: digits(checkbox[1]), Option: digits(checkbox[2])})
		}
	}
	return subject, form, ticked, ok
}

func (r runView) answerable(t *state.Task, f *workflow.Form) bool {
	return f.State == workflow.FormOpen && !t.Over() && !r.run.Ended()
}

func (r runView) form(p *page, n need) {
	t, f := n.task, n.form
	p.addf("<!-- sluice:form %s %d drawn %d -->", subjectKey(r.run.Subject(t)), f.ID, f.Redraws)
	if !r.answerable(t, f) {
		closedForm(p, t, f)
		return
	}
	p.add("## "+n.headline, r.addressLine(p, n), cmp.Or(formIntros[f.Kind], "The agent has stopped until you answer."), formDetail(p, f))
	p.add(questions(p, f, func(at int, q workflow.Question) string {
		return paragraphs(questionHint(q), checkboxes(p, f, at))
	}))
	if slices.ContainsFunc(f.Questions, func(q workflow.Question) bool { return len(q.Options) > 0 }) {
		p.add("Tick your choices, then:", "- [ ] Submit <!-- submit -->")
	}
	p.add(r.howToAnswer(p, n)...)
	p.add(r.whoMayAnswer(), r.links(t))
}

var formIntros = map[workflow.FormKind]string{
	workflow.Confirmation: "The agent has stopped until you confirm or decline.",
	workflow.Permission:   "The agent waits for your permission. Silence is never consent.",
	workflow.Elicitation:  "The agent waits for your answer in the middle of its work.",
}

// formDetail shows what wants permission exactly as it is, since that is what a person grants.
func formDetail(p *page, f *workflow.Form) string {
	if f.Kind == workflow.Permission && strings.TrimSpace(f.Detail) != "" {
		return codeBlock(p.clip(f.Detail))
	}
	return p.quote(f.Detail)
}

// questions lists a form's questions, each with what below gives for it.
func questions(p *page, f *workflow.Form, below func(int, workflow.Question) string) string {
	blocks, more := shown(p, indexes(f.Questions), func(at int) string {
		q := f.Questions[at]
		first, rest, _ := strings.Cut(strings.TrimSpace(clean(p.clip(q.Text))), "\n")
		if strings.HasPrefix(first, "```") {
			first, rest = "", first+"\n"+rest
		}
		return paragraphs(fmt.Sprintf("**Question %d:** %s", at+1, inline(first)), p.quote(rest), below(at, q))
	})
	return paragraphs(blocks...) + more
}

func questionHint(q workflow.Question) string {
	choices := map[workflow.QuestionType]string{workflow.OneChoice: "Choose one.", workflow.SeveralChoices: "Choose any."}
	hint, other, need := cmp.Or(choices[q.Type], "Answer in words, by a reply."), "", "Optional."
	if q.Other && q.Type != workflow.FreeText {
		other = "Other: reply in your own words."
	}
	if q.Required {
		need = "Required."
	}
	return "_" + joined(" ", hint, other, need) + "_"
}

func checkboxes(p *page, f *workflow.Form, question int) string {
	options := f.Questions[question].Options
	return bullets(p, indexes(options), func(at int) string {
		checkbox := "[ ]"
		if slices.Contains(f.Ticks, workflow.Tick{Question: question, Option: at}) {
			checkbox = "[x]"
		}
		return fmt.Sprintf("%s %s <!-- option %d.%d -->", checkbox, optionLabel(p, options[at]), question, at)
	})
}

func optionLabel(p *page, o workflow.Option) string {
	label := p.text(o.Label)
	if label == "" || strings.HasPrefix(strings.ToLower(label), "submit") {
		label = "“" + label + "”" // so that it can't pass for the form's own checkbox
	}
	if o.Dangerous {
		label += " ⚠️ **dangerous**"
	}
	return label
}

func (r runView) howToAnswer(p *page, n need) []string {
	spell := r.onThread(n.task)
	if n.form.AsksConsent() {
		return []string{"Or reply with one of these:", actionList(n.actions, spell)}
	}
	answer, decline := n.actions[0], n.actions[1]
	answer.command = command.Command{Name: command.Answer, Form: answer.command.Form}
	lines, _ := shown(p, indexes(n.form.Questions), func(at int) string {
		sample := map[workflow.QuestionType]string{
			workflow.FreeText: "YOUR WORDS", workflow.OneChoice: "OPTION", workflow.SeveralChoices: "OPTION, OPTION",
		}
		return fmt.Sprintf("%d: %s", at+1, sample[n.form.Questions[at].Type])
	})
	return []string{
		"To answer by a reply, write " + spell(answer) + " and below it one numbered line a question. Give an option " + byWhat(n.form) + ".",
		fenced("text", strings.Join(lines, "\n")),
		"To give no answer: " + spell(decline),
	}
}

// byWhat says how the form's options can be given.
func byWhat(f *workflow.Form) string {
	if slices.ContainsFunc(f.Questions, func(q workflow.Question) bool { return !q.Numbered() }) {
		return "by its label"
	}
	return "by its label or its number"
}

func (r runView) whoMayAnswer() string {
	who := "People with write access"
	if approvers := r.run.Plan.Policy.Approvers; len(approvers) > 0 {
		who = "Only " + few(approvers, person)
	}
	return who + " may answer. For everyone else this is read-only."
}

func closedForm(p *page, t *state.Task, f *workflow.Form) {
	heading, why := "Withdrawn", "This request no longer takes an answer."
	if f.State == workflow.FormAnswered || f.State == workflow.FormDeclined {
		heading, why = capital(string(f.State))+around(" by ", person(f.By), ""), "This comment is now read-only."
	}
	p.add("## "+heading, who(p, t)+" · "+why, formDetail(p, f))
	p.add(questions(p, f, func(at int, q workflow.Question) string {
		if at >= len(f.Answers) {
			return ""
		}
		if words := p.text(strings.Join(q.Words(f.Answers[at]), ", ")); words != "" {
			return "Answer: " + words
		}
		return "_No answer._"
	}))
}
