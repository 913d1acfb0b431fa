package gateway

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// API is a style of model API.
type API string

// The styles that the gateway speaks.
const (
	Anthropic API = "anthropic"
	OpenAI    API = "openai"
	Gemini    API = "gemini"
)

// Placeholder is the key that an agent sees.
const Placeholder = "sluice-adds-the-real-key"

// Style is what a vendor's clients and servers agree on.
type Style struct {
	KeyVar, URLVar string // the environment variables that its clients read
	DefaultURL     string

	keyHeader string
	probe     string         // a path at which a key can be tried
	inference *regexp.Regexp // paths, from the base URL on
	families  *regexp.Regexp // the vendor's models for text and code
	request   validator
}

var styles = map[API]Style{
	Anthropic: {
		KeyVar: "ANTHROPIC_API_KEY", URLVar: "ANTHROPIC_BASE_URL", DefaultURL: "https://api.anthropic.com",
		keyHeader: "X-Api-Key", probe: "/v1/messages",
		inference: regexp.MustCompile(`^/v1/messages(/count_tokens)?$`), request: anthropicRequest,
		families: regexp.MustCompile(`^claude-[\w.-]+$`),
	},
	OpenAI: {
		KeyVar: "OPENAI_API_KEY", URLVar: "OPENAI_BASE_URL", DefaultURL: "https://api.openai.com/v1",
		keyHeader: "Authorization", probe: "/responses",
		inference: regexp.MustCompile(`^/(responses(/compact)?|chat/completions)$`), request: openAIRequest,
		families: regexp.MustCompile(`^(gpt-|codex-|o\d)[\w.-]*$`),
	},
	Gemini: {
		KeyVar: "GEMINI_API_KEY", URLVar: "GOOGLE_GEMINI_BASE_URL", DefaultURL: "https://generativelanguage.googleapis.com",
		keyHeader: "X-Goog-Api-Key", probe: "/v1beta/models/gemini-flash-latest:generateContent",
		inference: regexp.MustCompile(`^/v1(beta)?/models/\w[\w.-]*:(generateContent|streamGenerateContent|countTokens)$`), request: geminiRequest,
		families: regexp.MustCompile(`^gem(ini|ma)-[\w.-]+$`),
	},
}

// Style describes the API, if the gateway speaks it.
func (a API) Style() (Style, bool) {
	style, ok := styles[a]
	return style, ok
}

// IsWork tells a request that does the task's work from a side request, such as one for a title.
// The first offers the model tools, and leaves the form of the reply open.
func IsWork(path string, body []byte) bool {
	if strings.HasSuffix(path, "/count_tokens") || strings.HasSuffix(path, ":countTokens") {
		return false
	}
	request := gjson.ParseBytes(body)
	hasTools := request.Get("tools.0").Exists() || request.Get(`input.#(type=="additional_tools")`).Exists()
	return hasTools && !request.Get("text.format.schema").Exists()
}
