package scripted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Turn is one prompt, and what a script can do about it.
type Turn struct {
	Prompt  string
	History []string // the session's earlier prompts
	Dir     string   // the workspace
	Model   string   // small or large
	Effort  string   // low, medium or high

	id      acp.SessionId
	conn    *acp.Connection
	servers gjson.Result // the MCP servers that the client named
	usage   *acp.Usage
}

func (t *Turn) send(update acp.SessionUpdate) {
	// If the client has gone, Serve is about to return.
	_ = t.conn.SendNotification(context.Background(), acp.ClientMethodSessionUpdate, acp.SessionNotification{SessionId: t.id, Update: update})
}

// Say adds a line to the agent's message.
func (t *Turn) Say(text string) { t.send(acp.UpdateAgentMessageText(text + "\n")) }

// Spend reports the turn's tokens and the session's cost so far.
func (t *Turn) Spend(tokens int64, usd float64) {
	t.usage = &acp.Usage{TotalTokens: tokens, OutputTokens: tokens}
	t.send(acp.SessionUpdate{UsageUpdate: &acp.SessionUsageUpdate{Cost: &acp.Cost{Amount: usd, Currency: "USD"}}})
}

// call shows some work to the client as a tool call.
func (t *Turn) call(title string, kind acp.ToolKind, input any, work func() (string, error)) (string, error) {
	id := acp.ToolCallId(rand.Text())
	t.send(acp.StartToolCall(id, title, acp.WithStartKind(kind), acp.WithStartStatus(acp.ToolCallStatusInProgress), acp.WithStartRawInput(input)))
	output, err := work()
	status := acp.ToolCallStatusCompleted
	if err != nil {
		status = acp.ToolCallStatusFailed
	}
	t.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(status), acp.WithUpdateContent([]acp.ToolCallContent{acp.ToolContent(acp.TextBlock(output))})))
	return output, err
}

// Shell runs a command in the workspace, with env added to its environment, and returns its output.
func (t *Turn) Shell(ctx context.Context, command string, env ...string) (string, error) {
	return t.call(command, acp.ToolKindExecute, object{"command": command}, func() (string, error) {
		cmd := exec.CommandContext(ctx, "sh", "-c", command)
		cmd.Dir, cmd.Env = t.Dir, append(os.Environ(), env...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		cmd.WaitDelay = time.Second // a background process may keep the output open
		output, err := cmd.CombinedOutput()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return string(output), fmt.Errorf("%s: %w\n%s", command, err, output)
		}
		return string(output), nil
	})
}

// Permit asks whether a command may run, with the options Allow, Always allow and Reject.
// If the request is cancelled, it waits for the turn to be.
func (t *Turn) Permit(ctx context.Context, command string) (allowed bool, err error) {
	response, err := acp.SendRequest[acp.RequestPermissionResponse](t.conn, ctx, acp.ClientMethodSessionRequestPermission, object{
		"sessionId": t.id,
		"toolCall":  object{"toolCallId": rand.Text(), "title": "Run a command", "kind": acp.ToolKindExecute, "rawInput": object{"command": command}},
		"options": []acp.PermissionOption{
			{OptionId: "once", Name: "Allow", Kind: acp.PermissionOptionKindAllowOnce},
			{OptionId: "always", Name: "Always allow", Kind: acp.PermissionOptionKindAllowAlways},
			{OptionId: "reject", Name: "Reject", Kind: acp.PermissionOptionKindRejectOnce},
		},
	})
	if err != nil {
		return false, err
	}
	if response.Outcome.Selected == nil {
		<-ctx.Done()
		return false, ctx.Err()
	}
	return response.Outcome.Selected.OptionId != "reject", nil
}

// Elicit asks a person to fill in the form that a JSON schema describes. It returns their
// answers as JSON, or nothing if they decline. If the request is cancelled, it waits for the turn to be.
func (t *Turn) Elicit(ctx context.Context, message string, schema json.RawMessage) (json.RawMessage, error) {
	type response struct {
		Action  string
		Content json.RawMessage
	}
	answer, err := acp.SendRequest[response](t.conn, ctx, acp.ClientMethodElicitationCreate, object{
		"sessionId": t.id, "mode": "form", "message": message, "requestedSchema": schema,
	})
	if answer.Action == "cancel" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return answer.Content, err
}
