package textutil

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Reference names an issue or a pull request.
type Reference struct {
	Repo   string // owner/name, in lower case
	Number int
}

// String returns the short form that GitHub links.
func (r Reference) String() string { return fmt.Sprint(r.Repo, "#", r.Number) }

const repoName = `([\w-]+/[\w.-]+)`

var (
	shortReference = regexp.MustCompile(`(?i)(?:^|[^\w/&.-])(?:` + repoName + `?#|gh-)([1-9]\d{0,8})\b`)
	referencePath  = regexp.MustCompile(`^` + repoName + `/(?:issues|pull)/([1-9]\d{0,8})(?:$|[/?#])`)
)

// References finds the issues and pull requests that Markdown links to, as #12, GH-12, owner/name#12 or by their
// addresses. It was written in the repository owner/name, on the GitHub whose pages are at web.
func References(text, web, repo string) (references []Reference) {
	add := func(named, digits string) {
		number, _ := strconv.Atoi(digits) // the patterns allow only a few digits
		references = append(references, Reference{strings.ToLower(cmp.Or(named, repo)), number})
	}
	for _, match := range inProse(text, shortReference) {
		add(match[1], match[2])
	}
	for _, link := range Links(text) {
		path, here := strings.CutPrefix(strings.ToLower(link.Address), strings.ToLower(web)+"/")
		if match := referencePath.FindStringSubmatch(path); here && match != nil {
			add(match[1], match[2])
		}
	}
	return references
}
