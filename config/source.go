// Package config reads workflows, repository settings and server settings. It reports every fault
// in one pass, each with its line.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/textutil"
	"sluice/workflow/plan"
)

const (
	maxBytes  = 1 << 20
	maxDepth  = 100
	maxFaults = 1000
	// maxPunctuation bounds the number of values, and so the parser's memory, before it runs.
	// The largest workflow, 500 tasks of 50 stages, fits.
	maxPunctuation = 200_000
)

// source is one YAML text and the faults found in it.
type source struct {
	file    string // empty for the submitted text
	offset  int    // lines above the YAML
	faults  []plan.Fault
	inputs  *inputs // nil unless it is a template
	repeats int     // counts the faults that were reported again, as an alias does with its anchor's
}

func (s *source) fault(line int, format string, args ...any) {
	if s.full() {
		return
	}
	if line > 0 {
		line += s.offset
	}
	fault := plan.Fault{File: s.file, Line: line, Message: fmt.Sprintf(format, args...)}
	if slices.Contains(s.faults, fault) {
		s.repeats++
	} else {
		s.faults = append(s.faults, fault)
	}
}

func (s *source) full() bool { return len(s.faults) >= maxFaults || s.repeats >= 10*maxFaults }

// report returns the faults in the order of their lines.
func (s *source) report() []plan.Fault {
	faults := slices.Clone(s.faults)
	slices.SortStableFunc(faults, func(a, b plan.Fault) int { return cmp.Compare(a.Line, b.Line) })
	if s.full() {
		faults = append(faults, plan.Fault{File: s.file, Message: fmt.Sprintf("Only the first %d faults are listed.", len(faults))})
	}
	return faults
}

// decode turns a file's bytes into clean text.
func (s *source) decode(data []byte) (string, bool) {
	if !s.fits(len(data)) {
		return "", false
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it can't decode.
	text := textutil.Clean(string(data))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			s.fault(i+1, "This is not UTF-8 text: save the file as UTF-8.")
			return "", false
		}
	}
	return text, true
}

func (s *source) fits(size int) bool {
	if size > maxBytes {
		s.fault(0, "The text is larger than 1 MiB, the limit.")
	}
	return size <= maxBytes
}

// parseFile parses a file of settings. A file that can't be parsed has a fault, and counts as empty.
func (s *source) parseFile(data []byte) field {
	root, _ := s.parseBytes(data)
	return root
}

func (s *source) parseBytes(data []byte) (field, bool) {
	text, decoded := s.decode(data)
	root, parsed := s.parse(text)
	return root, decoded && parsed
}

var plainSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2007", " ", "\u2028", " ", "\u2029", " ")

// plain drops invisible characters and replaces unusual spaces, so that YAML means what it seems to.
func plain(text string) string { return plainSpaces.Replace(withoutInvisible(text)) }

// parse returns the document's root, which is absent if the document is empty.
func (s *source) parse(text string) (field, bool) {
	root := field{source: s, line: 1}
	punctuation := 0
	for _, mark := range ",:-?[{" {
		punctuation += strings.Count(text, string(mark))
	}
	if punctuation > maxPunctuation {
		s.fault(0, "The YAML holds too many values, or is nested too deeply.")
		return root, false
	}
	decoder := yaml.NewDecoder(strings.NewReader(plain(text)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, true
		case err != nil:
			s.syntax(err)
			return root, false
		case len(document.Content) == 0 || isEmpty(document.Content[0]):
		case root.node != nil:
			s.fault(document.Line, "A second YAML document starts here: remove the `---`.")
			return root, true
		default:
			if budget := maxBytes; !s.measure(document.Content[0], 1, &budget, 0) {
				return root, false
			}
			root = root.with("", document.Content[0])
		}
	}
}

// measure walks a node as if its aliases were expanded, and stops at the first limit.
func (s *source) measure(node *yaml.Node, depth int, budget *int, aliasLine int) bool {
	if node.Kind == yaml.AliasNode {
		return s.measure(node.Alias, depth, budget, cmp.Or(aliasLine, node.Line))
	}
	line := cmp.Or(aliasLine, node.Line)
	*budget -= len(node.Value) + 1
	if *budget < 0 {
		s.fault(line, "With its aliases expanded the YAML is larger than 1 MiB, the limit.")
		return false
	}
	if depth > maxDepth && node.Kind != yaml.ScalarNode {
		s.fault(line, tooDeep)
		return false
	}
	for _, child := range node.Content {
		if !s.measure(child, depth+1, budget, aliasLine) {
			return false
		}
	}
	return true
}

const tooDeep = "The YAML is nested more than 100 levels deep, the limit."

// syntaxAdvice adds a remedy to the parser's words. Where the cause lies in something left open,
// the fault belongs on the line that opened it.
var syntaxAdvice = []struct {
	problem, advice string
	atOpening       bool
}{
	{"mapping values are not allowed", "Put text that holds `: ` in quotes, or check the indentation.", false},
	{"tab character", "Indent with spaces.", false},
	{"cannot start any token", "Indent with spaces, and put text that starts with a symbol in quotes.", false},
	{"end of stream", "Close the quote.", true},
	{"expected ':'", "Write a field as `name: value`, and text of several lines after `|`.", true},
	{"expected ','", "Close the bracket, and put text that holds `: ` or brackets in quotes.", true},
	{"expected key", "Check the indentation and the quotes.", false},
	{"expected '-'", "Check the indentation.", false},
	{"unknown anchor", "Put text that starts with `*` in quotes.", false},
	{"alphabetic or numeric", "Put text that starts with `*` or `&` in quotes.", false},
}

func (s *source) syntax(err error) {
	problem, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		problem = &yaml.LoadError{Message: err.Error()}
	}
	line, advice := problem.Mark.Line, ""
	if strings.Contains(problem.Message, "max depth") {
		s.fault(line, tooDeep)
		return
	}
	for _, known := range syntaxAdvice {
		if strings.Contains(problem.Message, known.problem) {
			advice = " " + known.advice
			if known.atOpening {
				line = cmp.Or(problem.ContextMark.Line, line)
			}
			break
		}
	}
	s.fault(max(line, 1), "This is not valid YAML: %s.%s", textutil.Ticked(problem.Message), advice)
}
