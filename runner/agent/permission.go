package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"sluice/runner/agent/toolbox"
	"sluice/workflow"
)

// Bounds on a live form.
const (
	maxLabel   = 300 // bytes
	maxChoices = 50  // questions, or options of one
)

const argumentsWait = 2 * time.Second

// toolNames are the ways in which agents name an MCP server's tool.
var toolNames = []string{"mcp__%s__%s", "mcp_%s_%s", "mcp.%s.%s", "%s_%s", "%s/%s", "%[2]s (%[1]s MCP Server)"}

type permissionOptions []acp.PermissionOption

// permit answers a permission request.
func (h *requestHandler) permit(ctx context.Context, request gjson.Result) acp.RequestPermissionOutcome {
	var options permissionOptions
	for _, option := range request.Get("options").Array() {
		options = append(options, acp.PermissionOption{
			OptionId: acp.PermissionOptionId(option.Get("optionId").String()),
			Name:     option.Get("name").String(),
			Kind:     acp.PermissionOptionKind(option.Get("kind").String()),
		})
	}
	call := h.log.call(request.Get("toolCall"))
	if !h.turn.AsksFirst || h.isOwnTool(call) {
		return options.outcome(options.find(acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways))
	}
	if len(options) == 0 || len(options) > maxChoices {
		return options.outcome(-1)
	}

	form := options.form(h.withArguments(ctx, request.Get("toolCall")))
	answers, declined, err := h.ask(ctx, form)
	if err != nil {
		return options.outcome(-1)
	}
	chosen := options.find(acp.PermissionOptionKindRejectOnce)
	if !declined && len(answers) == 1 && len(answers[0].Options) == 1 {
		chosen = answers[0].Options[0]
	}
	outcome := options.outcome(chosen)
	if outcome.Selected != nil && !declines(options[chosen]) {
		h.refused.Store(false)
		h.log.logEvent("Allowed: " + label(options[chosen].Name))
	} else {
		h.refused.Store(true)
		h.log.logEvent("Refused.")
	}
	return outcome
}

// withArguments waits a moment for a call that has none yet. OpenCode asks about an MCP tool just before it says
// what it passes, and a person must see that.
func (h *requestHandler) withArguments(ctx context.Context, asked gjson.Result) (call toolCall) {
	_, _ = backoff.Retry(ctx, func() (_ struct{}, err error) {
		if call = h.log.call(asked); asked.Get("rawInput").Raw == "{}" && call.input == "" && !call.running {
			err = errors.New("it has no arguments")
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(argumentsWait))
	return call
}

// isOwnTool reports whether the call is to one of Sluice's tools, which need no permission. A command or an
// edit never counts, since the agent chooses its title.
func (h *requestHandler) isOwnTool(call toolCall) bool {
	if call.command != "" || cmp.Or(call.kind, "other") != "other" {
		return false
	}
	return slices.ContainsFunc(h.tools, func(tool string) bool {
		return slices.ContainsFunc(toolNames, func(format string) bool {
			return cmp.Or(call.name, call.title) == fmt.Sprintf(format, toolbox.Server, tool)
		})
	})
}

func (options permissionOptions) form(call toolCall) *workflow.Form {
	question := workflow.Question{
		Text: label(cmp.Or(call.title, call.name, "The agent asks for permission")),
		Type: workflow.OneChoice, Required: true,
	}
	for _, option := range options {
		question.Options = append(question.Options, workflow.Option{
			Label:     label(cmp.Or(option.Name, string(option.OptionId))),
			Dangerous: option.Kind == acp.PermissionOptionKindAllowAlways,
			Declines:  declines(option),
		})
	}
	detail := call.action()
	if call.input == "" && call.kind != "execute" {
		detail = strings.TrimSpace(detail + "\n" + call.content)
	}
	return &workflow.Form{Kind: workflow.Permission, Detail: detail, Questions: []workflow.Question{question}}
}

// find returns the index of the first option of the first of these kinds that has one, or -1.
func (options permissionOptions) find(kinds ...acp.PermissionOptionKind) int {
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(o acp.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return i
		}
	}
	return -1
}

// outcome selects an option. If there is none at that index, the request is cancelled.
func (options permissionOptions) outcome(i int) acp.RequestPermissionOutcome {
	if i < 0 || i >= len(options) {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return acp.NewRequestPermissionOutcomeSelected(options[i].OptionId)
}

func declines(option acp.PermissionOption) bool {
	return option.Kind == acp.PermissionOptionKindRejectOnce || option.Kind == acp.PermissionOptionKindRejectAlways
}

// label makes one short line of an agent's text.
func label(text string) string {
	return strings.Join(strings.Fields(clip(text, maxLabel)), " ")
}
