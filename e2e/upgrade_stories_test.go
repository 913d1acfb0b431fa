package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

// upgradeStory is an issue that the last release takes part of the way, and this version the rest.
type upgradeStory struct {
	name, body    string
	before, after func(u upgrading)
	delivers      []string
}

// upgrading is one story's view of the world.
type upgrading struct {
	*rig.World
	t     *testing.T
	issue int
}

func (u upgrading) submit() {
	u.Do(http.MethodPost, fmt.Sprint("/issues/", u.issue, "/labels"), rig.Object{"labels": []string{"sluice"}})
}

// pull is the pull request of a task, or with 0 the delivery.
func (u upgrading) pull(task int) int { return u.Pull(u.issue, task) }

func upgradeWorkflow(lines ...string) string {
	return "```yaml\nqueue: none\n" + strings.Join(lines, "\n") + "\n```"
}

// reaches submits the issue, and waits for a check on a task's pull request.
func reaches(task int, title string) func(upgrading) {
	return func(u upgrading) {
		u.submit()
		u.AwaitCheck(u.pull(task), title)
	}
}

// commands gives a command on the delivery's pull request.
func commands(command string) func(upgrading) {
	return func(u upgrading) { u.Command(u.pull(0), command) }
}

// worksAtTheKill submits the issue, and waits until it waits for the cue, which comes after the upgrade.
func worksAtTheKill(cue string) func(upgrading) {
	return func(u upgrading) {
		u.submit()
		u.Cues.Await(cue)
	}
}

func givesCue(cue string) func(upgrading) { return func(u upgrading) { u.Cues.Give(cue) } }

// sampleStories leave only open pull requests, so that a sample of them can be put into a new stand-in.
var sampleStories = []upgradeStory{{
	name: "A gate after a rework",
	body: upgradeWorkflow(`tasks: [{id: 1, autoAccepted: none, prompt: "@sh echo firstwords > first"}, {id: 2, dependencies: [1], run: touch after}]`),
	before: func(u upgrading) {
		u.submit()
		gate := u.AwaitCheck(u.pull(1), "Review needed")
		u.Command(u.pull(1), "/rework Once more.")
		u.AwaitNewCheck(u.pull(1), gate, "Review needed")
	},
	after: func(u upgrading) {
		pull := u.pull(1)
		rig.Eventually(u.t, "the stored command to be carried out", func() bool { return len(u.Files(pull)) == 2 })
		expect.Has(u.t, "the log", u.Log(u.AwaitCheck(pull, "Review needed")), "firstwords")
		expect.Has(u.t, "the session", u.Clone().FileOf(pull, "history"), "firstwords", "Once more.")
		expect.Has(u.t, "the card", u.Card(pull), "sluice/1/snapshots/t1-", "Once more.")
		u.Command(pull, "/accept")
	},
	delivers: []string{"after", "first", "history"},
}, {
	name: "A question",
	body: upgradeWorkflow("tasks:", "- id: 1", "  autoAccepted: none", "  prompt: |", "    @sh touch asked",
		`    @tool ask_questions {"questions": [{"text": "Which one?", "type": "one", "options": ["First", "Second"]}]}`),
	before: func(u upgrading) {
		u.submit()
		u.AwaitComment(u.pull(0), "Which one?")
	},
	after: func(u upgrading) {
		u.Tick(u.AwaitComment(u.pull(0), "Which one?").ID, "Second", "Submit")
		u.AwaitCheck(u.pull(0), "Review needed")
		u.AwaitLog(u.pull(0), "Answer: Second")
		u.Command(u.pull(0), "/accept")
	},
	delivers: []string{"asked"},
}, {
	name:     "The head of a queue",
	body:     "```yaml\ntasks: [{id: 1, autoAccepted: none, run: touch head}]\n```",
	before:   reaches(0, "Review needed"),
	after:    commands("/accept"),
	delivers: []string{"head"},
}, {
	name: "Waiting in a queue",
	body: "```yaml\ntasks: [{id: 1, run: touch queued}]\n```",
	before: func(u upgrading) {
		u.submit()
		u.AwaitLabel(u.issue, "queued")
	},
	after:    func(upgrading) {},
	delivers: []string{"queued"},
}, {
	name: "An ended run",
	body: "```yaml\ntasks: [{id: 1, run: touch again}]\n```",
	before: func(u upgrading) {
		u.submit()
		u.AwaitLabel(u.issue, "queued")
		u.Command(u.issue, "/cancel")
		u.AwaitLabel(u.issue, "done")
	},
	after: func(u upgrading) {
		u.Refused(u.issue, "/accept", "cancelled by writer")
		u.Command(u.issue, "/submit")
	},
	delivers: []string{"again"},
}, {
	name:     "A task at work",
	body:     upgradeWorkflow(`tasks: [{id: 1, prompt: "@sh ` + rig.OnCue("work") + ` && touch worked"}, {id: 2, dependencies: [1], run: cp worked copy}]`),
	before:   worksAtTheKill("work"),
	after:    givesCue("work"),
	delivers: []string{"copy", "worked"},
}, {
	name:   "A stage's gate",
	body:   upgradeWorkflow(`tasks: [{id: 1, stages: [{name: build, run: touch built}, {name: look, gate: true}, {name: docs, run: touch docs}]}]`),
	before: reaches(0, "Review needed: stage look"), after: commands("/accept"),
	delivers: []string{"built", "docs"},
}, {
	name: "A hold with a proposal",
	body: upgradeWorkflow(`tasks: [{id: 1, stages: [{name: build, prompt: "@say Create the file."}, {name: test, run: test -e fixed, returnTo: build, attempts: 1}]}]`),
	before: func(u upgrading) {
		reaches(0, "On hold: retries-exhausted")(u)
		u.Comment(u.pull(0), "/arbiter")
		u.AwaitComment(u.pull(0), "The arbiter proposes")
	},
	after:    commands("/apply @sh touch fixed"),
	delivers: []string{"fixed"},
}, {
	name: "A stopped task",
	body: upgradeWorkflow(`tasks: [{id: 1, run: "test -e begun || { touch begun; ` + rig.OnCue("stop") + `; }; touch ended"}]`),
	before: func(u upgrading) {
		worksAtTheKill("stop")(u)
		u.Command(u.issue, "/stop 1")
		u.AwaitCheck(u.pull(0), "Stopped")
	},
	after: func(u upgrading) {
		u.Cues.Give("stop")
		u.Command(u.issue, "/continue 1")
	},
	delivers: []string{"begun", "ended"},
}, {
	name: "A shared workspace",
	body: upgradeWorkflow("executionMode: shared-workspace",
		"tasks: [{id: 1, autoAccepted: none, run: touch one}, {id: 2, dependencies: [1], run: cp one two}]"),
	before: reaches(0, "Review needed"), after: commands("/accept"),
	delivers: []string{"one", "two"},
}, {
	name: "A loop's lead at work",
	body: upgradeWorkflow("tasks:", "- id: 1", "  stages:", "  - {name: first, run: touch looped}", "  - name: rounds", "    loop:", "      prompt: |",
		"        @sh "+rig.OnCue("loop"), `        @tool finish_task {"summary": "It was done already."}`),
	before:   worksAtTheKill("loop"),
	after:    givesCue("loop"),
	delivers: []string{"looped"},
}, {
	name: "A plan",
	body: "Make it better.",
	before: func(u upgrading) {
		u.Command(u.issue, "/plan")
		u.AwaitComment(u.issue, "## Plan")
	},
	after:    func(u upgrading) { u.Command(u.issue, "/submit --plan") },
	delivers: []string{"planned"},
}, {
	name: "A follow-up at work",
	body: "@sh touch original",
	before: func(u upgrading) {
		u.submit()
		u.Command(u.Delivered(u.issue), "/request-changes\n@sh "+rig.OnCue("follow")+" && grep -q original $HISTORY_FILE && touch followed")
		u.Cues.Await("follow")
	},
	after: func(u upgrading) {
		u.Cues.Give("follow")
		u.AwaitComment(u.pull(0), "Ready to merge", "The last follow-up")
	},
	delivers: []string{"followed", "original"},
}}

