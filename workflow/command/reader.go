package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
)

// reader reads what follows a command's name: ids and options, then the message. It mends each
// mistake and reads on, so that the command it offers instead is whole.
type reader struct {
	Command
	spec  Spec
	place Place
	rest  string // not yet read, with the lines below
	above string // the message, if there is no other

	idsEnded  bool
	inMessage bool // after a -m without quotes
	unsure    bool // a word was taken for an option, or its value, on little evidence
	mistakes  int
	cause     string           // of the first mistake
	choices   []func(*Command) // the ways to mend it, if there are several
}

// mostMistakes is where the reader gives up mending, and takes the rest for the message.
const mostMistakes = 10

// mend notes a mistake. The choices for a later one are made silently, by taking the first.
func (r *reader) mend(cause string, choices ...func(*Command)) {
	r.mistakes++
	if r.cause == "" {
		r.cause, r.choices = cause, choices
	} else if len(choices) > 0 {
		choices[0](&r.Command)
	}
}

func (r *reader) read() (*Command, *mistake) {
	literal := false
	for !literal && !r.inMessage && r.mistakes < mostMistakes {
		if word, rest := cutWord(r.rest); word == "--" || word == "—" || word == "–" {
			r.rest, literal = rest, true
		} else if !r.readIDs() && !r.readOption() {
			break
		}
	}
	text := trimMessage(trimGap(r.rest))
	next, _ := cutWord(r.rest)
	unmarked := !literal && !r.inMessage && r.Message == ""
	if !literal && r.Message == "" {
		text = r.checkMessage(text)
	}
	if r.Message != "" && text != "" {
		text = "\n" + text
	}
	r.Message += text
	if r.Message == "" {
		r.Message = r.above
	}
	r.IDs, r.ForCommit = distinct(r.IDs), r.ForCommit && r.Message != ""
	numbers := r.Numbers()
	r.Numbered = r.place == OnTaskPull && unmarked && len(numbers.All) > 0 && (next != "" || numbers.Rest == "")
	r.checkWhole()
	if r.cause == "" {
		return &r.Command, nil
	}
	m := &mistake{name: r.Name, cause: r.cause}
	if len(r.choices) == 0 {
		m.try = []Command{r.Command}
	}
	for _, choose := range r.choices {
		c := r.Command
		choose(&c)
		m.try = append(m.try, c)
	}
	return nil, m
}

func (r *reader) checkWhole() {
	if r.Kill && r.AfterStep {
		r.mend("`-k` ends the work now and `-p` lets its step finish: choose one.",
			func(c *Command) { c.Kill = false }, func(c *Command) { c.AfterStep = false })
	}
	if r.AsPrompt && r.FromPlan {
		r.mend("`--prompt` runs the issue as one task and `--plan` runs the plan: choose one.",
			func(c *Command) { c.AsPrompt = false }, func(c *Command) { c.FromPlan = false })
	}
	if r.Workflow && len(r.IDs) > 0 {
		r.mend("`--workflow` means the whole workflow, so it takes no ids and no selector.",
			func(c *Command) { c.Workflow = false }, func(c *Command) { c.IDs, c.Selector = nil, "" })
	}
	if r.spec.Target == OneTask && len(r.IDs) > 1 {
		r.mend(fmt.Sprintf("`/%s` takes one task at a time.", r.Name),
			func(c *Command) { c.IDs = c.IDs[:1] }, func(c *Command) { c.IDs = c.IDs[1:2] })
	}
	if r.spec.NeedsText && r.Message == "" {
		r.Message = r.spec.Text
		choices := []func(*Command){func(*Command) {}}
		if r.Name == Answer && len(r.IDs) == 1 {
			choices = append(choices, func(c *Command) { c.IDs, c.Message = nil, "1. "+joinIDs(c.IDs, "") })
		}
		r.mend(fmt.Sprintf("`/%s` needs `%s` after it.", r.Name, r.spec.Text), choices...)
	}
}

var (
	idWord      = regexp.MustCompile(`^,?#?\d+(,#?\d+)*[,:.!]?$`)
	idRange     = regexp.MustCompile(`^#?(\d+)(?:\p{Pd}|\.\.)#?(\d+)$`)
	namedTasks  = regexp.MustCompile(`(?i)^(?:tasks? |t)(#?\d[#\d, ]*)\.?$`)
	firstAnswer = regexp.MustCompile(`^\d{1,2}:$`)
	secondItem  = regexp.MustCompile(`\n\s*2\.\s`)
)

// readIDs takes one word of leading ids, if that is what comes next.
func (r *reader) readIDs() bool {
	if r.idsEnded || r.Selector == "" && (r.place != OnIssue || r.spec.Target == NoTask) {
		return false
	}
	word, rest := cutWord(r.rest)
	if len(r.IDs) > 0 && slices.Contains([]string{",", "and", "&"}, strings.ToLower(word)) {
		word, rest = cutWord(rest)
	}
	if !idWord.MatchString(word) {
		return false
	}
	next, _ := cutWord(rest)
	last := word[len(word)-1]
	if r.Name == Answer && (strings.ContainsAny(word, ",:.!") || next != "" && !isOption(next) && !firstAnswer.MatchString(next)) {
		return false
	}
	ids, ok := parseIDs(strings.TrimRight(word, ":.!"))
	switch {
	case last == '.' && next != "" && len(r.IDs) == 0:
		if word == "1." && secondItem.MatchString(rest) {
			return false
		}
		text := trimMessage(trimGap(r.rest))
		r.mend(textutil.Ticked(word)+" may be a task's id or the start of the message.",
			func(*Command) {}, func(c *Command) { c.IDs, c.Message = nil, text })
	case !ok:
		r.mend(textutil.Ticked(word) + " is not a task's id; if it is part of the message, write the message after `--`.")
		return false
	}
	r.IDs, r.rest = append(r.IDs, ids...), rest
	r.idsEnded = strings.ContainsRune(":.!", rune(last)) || last != ',' && (r.spec.Target == OneTask || r.place != OnIssue)
	return true
}

