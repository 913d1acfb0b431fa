package web

import (
	"fmt"
	"regexp"
)

// A policy stops requests, but a browser connects ahead of them: for <link rel=preconnect>, and for a link that is clicked.
// The host's name would carry whatever an agent has put into it. The names of tags and attributes have no escapes, so
// patterns find them all, where a parser could read the page differently from the browser.
var (
	// connectingTag also finds the tags that could hold another in disguise, or give a link an address later.
	connectingTag = regexp.MustCompile(`(?i)<(?:link|meta|i?frame|object|embed|set|animate)[\s/>]`)
	linkAddress   = regexp.MustCompile(`(?i)href\s*=(?:\s*["']?(?:#|data:))?`)
)

// withoutConnections takes out of HTML what would make a browser contact a host.
func withoutConnections(page string) string {
	page = connectingTag.ReplaceAllStringFunc(page, func(tag string) string { return "<wbr" + tag[len(tag)-1:] })
	return linkAddress.ReplaceAllStringFunc(page, func(found string) string {
		if found[len(found)-1] != '=' { // It stays in the page.
			return found
		}
		return fmt.Sprintf("&#%d;%s", found[0], found[1:]) // As text it looks the same, and as an attribute it means nothing.
	})
}
