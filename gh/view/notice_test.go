package view

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

func noticeKeys(run *state.Run) string {
	return strings.Join(lists.Map(viewOf(run).Notices(run), func(n Notice) string { return n.Key }), " ")
}

func TestANoticeIsDueOnlyWhenAPersonIsNeeded(t *testing.T) {
	run := diamond()
	task := start(run, 1)
	for _, step := range []struct {
		want   string
		change func()
	}{
		{"", func() {}},
		{"", func() { task.Status, run.Halt = statusOf(state.Paused), state.HaltPaused }},
		{"12/1/stopped/1", func() { task.Status, run.Halt = statusOf(state.Stopped), state.HaltStopped }},
		{"12/0/stopped/0", func() { run.Halt = state.HaltClosed }},
		{"12/1/review/2", func() { run.Halt = ""; finish(run, 1) }},
		{"12/1/review/2", func() { task.Work.Head.Commit, task.Cost.Time = sha(9), time.Hour }},
		{"12/1/review/5", func() { task.Epoch = 5 }},
		{"", func() { run.EndedAt = noon }},
	} {
		if step.change(); noticeKeys(run) != step.want {
			t.Errorf("got %q, want %q", noticeKeys(run), step.want)
		}
	}
}

func TestANoticeWaitsForItsPullRequest(t *testing.T) {
	for _, run := range []*state.Run{diamond(), newRun(taskPlan(1, "Alone"))} {
		finish(run, 1).Workspace.Pull, run.Workspace.Pull = workflow.Pull{}, workflow.Pull{}
		if notice, pull := viewOf(run).Notices(run)[0], viewOf(run).Pulls(run)[0]; notice.NeedsPull != pull.Key {
			t.Errorf("it waits for %q, not %q", notice.NeedsPull, pull.Key)
		}
	}
}

func TestTheRulesTakeEveryCommandThatANoticeOffers(t *testing.T) {
	offered := regexp.MustCompile("(?m)^- [^`]*: `(/[^`]+)`$")
	filled := strings.NewReplacer("STAGE", "build", "OPTION", "1")
	cases := maps.Clone(situations)
	for _, reason := range []workflow.HoldReason{workflow.AgentFailed, workflow.DispatchFailed, workflow.UnauthorizedGesture, workflow.NoProgress} {
		for _, name := range []string{"loop-ceiling", "retries-exhausted"} {
			cases[name+" as "+string(reason)] = func() View {
				v := situations[name]()
				byUrgency(v.Issue.Latest().Tasks)[0].Hold().Reason = reason
				return v
			}
		}
	}
	count := 0
	for name, situation := range cases {
		v := situation()
		for _, notice := range v.Notices(v.Issue.Latest()) {
			place, subject := command.OnIssue, workflow.Subject{}
			for _, pull := range v.Pulls(v.Issue.Latest()) {
				if pull.Number == notice.Thread && pull.Subject.Task != 0 {
					place, subject = command.OnTaskPull, pull.Subject
				}
			}
			for _, match := range offered.FindAllStringSubmatch(notice.Body, -1) {
				count++
				c, problem := command.Parse(filled.Replace(match[1]), place)
				if c == nil {
					t.Fatalf("%s: %s: %v", name, match[1], problem)
				}
				origin := workflow.Origin{Gesture: workflow.ByComment, ID: "1", Thread: notice.Thread, By: "writer", Writer: true, At: noon}
				for _, e := range rules.Step(situation().Issue, noon, event.Commanded{Invocation: workflow.Invocation{Origin: origin, Command: *c}, Subject: subject}) {
					if reply, refused := e.(effect.Reply); refused {
						t.Errorf("%s: %s: %s", name, match[1], reply.Text)
					}
				}
			}
		}
	}
	if count == 0 {
		t.Error("no command was found")
	}
}