// longestRange is the most ids that a range is spelt out to.
const longestRange = 20

// checkMessage refuses a message that holds what was probably meant as ids or options. It returns
// the message without them.
func (r *reader) checkMessage(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	word, _ := cutWord(r.rest)
	asText, below := r.Command, word == ""
	asText.Message = text
	keep := func(c *Command) { *c = asText }
	if !below && r.place == OnIssue && r.spec.Target != NoTask && r.Name != Answer && len(r.IDs) == 0 {
		if ids, length := looseIDs(first); length > 0 {
			r.IDs = ids
			r.mend(fmt.Sprintf("Name tasks by their ids alone, not as %s.", textutil.Ticked(first[:length])), func(*Command) {}, keep)
			return trimMessage(trimGap(text[length:]))
		}
	}
	at := r.strandedOptions(first)
	if at < 0 || below && strings.TrimFunc(first[:at], textutil.IsSpace) != "" {
		return text
	}
	if r.place == OnIssue || onlyIDs(first[:at]) == nil { // the rules say whether those name other tasks
		r.mend(fmt.Sprintf("Options come straight after the command, so %s would be taken as part of the message.", textutil.Ticked(first[at:])),
			func(*Command) {}, keep)
	}
	r.rest = first[at:]
	for r.readOption() || r.readIDs() {
	}
	return trimMessage(strings.TrimRightFunc(first[:at], textutil.IsSpace) + text[len(first):])
}

// looseIDs reads "2-4" at the start of a line, or a line such as "task 2".
func looseIDs(line string) (ids []int, length int) {
	if match := namedTasks.FindStringSubmatch(line); match != nil {
		if ids, ok := parseIDs(match[1]); ok {
			return ids, len(line)
		}
	}
	word, _ := cutWord(line)
	if match := idRange.FindStringSubmatch(word); match != nil {
		low, _ := positive(match[1])
		high, _ := positive(match[2])
		if 0 < low && low < high && high-low < longestRange {
			for id := low; id <= high; id++ {
				ids = append(ids, id)
			}
			return ids, len(word)
		}
	}
	return nil, 0
}

// longestOptions is how far from a line's end stranded options are looked for, in bytes.
const longestOptions = 120

// strandedOptions is where the options that end a line begin, or -1.
func (r *reader) strandedOptions(line string) int {
	afterGap := len(line) <= longestOptions
	from := max(0, len(line)-longestOptions)
	for i, char := range line[from:] {
		if afterGap && isDash(char) && r.onlyOptions(line[from+i:]) {
			return from + i
		}
		afterGap = textutil.IsSpace(char)
	}
	return -1
}

func (r *reader) onlyOptions(text string) bool {
	trial := reader{Command: Command{Name: r.Name}, spec: r.spec, place: OnTaskPull, rest: text}
	for trial.readOption() || trial.readIDs() {
		if trial.unsure {
			return false
		}
	}
	return trimGap(trial.rest) == "" && trial.Message == ""
}

func distinct(ids []int) []int {
	seen := make(map[int]bool, len(ids))
	return slices.DeleteFunc(ids, func(id int) bool {
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

const leadingNumber = `(?:(?:tasks?|t|prs?|pull requests?) ?)?#?\d+(?:(?:\p{Pd}|\.\.)#?\d+)?\b`

var (
	leadingNumbers = regexp.MustCompile(`(?i)^` + leadingNumber + `(?:(?:,? and |,? & |, ?| +)` + leadingNumber + `)*`)
	numberOrRange  = regexp.MustCompile(`\d+(?:(?:\p{Pd}|\.\.)#?\d+)?`)
	afterNumbers   = regexp.MustCompile(`^[ ,:;.!\p{Pd}]*`)
)

// Numbers are what a message starts with, as in "2 please", "#5" or "task 2, 3: why".
type Numbers struct {
	All   []int
	Links bool   // written the way pull requests are
	Alone bool   // nothing else is on their line
	Rest  string // the message without them
}

// Numbers reads the start of a message that may have been meant to name tasks. It finds none if
// the command names its tasks already, or cannot.
func (c Command) Numbers() Numbers {
	spec, _ := lookup(c.Name)
	if spec.Target == NoTask || len(c.IDs) > 0 || c.Name == Answer || c.Name == Confirm { // their numbers are options
		return Numbers{}
	}
	text := trimGap(c.Message)
	head := leadingNumbers.FindString(text)
	rest := afterNumbers.ReplaceAllString(text[len(head):], "")
	next, _ := cutWord(rest)
	n := Numbers{Links: strings.ContainsAny(head, "#pP"), Alone: next == "", Rest: trimMessage(rest)}
	for _, word := range numberOrRange.FindAllString(head, -1) {
		n.All = append(n.All, onlyIDs(word)...)
	}
	return n
}

// onlyIDs reads a line such as "2", "#2, 3" or "task 2". It returns nil if there is anything else on it.
func onlyIDs(line string) []int {
	line = strings.TrimSpace(line)
	if ids, length := looseIDs(line); length == len(line) {
		return ids
	}
	r := reader{spec: Spec{Target: ManyTasks}, place: OnIssue, rest: line}
	for r.readIDs() {
	}
	if trimGap(r.rest) != "" {
		return nil
	}
	return distinct(r.IDs)
}
