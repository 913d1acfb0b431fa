package actions

import (
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// hostedLabel has the forms of GitHub's own labels. An organization names its larger runners freely, as it does its own machines.
var hostedLabel = regexp.MustCompile(`(?i)^(` +
	`ubuntu-(latest|slim|\d\d\.04(-arm)?)|` +
	`windows-(latest|20\d\d(-vs20\d\d)?|11(-vs20\d\d)?-arm)|` +
	`macos-(latest|\d\d(\.\d+)?)(-(intel|large|xlarge|xl))?)$`)

// These bound the work for one job. GitHub allows a matrix 256 jobs.
const (
	mostLabels   = 256
	longestLabel = 1000
)

// ownRunners lists what in "runs-on" is not plainly hosted by GitHub.
func ownRunners(runsOn, matrix value) []string {
	if group := runsOn.get("group").word(); group != "" {
		return []string{group}
	}
	if runsOn.fields != nil {
		runsOn = runsOn.get("labels")
	}
	if runsOn.isNull() {
		return nil
	}
	written := labelOf(runsOn)
	labels, ok := possibleLabels(written, matrix)
	if !ok {
		return []string{written}
	}
	return lists.Keep(labels, func(label string) bool { return !hostedLabel.MatchString(label) })
}

// labelOf joins a list of labels. A runner must have them all, and GitHub's have only one.
func labelOf(v value) string {
	return strings.Join(lists.Map(v.list(), value.word), ", ")
}

// possibleLabels fills in a label's expressions in every way that the matrix allows.
func possibleLabels(written string, matrix value) (labels []string, ok bool) {
	if len(written) > longestLabel {
		return nil, false
	}
	labels, done := []string{""}, 0
	for _, at := range embedded.FindAllStringSubmatchIndex(written, -1) {
		texts, ok := possibleTexts(parseExpression(written[at[2]:at[3]]), matrix)
		slices.Sort(texts)
		if texts = slices.Compact(texts); !ok || len(texts) == 0 || len(labels)*len(texts) > mostLabels {
			return nil, false
		}
		var longer []string
		for _, label := range labels {
			for _, text := range texts {
				longer = append(longer, label+written[done:at[0]]+text)
			}
		}
		labels, done = longer, at[1]
	}
	return lists.Map(labels, func(label string) string { return label + written[done:] }), true
}

// possibleTexts lists what an expression can give, apart from false and null, which name no runner.
func possibleTexts(e expression, matrix value) (texts []string, ok bool) {
	switch {
	case e.form == literal:
		return []string{e.text}, true
	case e.form == reference && strings.HasPrefix(e.text, "matrix."):
		return matrixTexts(matrix, strings.Split(e.text, ".")[1:])
	case e.form == operation && e.text == "&&":
		return possibleTexts(e.operands[1], matrix)
	case e.form == operation && e.text == "||":
		first, knowsFirst := possibleTexts(e.operands[0], matrix)
		second, knowsSecond := possibleTexts(e.operands[1], matrix)
		return append(first, second...), knowsFirst && knowsSecond
	}
	return nil, false
}

// matrixTexts lists the values at a path in the matrix and its includes. It fails if an expression could add one.
func matrixTexts(matrix value, path []string) (texts []string, ok bool) {
	if matrix.fields == nil {
		return nil, false
	}
	rows := slices.Clone(matrix.get("include").list())
	for _, v := range matrix.get(path[0]).list() {
		rows = append(rows, value{fields: map[string]value{path[0]: v}})
	}
	for _, v := range rows {
		for _, key := range path {
			if v.fields == nil {
				break
			}
			v = v.get(key)
		}
		text := labelOf(v)
		if v.fields != nil || len(text) > longestLabel || strings.Contains(text, "${{") {
			return nil, false
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts, true
}