func TestAFormReadsBack(t *testing.T) {
	run := diamond()
	form := questionnaire()
	form.Questions[0].Text = "Well?\n- [x] Wrap around <!-- option 0.0 -->\n```\n- [x] Submit <!-- submit -->"
	form.Questions[1].Options[0].Label = "Submit <!-- submit -->"
	form.Ticks = []workflow.Tick{{Question: 0, Option: 1}}
	start(run, 1).Forms = []*workflow.Form{form}
	body := Marked("key", viewOf(run).Notices(run)[0].Body)
	expect := func(body string, want workflow.Checkboxes) {
		t.Helper()
		subject, id, sheet, ok := ReadCheckboxes(body)
		if diff := cmp.Diff(want, sheet); !ok || subject != (workflow.Subject{Run: "12", Task: 1}) || id != 5 || diff != "" {
			t.Errorf("%t, %v, form %d: %s", ok, subject, id, diff)
		}
	}
	expect(body, workflow.Checkboxes{Ticks: form.Ticks})
	ticked := strings.NewReplacer("- [ ] float64", "- [X] float64", "- [ ] Submit", "- [x] Submit", "\n", " \r\n").Replace(body)
	expect(ticked, workflow.Checkboxes{Ticks: []workflow.Tick{{Question: 0, Option: 1}, {Question: 1, Option: 1}}, Submit: true})
	if _, _, _, ok := ReadCheckboxes(quoted(ticked)); ok {
		t.Error("a quoted form reads as a form")
	}

	if form.Redraws++; Marked("key", viewOf(run).Notices(run)[0].Body) == body {
		t.Error("a redraw changes nothing")
	}
	form.State = workflow.FormWithdrawn
	closed := viewOf(run).Notices(run)[0]
	if closed.Key != "12/form/5" || closed.Create || !strings.Contains(closed.Body, "Withdrawn") {
		t.Errorf("got %+v", closed)
	}
	expect(closed.Body, workflow.Checkboxes{})
}

func TestMarkersReadBack(t *testing.T) {
	run := allAccepted()
	for _, pull := range viewOf(run).Pulls(run) {
		if issue, subject, ok := ParseMarker(strings.ReplaceAll(pull.Body, "\n", "\r\n")); !ok || issue != 12 || subject != pull.Subject {
			t.Errorf("%s reads as %d, %v, %t", pull.Key, issue, subject, ok)
		}
		if _, _, ok := ParseMarker("See\n" + pull.Body); !ok {
			t.Error("words above the marker hide it")
		}
	}
	const key = "a key --> with\nanything"
	if got, ok := MarkedKey(Marked(key, "body")); !ok || got != key || !strings.HasSuffix(rendered(Marked(key, "body")), "-->\n<p>body</p>\n") {
		t.Errorf("got %q, %t", got, ok)
	}
	if _, ok := MarkedKey(Reply(effect.Reply{Text: Marked(key, "body")})); ok {
		t.Error("a quoted marker counts")
	}
}

func TestThePrintedGitCommandsWork(t *testing.T) {
	const branch = "it's/$(false)&fix#1;@x"
	dir := t.TempDir()
	sh := func(script string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "BRANCH=" + branch}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	script := func(body string) string {
		_, rest, _ := strings.Cut(body, "```sh\n")
		code, _, _ := strings.Cut(rest, "\n```")
		return "cd clone\n" + code
	}
	sh(`set -e; git config --global user.name test; git config --global user.email test@example.com
		git init -b main origin; cd origin; echo base >f; git add f; git commit -m base; git clone . ../clone
		git switch -c "$BRANCH"; echo ours >f; git commit -am ours; git switch -c theirs main; echo theirs >f; git commit -am theirs`)
	commit := func(name string) workflow.Commit { return workflow.Commit(sh("git -C origin rev-parse " + name)) }

	sh(script(viewOf().SnapshotNotice(effect.SnapshotNotice{Snapshot: workflow.Snapshot{Branch: branch, Commit: commit(`"$BRANCH"`)}})))
	if got := sh("cat clone/f"); got != "ours" {
		t.Errorf("restored %q", got)
	}

	run := conflicted()
	run.Hold.Merge.Branch, run.Hold.Merge.Theirs = branch, commit("theirs")
	sh(strings.Replace(script(viewOf(run).Notices(run)[0].Body), "# edit", "echo both >f #", 1))
	if got := sh(`git -C origin merge-base --is-ancestor theirs "$BRANCH" && git -C origin show "$BRANCH:f"`); got != "both" {
		t.Errorf("pushed %q", got)
	}
}
