package gateway

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const betaHeader = "Anthropic-Beta"

// passedHeaders describe the client and its session. Others could choose an account or a method,
// or tell a proxy on the way where to send the key. Accept-Encoding would hide the token counts.
var passedHeaders = regexp.MustCompile(`^(Accept|User-Agent|Anthropic-Version|Originator|(Session|Thread)-Id|` +
	`X-(App|Client-Request-Id|Goog-Api-Client|Session-(Id|Affinity)|(Claude-Code|Codex|Openai-Internal-Codex|Stainless)-.*))$`)

// passedBetas change only how the model reads and answers. They are named without their dates.
var passedBetas = strings.Fields(`advanced-tool-use cache-diagnosis claude-code claude-code-side-query compact computer-use
	context-1m context-management effort extended-cache-ttl fallback-credit fast-mode fine-grained-tool-streaming inline-tools
	interleaved-thinking mid-conversation-output-config mid-conversation-system mid-conversation-system-clear-at
	mid-conversation-tool-changes model-context-window-exceeded output-128k output-300k pdfs per-turn-control prompt-caching
	prompt-caching-scope redact-thinking server-side-fallback structured-outputs task-budgets thinking-binding-controls
	thinking-display-titles thinking-display-updates thinking-token-count token-counting token-efficient-tools`)

// passHeader returns the part of the agent's header that goes to the model, and the beta features
// that don't. Those are left out and not refused, since a newer agent mostly works without them.
func passHeader(from http.Header) (header http.Header, leftOut []string) {
	header = http.Header{"Content-Type": {"application/json"}}
	for name, values := range from {
		if passedHeaders.MatchString(name) {
			header[name] = values
		}
	}
	var betas []string
	for beta := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(from[betaHeader], " "), ",", " ")) {
		if slices.Contains(passedBetas, version.ReplaceAllString(beta, "")) {
			betas = append(betas, beta)
		} else {
			leftOut = append(leftOut, beta)
		}
	}
	if len(betas) > 0 {
		header.Set(betaHeader, strings.Join(betas, ","))
	}
	return header, leftOut
}

// passQuery keeps the parameters that choose the form of the reply.
func passQuery(query url.Values) url.Values {
	return url.Values{"alt": query["alt"], "beta": query["beta"]}
}
