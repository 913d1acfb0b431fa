package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/textutil"
)

// splitOption takes "--name=value" apart. The name is empty if the word is no option.
func splitOption(word string) (name, attached string, long bool) {
	body := strings.TrimLeftFunc(word, isDash)
	dashes := word[:len(word)-len(body)]
	if first, _ := utf8.DecodeRuneInString(body); dashes == "" || first > unicode.MaxASCII || !unicode.IsLetter(first) {
		return "", "", false
	}
	attached = strings.TrimLeftFunc(body, func(r rune) bool { return unicode.IsLetter(r) || r == '_' || isDash(r) })
	return fold(body[:len(body)-len(attached)]), attached, len(fold(dashes)) > 1
}

func isOption(word string) bool {
	name, _, _ := splitOption(word)
	return name != ""
}

// resolve finds the option of that name, or the several in a name such as "ky".
func resolve(name string, options []Option) []Option {
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Long == name || o.Short == name }); i >= 0 {
		return options[i : i+1]
	}
	var found []Option
	for n, letter := range name {
		i := slices.IndexFunc(options, func(o Option) bool { return o.Short == string(letter) })
		if i < 0 || strings.ContainsRune(name[:n], letter) || !options[i].isSwitch() && n < len(name)-1 {
			return nil
		}
		found = append(found, options[i])
	}
	return found
}

// readOption takes one option with its value, if that is what comes next.
func (r *reader) readOption() bool {
	word, rest := cutWord(r.rest)
	name, attached, long := splitOption(word)
	if name == "" {
		return false
	}
	options := resolve(name, r.spec.options())
	if options == nil {
		if options = r.guess(name, word, long); options == nil {
			return false
		}
	}
	r.idsEnded = r.idsEnded || len(r.IDs) > 0
	r.rest = r.rest[len(r.rest)-len(rest)-len(attached):]
	for _, o := range options {
		r.readValue(o)
	}
	return true
}

// guess deals with a word that looks like an option, but is none of this command's. It returns
// what to read in its place, or nil if the message starts here.
func (r *reader) guess(name, word string, long bool) []Option {
	r.unsure = true
	var names []string
	for _, o := range r.spec.options() {
		names = append(names, o.Long)
		if slices.Contains(o.Values, name) {
			r.mend(fmt.Sprintf("%s is a value of `--%s`.", textutil.Ticked(name), o.Long), func(c *Command) { o.set(c, name) })
			return ignored(Option{})
		}
	}
	cause := fmt.Sprintf("`/%s` has no option %s", r.Name, textutil.Ticked(word))
	for _, spec := range Table {
		if others := resolve(name, spec.options()); len(others) == 1 {
			r.mend(cause + ".")
			return ignored(others[0])
		}
	}
	nearest, typos := textutil.Nearest(name, names)
	if i := slices.IndexFunc(names, func(n string) bool { return strings.HasPrefix(n, name) }); i >= 0 && long && len(name) > 2 {
		nearest, typos = names[i], 1
	}
	if typos <= 1+len(nearest)/8 && (long || len(name) > len("code")) {
		r.mend(fmt.Sprintf("%s: did you mean `--%s`?", cause, nearest))
		return resolve(nearest, r.spec.options())
	}
	if !long && len(name) > 2 {
		return nil
	}
	asText := r.Command
	asText.Message = trimMessage(trimGap(r.rest))
	choices := []func(*Command){func(*Command) {}}
	if r.spec.Text != "" {
		choices = append(choices, func(c *Command) { *c = asText })
	}
	r.mend(cause+".", choices...)
	return ignored(Option{})
}

// ignored reads like the option, and changes nothing.
func ignored(o Option) []Option {
	o.set, o.get = func(*Command, string) bool { return true }, func(*Command) string { return "" }
	return []Option{o}
}

