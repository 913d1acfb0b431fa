// Package link writes the addresses in the stand-in's pages. gomponents escapes an attribute's
// value, but would pass a javascript: address, or a file name whose ? starts a query.
package link

import (
	"net/url"
	"strings"
)

// queryEscaper does what [url.URL.String] leaves out. Encoding a query anew could break its signature.
var queryEscaper = strings.NewReplacer(" ", "%20", `"`, "%22", "'", "%27", "<", "%3C", ">", "%3E")

// To escapes an HTTP or HTTPS address, or a path of this site. It returns "" for any other.
func To(target url.URL) string {
	web := (target.Scheme == "http" || target.Scheme == "https") && target.Host != ""
	own := target.Scheme == "" && target.Host == "" && strings.HasPrefix(target.Path, "/") && !strings.HasPrefix(target.Path, "//")
	if !web && !own {
		return ""
	}
	target.RawQuery = queryEscaper.Replace(target.RawQuery)
	return target.String()
}
