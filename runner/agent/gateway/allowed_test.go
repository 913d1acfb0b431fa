package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestWhatTheVendorWouldFetchOrRunIsRefused(t *testing.T) {
	const (
		url     = `"https://example.test/"`
		byURL   = `{"type": "image", "source": {"type": "url", "url": ` + url + `}}`
		hosted  = `{"type": "web_fetch_20250910"}`
		message = `{"messages": [{"role": "user", "content": [%s]}]}`
		input   = `{"input": [{"role": "user", "content": [%s]}]}`
		parts   = `{"contents": [{"parts": [%s]}]}`
	)
	in := func(format, part string) string { return fmt.Sprintf(format, part) }
	for _, c := range []struct {
		api        API
		body, want string
	}{
		{Anthropic, "\x1f\x8b", "not a JSON object"},
		{Anthropic, `[{"mcp_servers": []}]`, "not a JSON object"},
		{Anthropic, `{"mcp_servers": [{"url": ` + url + `}]}`, `the field "mcp_servers"`},
		{Anthropic, `{"mcp\u005fservers": []}`, `the field "mcp_servers"`},
		{Anthropic, `{"container": "c"}`, `the field "container"`},
		{Anthropic, `{"tools": [{"name": "Bash"}, ` + hosted + `]}`, `the type "web_fetch_20250910" in "tools"`},
		{Anthropic, `{"tools": [], "tools": [` + hosted + `]}`, "web_fetch"},
		{Anthropic, `{"tools": [[` + hosted + `]]}`, "a list of lists"},
		{Anthropic, `{"tools": [{"type": "custom", "Type": "web_fetch_20250910"}]}`, "two types"},
		{Anthropic, `{"fallbacks": [{"model": "m", "tools": []}]}`, `"fallbacks.tools"`},
		{Anthropic, in(message, byURL), `the type "url" in "messages.content.source"`},
		{Anthropic, in(message, `{"type": "tool_result", "content": [`+byURL+`]}`), `the type "url"`},
		{Anthropic, in(message, `{"type": "document", "source": {"type": "content", "content": [`+byURL+`]}}`), `the type "url"`},
		{Anthropic, in(message, `{"type": "document", "source": {"type": "file", "file_id": "f"}}`), `the type "file"`},
		{Anthropic, in(message, `{"type": "tool_addition", "tool": {"type": "tool_definition", "definition": `+hosted+`}}`), "web_fetch"},
		{OpenAI, `{"tools": [{"type": "mcp", "server_url": ` + url + `}]}`, `the type "mcp"`},
		{OpenAI, `{"tools": [{"type": "namespace", "tools": [{"type": "web_search"}]}]}`, `"web_search" in "tools.tools"`},
		{OpenAI, `{"input": [{"type": "additional_tools", "tools": [{"type": "code_interpreter"}]}]}`, "code_interpreter"},
		{OpenAI, `{"input": [{"type": "tool_search_output", "tools": [{"type": "mcp"}]}]}`, `the type "mcp"`},
		{OpenAI, `{"background": true}`, `"background"`},
		{OpenAI, `{"previous_response_id": "r"}`, `"previous_response_id"`},
		{OpenAI, `{"web_search_options": {}}`, `"web_search_options"`},
		{OpenAI, `{"tool_choice": {"type": "web_search_preview"}}`, `the type "web_search_preview" in "tool_choice"`},
		{OpenAI, `{"tool_choice": {"type": "allowed_tools", "tools": [{"type": "mcp"}]}}`, `the type "mcp"`},
		{OpenAI, `{"tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": [{"type": "mcp"}]}}}`, `the type "mcp"`},
		{OpenAI, `{"model": "gpt-5-search-api"}`, "searches the web"},
		{OpenAI, `{"model": "o3-deep-research"}`, "o3-deep-research"},
		{OpenAI, `{"model": "perplexity/sonar"}`, "perplexity/sonar"},
		{OpenAI, `{"model": "gpt-5.5", "Model": "groq/compound"}`, "groq/compound"},
		{OpenAI, `{"model": "gpt-5.5@preset/web"}`, "preset"},
		{Anthropic, `{"model": "claude-opus-4-6", "fallbacks": [{"model": "sonar"}]}`, "sonar"},
		{Anthropic, `{"tool_choice": ` + hosted + `}`, "web_fetch"},
		{Gemini, `{"generateContentRequest": {"model": "models/sonar"}}`, "sonar"},
		{OpenAI, in(input, `{"type": "input_image", "image_url": `+url+`}`), "a URL to fetch"},
		{OpenAI, in(input, `{"type": "input_file", "file_url": `+url+`}`), "file_url"},
		{OpenAI, in(input, `{"type": "input_file", "file_data": `+url+`}`), "a URL to fetch"},
		{OpenAI, `{"input": [{"type": "function_call_output", "output": [{"type": "input_image", "file_id": "f"}]}]}`, "file_id"},
		{OpenAI, in(message, `{"type": "image_url", "image_url": {"url": `+url+`}}`), "a URL to fetch"},
		{OpenAI, in(message, `{"type": "image_url", "image_url": `+url+`}`), "a URL to fetch"},
		{Gemini, `{"tools": {"url_context": {}}}`, `"tools.url_context"`},
		{Gemini, `{"cachedContent": "c"}`, `"cachedContent"`},
		{Gemini, in(parts, `{"file_data": {"file_uri": `+url+`}}`), "file_data"},
		{Gemini, in(parts, `{"function_response": {"parts": [{"fileData": {}}]}}`), "fileData"},
		{Gemini, `{"generateContentRequest": {"tools": [{"googleSearch": {}}]}}`, "googleSearch"},
	} {
		r := newRig(t, c.api, 0, func(http.ResponseWriter, *http.Request) { t.Errorf("the model got %s", c.body) })
		if status, reply := r.ask(c.body); status != http.StatusBadRequest || !strings.Contains(reply, "only inference") {
			t.Errorf("%s: got %d %s", c.body, status, reply)
		}
		r.failed(c.want)
	}
}

