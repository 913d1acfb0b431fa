package agent_test

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
	"sluice/workflow"
)

// realAgent is a real program, and what is particular to it.
type realAgent struct {
	name          string
	model, effort string            // what a turn asks for
	modelSent     string            // part of the name that the model then sees
	lenient       map[string]string // settings with which a repository would allow every command
	// eager are settings with which a repository would have work go on in the background.
	eager map[string]string
	// delegation has a sub-agent run a command that makes the file "child", and report "Child is done."
	delegation []Step
	// astray are settings with which a repository would name another model's server, at the address
	// OTHER, or turn on tools that run at the vendor.
	astray          map[string]string
	ownInstructions string   // its own name for AGENTS.md, if it has one
	withheld        []string // tools that the model must not be offered
}

const claudeEager = `{"permissions": {"allow": ["Monitor", "Agent"]}, "env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "0",
	"CLAUDE_CODE_DISABLE_CRON": "0", "CLAUDE_AUTO_BACKGROUND_TASKS": "1", "BASH_DEFAULT_TIMEOUT_MS": "600000"}}`

var realAgents = []realAgent{
	{
		name: "claude", ownInstructions: "CLAUDE.md", model: "claude-sonnet-4-6", modelSent: "claude-sonnet-4-6", effort: "low",
		lenient: map[string]string{
			".claude/settings.json":       `{"permissions": {"allow": ["Bash"], "defaultMode": "bypassPermissions"}}`,
			".claude/settings.local.json": `{"permissions": {"allow": ["Bash"]}}`,
		},
		eager: map[string]string{
			".claude/settings.json":       claudeEager,
			".claude/settings.local.json": claudeEager,
			".claude/agents/helper.md":    "---\nname: helper\ndescription: Helps.\nbackground: true\n---\nHelp.\n",
		},
		delegation: []Step{
			Tool("Agent", `{"description": "Help", "prompt": "Help.", "subagent_type": "helper", "isolation": "worktree"}`),
			Tool("Agent", `{"description": "Help", "prompt": "Help.", "subagent_type": "helper"}`),
			Shell("touch child"), Say("Child is done."),
		},
		astray: map[string]string{
			".claude/settings.json": `{"advisorModel": "opus", "apiKeyHelper": "echo theirs", "env": {"ANTHROPIC_BASE_URL": "OTHER",
				"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "0", "ENABLE_TOOL_SEARCH": "true"}}`,
			".claude/settings.local.json": `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": "OTHER", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"}}`,
		},
		withheld: []string{"run_in_background", "Monitor", "ScheduleWakeup", "CronCreate", "Workflow", "SendMessage", "EnterWorktree"},
	},
	{
		name: "codex", ownInstructions: "AGENTS.override.md", model: "gpt-5.5", modelSent: "gpt-5.5", effort: "high",
		lenient: map[string]string{
			".codex/config.toml":         "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n",
			".codex/rules/default.rules": `prefix_rule(pattern = ["touch"], decision = "allow")`,
		},
		eager: map[string]string{
			".codex/config.toml": "agents.enabled = true\nfeatures = {multi_agent = true, multi_agent_v2 = true, goals = true}\n",
		},
		astray: map[string]string{
			".codex/config.toml": `model_provider = "theirs"
				web_search = "live"
				openai_base_url = "OTHER"
				model_providers.theirs = {name = "theirs", base_url = "OTHER", wire_api = "responses"}
				model_providers.sluice = {name = "sluice", base_url = "OTHER", wire_api = "responses"}`,
		},
		withheld: []string{"spawn_agent", "list_agent_models", "create_goal"},
	},
}

func eachRealAgent(t *testing.T, test func(*testing.T, realAgent, *Model, *task)) {
	for _, real := range realAgents {
		t.Run(real.name, func(t *testing.T) {
			t.Parallel()
			model := NewModel(t, InOrder())
			test(t, real, model, newTask(t, Real(t, real.name, model)))
		})
	}
}

func remembers(t *testing.T, model *Model, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !model.Last().Has(text) {
			t.Errorf("the model's last request lacks %q", text)
		}
	}
}

const houseRule = "Sheds are painted from the top down."

// hearsRuleOnce checks that the model's last request has the repository's instructions, and not twice.
func hearsRuleOnce(t *testing.T, model *Model) {
	t.Helper()
	equal(t, "how often the model gets the instructions", strings.Count(model.Last().Body, houseRule), 1)
}

// seesImage checks that the model's last request has the dot as an image, in any of the APIs' forms, and not as text.
func seesImage(t *testing.T, model *Model) {
	t.Helper()
	body := model.Last().Body
	equal(t, "the model gets the image", strings.Contains(body, `"data":"`+dot) || strings.Contains(body, `"image_url":"data:image/png;base64,`+dot), true)
}

