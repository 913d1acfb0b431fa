package prompt_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

const (
	issueNumber = 12
	screenshot  = "https://github.com/user-attachments/assets/0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
)

// story takes a run through the real rules. Every job but an agent's turn succeeds at once.
type story struct {
	issue *state.Issue
	now   time.Time
	turns map[workflow.TaskID]job.Work // the latest of each task

	// These are what a person's pull request has.
	head  workflow.Commit
	brief job.PullBrief
	said  workflow.Conversation
}

func submit(p *plan.Plan, background plan.Background) *story {
	s := &story{issue: &state.Issue{Number: issueNumber}, turns: map[workflow.TaskID]job.Work{}}
	s.send(event.Submitted{Origin: s.origin("alice", issueNumber), Plan: p, Background: background})
	return s
}

func (s *story) origin(by string, thread int) workflow.Origin {
	s.now = s.now.Add(time.Minute)
	return workflow.Origin{Gesture: workflow.ByComment, ID: s.now.String(), By: by, Writer: true, Thread: thread, At: s.now}
}

func pullOf(task workflow.TaskID) int { return issueNumber + int(task) }

func commitOf(ticket job.Ticket) workflow.Commit {
	return workflow.Commit(fmt.Sprintf("%dc0ffee", ticket.Subject.Task))
}

func (s *story) send(events ...workflow.Event) {
	for ; len(events) > 0; events = events[1:] {
		for _, effect := range rules.Step(s.issue, s.now, events[0]) {
			switch e := effect.(type) {
			case job.Begin:
				events = append(events, job.Begun{Result: e.Result(), Start: "0ddba11", Target: "main"})
			case job.Prepare:
				events = append(events, job.Prepared{Result: e.Result(), Baseline: "ba5eba1", Head: "e3b0c44"},
					event.PullOpened{Subject: e.Subject, Number: pullOf(e.Subject.Task)})
			case job.ReadPull:
				events = append(events, job.PullRead{Result: e.Result(), Head: s.head, Start: "0ddba11", Target: "main", Brief: s.brief})
			case job.ReadIssue:
				events = append(events, job.IssueRead{Result: e.Result(), Comments: s.said})
			case job.Append:
				events = append(events, job.Appended{Result: e.Result(), Commit: "added01"})
			case job.RollBack:
				events = append(events, job.RolledBack{Result: e.Result(), Placeholder: "e3b0c44"})
			case job.Work:
				if e.Turn != nil {
					s.turns[e.Subject.Task] = e
				} else {
					events = append(events, job.Worked{Result: e.Result(), From: e.Head, Head: e.Head, Changes: make([]workflow.FileChange, 1)})
				}
			}
		}
	}
}

func (s *story) finish(task workflow.TaskID, summary string) {
	work := s.turns[task]
	s.send(job.Worked{
		Result: work.Result(), From: work.Head, Head: commitOf(work.Ticket) + workflow.Commit(fmt.Sprint(work.Job)), Committed: true, Changes: make([]workflow.FileChange, 1),
		Reached: true, Told: work.Turn.Instructions, Session: workflow.Session{ID: "session"}, Output: summary,
		Account: workflow.Account{Description: workflow.Description{Message: "Add the sub operation"}, Replies: replies(work.Turn.Threads)},
	})
}

func replies(threads []int64) (all []workflow.ThreadReply) {
	for _, thread := range threads {
		all = append(all, workflow.ThreadReply{Thread: thread, Text: "Done."})
	}
	return all
}

func (s *story) command(by string, task workflow.TaskID, c command.Command, said workflow.Conversation) {
	s.send(event.Commanded{Invocation: workflow.Invocation{
		Origin: s.origin(by, pullOf(task)), Command: c, Conversations: map[int]workflow.Conversation{pullOf(task): said},
	}})
}

// sent is a task's latest prompt, with what its job adds.
func (s *story) sent(task workflow.TaskID) job.Prompt {
	work := s.turns[task]
	turn := prompt.WithConventions(*work.Turn, workflow.Conventions{
		Files: []string{"CONTRIBUTING.md"}, Subjects: []string{"Refuse anything but whole numbers", "Add the add operation"},
	})
	return prompt.WithSandbox(turn, prompt.Sandbox{Hosts: work.Environment.AllowHosts, Timeout: work.Environment.Timeout}).Prompt
}

func agentTask(id workflow.TaskID, title, text string, dependencies ...workflow.TaskID) plan.Task {
	return plan.Task{
		ID: id, Title: title, Dependencies: dependencies, Timeout: time.Hour,
		Stages: []plan.Stage{{Name: "work", Kind: plan.PromptStage, Text: text}},
	}
}

func diamond() *plan.Plan {
	implement := agentTask(2, "Implement sub", "Implement `sub` as docs/sub.md specifies it, in ops/sub.sh.", 1)
	implement.Stages, implement.Gated = plan.WithVerify(implement.Stages, "sh calc.sh sub 5 3", nil), true
	implement.Criteria = []string{"`sub 3 5` prints -2"}
	return &plan.Plan{
		BaseRef: "main", MaxConcurrency: 4, Verify: "sh test.sh", Policy: plan.Policy{AllowHosts: []string{"registry.npmjs.org"}},
		Tasks: []plan.Task{
			agentTask(1, "Specify sub", "Specify `sub` and its errors in docs/sub.md."),
			implement,
			agentTask(3, "Test sub", "Write test/sub.sh from docs/sub.md alone.\nCover negative results and both errors.", 1),
			agentTask(4, "Announce sub", "Add `sub` to the README and the changelog.", 2, 3),
		},
	}
}