func (r *reader) readValue(o Option) {
	attached := false
	if next, _ := utf8.DecodeRuneInString(r.rest); r.rest != "" && !textutil.IsSpace(next) {
		r.rest, attached = strings.TrimPrefix(r.rest, "="), true
	}
	if o.Long == message.Long {
		r.ForCommit = r.Name == Accept
		r.readQuoted()
		return
	}
	word, rest := cutWord(r.rest)
	if word == "=" && !attached {
		word, rest = cutWord(rest)
	}
	if o.words != nil {
		if whole := o.words.FindStringSubmatch(r.rest); whole != nil {
			word, rest = trimGap(whole[0]), r.rest[len(whole[0]):]
		}
	}
	if !attached && (o.isSwitch() || isOption(word)) {
		word, rest = "", r.rest
	}
	value := strings.ToLower(strings.Trim(word, doubleQuotes+singleQuotes+"`.,:;!"))
	if o.isSwitch() && value == "" {
		value = "true"
	}
	if o.Value == idsValue {
		r.readSelector(o, value, strings.HasSuffix(word, ","), rest)
		return
	}
	before := r.Command
	switch {
	case !o.set(&r.Command, value):
		r.Command = before
		if !r.wrongValue(o, value) {
			return
		}
	case o.get(&before) != "" && o.get(&before) != o.get(&r.Command):
		r.mend(fmt.Sprintf("`%s` is given twice, with different values.", o.flag()),
			func(c *Command) { o.set(c, o.get(&before)) }, func(*Command) {})
	}
	r.rest = rest
}

// wrongValue offers the values that would do, and reports whether the word was meant as one.
func (r *reader) wrongValue(o Option, value string) bool {
	wanted, values := textutil.Either(o.Values), o.Values
	switch {
	case o.isSwitch():
		wanted, values = "no value", []string{"true"}
	case values == nil:
		wanted, values = cmp.Or(o.wanted, "a number above zero"), []string{o.example}
	}
	cause := fmt.Sprintf("`%s` of `/%s` takes %s", o.flag(), r.Name, wanted)
	if value != "" {
		cause += ", not " + textutil.Ticked(value)
	}
	if nearest, typos := textutil.Nearest(value, values); o.Values != nil && typos <= 2 {
		values = []string{nearest}
	} else {
		r.unsure = true
	}
	var choices []func(*Command)
	for _, value := range values {
		choices = append(choices, func(c *Command) { o.set(c, value) })
	}
	r.mend(cause+".", choices...)
	return value != ""
}

func (r *reader) readSelector(o Option, value string, more bool, rest string) {
	ids, ok := parseIDs(value)
	if !ok {
		r.unsure = true
		r.mend(fmt.Sprintf("`%s` needs the ids of tasks after it, such as `2` or `2,3`.", o.flag()))
		r.Selector = Selector(o.Long)
		if len(r.IDs) == 0 {
			r.IDs = []int{1}
		}
		return
	}
	if before := r.Command; len(r.IDs) > 0 && r.Selector != Selector(o.Long) {
		r.IDs = nil
		r.mend("Name the tasks in one way: by their ids, or with one selector.",
			func(*Command) {}, func(c *Command) { c.Selector, c.IDs = before.Selector, before.IDs })
	}
	r.Selector, r.IDs = Selector(o.Long), append(r.IDs, ids...)
	r.rest, r.idsEnded = rest, !more && r.place != OnIssue
}

const (
	doubleQuotes = `"“”„«»`
	singleQuotes = `'‘’`
)

// readQuoted takes the value of -m. Without quotes around it, what follows is the message anyway.
func (r *reader) readQuoted() {
	r.unsure = true
	text := trimGap(r.rest)
	opener, size := utf8.DecodeRuneInString(text)
	quotes := doubleQuotes
	if strings.ContainsRune(singleQuotes, opener) {
		quotes = singleQuotes
	}
	if !strings.ContainsRune(quotes, opener) || r.Message != "" {
		r.rest, r.inMessage = text, true
		return
	}
	text = text[size:]
	inner, end, after := 0, -1, 0
	for i, char := range text {
		if !strings.ContainsRune(quotes, char) {
			continue
		}
		next := i + utf8.RuneLen(char)
		escaped := strings.HasSuffix(text[:i], `\`)
		if gap, _ := utf8.DecodeRuneInString(text[next:]); next == len(text) || textutil.IsSpace(gap) {
			word, _ := cutWord(text[next:])
			if !escaped && (inner%2 == 0 || quotes == singleQuotes) && endsMessage(text[next:]) {
				end, after = i, next
				break
			}
			if word == "" {
				end, after = i, next
			}
		}
		if !escaped {
			inner++
		}
	}
	if end < 0 {
		r.inMessage = true
		return
	}
	r.Message, r.rest = trimMessage(strings.ReplaceAll(text[:end], `\"`, `"`)), text[after:]
}

// endsMessage reports whether the line goes on with nothing but ids and options.
func endsMessage(text string) bool {
	word, text := cutWord(text)
	for idWord.MatchString(word) {
		word, text = cutWord(text)
	}
	return word == "" || isOption(word)
}