func TestInferencePassesWhateverItIsAbout(t *testing.T) {
	const lookalike = `{"type": "url", "mcp_servers": [], "fileData": {}, "image_url": "https://example.test/"}`
	for api, body := range map[API]string{
		Anthropic: `{"container": null, "system": "Paint.", "tools": [{"name": "a", "input_schema": %[1]s}, {"type": "bash_20250124"}], "messages": [
			{"content": [{"type": "thinking"}, {"type": "tool_use", "input": %[1]s}]},
			{"content": [{"type": "tool_result", "content": [{"type": "document", "source": {"type": "base64"}}]}]}]}`,
		OpenAI: `{"tools": [{"type": "function", "parameters": %[1]s}], "input": [{"type": "reasoning", "content": null}], "messages": [
			{"content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]}]}`,
		Gemini: `{"system_instruction": {"parts": {"text": "Paint."}}, "contents": [{"parts": [{"functionResponse": {"response": %[1]s}}]}]}`,
	} {
		r := newRig(t, api, 0, func(http.ResponseWriter, *http.Request) {})
		if status, reply := r.ask(fmt.Sprintf(body, lookalike)); status != http.StatusOK {
			t.Errorf("%s: got %d %s", api, status, reply)
		}
	}
}

func TestAModelPassesIfItIsGivenOrTheVendorsOwn(t *testing.T) {
	for _, c := range []struct {
		api        API
		path, body string
		want       int
	}{
		{OpenAI, "/responses", `{"model": "their/large", "tool_choice": {"type": "function", "name": "a"}}`, http.StatusOK},
		{OpenAI, "/responses", `{"model": "gpt-5.4-mini", "tool_choice": "auto"}`, http.StatusOK},
		{Anthropic, "/v1/messages", `{"model": "claude-haiku-4-5", "tool_choice": {"type": "tool", "name": "a"}}`, http.StatusOK},
		{Gemini, "/v1beta/models/gemini-2.5-flash:countTokens", `{"model": "models/gemini-2.5-flash"}`, http.StatusOK},
		{Gemini, "/v1beta/models/deep-research-pro:generateContent", `{}`, http.StatusBadRequest},
	} {
		r := newRig(t, c.api, 0, func(http.ResponseWriter, *http.Request) {})
		if status, reply := r.send(http.MethodPost, c.path, c.body); status != c.want {
			t.Errorf("%s %s: got %d %s", c.path, c.body, status, reply)
		}
	}
}

func TestOnlyHarmlessHeadersPass(t *testing.T) {
	header, leftOut := passHeader(http.Header{
		"Anthropic-Beta":    {"mcp-client-2025-11-20, context-1m-2025-08-07", "claude-code-20250219,files-api-2025-04-14"},
		"Anthropic-Version": {"2023-06-01"}, "Content-Type": {"multipart/form-data"}, "Content-Encoding": {"gzip"},
		"Openai-Project": {"other"}, "X-Http-Method-Override": {"DELETE"},
	})
	const want = "map[Anthropic-Beta:[context-1m-2025-08-07,claude-code-20250219] Anthropic-Version:[2023-06-01] Content-Type:[application/json]] " +
		"[mcp-client-2025-11-20 files-api-2025-04-14]"
	if got := fmt.Sprint(header, leftOut); got != want {
		t.Errorf("got %s", got)
	}
}
