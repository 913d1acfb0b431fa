package gateway

import (
	"strings"

	"github.com/tidwall/gjson"
)

// These are the requests that inference needs. A vendor can also search, fetch, run code and read
// the account's files for its caller. That would take a task past allowHosts, with the operator's key.

var anthropicRequest = func() validator {
	tool := ofType(validators{"": nil}.with("custom bash text_editor memory computer")) // The agent runs all of these itself.
	image := withFields(validators{"source": ofType(validators{"base64": nil})})
	document := withFields(validators{"source": ofType(validators{
		"content": withFields(validators{"content": ofType(validators{"text": nil, "image": image})}),
	}.with("base64 text"))})
	result := ofType(validators{"image": image, "document": document}.with("text search_result tool_reference"))
	toolChange := withFields(validators{"tool": ofType(validators{"tool_reference": nil, "tool_definition": withFields(validators{"definition": tool})})})
	toolChanges := ofType(validators{"tool_addition": toolChange, "tool_removal": nil})
	content := ofType(validators{
		"image": image, "document": document, "tool_result": withFields(validators{"content": result}),
		"tool_addition": toolChange, "compaction": withFields(validators{"tool_changes": toolChanges}),
	}.with("text thinking redacted_thinking tool_use tool_removal search_result fallback"))
	return onlyFields(validators{
		"tools": tool, "tool_choice": ofType(validators{}.with("auto any tool none")), "system": content, "messages": withFields(validators{"content": content}),
		"fallbacks": onlyFields(validators{}.with("model max_tokens output_config speed thinking")),
	}.with(`cache_control compaction context_management diagnostics fallback_credit_token inference_geo max_tokens metadata
		model output_config output_format service_tier speed stop_sequences stream temperature thinking top_k top_p`))
}()

// openAIRequest covers both Responses and Chat Completions.
var openAIRequest = func() validator {
	functions := ofType(validators{}.with("function custom"))
	tool := ofType(validators{"namespace": withFields(validators{"tools": functions})}.with("function custom tool_search apply_patch local_shell"))
	allowed := withFields(validators{"tools": tool, "allowed_tools": withFields(validators{"tools": tool})}) // The two APIs nest this differently.
	choice := ofType(validators{"allowed_tools": allowed}.with("function custom apply_patch"))
	file := onlyFields(validators{"file_data": inline}.with("type filename detail"))
	content := ofType(validators{
		"input_image": onlyFields(validators{"image_url": inline}.with("type detail")), "input_file": file,
		"image_url": withFields(validators{"image_url": inlineImage}), "file": withFields(validators{"file": file}),
	}.with("text input_text output_text reasoning_text refusal encrypted_content input_audio"))
	item := withFields(validators{"content": content, "output": content, "tools": tool})
	items := validators{"": item}
	for kind := range strings.FieldsSeq(`message agent_message reasoning additional_tools configuration_update
		function_call function_call_output custom_tool_call custom_tool_call_output tool_search_call tool_search_output
		apply_patch_call apply_patch_call_output local_shell_call local_shell_call_output
		compaction compaction_trigger context_compaction`) {
		items[kind] = item
	}
	return onlyFields(validators{
		"tools": tool, "tool_choice": choice, "input": ofType(items), "instructions": ofType(items), "messages": item,
	}.with(`client_metadata context_management frequency_penalty include logit_bias logprobs max_completion_tokens
		max_output_tokens max_tokens metadata model n parallel_tool_calls presence_penalty prompt_cache_key prompt_cache_options
		prompt_cache_retention reasoning reasoning_effort response_format safety_identifier seed service_tier stop store stream
		stream_options temperature text top_logprobs top_p truncation user verbosity`))
}()

var geminiRequest = func() validator {
	content := withFields(validators{"parts": onlyFields(validators{
		"functionResponse": withFields(validators{"parts": onlyFields(validators{"inlineData": nil})}),
	}.with("text thought thoughtSignature inlineData functionCall mediaResolution"))})
	fields := validators{
		"contents": content, "systemInstruction": content, "tools": onlyFields(validators{"functionDeclarations": nil}),
	}.with("model generationConfig labels safetySettings serviceTier toolConfig")
	fields["generateContentRequest"] = onlyFields(fields) // countTokens may wrap a request
	return onlyFields(fields)
}()

// inlineImage allows Chat Completions' image, which some servers also take as a bare URL.
func inlineImage(at string, image gjson.Result) error {
	if image.IsObject() {
		return onlyFields(validators{"url": inline, "detail": nil})(at, image)
	}
	return inline(at, image)
}
