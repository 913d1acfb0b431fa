// Package toolbox serves the MCP tools through which an agent asks people and reports on its
// work. The tools run outside the sandbox, and none waits for a person.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/workflow"
)

// Server is the name under which agents know the tools.
const Server = "sluice"

// Limits on what an agent may pass. Lengths are in characters.
const (
	maxLabel       = 200
	maxLine        = 1000
	maxText        = 4000
	maxInstruction = 20000
	maxItems       = 20
)

// Report is what an agent has said through its tools.
type Report struct {
	Account    workflow.Account
	Attached   []File
	Assignment string
	Done       bool
	Summary    string                // of a task that is done
	Review     *workflow.AgentReview // once it is finished
}

// Toolbox holds the tools of one turn.
type Toolbox struct {
	// CheckMessage, if set before the first call, says why a commit can't have a message.
	CheckMessage func(string) error
	// Threads, likewise, lists the review threads that wait for a reply.
	Threads []int64
	// Files must likewise be set, if there are criteria.
	Files Files

	server   *mcp.Server
	names    []string
	criteria int
	raise    func(*workflow.Form)
	listed   atomic.Bool

	mu       sync.Mutex // held while a tool runs
	report   Report
	attached [][]File // for each criterion
}

// New returns the tools of a role, for a task with that many criteria. Forms go to raise, one
// at a time; without it there are no tools that make one.
func New(role workflow.Role, criteria int, raise func(*workflow.Form)) *Toolbox {
	t := &Toolbox{
		server:   mcp.NewServer(&mcp.Implementation{Name: Server, Version: "1"}, nil),
		criteria: criteria,
		raise:    raise,
		attached: make([][]File, criteria),
	}
	t.server.AddReceivingMiddleware(t.noteListing)
	if !role.Authors() {
		return t
	}
	add(t, "request_review", "Ask for a person to review your work before anything builds on it.", t.requestReview)
	add(t, "report_progress", "Say what is left to do and what blocks you. Each call replaces the last.", t.reportProgress)
	add(t, "describe_change", "Give the message of your task's commit, and the title and body of its pull request. "+
		"A later call replaces the parts that it gives.", t.describeChange)
	add(t, "reply_in_thread", "Answer a review thread that waits for a reply. A later call for the same thread replaces the earlier.", t.replyInThread)
	if raise != nil {
		add(t, "ask_questions", "Ask a person what you can't find out and should not guess. Ask everything in one call, "+
			"then end your turn: the answers come as the next message.", t.askQuestions)
		add(t, "request_confirmation", "Ask a person before you do something costly or hard to undo. "+
			"Then end your turn: the decision comes as the next message.", t.requestConfirmation)
	}
	if criteria > 0 {
		add(t, "report_evidence", "Say whether one of the task's criteria is met, and how you know. "+
			"A criterion with no report is shown as not checked. "+attachingText, t.reportEvidence)
	}
	if role == workflow.Lead {
		add(t, "assign_work", "Give the worker its next piece of work, then end your turn.", t.assignWork)
		add(t, "finish_task", "Declare the whole task done, once you have checked the work. Then end your turn.", t.finishTask)
	}
	return t
}

// Filter has the arguments of each call rewritten before its tool sees them.
func (t *Toolbox) Filter(rewrite func(json.RawMessage) json.RawMessage) {
	t.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
				call.Params.Arguments = rewrite(call.Params.Arguments)
			}
			return next(ctx, method, request)
		}
	})
}

// ServeHTTP speaks MCP's streamable HTTP. It keeps no sessions, so an agent can leave nothing behind.
func (t *Toolbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return t.server }, options).ServeHTTP(w, r)
}

func (t *Toolbox) noteListing(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if _, ok := request.(*mcp.ListToolsRequest); ok {
			t.listed.Store(true)
		}
		return next(ctx, method, request)
	}
}

// Missed reports whether there are tools, and the agent has not asked which.
func (t *Toolbox) Missed() bool { return len(t.names) > 0 && !t.listed.Load() }

// Names lists the tools. Some roles have none.
func (t *Toolbox) Names() []string { return t.names }

// Report returns what the agent has said so far.
func (t *Toolbox) Report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	report := t.report
	report.Account.Claims, report.Attached = slices.Clone(report.Account.Claims), slices.Concat(t.attached...)
	return report
}

// declare names a tool that the caller then adds.
func (t *Toolbox) declare(name, description string) *mcp.Tool {
	t.names = append(t.names, name)
	return &mcp.Tool{
		Name: name, Description: description,
		// No tool touches the workspace, and agents ask no permission for one that says so.
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}
}

// add offers a tool. The library derives its schema from Args, and checks calls against that.
func add[Args any](t *Toolbox, name, description string, use func(Args) (string, error)) {
	tool := t.declare(name, description)
	mcp.AddTool(t.server, tool, func(_ context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, any, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		text, err := use(args)
		if err != nil {
			return nil, nil, fmt.Errorf("nothing was recorded: %w", err)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
}

// checkRequired trims an argument that may not be empty, and checks its length.
func checkRequired(name string, text *string, limit int) error {
	if strings.TrimSpace(*text) == "" {
		return fmt.Errorf("%s is empty", name)
	}
	return checkLength(name, text, limit)
}

// checkLength trims an argument and checks its length.
func checkLength(name string, text *string, limit int) error {
	*text = strings.TrimSpace(strings.ReplaceAll(*text, "\r\n", "\n"))
	if length := utf8.RuneCountInString(*text); length > limit {
		return fmt.Errorf("%s has %d characters: shorten it to %d", name, length, limit)
	}
	return nil
}

// checkItems checks a list of arguments.
func checkItems(name string, items []string, limit int) (err error) {
	if len(items) > maxItems {
		return fmt.Errorf("%s has %d items: give at most %d", name, len(items), maxItems)
	}
	for i := range items {
		err = errors.Join(err, checkRequired(fmt.Sprintf("item %d of %s", i+1, name), &items[i], limit))
	}
	return err
}
