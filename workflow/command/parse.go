package command

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/lists"
	"sluice/textutil"
)

// Parse finds the command in a comment or a review. It returns neither a command nor a problem if
// the text holds nothing that is meant for Sluice.
func Parse(text string, place Place) (*Command, *Problem) {
	c, m := find(text, place)
	if m == nil {
		return c, nil
	}
	problem := &Problem{Name: m.name, Cause: m.cause}
	for _, try := range m.try {
		problem.Try = lists.Union(problem.Try, try.String())
	}
	if slices.ContainsFunc(m.try, func(c Command) bool { return !fitsOnLine(c.Message) }) {
		problem.Cause += " Your message was not passed on: repeat it below the command."
	}
	return nil, problem
}

// mistake is a Problem whose remedies are not yet written out.
type mistake struct {
	name  Name
	cause string
	try   []Command
}

// call is a line that starts with the name of a command, or nearly so.
type call struct {
	at    int
	name  Name
	rest  string // of the line
	doubt string // why it can't be carried out as it stands
}

func find(text string, place Place) (*Command, *mistake) {
	if !strings.Contains(text, "/") {
		return nil, nil
	}
	lines := ownWords(splitLines(textutil.Clean(text)))
	var sure []call
	var doubtful *call
	for at, l := range lines {
		c, ok := readCall(l)
		c.at = at
		switch {
		case !ok:
		case c.doubt == "":
			sure = append(sure, c)
		case doubtful == nil:
			doubtful = &c
		}
		if len(sure) == 2 {
			return nil, ambiguous(sure, place)
		}
	}
	switch {
	case len(sure) == 1:
		return sure[0].read(lines, place)
	case doubtful != nil:
		return nil, &mistake{name: doubtful.name, cause: doubtful.doubt, try: doubtful.remedies(lines, place)}
	}
	return nil, nil
}

func ambiguous(calls []call, place Place) *mistake {
	m := &mistake{name: calls[0].name, cause: fmt.Sprintf(
		"This comment holds two commands, `/%s` and `/%s`: send one at a time, and put a command that you only mention in backticks.",
		calls[0].name, calls[1].name)}
	for _, c := range calls {
		c.at = 0
		m.try = append(m.try, c.remedies([]line{{}}, place)...)
	}
	return m
}

// remedies is the command that was meant, with its own mistakes mended too.
func (c call) remedies(lines []line, place Place) []Command {
	command, m := c.read(lines, place)
	if m != nil {
		return m.try
	}
	return []Command{*command}
}

func (c call) read(lines []line, place Place) (*Command, *mistake) {
	spec, _ := lookup(c.name)
	r := reader{spec: spec, place: place, Command: Command{Name: spec.Name}, rest: c.rest + "\n" + prose(lines[c.at+1:])}
	above := lines[:c.at]
	if (spec.Name == RequestChanges || spec.Name == Rework) &&
		slices.ContainsFunc(above, func(l line) bool { return l.bare != "" && l.mark&^textutil.Code == 0 }) {
		r.above = trimMessage(prose(above))
	}
	return r.read()
}

func readCall(l line) (call, bool) {
	text, ok := strings.CutPrefix(strings.TrimLeftFunc(l.text, textutil.IsSpace), "/")
	if !ok || l.mark&^textutil.Quote != 0 {
		return call{}, false
	}
	word, rest := cutWord(text)
	written := strings.TrimRight(word, ".,:;!")
	if written == "" || !strings.HasPrefix(text, word) {
		return call{}, false
	}
	name := Name(fold(written))
	c := call{name: name, rest: rest}
	if spec, ok := lookup(name); ok {
		c.name = spec.Name
	} else {
		if c, ok = nearMiss(string(name), rest); !ok || l.mark != 0 {
			return call{}, false
		}
		c.doubt = fmt.Sprintf("There is no command %s: did you mean `/%s`?", textutil.Ticked("/"+written), c.name)
	}
	if l.mark != 0 {
		c.doubt = fmt.Sprintf("This `/%s` shows as part of a quote, so it was not run: leave an empty line between the two.", c.name)
	}
	return c, true
}

// foreign are other bots' commands, and paths, that lie one typo from a command of ours.
var foreign = []string{
	"ack", "apk", "asm", "asp", "helm", "logo", "loss", "step", "shop", "stow", "tall", "kilo", "apple", "apps", "deter",
	"preview", "reviewer", "reviewers",
}

func nearMiss(word, rest string) (call, bool) {
	if next, after := cutWord(rest); word == "request" && strings.HasPrefix(fold(next), "change") {
		return call{name: RequestChanges, rest: after}, true
	}
	if strings.ContainsAny(word, "/.") || slices.Contains(foreign, word) {
		return call{}, false
	}
	// "/accept2" and "/accept--workflow" lack only a space.
	if i := strings.IndexAny(word, "#0123456789"); i > 0 {
		if spec, ok := lookup(Name(word[:i])); ok {
			return call{name: spec.Name, rest: " " + word[i:] + rest}, true
		}
	}
	if before, option, ok := strings.Cut(word, "--"); ok {
		if spec, ok := lookup(Name(before)); ok {
			return call{name: spec.Name, rest: " --" + option + rest}, true
		}
	}
	name, typos := textutil.Nearest(word, commandNames)
	short := len(name) <= len(Defer)
	near := typos == 1 && (!short || name[0] == word[0]) ||
		typos == 2 && len(name) >= len(Continue) ||
		typos <= len("led") && !short && strings.HasPrefix(word, name)
	spec, _ := lookup(Name(name))
	return call{name: spec.Name, rest: rest}, near
}

var commandNames = func() (names []string) {
	for _, spec := range Table {
		names = append(names, string(spec.Name))
		for _, alias := range spec.Aliases {
			names = append(names, string(alias))
		}
	}
	return names
}()

// cutWord takes the next word of the first line. The word is empty at that line's end.
func cutWord(text string) (word, rest string) {
	text = trimGap(text)
	if end := strings.IndexFunc(text, textutil.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func trimGap(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && textutil.IsSpace(r) })
}

// fold gives a name its plain spelling.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || isDash(r) {
			return '-'
		}
		return unicode.ToLower(r)
	}, strings.ReplaceAll(name, "—", "--"))
}

func isDash(r rune) bool { return unicode.Is(unicode.Pd, r) || r == '−' }
