package sandbox

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

const insideBase = "http://" + insideAddress

// InsideURL is where git finds a service in any sandbox, so it may be written into a checkout's settings.
func InsideURL(service string) string { return insideBase + "/" + url.PathEscape(service) }

// gitRedirects is the value of GIT_CONFIG_PARAMETERS. GIT_CONFIG_KEY_0 would not
// reach Codex's commands, which get no variable with KEY in its name.
func (sb *Sandbox) gitRedirects() string {
	paths := map[string]string{}
	if sb.base != insideBase {
		paths[insideBase+"/"] = ""
	}
	maps.Copy(paths, sb.spec.Redirects)
	var settings []string
	for _, prefix := range slices.Sorted(maps.Keys(paths)) {
		settings = append(settings, quoted("url."+sb.base+"/"+paths[prefix]+".insteadOf")+"="+quoted(prefix))
	}
	return strings.Join(settings, " ")
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
