package agenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"sluice/runner/agent"
	"sluice/runner/agent/scripted"
)

const (
	puppetArg     = "__puppet"
	defaultScript = ".puppet/default.sh"
)

// A directive runs to the end of its line. What comes before it, such as a quote mark, is ignored.
var directive = regexp.MustCompile(`(?m)(?:^|[ \t])@(sh|tool|permit|form|say|spend|fail|hang)(?:[ \t]+(.*?))?[ \t\r]*$`)

// quoted is the title or the prompt of another task or stage, whose directives are not the puppet's.
var quoted = regexp.MustCompile(`(?:- Task \d+,|Its agent is told:) ".*`)

// Puppet returns the settings of an agent that is this test binary, whose TestMain must call
// Main. It obeys the directives in each prompt, in order:
//
//	@sh COMMAND        runs it; a failure fails the turn
//	@tool NAME JSON    calls one of Sluice's tools, or SERVER/TOOL; an error fails the turn
//	@permit COMMAND    asks permission, runs it if allowed, and says "Allowed: COMMAND" or "Refused: COMMAND"
//	@form TEXT [JSON]  asks for a form by its schema (by default, one required text), and says "Answered: JSON" or "Declined"
//	@say TEXT          says it
//	@spend TOKENS USD  reports that cost
//	@fail TEXT         fails the turn
//	@hang              says "Hanging." and waits until the turn is cancelled
//
// Given no directive, it runs the workspace's .puppet/default.sh, if there is one. It says what that
// writes to $REPLY_FILE, and obeys what that writes to $NEXT_FILE. Commands have
// $PROMPT_FILE, $HISTORY_FILE (the session's earlier prompts), $MODEL and $EFFORT.
func Puppet(t testing.TB) agent.Settings {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return agent.Settings{Name: "puppet", Command: []string{self, puppetArg}, State: []string{scripted.State}}
}

// Main plays the puppet and exits if this process was started as one. Otherwise it returns at once.
func Main() {
	if len(os.Args) == 2 && os.Args[1] == puppetArg {
		ServePuppet()
	}
}

// ServePuppet plays the puppet on stdio, and exits.
func ServePuppet() {
	scripted.Serve(os.Stdin, os.Stdout, obey)
	syscall.Exit(0) // skips the race detector's pause of a second
}

type puppet struct {
	*scripted.Turn
	env []string
}

func obey(ctx context.Context, turn *scripted.Turn) error {
	dir, err := os.MkdirTemp("", "puppet-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p := puppet{Turn: turn, env: []string{"MODEL=" + turn.Model, "EFFORT=" + turn.Effort}}
	for name, text := range map[string]string{"PROMPT_FILE": turn.Prompt, "HISTORY_FILE": strings.Join(turn.History, "\n")} {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
		p.env = append(p.env, name+"="+file)
	}

	directives := directive.FindAllStringSubmatch(quoted.ReplaceAllString(turn.Prompt, ""), -1)
	if _, err := os.Stat(filepath.Join(turn.Dir, defaultScript)); err == nil && len(directives) == 0 {
		reply, next := filepath.Join(dir, "REPLY_FILE"), filepath.Join(dir, "NEXT_FILE")
		_, err := p.Shell(ctx, "sh "+defaultScript, append(p.env, "REPLY_FILE="+reply, "NEXT_FILE="+next)...)
		if said, unsaid := os.ReadFile(reply); unsaid == nil {
			p.Say(string(said))
		}
		if err != nil {
			return err
		}
		more, _ := os.ReadFile(next)
		directives = directive.FindAllStringSubmatch(string(more), -1)
	}
	for _, match := range directives {
		if err := errors.Join(p.do(ctx, match[1], match[2]), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (p puppet) do(ctx context.Context, verb, text string) (err error) {
	switch verb {
	case "sh":
		_, err = p.Shell(ctx, text, p.env...)
	case "tool":
		name, args, _ := strings.Cut(text, " ")
		_, err = p.Tool(ctx, name, json.RawMessage(args))
	case "permit":
		err = p.permit(ctx, text)
	case "form":
		err = p.form(ctx, text)
	case "say":
		p.Say(text)
	case "spend":
		var tokens int64
		var usd float64
		_, err = fmt.Sscan(text, &tokens, &usd)
		p.Spend(tokens, usd)
	case "fail":
		err = errors.New(text)
	case "hang":
		p.Say("Hanging.")
		<-ctx.Done()
	}
	return err
}

func (p puppet) permit(ctx context.Context, command string) error {
	allowed, err := p.Permit(ctx, command)
	if err != nil {
		return err
	}
	verdict := "Refused: "
	if allowed {
		verdict, err = "Allowed: ", p.do(ctx, "sh", command)
	}
	p.Say(verdict + command)
	return err
}

func (p puppet) form(ctx context.Context, text string) error {
	schema := `{"type": "object", "properties": {"answer": {"type": "string", "title": "Answer"}}, "required": ["answer"]}`
	if i := strings.Index(text, "{"); i >= 0 {
		text, schema = strings.TrimSpace(text[:i]), text[i:]
	}
	answers, err := p.Elicit(ctx, text, json.RawMessage(schema))
	switch {
	case err != nil:
	case answers == nil:
		p.Say("Declined")
	default:
		p.Say("Answered: " + string(answers))
	}
	return err
}
