//go:build upgrade

package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

var oldProgram = flag.String("old", "", "the `program` of the last release, which make upgrade builds")

// upgradeFiles has the script for prompts without a directive: a planner's, and a resolver's that fails.
var upgradeFiles = rig.Files{"colour": "white\n", ".puppet/default.sh": `echo '~~~yaml
{queue: none, tasks: [{id: 1, run: touch planned}]}
~~~' > "$REPLY_FILE"`}

// unheardCommand is stored by the last release for the first story, while it has no worker.
const unheardCommand = "/request-changes @sh cp $HISTORY_FILE history"

// liveStories need the stand-in in which they began.
var liveStories = []upgradeStory{{
	name:   "The workflow's gate",
	body:   upgradeWorkflow("dagAutoAccepted: none", "tasks: [{id: 1, run: touch a}, {id: 2, run: touch b}]"),
	before: reaches(0, "Review needed"), after: commands("/accept"),
	delivers: []string{"a", "b"},
}, {
	name: "A conflict",
	body: upgradeWorkflow("tasks: [{id: 1, run: echo red > colour}, {id: 2, run: echo blue > colour}]"),
	before: func(u upgrading) {
		u.submit()
		awaitConflictBranch(u)
	},
	after: func(u upgrading) {
		u.Clone().Push(awaitConflictBranch(u), rig.Files{"colour": "mauve\n"})
		u.Command(u.issue, "/continue")
	},
	delivers: []string{"colour"},
}, {
	name: "A paused workflow",
	body: upgradeWorkflow("tasks: [{id: 1, autoAccepted: none, run: touch early}, {id: 2, dependencies: [1], run: touch late}]"),
	before: func(u upgrading) {
		reaches(1, "Review needed")(u)
		u.Command(u.issue, "/pause")
		u.Command(u.pull(1), "/accept")
		u.AwaitPull(u.pull(1), "merged")
	},
	after: func(u upgrading) {
		expect.Equal(u.t, "the pull request of the task after a pause", u.FindPull(u.issue, 2), 0)
		u.Command(u.issue, "/continue")
	},
	delivers: []string{"early", "late"},
}, {
	name: "A hold after a cancelled task",
	body: upgradeWorkflow("tasks: [{id: 1, autoAccepted: none, run: touch unwanted}, {id: 2, dependencies: [1], run: touch wanted}]"),
	before: func(u upgrading) {
		reaches(1, "Review needed")(u)
		u.Command(u.pull(1), "/cancel --downstream hold")
		u.AwaitPull(u.pull(1), "closed")
	},
	after:    func(u upgrading) { u.Command(u.issue, "/continue --below 1") },
	delivers: []string{"wanted"},
}, {
	name: "An agent that waits for permission",
	body: upgradeWorkflow(`tasks: [{id: 1, title: Ask, mode: ask, prompt: "@permit touch permitted"}]`),
	before: func(u upgrading) {
		u.submit()
		u.AwaitComment(u.pull(0), "## Action needed")
	},
	after:    commands("/confirm"),
	delivers: []string{"permitted"},
}, {
	name: "A question to an agent",
	body: upgradeWorkflow(`tasks: [{id: 1, autoAccepted: none, prompt: "@sh touch ochre"}]`),
	before: func(u upgrading) {
		reaches(0, "Review needed")(u)
		u.Comment(u.pull(0), "/ask Why?\n@sh grep -q ochre $HISTORY_FILE && "+rig.OnCue("ask")+"\n@say For warmth.")
		u.Cues.Await("ask")
	},
	after: func(u upgrading) {
		u.Cues.Give("ask")
		u.AwaitComment(u.pull(0), "replies", "For warmth.")
		u.Command(u.pull(0), "/accept")
	},
	delivers: []string{"ochre"},
}, {
	name: "A second run that is ready to merge",
	body: upgradeWorkflow("tasks: [{id: 1, run: touch second}]"),
	before: func(u upgrading) {
		u.submit()
		first := u.Delivered(u.issue)
		u.Close(first)
		rig.Eventually(u.t, "the run to end", func() bool { return !rig.Has(u.Card(first), "Merging this pull request delivers") })
		u.Command(u.issue, "/submit")
		rig.Eventually(u.t, "a second run", func() bool { return u.FindPull(u.issue, 0) != first })
		u.Delivered(u.issue)
	},
	after:    func(u upgrading) { u.Refused(u.issue, "/submit", "merge or close") },
	delivers: []string{"second"},
}}

