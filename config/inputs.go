package config

import (
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
)

const (
	maxInputs = 100
	// maxInputBytes is for all values together. It keeps each within what Linux allows a variable.
	maxInputBytes = 100 << 10
)

var (
	inputName = regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`)
	// placeholder also finds near misses, which are faults. Other expressions, such as a GitHub workflow's, are text.
	placeholder = regexp.MustCompile(`(?i)\$\{\{\s*inputs?\b[^{}]*\}\}`)
	wellFormed  = regexp.MustCompile(`(?i)^\$\{\{\s*inputs\.([\w-]+)\s*\}\}$`)
)

// inputs holds a template's inputs, with their values for one run.
type inputs struct {
	names    []string
	required []string          // of names
	values   map[string]string // by variable
	inserted int               // bytes, in all the fields filled so far
}

// variableOf names the variable in which commands get an input.
func variableOf(name string) string {
	return "INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func readInputs(f field) *inputs {
	in, entries := &inputs{values: map[string]string{}}, f.entries()
	if len(entries) > maxInputs {
		f.wrong("holds %d inputs, and the limit is %d.", len(entries), maxInputs)
		return in
	}
	for _, entry := range entries {
		variable := variableOf(entry.name)
		if _, taken := in.values[variable]; taken {
			entry.wrong("would share the variable `%s` with an earlier input: rename it.", variable)
		} else if !inputName.MatchString(entry.name) {
			entry.wrong("can't be the name of an input: start with a letter, and use letters, digits, `-` and `_`.")
		}
		o, _ := entry.object(inputShape)
		o.get("description").label()
		required, byDefault := o.get("required"), o.get("default")
		in.names, in.values[variable] = append(in.names, entry.name), byDefault.value()
		if demanded := required.flag(); !byDefault.present() && (demanded || !required.present()) {
			in.required, in.values[variable] = append(in.required, entry.name), "<"+entry.name+">"
		}
	}
	in.checkSize(f)
	return in
}

// readWith reads the values in an issue's `with`.
func (in *inputs) readWith(issue object) {
	with, missing := issue.get("with"), slices.Clone(in.required)
	for _, entry := range with.entries() {
		variable := variableOf(entry.name)
		switch _, declared := in.values[variable]; {
		case !declared:
			entry.wrong("is not an input of this template.%s", in.advice(entry))
		case slices.ContainsFunc(in.required, func(name string) bool { return variableOf(name) == variable }) && isEmpty(entry.node):
			entry.text() // This records the fault.
		default:
			in.values[variable] = entry.value()
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { return variableOf(name) == variable })
	}
	if !with.present() {
		with.line = issue.get("uses").line
	}
	for _, name := range missing {
		with.fault(with.line, "The template needs the input %s: give it under `with`.", textutil.Ticked(name))
	}
	in.checkSize(with)
}

func (in *inputs) checkSize(f field) {
	size := 0
	for _, value := range in.values {
		size += len(value)
	}
	if size > maxInputBytes {
		f.wrong("makes the inputs larger than 100 KiB, the limit.")
	}
}

// advice returns a sentence that suggests an input for a field that names none.
func (in *inputs) advice(f field) string {
	if len(in.names) == 0 {
		return " It has none."
	}
	if nearest := f.suggest(f.name, in.names); nearest != "" {
		return nearest
	}
	return " Choose " + textutil.Either(in.names) + "."
}

// text reads a value that may not refer to an input.
func (f field) text() string {
	text := f.scalar()
	if f.inputs != nil && placeholder.MatchString(text) {
		f.wrong("can't hold an input: only titles, prompts, criteria and the workflow's name can.")
		return ""
	}
	return text
}

// command reads a shell command. It may not refer to an input, since the shell would run the input's text.
func (f field) command() string {
	text := f.scalar()
	if found := placeholder.FindString(text); f.inputs != nil && found != "" {
		name := "name"
		if match := wellFormed.FindStringSubmatch(found); match != nil {
			name = match[1]
		}
		f.wrong("can't hold %s, since the shell would run the input's text. Write `\"$%s\"` instead.", textutil.Ticked(found), variableOf(name))
	}
	return text
}

// prose reads text and fills in a template's inputs. It takes one pass, so a value is never read for inputs itself.
func (f field) prose() string {
	text, in := f.scalar(), f.inputs
	if in == nil {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		match := wellFormed.FindStringSubmatch(found)
		if match == nil {
			f.wrong("holds %s: write an input as `${{ inputs.name }}`, with nothing else between the braces.", textutil.Ticked(found))
			return found
		}
		value, declared := in.values[variableOf(match[1])]
		if !declared {
			f.wrong("holds %s, which is not an input of this template.%s", textutil.Ticked(match[1]), in.advice(field{source: f.source, name: match[1]}))
			return found
		}
		in.inserted += len(value)
		if in.inserted > maxBytes {
			f.fault(0, "With its inputs filled in the workflow is larger than 1 MiB, the limit.")
			return found
		}
		return value
	})
}

// prompt reads prose that must not be empty once its inputs are filled in.
func (f field) prompt() string {
	text := f.prose()
	if f.inputs != nil && strings.TrimSpace(text) == "" && f.scalar() != "" {
		f.wrong("is empty once its inputs are filled in: give them a value.")
	}
	return text
}