// openStories opens the issues before any pull request takes a number, so that the first is #1.
func openStories(w *rig.World, stories []upgradeStory) {
	for _, story := range stories {
		w.Open(story.name, story.body)
	}
}

var (
	commentKey = regexp.MustCompile(`^<!-- sluice:key \S+ -->`)
	logLink    = regexp.MustCompile(`/logs/[\w/-]+`)
)

// finishStories takes each story to its delivery. The old logs are read from site, which must have
// the secret with which the last release signed their links.
func finishStories(t *testing.T, w *rig.World, stories []upgradeStory, old []rig.Comment, site string) {
	oldLogs := ""
	for _, comment := range old {
		for _, link := range logLink.FindAllString(comment.Body, -1) {
			oldLogs += w.Log(rig.Check{LogURL: "http://" + site + link})
		}
	}
	expect.Has(t, "the pages behind the old links", oldLogs, "firstwords", "touch built")
	rig.Eventually(t, "every run to be on the board", func() bool {
		return strings.Count(exits(t, 0, w.Env, "status", "--json"), `"run":`) >= len(stories)-1 // "A plan" has none yet
	})

	for n, story := range stories {
		t.Logf("#%d: %s", n+1, story.name)
		story.after(upgrading{w, t, n + 1})
	}
	for n, story := range stories {
		expect.Equal(t, "the delivery of: "+story.name, w.Files(w.Delivered(n+1)), story.delivers)
	}
	for _, thread := range w.List("/issues?state=all") {
		seen := map[string]bool{}
		for _, comment := range w.Said(int(thread.Get("number").Int())) {
			// A marker that the upgrade had changed would show as a text that is there twice.
			for _, part := range []string{commentKey.FindString(comment.Body), commentKey.ReplaceAllString(comment.Body, "")} {
				if seen[part] && !strings.Contains(part, "## Review needed") {
					t.Errorf("#%s has this twice:\n%s", thread.Get("number"), part)
				}
				seen[part] = true
			}
		}
	}
	expect.Equal(t, "the first story's calls for review", len(w.Said(w.Pull(1, 1), "## Review needed")), 3)
	for n, story := range stories[1:] {
		if calls := w.Said(w.Delivery(n+2), "## Review needed"); len(calls) > 1 {
			t.Errorf("%s has %d calls for review", story.name, len(calls))
		}
	}
}

// allSaid lists Sluice's comments on all threads.
func allSaid(w *rig.World) (said []rig.Comment) {
	for _, thread := range w.List("/issues?state=all") {
		said = append(said, w.Said(int(thread.Get("number").Int()))...)
	}
	return said
}
