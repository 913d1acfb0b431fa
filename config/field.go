package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"sluice/lists"
	"sluice/textutil"
	"sluice/textutil/hostrule"
)

// field is a named YAML value. Its readers record a fault for a wrong value, and return the zero
// value for one that is wrong or absent.
type field struct {
	*source
	name string
	line int
	node *yaml.Node // nil: absent
}

func (f field) with(name string, node *yaml.Node) field {
	f.name, f.line, f.node = name, node.Line, node
	if node.Kind == yaml.AliasNode {
		f.node = node.Alias
	}
	return f
}

func (f field) present() bool { return f.node != nil }

func (f field) is(kind yaml.Kind) bool { return f.present() && f.node.Kind == kind }

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == ""
}

// blank reports whether the value is empty or null, which stands for an empty list or mapping.
func (f field) blank() bool { return !f.present() || isEmpty(f.node) || f.node.ShortTag() == "!!null" }

// wrong records a fault in a sentence that starts with the field's name.
func (f field) wrong(format string, args ...any) {
	f.fault(f.line, "%s %s", textutil.Ticked(f.name), fmt.Sprintf(format, args...))
}

var (
	issueNumber = regexp.MustCompile(`^#\d`)
	hashWord    = regexp.MustCompile(`^#\S`)
)

// lostToComment reports whether what YAML takes for a comment was meant as the value, or as its end.
func (f field) lostToComment() bool {
	comment := f.node.LineComment
	return f.node.Style == 0 && (issueNumber.MatchString(comment) || isEmpty(f.node) && hashWord.MatchString(comment))
}

// leftEmpty reports whether a value is absent, or meant to be empty.
func (f field) leftEmpty() bool { return !f.present() || isEmpty(f.node) && !f.lostToComment() }

// scalar reads a single value as it was typed, whatever type YAML would give it.
func (f field) scalar() string {
	switch {
	case !f.present():
	case !f.is(yaml.ScalarNode):
		f.wrong("must be a single value, not a list or fields. Put text that starts with a bracket, or holds `: `, in quotes.")
	case f.node.Tag == "!" || f.node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(f.node.Tag, "!!"):
		f.wrong("starts with `!`, which YAML would drop: put the value in quotes.")
	case f.lostToComment():
		f.wrong("would lose %s, which YAML takes for a comment: put the value in quotes.", textutil.Ticked(f.node.LineComment))
	case isEmpty(f.node):
		f.wrong("is empty: give it a value, or remove it.")
	case strings.ContainsRune(f.node.Value, 0):
		f.wrong("holds a NUL character: remove it.")
	default:
		return f.node.Value
	}
	return ""
}

// word reads text without the spaces at its ends.
func (f field) word() string { return strings.TrimSpace(f.text()) }

// value reads text that may be empty.
func (f field) value() string {
	if f.leftEmpty() {
		return ""
	}
	return f.text()
}

// label reads text as one line, which may be empty.
func (f field) label() string {
	if f.leftEmpty() {
		return ""
	}
	return oneLine(f.prose())
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// matching reads a word that must pass a test. The fault says that it must be wanted.
func (f field) matching(valid func(string) bool, wanted string) string {
	word := f.word()
	if word != "" && !valid(word) {
		f.wrong("must be %s, not %s.", wanted, textutil.Ticked(word))
		return ""
	}
	return word
}

// oneOf reads one of the choices in any letter case, and returns it as the choices spell it.
func (f field) oneOf(choices ...string) string {
	word := f.word()
	if word == "" {
		return ""
	}
	if i := indexFold(choices, word); i >= 0 {
		return choices[i]
	}
	f.wrong("must be %s, not %s.%s", textutil.Either(choices), textutil.Ticked(word), f.suggest(word, choices))
	return ""
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// suggest returns a sentence that offers the nearest name, or nothing if none is near.
func (s *source) suggest(word string, names []string) string {
	if s.full() {
		return ""
	}
	nearest, typos := textutil.Nearest(word, names)
	if nearest == "" || typos > max(utf8.RuneCountInString(word), utf8.RuneCountInString(nearest))/2 {
		return ""
	}
	return didYouMean(nearest)
}

func didYouMean(name string) string { return " Did you mean " + textutil.Ticked(name) + "?" }

func (f field) host() string {
	return strings.ToLower(f.matching(hostrule.Valid, "a list of `host`, `host:port` or `*.domain`"))
}

func (f field) flag() bool {
	return isTrue(f.matching(func(word string) bool {
		return isTrue(word) || indexFold([]string{"false", "no", "off"}, word) >= 0
	}, "`true` or `false`"))
}

// setFlag is nil for a flag that is absent, so that a level above can give it.
func (f field) setFlag() *bool {
	if !f.present() {
		return nil
	}
	return new(f.flag())
}

func isTrue(word string) bool { return indexFold([]string{"true", "yes", "on"}, word) >= 0 }

func (f field) count() int { return int(f.positive(31)) }

// countOrZero reads a count that may be zero.
func (f field) countOrZero(byDefault int) int {
	n := byDefault
	f.matching(func(word string) bool {
		parsed, err := strconv.ParseUint(word, 10, 31)
		n = int(parsed)
		return err == nil
	}, "a whole number, or `0` for never")
	return n
}

// positive reads a whole number above zero that fits in so many bits.
func (f field) positive(bits int) (n int64) {
	f.matching(func(word string) bool {
		parsed, err := strconv.ParseUint(word, 10, bits)
		if err == nil {
			n = int64(parsed)
		}
		return n > 0
	}, "a whole number above zero")
	return n
}

func (f field) duration() (d time.Duration) {
	f.matching(func(word string) bool {
		word = strings.ToLower(strings.ReplaceAll(word, " ", ""))
		parsed, _ := time.ParseDuration(word)
		if days, err := strconv.ParseUint(strings.TrimSuffix(word, "d"), 10, 16); err == nil && strings.HasSuffix(word, "d") {
			parsed = time.Duration(days) * 24 * time.Hour
		}
		d = max(parsed, 0)
		return d > 0
	}, "a time with its unit, such as `90s`, `15m`, `2h` or `3d`")
	return d
}

// list reads a list's items. A single value counts as a list of one.
func (f field) list() []field {
	switch {
	case f.blank():
		return nil
	case f.is(yaml.MappingNode):
		f.wrong("must be a list: start each item with `- `.")
		return nil
	case f.is(yaml.ScalarNode):
		return []field{f}
	}
	return lists.Map(f.node.Content, func(node *yaml.Node) field { return f.with(f.name, node) })
}

// each reads every item of a list, and leaves out the wrong ones.
func each(f field, read func(field) string) []string {
	return lists.Without(lists.Map(f.list(), read), "")
}

// isOff reports whether a word turns off a field that otherwise takes a text.
func isOff(word string) bool { return indexFold([]string{"false", "no", "off", "0", none}, word) >= 0 }
