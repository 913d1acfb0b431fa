package recovery_test

import (
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

// onManagedRedis starts a world whose reconcile is too rare to find anything.
func onManagedRedis(t *testing.T, sweepEvery string) (*rig.World, *queuetest.Managed) {
	t.Parallel()
	redis := queuetest.StartManaged(t)
	return rig.New(t, rig.Options{NoApp: true, Cues: true, Env: []string{
		"REDIS_URL=" + redis.URL, "SLUICE_REDIS_MAY_LOSE=last-writes", "SLUICE_SWEEP_EVERY=" + sweepEvery, "SLUICE_RECONCILE_EVERY=1h",
	}}), redis
}

func TestWebhooksThatAFailOverLostAreRecoveredOnce(t *testing.T) {
	w, redis := onManagedRedis(t, "300ms")
	w.Serve("SLUICE_ROLES=web", "SLUICE_DATA_DIR="+t.TempDir())
	worker := w.Serve("SLUICE_ROLES=worker")
	pressed := w.SubmitGated("touch one")
	pull, check := w.AtGate(pressed, 0)
	w.Refused(pull, "/accept 7")
	worker.Stop() // So no process that wrote the sweep's record sees the fail-over.

	redis.StopCopying()
	w.Press(check, "Accept")
	submitted := w.Open("Lost", rig.YAMLBlock("queue: false\ntasks: [{id: 1, title: Two, run: touch two}]"))
	w.Comment(submitted, "/submit")
	w.AwaitWebhooks()
	redis.FailOver()

	w.Serve("SLUICE_ROLES=worker")
	w.Delivered(pressed)
	w.Delivered(submitted)
	expect.Equal(t, "the answers to a command that was not lost", len(w.Said(pull, "@writer", "task 7")), 1)
	expect.Has(t, "the log", w.App.Output(), "Redis has failed over")
}

func TestWorkThatAFailOverForgotIsNotRepeatedUnasked(t *testing.T) {
	w, redis := onManagedRedis(t, "300ms")
	w.Serve()
	git := w.Clone()
	changed, working := w.SubmitGated("echo 1 >> log"), w.SubmitGated("echo 1 >> log; "+rig.OnCue("round"))
	pull, check := w.AtGate(changed, 0)
	w.Cues.Await("round")

	redis.StopCopying()
	w.Command(pull, "/request-changes @sh echo 2 >> log")
	w.NextGate(pull, check)
	unknown := w.SubmitGated("touch new")
	w.AtGate(unknown, 0)
	head := w.Head(pull)
	w.AwaitNextSecond()
	redis.FailOver()

	w.AwaitComment(pull, "state-restored", "fail-over")
	w.AwaitComment(unknown, "this issue has had a run", "nothing was started again")
	expect.Equal(t, "the head of the run that had moved on", w.Head(pull), head)
	w.Cues.Give("round")
	w.AtGate(working, 0)
	expect.Equal(t, "the rounds of a task that worked throughout", git.Show(rig.IntegrationBranch(working), "log"), "1")
	w.AwaitNextSecond()
	check = w.Check(pull)
	w.Command(pull, "/continue")
	w.AwaitNewCheck(pull, check, "Review needed")
	w.Command(pull, "/accept")
	w.Delivered(changed)
	expect.Equal(t, "the rounds", git.Show(rig.IntegrationBranch(changed), "log"), "1\n2")
}

func TestAnAcceptDoesNotOvertakeAPressThatAFailOverLost(t *testing.T) {
	w, redis := onManagedRedis(t, "1h")
	w.Serve("SLUICE_ROLES=web", "SLUICE_DATA_DIR="+t.TempDir())
	worker := w.Serve("SLUICE_ROLES=worker")
	pull, check := w.AtGate(w.SubmitGated("touch one"), 0)
	worker.Stop()

	// The web replica goes on with the old master until after the worker's only sweep.
	redis.StopCopying()
	w.Serve("SLUICE_ROLES=worker", "REDIS_URL="+redis.ReplicaURL)
	w.Press(check, "Rework")
	w.AwaitNextSecond()
	redis.FailOver()
	w.Refused(pull, "/accept")
}
