package view

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"sluice/workflow"
	"sluice/workflow/pullbody"
)

// Markers are HTML comments. Nobody else's text can hold one, since escaping breaks up "<!--".
var (
	keyMarker  = regexp.MustCompile(`^<!-- sluice:key (\S+) -->$`)
	pullMarker = regexp.MustCompile(pullbody.Opening + `(\d{1,9})/([\d-]+)/(\d{1,18}) -->`)
)

// Marked puts a hidden key on a comment's first line, so that a retry can adopt the comment.
func Marked(key, body string) string {
	return "<!-- sluice:key " + url.QueryEscape(key) + " -->\n" + body
}

// MarkedKey returns the key that Marked gave to a comment. Anybody can copy a marker, so the
// caller must check who wrote the comment.
func MarkedKey(body string) (key string, ok bool) {
	match := keyMarker.FindStringSubmatch(firstLine(body))
	if match == nil {
		return "", false
	}
	key, err := url.QueryUnescape(match[1])
	return key, err == nil
}

// ParseMarker says whose pull request has this body. People may have written above the marker.
func ParseMarker(body string) (issue int, subject workflow.Subject, ok bool) {
	match := pullMarker.FindStringSubmatch(body)
	if match == nil {
		return 0, subject, false
	}
	return digits(match[1]), parseSubject(match[2], match[3]), true
}

// PullMarker opens Sluice's part of a pull request's body.
func (v View) PullMarker(subject workflow.Subject) string {
	return fmt.Sprintf("%s%d/%s -->", pullbody.Opening, v.Issue.Number, subjectKey(subject))
}

// PullKey is the [Pull.Key] of a task's pull request, or of a delivery.
func PullKey(subject workflow.Subject) string { return subjectKey(subject) }

func subjectKey(subject workflow.Subject) string {
	return fmt.Sprintf("%s/%d", subject.Run, subject.Task)
}

func parseSubject(run, task string) workflow.Subject {
	return workflow.Subject{Run: run, Task: workflow.TaskID(digits(task))}
}

// digits reads a number that a pattern has already checked.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func firstLine(body string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	return strings.TrimSpace(line)
}
