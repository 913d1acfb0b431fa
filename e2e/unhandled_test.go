package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/store"
	"sluice/standin"
	"sluice/webhooks"
	"sluice/workflow/state"
)

// wearOut waits until work on an issue's box has failed, and counts that as so many failures that
// the next is the last.
func wearOut(w *rig.World, client *redis.Client, issue int) {
	w.T.Helper()
	unit := fmt.Sprint("mailbox:", webhooks.Mailbox(w.GitHub.RepoID, issue))
	rig.Eventually(w.T, "an event to fail", func() bool { return client.ZScore(w.T.Context(), "sluice:2:retries", unit).Err() == nil })
	client.HSet(w.T.Context(), "sluice:2:lease:"+unit, "attempt", 100)
}

var setAsideAs = regexp.MustCompile("set aside as `(\\w+)`")

func TestCommandsWaitOutASpellOf403(t *testing.T) {
	server := queuetest.Start(t)
	w := rig.Start(t, rig.Options{Env: []string{"REDIS_URL=" + server.URL}})
	issue := w.Open("Patient", "@sh touch done")
	w.SetFaults(standin.Faults{Forbidden: true})
	submit := w.Comment(issue, "/submit")
	wearOut(w, server.Client(), issue)
	rig.Eventually(t, "another try", func() bool { return strings.Count(w.App.Output(), "forbids the whole repository") > 1 })
	w.SetFaults(standin.Faults{})
	w.Delivered(issue)
	expect.Equal(t, "whether the command has its thumbs-up", w.ThumbedUp(submit), true)
}

func TestWhatCannotBeHandledIsSetAsideAndCanBeReplayed(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	// GitHub answers, but refuses one kind of request, and for some time also comments.
	refuse := w.RefuseRequests()
	w.Serve()
	q := expect.Must[*queue.Queue](t)(queue.Join(t.Context(), queue.Options{Dir: w.Dir + "/data/redis"}))
	defer q.Close()
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: expect.Must[string](t)(filepath.EvalSymlinks(w.Dir + "/data/redis/redis.sock"))})
	defer client.Close()
	unhandled := func(status int, args ...string) string {
		return exits(t, status, w.Env, append([]string{"unhandled"}, args...)...)
	}
	expect.Has(t, "the list", unhandled(0), "Nothing is set aside")

	issue := w.Open("Refused", "@hang")
	refuse("/permission", "/comments")
	submit := w.Comment(issue, "/submit")
	wearOut(w, client, issue)
	w.App.Await("cannot yet tell its author")
	expect.Has(t, "the list", unhandled(0), fmt.Sprint(standin.Repo, "#", issue), "commented by writer (not told yet)", "403")
	expect.Has(t, "the status", exits(t, 0, w.Env, "status", "--json"), `"runs": []`, `"what": "commented"`, `"by": "writer"`)
	_, metrics := rig.FetchPage(t, "http://"+w.Address+"/metrics")
	expect.Has(t, "the metrics", metrics, "sluice_events_unhandled 1")
	refuse()
	id := setAsideAs.FindStringSubmatch(w.AwaitComment(issue, "@writer", "has had no effect").Body)[1]
	expect.Has(t, "a wrong id", unhandled(1, "replay", id, "none"), `"none"`, "nothing was done")
	unhandled(0, "replay", id)
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Working")
	rig.Eventually(t, "a thumbs-up", func() bool { return w.ThumbedUp(submit) })
	expect.Has(t, "the list after the replay", unhandled(0), "Nothing is set aside")

	// The outcome of the task's job comes in a form that cannot be read.
	task := expect.Must[*state.Issue](t)(store.ReadIssue(t.Context(), q, w.GitHub.RepoID, issue)).Latest().Tasks[0]
	garbled := fmt.Sprintf(`{"event": {"is": "work-done", "data": {"subject": {"run": "1", "task": 1}, "job": %d, "changes": 7}}}`, task.Job().Job)
	expect.NoError(t, q.Post(t.Context(), queue.Message{To: webhooks.Mailbox(w.GitHub.RepoID, issue), Body: []byte(garbled)}))
	wearOut(w, client, issue)
	id = setAsideAs.FindStringSubmatch(w.AwaitComment(pull, "On hold", "an error in Sluice", "/continue").Body)[1]
	w.App.Stop()
	expect.Has(t, "the list of a server that is stopped", unhandled(0), id, "work-done")
	unhandled(0, "drop", id)
	w.Serve()
	rig.Eventually(t, "the outcome to be dropped", func() bool { return strings.Contains(unhandled(0), "Nothing is set aside") })
}