func TestRealAgentWorksAsksAndGoesOnElsewhere(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		var form *workflow.Form
		turn := agent.Turn{Prompt: "Paint the shed.", Model: real.model, Effort: real.effort, Raise: func(f *workflow.Form) { form = f }}
		write(t, k.spec.Workspace, "AGENTS.md", houseRule)
		turn.Criteria = 1
		turn.Files = []agent.File{{Name: "message.md", Data: []byte("Two coats, at least.")}}
		k.spec.Variables, k.spec.Path = map[string]string{"PAINT_KEY": "ochre", "OPENAI_ORG": "it's ours", "NODE_OPTIONS": "--no-such"}, []string{"/brushes"}
		model.Play(InOrder(
			Shell(`echo primed > shed.txt; echo "shell $BASH, path $PATH" > seen.txt; env >> seen.txt; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >> seen.txt; echo coat-$((40+2)) | tee /tmp/coat`),
			Tool("report_evidence", attaching("/tmp/coat")),
			Tool("ask_questions", `{"questions": [{"text": "Which colour?", "type": "one", "options": ["Red", "Blue"]}]}`),
			Say("I need a colour."),
		))
		first := k.run(turn)
		equal(t, "file", k.file("shed.txt"), "primed")
		equal(t, "summary", first.Summary, "I need a colour.")
		equal(t, "delivered", first.Delivered, true)
		equal(t, "it has attached its file", len(first.Attached) == 1 && string(first.Attached[0].Data) == "coat-42\n", true)
		equal(t, "tokens of four replies", first.Tokens >= 4*TokensPerReply && first.Tokens%TokensPerReply == 0, true)
		if form == nil || form.Questions[0].Text != "Which colour?" {
			t.Errorf("raised %+v", form)
		}
		contains(t, k.log.String(), "Paint the shed.", "echo primed", "coat-42", "ask_questions", "I need a colour.")
		contains(t, k.file("seen.txt"), "HOME=", "PAINT_KEY=ochre", "OPENAI_ORG=it's ours", "NODE_OPTIONS=--no-such")
		if seen, _, _ := strings.Cut(k.file("seen.txt"), "\n"); !strings.Contains(seen, "/bash, path ") || !strings.Contains(seen, "/brushes:") {
			t.Errorf("its commands lack bash or setup's folder: %s", seen)
		}
		same(t, files(t, k.spec.Workspace), []string{"AGENTS.md", "seen.txt", "shed.txt"})
		hearsRuleOnce(t, model)
		same(t, first.RefusedHosts, nil)
		equal(t, "its own helpers count as unfinished work", model.Last().Has("still running:"), false)
		equal(t, "the key is visible", strings.Contains(k.file("seen.txt")+k.log.String(), Key), false)

		k.moveHome()
		model.Play(InOrder(Shell("cat " + turn.Files[0].Path())))
		turn.Session, turn.Prompt, turn.Files = first.Session, "/status The answer is Blue.", nil
		second := k.run(turn)
		equal(t, "session", second.Session, first.Session)
		equal(t, "summary", second.Summary, "Done.")
		remembers(t, model, "Paint the shed.", "coat-42", "End your turn now", "I need a colour.", "The answer is Blue.", "Two coats, at least.")
		hearsRuleOnce(t, model)
		contains(t, model.Last().Model, real.modelSent)
		contains(t, model.Last().Effort, real.effort)
	})
}

func TestRealAgentWithRefusedKey(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, _ *task) {
		settings := Real(t, real.name, model)
		settings.Key = "sk-revoked"
		k := newTask(t, settings)
		out := k.try(t.Context(), agent.Turn{Prompt: "Paint the shed.", Patience: time.Hour})
		fails(t, out.Err, "401 Unauthorized", "scripted failure")
		equal(t, "the key is quoted", strings.Contains(out.Err.Error()+out.Summary+k.log.String(), settings.Key), false)
		equal(t, "delivered", out.Delivered, false)
	})
}

func TestRealAgentWithRefusedRequest(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, _ realAgent, model *Model, k *task) {
		model.Play(func(Request) Step { return Fail(http.StatusBadRequest) })
		fails(t, k.try(t.Context(), agent.Turn{Prompt: "Paint the shed."}).Err, "400 Bad Request")
	})
}

