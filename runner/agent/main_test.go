package agent_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/runner/agent"
	"sluice/runner/agent/agenttest"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	agent.Main()
	agenttest.Main()
	os.Exit(m.Run())
}

// task is an agent with a workspace and a home, in a real sandbox.
type task struct {
	t       *testing.T
	agent   *agent.Agent
	sandbox *sandbox.Runtime
	spec    sandbox.Spec
	log     *watchedLog
}

func newTask(t *testing.T, settings agent.Settings) *task {
	t.Helper()
	a, err := agent.New(settings)
	check(t, err)
	sb, err := sandbox.New(t.Context(), sandbox.Options{Tools: []string{agenttest.Node(t)}})
	check(t, err)
	k := &task{t: t, agent: a, sandbox: sb, spec: sandbox.Spec{Workspace: t.TempDir(), Home: t.TempDir()}, log: &watchedLog{}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(k.log)
		}
	})
	return k
}

func (k *task) try(ctx context.Context, turn agent.Turn) agent.Outcome {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if turn.Log = k.log; turn.Role == "" {
		turn.Role = workflow.Doer
	}
	return k.agent.Run(ctx, k.sandbox, k.spec, turn)
}

// run plays a turn that must end well.
func (k *task) run(turn agent.Turn) agent.Outcome {
	k.t.Helper()
	out := k.try(k.t.Context(), turn)
	check(k.t, out.Err)
	return out
}

// moveHome goes on as another machine would: with nothing but the saved session.
func (k *task) moveHome() {
	k.t.Helper()
	var saved strings.Builder
	check(k.t, k.agent.SaveSession(k.spec.Home, &saved))
	k.spec.Home = k.t.TempDir()
	check(k.t, k.agent.RestoreSession(k.spec.Home, strings.NewReader(saved.String())))
}

// file returns what a file of the workspace holds, or "missing".
func (k *task) file(name string) string {
	k.t.Helper()
	data, err := os.ReadFile(filepath.Join(k.spec.Workspace, name))
	if errors.Is(err, os.ErrNotExist) {
		return "missing"
	}
	check(k.t, err)
	return strings.TrimSpace(string(data))
}

// writeAll puts files into the workspace.
func (k *task) writeAll(files map[string]string) {
	k.t.Helper()
	for name, content := range files {
		write(k.t, k.spec.Workspace, name, content)
	}
}

// watchedLog lets a test act when some text appears.
type watchedLog struct {
	mu      sync.Mutex
	text    strings.Builder
	awaited string
	then    func()
}

func (l *watchedLog) when(text string, then func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaited, l.then = text, then
}

func (l *watchedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.then != nil && strings.Contains(string(p), l.awaited) {
		l.then()
		l.then = nil
	}
	return l.text.Write(p)
}

func (l *watchedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(file), 0o755))
	check(t, os.WriteFile(file, []byte(content), 0o644))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}
