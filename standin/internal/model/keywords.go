package model

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+` +
		`(?:#|GH-|([\w.-]+/[\w.-]+)#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)
	markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

func (r *Repository) closeByKeyword(text string, closing Closing) {
	for _, match := range closingKeyword.FindAllStringSubmatch(text, -1) {
		repo := match[1] + match[2]
		number, _ := strconv.ParseInt(match[3], 10, 64)
		issue, err := r.Issue(number)
		if err == nil && issue.Pull == nil && (repo == "" || strings.EqualFold(repo, r.FullName())) {
			r.closeIssue(issue, closing, "")
		}
	}
}