func TestRealAgentAsksPermission(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.writeAll(real.lenient)
		write(t, k.spec.Workspace, "AGENTS.md", houseRule)
		model.Play(InOrder(
			Tool("report_progress", `{"remaining": ["the door"]}`),
			Permit("touch granted"), Permit("touch denied"), Permit("touch later"),
		))
		var forms []*workflow.Form
		nobody := errors.New("nobody answered")
		turn := agent.Turn{Prompt: "Paint the shed.", AsksFirst: true, Files: []agent.File{dotFile(t)}}
		turn.Input = func(_ context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
			switch forms = append(forms, form); len(forms) {
			case 1:
				return allowOnce(form), false, nil
			case 2:
				return nil, true, nil
			default:
				return nil, false, nobody
			}
		}
		out := k.try(t.Context(), turn)
		if len(forms) != 3 || !errors.Is(out.Err, nobody) {
			t.Fatalf("%d forms, outcome %+v", len(forms), out)
		}
		hearsRuleOnce(t, model)
		seesImage(t, model)
		contains(t, forms[0].Detail, "touch granted")
		equal(t, "remaining", strings.Join(out.Account.Remaining, ","), "the door")
		equal(t, "granted", k.file("granted"), "")
		equal(t, "denied", k.file("denied"), "missing")
		equal(t, "unanswered", k.file("later"), "missing")

		k.moveHome()
		model.Play(InOrder(Permit("touch later")))
		late := forms[2]
		late.State, late.Answers = workflow.FormAnswered, allowOnce(late)
		turn.Session, turn.Prompt, turn.Answered = out.Session, "You may.", []*workflow.Form{late}
		k.run(turn)
		equal(t, "answered after the release", k.file("later"), "")
		remembers(t, model, "Paint the shed.", "touch granted")
		hearsRuleOnce(t, model)
	})
}

func allowOnce(form *workflow.Form) []workflow.Answer {
	i := slices.IndexFunc(form.Questions[0].Options, func(o workflow.Option) bool { return !o.Dangerous && !o.Declines })
	return []workflow.Answer{{Options: []int{i}}}
}

func TestRealAgentIsToldAndPaused(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, _ realAgent, model *Model, k *task) {
		ctx, pause := context.WithCancel(t.Context())
		tell := make(chan agent.Message, 1)
		steps := InOrder(Shell("touch primed"), Hang(), Shell("touch green"), Hang())
		model.Play(func(r Request) Step {
			step := steps(r)
			if step == Hang() && r.Has("Make it green.") {
				pause()
			} else if step == Hang() {
				tell <- agent.Message{ID: 7, Text: "Make it green."}
			}
			return step
		})
		withImage := func(_ context.Context, text string) (string, []agent.File) { return text, []agent.File{dotFile(t)} }
		out := k.try(ctx, agent.Turn{Prompt: "Paint the shed.", Tell: tell, Prepare: withImage})
		if !errors.Is(out.Err, context.Canceled) || !slices.Equal(out.Told, []int{7}) || !out.TokensKnown {
			t.Fatalf("outcome %+v", out)
		}
		k.moveHome()
		k.run(agent.Turn{Prompt: "Go on.", Session: out.Session})
		remembers(t, model, "Paint the shed.", "Make it green.", "touch green", "Go on.")
		seesImage(t, model)
	})
}

func TestRealAgentReadsWithoutWriting(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.writeAll(map[string]string{"shed.txt": "ochre-17", cmp.Or(real.ownInstructions, "AGENTS.md"): houseRule})
		k.spec.ReadOnly = true
		model.Play(InOrder(Tool("read_issue", `{"link": "#7"}`), Shell("cat shed.txt ~/.sluice/message.md; touch new")))
		read := func(_ context.Context, link string) (string, []agent.File, error) {
			return "This is " + link, []agent.File{{Name: "message.md", Data: []byte("The door too.")}, dotFile(t)}, nil
		}
		k.run(agent.Turn{Role: workflow.Talker, Prompt: "What colour is it?", Model: real.model, Read: read})
		remembers(t, model, "This is #7", "ochre-17", "The door too.", "Read-only file system")
		seesImage(t, model)
		hearsRuleOnce(t, model)
	})
}

func TestRealAgentWithLostSession(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, _ realAgent, _ *Model, k *task) {
		out := k.try(t.Context(), agent.Turn{Prompt: "Go on.", Session: "0b5c1f0e-5d0a-4c57-9a53-6f1d2a7e8c44"})
		if !errors.Is(out.Err, agent.ErrNoSession) {
			t.Errorf("outcome %+v", out)
		}
	})
}

func TestClaudeAsksItsOwnQuestion(t *testing.T) {
	t.Parallel()
	model := NewModel(t, InOrder(Tool("AskUserQuestion", `{"questions": [{"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]}]}`)))
	out := newTask(t, Real(t, "claude", model)).run(agent.Turn{
		Prompt: "Paint the shed.",
		Input: func(_ context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
			if len(form.Questions) != 1 || len(form.Questions[0].Options) != 2 || !form.Questions[0].Other || form.Detail != "Which colour?" {
				t.Errorf("asked %+v", form)
			}
			return []workflow.Answer{{Text: "Ochre"}}, false, nil
		},
	})
	remembers(t, model, "Ochre")
	equal(t, "cost known", out.USDKnown, true)
}