func TestWholePrompts(t *testing.T) {
	s := submit(diamond(), plan.Background{
		Title: "The calculator can't subtract",
		Prose: "`calc.sh` only adds. People subtract by adding a negative number, as in #7, and get it wrong:\n\n![The error](" + screenshot + ")",
		Comments: workflow.Conversation{
			{By: "bob", Text: "Keep it POSIX: we run this under dash.", URL: "1"}, {By: "eve", Omitted: true, URL: "2"},
		},
	})
	images := []prompt.Image{{Address: screenshot, File: "~/.sluice/image-5d41402a.png"}}
	s.finish(1, "I specified `sub` in docs/sub.md. Its errors are those of `add`.")
	matches(t, "first-turn", prompt.WithImages(prompt.WithLinks(s.sent(2)), images, nil))

	s.finish(2, "I added ops/sub.sh.")
	s.finish(3, "I wrote five tests.")
	bashism := workflow.Inline{Pull: pullOf(2), Thread: 4101, Path: "ops/sub.sh", From: 2, To: 2, Hunk: "@@ -0,0 +1,3 @@\n+#!/bin/sh\n+let result=$1-$2"}
	said := workflow.Conversation{
		{By: "bob", Text: "`let` is not POSIX.", URL: "3", Inline: bashism},
		{By: "alice", Text: "Yes, use `$(( ))` as add.sh does.", URL: "4", Inline: bashism},
		{By: "bob", Text: "Does this need to be executable?", URL: "5", Inline: workflow.Inline{Pull: pullOf(2), Thread: 4107, Path: "ops/sub.sh"}},
	}
	s.command("alice", 2, command.Command{Name: command.RequestChanges, Message: "Nearly there. See the notes."}, said)
	matches(t, "change-request", s.sent(2))

	s.finish(2, "It uses `$(( ))` now.")
	s.command("bob", 2, command.Command{Name: command.Rework, Message: "This copies the checks of calc.sh. Start again, and rely on those."}, said)
	matches(t, "rework", prompt.WithImages(prompt.WithLinks(s.sent(2)), images, nil))
}

func TestAReviewersPrompt(t *testing.T) {
	p := diamond()
	p.Tasks[1].Stages = plan.WithReview(p.Tasks[1].Stages, plan.Stage{Kind: plan.ReviewStage, Text: "Anything that dash does not have."})
	s := submit(p, plan.Background{Title: "The calculator can't subtract", Prose: "`calc.sh` only adds."})
	s.finish(1, "I specified `sub` in docs/sub.md.")
	s.finish(2, "I added ops/sub.sh.")
	diff := "--- /dev/null\n+++ b/ops/sub.sh\n@@ -0,0 +1,2 @@\n+#!/bin/sh\n+let result=$1-$2"
	matches(t, "review", prompt.WithSandbox(prompt.WithDiff(*s.turns[2].Turn, diff), prompt.Sandbox{Timeout: time.Hour}).Prompt)
}

func TestPromptsOnAPersonsPullRequest(t *testing.T) {
	sign := workflow.Inline{Pull: issueNumber, Thread: 4101, Path: "ops/sub.sh", From: 2, To: 2, Hunk: "@@ -0,0 +1,2 @@\n+#!/bin/sh\n+echo $(($2 - $1))"}
	s := &story{
		issue: &state.Issue{Number: issueNumber, IsPull: true}, turns: map[workflow.TaskID]job.Work{}, head: "fea70e1",
		brief: job.PullBrief{Diff: "+++ b/ops/sub.sh\n" + sign.Hunk, Failures: []job.CIFailure{{Name: "test", Output: "sub 5 3: got -2, want 2"}}},
		said:  workflow.Conversation{{By: "bob", Text: "Is this the right way round?", URL: "1", Node: "1", Inline: sign}},
	}
	defaults := &plan.Plan{Tasks: []plan.Task{agentTask(1, "", prompt.MentionText)}}
	defaults.Tasks[0].Stages = plan.WithVerify(defaults.Tasks[0].Stages, "sh test.sh", nil)
	mention := func(text string) workflow.Invocation {
		return workflow.Invocation{Origin: s.origin("alice", issueNumber), Command: command.Command{Name: command.Submit, Message: text}}
	}
	s.send(event.Mentioned{
		Invocation: mention("fix the failing test"), Branch: "sub", Target: "main", Plan: defaults, Background: plan.Background{Title: "Subtract", Prose: "This adds `sub`."},
	})
	matches(t, "mention", s.sent(1))

	s.finish(1, "The operands were swapped.")
	s.head, s.brief.Failures, s.said = "added01", nil, append(s.said, workflow.Remark{By: "bob", Text: "The README lacks it too.", URL: "2", Node: "2"})
	s.send(event.Commanded{Invocation: mention("see to Bob's point")})
	matches(t, "later-mention", s.sent(2))
}

func matches(t *testing.T, name string, got job.Prompt) {
	t.Helper()
	file := "testdata/" + name + ".txt"
	if *update {
		if err := os.WriteFile(file, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
	}
}

func TestTheLargestWorkflowFitsInAPrompt(t *testing.T) {
	p := &plan.Plan{BaseRef: "main", MaxConcurrency: 1}
	var earlier []workflow.TaskID
	for id := range workflow.TaskID(500) {
		p.Tasks = append(p.Tasks, agentTask(id+1, "Move one more package to the new client", strings.Repeat("Move it. ", 100), earlier...))
		earlier = append(earlier, id+1)
	}
	text, shortened := prompt.Shorten(submit(p, plan.Background{}).sent(1), prompt.Longest, "all.md")
	last := `- Task 500, "Move one more package to the new client", after 1 to 499`
	if shortened || !strings.Contains(text, last) || strings.Count(text, "Its agent is told") != 20 {
		t.Errorf("the prompt has %d bytes:\n%.3000s", len(text), text)
	}
}
