package agenttest

import (
	"encoding/json"

	"sluice/runner/agent"
)

// whole is a reply that is not streamed. Agents want one only for side requests, and never of OpenAI.
func whole(api agent.API, r reply) object {
	if api == agent.Gemini {
		return geminiEvents(r)[0]
	}
	return object{
		"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": r.model, "stop_reason": "end_turn",
		"content": []object{{"type": "text", "text": r.text}},
		"usage":   object{"input_tokens": inputTokens, "output_tokens": outputTokens},
	}
}

func anthropicEvents(r reply) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + r.id, "name": r.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": r.args}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": r.model, "content": []object{},
			"usage": object{"input_tokens": inputTokens, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		{"type": "message_stop"},
	}
}

func openAIEvents(r reply) []object {
	id := "msg_" + r.id
	item := object{"type": "message", "id": id, "role": "assistant", "content": []object{{"type": "output_text", "text": r.text}}}
	started := object{"type": "message", "id": id, "role": "assistant", "content": []object{}}
	delta := "response.output_text.delta"
	if r.tool != "" {
		item = object{"type": "function_call", "id": id, "call_id": "call_" + r.id, "name": r.tool, "arguments": r.args, "status": "completed"}
		if r.namespace != "" {
			item["namespace"] = r.namespace
		}
		started, delta = item, "response.function_call_arguments.delta"
	}
	if r.code != "" {
		item = object{"type": "custom_tool_call", "id": id, "call_id": "call_" + r.id, "namespace": "functions", "name": "exec", "input": r.code}
		started, delta = item, "response.custom_tool_call_input.delta"
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + r.id, "created_at": 1, "model": r.model}},
		{"type": "response.output_item.added", "output_index": 0, "item": started},
		{"type": delta, "item_id": id, "output_index": 0, "content_index": 0, "delta": r.text},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": object{
			"id":    "resp_" + r.id,
			"usage": object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": TokensPerReply},
		}},
	}
}

// chatEvents count tokens only if the request has asked for that.
func chatEvents(r reply, withUsage bool) []object {
	chunk := func(choices ...object) object {
		return object{"id": "chatcmpl-" + r.id, "object": "chat.completion.chunk", "created": 1, "model": r.model, "choices": append([]object{}, choices...)}
	}
	delta, stop := object{"role": "assistant", "content": r.text}, "stop"
	if r.tool != "" {
		call := object{"index": 0, "id": "call_" + r.id, "type": "function", "function": object{"name": r.tool, "arguments": r.args}}
		delta, stop = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	events := []object{chunk(object{"index": 0, "delta": delta}), chunk(object{"index": 0, "delta": object{}, "finish_reason": stop})}
	if withUsage {
		usage := chunk()
		usage["usage"] = object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "total_tokens": TokensPerReply}
		events = append(events, usage)
	}
	return events
}

func geminiEvents(r reply) []object {
	part := object{"text": r.text}
	if r.tool != "" {
		part = object{"functionCall": object{"name": r.tool, "args": json.RawMessage(r.args)}}
	}
	return []object{{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": TokensPerReply},
	}}
}

// breakOff replaces the end of a reply's events with the step's error.
func breakOff(api agent.API, events []object, step Step) []object {
	detail := object{"type": step.breaks, "code": step.breaks, "message": "scripted break"}
	failure, kept := object{"type": "error", "error": detail}, 1
	if step.text != "" {
		kept = 3
	}
	switch api {
	case agent.OpenAI:
		failure = object{"type": "response.failed", "response": object{"id": "resp_failed", "status": "failed", "error": detail}}
	case agent.Gemini:
		failure, kept = object{"error": detail}, min(kept-1, 1)
		delete(events[0]["candidates"].([]object)[0], "finishReason")
	default:
	}
	return append(events[:kept], failure)
}