var conflictBranch = regexp.MustCompile(`HEAD:([^'\n]+)`)

func awaitConflictBranch(u upgrading) string {
	return conflictBranch.FindStringSubmatch(u.AwaitComment(u.pull(0), "merge-conflict", "git merge").Body)[1]
}

// oldWorld is a world in which the last release runs.
type oldWorld struct {
	*rig.World
	t     *testing.T
	redis *queuetest.Server
}

// beginStories returns while the last release is at work on some of the stories.
func beginStories(t *testing.T, stories []upgradeStory, env ...string) oldWorld {
	if *oldProgram == "" {
		t.Fatal("this test needs -old: run make upgrade")
	}
	redis := queuetest.Start(t)
	env = append(env, "REDIS_URL="+redis.URL)
	w := oldWorld{rig.New(t, rig.Options{NoApp: true, Files: upgradeFiles, Env: env, Cues: true}), t, redis}
	w.App = w.runOld()
	w.App.Await("Sluice is ready")
	openStories(w.World, stories)
	for n, story := range stories {
		t.Logf("#%d: %s", n+1, story.name)
		story.before(upgrading{w.World, t, n + 1})
	}
	return w
}

func (w oldWorld) runOld(env ...string) *rig.Process {
	return rig.RunScript(w.t, w.t.TempDir(), slices.Concat(w.Env, env, []string{"OLD=" + *oldProgram}), `exec "$OLD" serve`)
}

// crash kills the last release, and leaves only a replica of it that stores a command.
func (w oldWorld) crash() {
	w.AwaitWebhooks()
	w.App.Kill()
	w.App = w.runOld("SLUICE_ROLES=web")
	w.App.Await("Sluice is ready")
	w.Comment(w.Pull(1, 1), unheardCommand)
	w.AwaitWebhooks()
}

func TestUpgradeFromTheLastRelease(t *testing.T) {
	stories := slices.Concat(sampleStories, liveStories)
	w := beginStories(t, stories)
	w.crash()
	refused := rig.Run(t, slices.Concat(w.Env, []string{"SLUICE_LISTEN=" + rig.FreeAddress(t)}), "serve")
	expect.Equal(t, "the exit status beside an older replica", refused.Wait(), 1)
	expect.Has(t, "the refusal", refused.Output(), "an older Sluice still uses this Redis")
	w.App.Stop()

	old := allSaid(w.World)
	expect.Has(t, "the server's log", w.Serve().Output(), "the stored state is upgraded")
	older := w.runOld("SLUICE_ROLES=web", "SLUICE_LISTEN="+rig.FreeAddress(t))
	expect.Equal(t, "the exit status of the last release afterwards", older.Wait(), 1)
	expect.Has(t, "its refusal", older.Output(), "run a newer Sluice")
	finishStories(t, w.World, stories, old, w.Address)
}

// TestWriteSample replaces the sample, which is needed only after a change to sampleStories.
func TestWriteSample(t *testing.T) {
	w := beginStories(t, sampleStories, "SLUICE_PUBLIC_URL=https://sluice.example")
	w.crash()
	w.App.Stop()

	github := sampleGitHub{WebhookSecret: w.GitHub.WebhookSecret, LastID: newID(w.World, "last")}
	for _, found := range w.List("/issues?state=all&direction=asc") {
		number, thread := int(found.Get("number").Int()), sampleThread{Title: found.Get("title").Str, Body: found.Get("body").Str}
		if found.Get("pull_request").Exists() {
			pull := w.Get("/pulls/%d", number)
			thread.Head, thread.Base, thread.Draft = pull.Get("head.ref").Str, pull.Get("base.ref").Str, pull.Get("draft").Bool()
		}
		for _, comment := range w.Said(number) {
			thread.Comments = append(thread.Comments, comment.Body)
		}
		github.Threads = append(github.Threads, thread)
	}
	dir := expect.Must[string](t)(filepath.Abs(sampleFolder))
	expect.NoError(t, os.RemoveAll(dir))
	expect.NoError(t, os.CopyFS(filepath.Join(dir, "blobs"), os.DirFS(filepath.Join(w.Dir, "data", "blobs"))))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "redis.json"), w.redis.Dump(), 0o644))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "github.json"), expect.Must[[]byte](t)(json.MarshalIndent(github, "", "  ")), 0o644))
	w.Clone().Git("bundle", "create", "-q", filepath.Join(dir, "branches.bundle"), "--exclude=origin/HEAD", "--remotes")
}
