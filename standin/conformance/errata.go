package conformance

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// This file lists every place where GitHub departs from its published descriptions.

// reliableFormats leaves out "email", which the addresses of bots break
// (1+name[bot]@users.noreply.github.com), and formats of GitHub's own making.
var reliableFormats = []string{"date-time", "uri"}

// correctCombinator reads oneOf as anyOf. The alternatives often overlap, as
// "a user" and "an empty object" do, so that true replies would match two.
func correctCombinator(keyword string) string {
	if keyword == "oneOf" {
		return "anyOf"
	}
	return keyword
}

// alsoNull names, by component, a field that can be null though its schema says otherwise.
var alsoNull = map[string]string{
	// A label need have no description, as the schemas of a label and of a single pull request agree.
	"#/components/schemas/pull-request-simple": "properties.labels.items.properties.description",
}

func correctComponent(ref string, component gjson.Result) gjson.Result {
	// An App can subscribe to merge_group, which this list of an App's events lacks.
	if ref == "#/components/schemas/webhook-check-suite-rerequested" {
		return gjson.Parse(strings.Replace(component.Raw, `"merge_queue_entry"`, `"merge_queue_entry", "merge_group"`, 1))
	}
	path, wrong := alsoNull[ref]
	if !wrong {
		return component
	}
	text := component.Raw
	inside := gjson.Get(text, path).Index + len("{")
	return gjson.Parse(text[:inside] + `"nullable": true,` + text[inside:])
}

var repositoryByID = regexp.MustCompile(`^/repositories/\d+`)

// correctPath knows the undescribed /repositories/ID, which is where GitHub's
// own Link headers and redirects point.
func correctPath(path string) string {
	return repositoryByID.ReplaceAllLiteralString(path, "/repos/owner/name")
}

// correctBody accepts labels as a bare array, which is how go-github sends them.
// The description allows that in its prose but not in its schema.
func correctBody(template string, body []byte) []byte {
	if template == "/repos/{owner}/{repo}/issues/{issue_number}/labels" && bytes.HasPrefix(body, []byte("[")) {
		return fmt.Appendf(nil, `{"labels": %s}`, body)
	}
	return body
}

// possibleAnywhere tells the statuses that few operations declare though any may
// give them: redirects after a rename, refusals, rate limits and outages.
func possibleAnywhere(status int) bool {
	return status >= http.StatusMultipleChoices
}
