package conformance

import (
	"errors"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// An operation is one method of one path of the REST API, as it was called.
type operation struct {
	*description
	gjson.Result
	template   string
	parameters map[string]gjson.Result // by place and name, as in "query page"
	pathValues url.Values
}

// findOperation picks, of the templates that match, the one with the most fixed
// segments: commits/main/check-runs is not the commit "main/check-runs".
func findOperation(method, path string) (*operation, error) {
	d, err := restDescription()
	if err != nil {
		return nil, err
	}
	path = correctPath(path)
	segments := strings.Split(path, "/")
	var best *operation
	for template, entry := range d.entries {
		if !endsFit(template, path) {
			continue
		}
		op := &operation{description: d, template: template, pathValues: url.Values{}}
		if !op.match(strings.Split(template, "/"), segments) {
			continue
		}
		op.Result = entry.Get(strings.ToLower(method))
		if !op.Exists() {
			continue
		}
		op.readParameters()
		if op.slashesAllowed() && (best == nil || op.fixedSegments() > best.fixedSegments()) {
			best = op
		}
	}
	if best == nil {
		return nil, errors.New("GitHub has no such method and path")
	}
	return best, nil
}

// endsFit compares what comes before a template's first parameter and after its last. That rules
// most templates out, at little cost.
func endsFit(template, path string) bool {
	start, _, _ := strings.Cut(template, "{")
	return strings.HasPrefix(path, start) && strings.HasSuffix(path, template[strings.LastIndexByte(template, '}')+1:])
}

// match fills pathValues. A parameter takes as few segments as it can.
func (op *operation) match(template, segments []string) bool {
	if len(template) == 0 || len(segments) == 0 {
		return len(template) == len(segments)
	}
	name, isParameter := strings.CutPrefix(template[0], "{")
	if !isParameter {
		return template[0] == segments[0] && op.match(template[1:], segments[1:])
	}
	for n := 1; n <= len(segments); n++ {
		if op.match(template[1:], segments[n:]) {
			op.pathValues.Set(strings.TrimSuffix(name, "}"), strings.Join(segments[:n], "/"))
			return true
		}
	}
	return false
}

func (op *operation) readParameters() {
	op.parameters = map[string]gjson.Result{}
	for _, parameter := range op.Get("parameters").Array() {
		parameter = op.resolve(parameter)
		op.parameters[parameter.Get("in").Str+" "+parameter.Get("name").Str] = parameter
	}
}

// slashesAllowed tells whether each value that is not exactly one segment may be so.
func (op *operation) slashesAllowed() bool {
	for name := range op.pathValues {
		value := op.pathValues.Get(name)
		if (value == "" || strings.Contains(value, "/")) && !op.parameters["path "+name].Get("x-multi-segment").Bool() {
			return false
		}
	}
	return true
}

func (op *operation) fixedSegments() int {
	return strings.Count(op.template, "/") - len(op.pathValues)
}
