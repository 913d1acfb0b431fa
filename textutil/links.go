package textutil

import (
	"regexp"
	"slices"
	"strings"
)

// Link is a web address in Markdown.
type Link struct {
	Address string
	Image   bool // it is shown as an image
}

var link = regexp.MustCompile(`(?i)(!\[[^\]\n]*\]\(\s*<?|<img\s(?:[^<>]*\s)?src\s*=\s*["']?)?(https?://[^\s\p{Z}<>"'()\[\]|` + "`" + `]+)`)

// Links finds the web addresses in Markdown, apart from those in code and comments. It takes linear time.
func Links(text string) (links []Link) {
	if !strings.Contains(text, "://") {
		return nil
	}
	for _, match := range inProse(text, link) {
		links = append(links, Link{Address: strings.TrimRight(match[2], ".,:;!?*_~"), Image: match[1] != ""})
	}
	return links
}

// inProse returns the pattern's matches, each with its groups, apart from those that end in code or a comment.
func inProse(text string, pattern *regexp.Regexp) (matches [][]string) {
	text = Clean(text)
	found := pattern.FindAllStringSubmatchIndex(text, -1)
	if found == nil {
		return nil
	}
	marks := Scan(text).Marks
	for _, at := range found {
		if marks[at[1]-1]&(Code|Comment) != 0 {
			continue
		}
		var groups []string
		for span := range slices.Chunk(at, 2) {
			groups = append(groups, text[max(span[0], 0):max(span[1], 0)]) // a group that took no part is at -1
		}
		matches = append(matches, groups)
	}
	return matches
}
