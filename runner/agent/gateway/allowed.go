package gateway

import (
	"strings"

	"github.com/tidwall/gjson"
)

// These are the requests that inference needs. A vendor can also search, fetch, run code and read
// the account's files for its caller. That would take a task past allowHosts, with the operator's key.

var anthropicRequest = func() shape {
	tool := ofType(shapes{"": nil}.with("custom bash text_editor memory computer")) // the agent runs all of these
	image := checking(shapes{"source": ofType(shapes{"base64": nil})})
	document := checking(shapes{"source": ofType(shapes{
		"content": checking(shapes{"content": ofType(shapes{"text": nil, "image": image})}),
	}.with("base64 text"))})
	result := ofType(shapes{"image": image, "document": document}.with("text search_result tool_reference"))
	toolChange := checking(shapes{"tool": ofType(shapes{"tool_reference": nil, "tool_definition": checking(shapes{"definition": tool})})})
	toolChanges := ofType(shapes{"tool_addition": toolChange, "tool_removal": nil})
	content := ofType(shapes{
		"image": image, "document": document, "tool_result": checking(shapes{"content": result}),
		"tool_addition": toolChange, "compaction": checking(shapes{"tool_changes": toolChanges}),
	}.with("text thinking redacted_thinking tool_use tool_removal search_result fallback"))
	return only(shapes{
		"tools": tool, "tool_choice": ofType(shapes{}.with("auto any tool none")), "system": content, "messages": checking(shapes{"content": content}),
		"fallbacks": only(shapes{}.with("model max_tokens output_config speed thinking")),
	}.with(`cache_control compaction context_management diagnostics fallback_credit_token inference_geo max_tokens metadata
		model output_config output_format service_tier speed stop_sequences stream temperature thinking top_k top_p`))
}()

// openAIRequest covers both Responses and Chat Completions.
var openAIRequest = func() shape {
	functions := ofType(shapes{}.with("function custom"))
	tool := ofType(shapes{"namespace": checking(shapes{"tools": functions})}.with("function custom tool_search apply_patch local_shell"))
	allowed := checking(shapes{"tools": tool, "allowed_tools": checking(shapes{"tools": tool})}) // as each of the two has it
	choice := ofType(shapes{"allowed_tools": allowed}.with("function custom apply_patch"))
	file := only(shapes{"file_data": inline}.with("type filename detail"))
	content := ofType(shapes{
		"input_image": only(shapes{"image_url": inline}.with("type detail")), "input_file": file,
		"image_url": checking(shapes{"image_url": inlineImage}), "file": checking(shapes{"file": file}),
	}.with("text input_text output_text reasoning_text refusal encrypted_content input_audio"))
	item := checking(shapes{"content": content, "output": content, "tools": tool})
	items := shapes{"": item}
	for kind := range strings.FieldsSeq(`message agent_message reasoning additional_tools configuration_update
		function_call function_call_output custom_tool_call custom_tool_call_output tool_search_call tool_search_output
		apply_patch_call apply_patch_call_output local_shell_call local_shell_call_output
		compaction compaction_trigger context_compaction`) {
		items[kind] = item
	}
	return only(shapes{
		"tools": tool, "tool_choice": choice, "input": ofType(items), "instructions": ofType(items), "messages": item,
	}.with(`client_metadata context_management frequency_penalty include logit_bias logprobs max_completion_tokens
		max_output_tokens max_tokens metadata model n parallel_tool_calls presence_penalty prompt_cache_key prompt_cache_options
		prompt_cache_retention reasoning reasoning_effort response_format safety_identifier seed service_tier stop store stream
		stream_options temperature text top_logprobs top_p truncation user verbosity`))
}()

var geminiRequest = func() shape {
	content := checking(shapes{"parts": only(shapes{
		"functionResponse": checking(shapes{"parts": only(shapes{"inlineData": nil})}),
	}.with("text thought thoughtSignature inlineData functionCall mediaResolution"))})
	fields := shapes{
		"contents": content, "systemInstruction": content, "tools": only(shapes{"functionDeclarations": nil}),
	}.with("model generationConfig labels safetySettings serviceTier toolConfig")
	fields["generateContentRequest"] = only(fields) // countTokens may wrap a request
	return only(fields)
}()

// inlineImage allows Chat Completions' image, which some servers also take as a bare URL.
func inlineImage(at string, image gjson.Result) error {
	if image.IsObject() {
		return only(shapes{"url": inline, "detail": nil})(at, image)
	}
	return inline(at, image)
}
