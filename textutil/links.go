package textutil

import (
	"regexp"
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
	text = Clean(text)
	marks := Scan(text).Marks
	for _, at := range link.FindAllStringSubmatchIndex(text, -1) {
		if marks[at[4]]&(Code|Comment) == 0 {
			links = append(links, Link{Address: strings.TrimRight(text[at[4]:at[5]], ".,:;!?*_~"), Image: at[2] >= 0})
		}
	}
	return links
}
