package agenttest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Step is one reply of a model, whatever the API and the agent.
type Step struct {
	text       string
	command    string
	escalate   bool
	background bool
	image      string
	tool       string
	args       string
	status     int
	breaks     string
	hang       bool
}

// Say ends the turn with a message.
func Say(text string) Step { return Step{text: text} }

// Shell runs a command with the agent's shell tool.
func Shell(command string) Step { return Step{command: command} }

// Permit runs a command that writes, in the way that makes an agent that asks first ask.
func Permit(command string) Step { return Step{command: command, escalate: true} }

// Background starts a command in the way that the agent has for not waiting until it ends.
func Background(command string) Step { return Step{command: command, background: true} }

// View has the agent show its model the image at an absolute path.
func View(path string) Step { return Step{image: path} }

// Tool calls one of Sluice's tools, one of the agent's own, or SERVER/TOOL, with JSON arguments.
func Tool(name, args string) Step { return Step{tool: name, args: args} }

// Fail answers with an HTTP error.
func Fail(status int) Step { return Step{status: status} }

// Break answers 200 and starts a reply, which then breaks off with an error of that code. If text is
// not empty, the model has said it by then. A request that is not streamed gets 503.
func Break(text, code string) Step { return Step{text: text, breaks: code} }

// Hang starts a reply and never ends it.
func Hang() Step { return Step{hang: true} }

// reply is a step in the words of one agent: a text, or a call of one of its tools.
type reply struct {
	id, model, text string
	tool, namespace string
	args            string
	code            string // Codex's newer models call tools from JavaScript
}

func (s Step) reply(request Request) (reply, error) {
	r := reply{id: rand.Text(), model: request.Model, text: s.text}
	if cmp.Or(s.tool, s.command, s.image) == "" {
		return r, nil
	}
	calls, fromCode := s.calls()
	if gjson.Get(request.Body, `input.#(type=="additional_tools")`).Exists() {
		r.code = fmt.Sprintf("text(await tools.%s(%s))", fromCode, calls[fromCode])
		if s.image != "" {
			r.code = "image" + strings.TrimPrefix(r.code, "text")
		}
		return r, nil
	}
	for _, entry := range gjson.Get(request.Body, "tools").Array() {
		for _, tool := range slices.Concat([]gjson.Result{entry, entry.Get("function")}, entry.Get("tools").Array(), entry.Get("functionDeclarations").Array()) {
			if args, ok := calls[tool.Get("name").String()]; ok {
				r.tool, r.args = tool.Get("name").String(), args
				if entry.Get("type").String() == "namespace" {
					r.namespace = entry.Get("name").String()
				}
				return r, nil
			}
		}
	}
	return r, fmt.Errorf("the agent offers no tool for %q among %s", cmp.Or(s.tool, s.command, s.image), gjson.Get(request.Body, "tools.#.name"))
}

// calls returns the step's arguments under each name that some agent has for its tool, and which
// of those names JavaScript uses.
func (s Step) calls() (args map[string]string, fromCode string) {
	if s.tool != "" {
		server, tool, named := strings.Cut(s.tool, "/")
		if !named {
			server, tool = "sluice", s.tool
		}
		args = map[string]string{tool: s.args}
		for _, format := range []string{"mcp__%s__%s", "mcp_%s_%s", "%s_%s", "%s-%s"} {
			args[fmt.Sprintf(format, server, tool)] = s.args
		}
		return args, "mcp__" + server + "__" + tool
	}
	if s.image != "" {
		path := func(field string) string { return encode(object{field: s.image}) }
		return map[string]string{"Read": path("file_path"), "view_image": path("path"), "read_file": path("file_path"), "read": path("filePath")}, "view_image"
	}
	described := func() object { return object{"command": s.command, "description": "Run a command"} }
	claude, codex, gemini, openCode := described(), object{"cmd": s.command}, described(), described()
	if s.escalate {
		codex["sandbox_permissions"], codex["justification"] = "require_escalated", "It has to write."
	}
	if s.background {
		claude["run_in_background"], codex["yield_time_ms"], gemini["is_background"] = true, 250, true
		openCode["command"] = "(" + s.command + ") >/dev/null 2>&1 &"
	}
	return map[string]string{
		"Bash": encode(claude), "exec_command": encode(codex), "run_shell_command": encode(gemini), "bash": encode(openCode),
	}, "exec_command"
}
