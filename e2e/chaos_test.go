package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/store"
	"sluice/standin"
)

// The defaults are the short form. `make chaos` gives the full one.
var (
	chaosWorkflows = flag.Int("chaos.workflows", len(scenarios), "workflows in the chaos test")
	chaosKills     = flag.Int("chaos.kills", 3, "how often it kills a replica")
	chaosFreezes   = flag.Int("chaos.freezes", 1, "how often it freezes them all past their leases")
	chaosSpells    = flag.Int("chaos.spells", 1, "how often GitHub answers only 403 for a while")
	chaosSeed      = flag.Uint64("chaos.seed", 1, "the seed for which fault comes after which action")
)

const (
	chaosReplicas   = 3
	instancesAtOnce = 10
)

// Only the chaotic run works ahead, so that has to change nothing either.
func TestChaosEndsAsACalmRunDoes(t *testing.T) {
	t.Parallel()
	var calm []string
	if t.Run("calm", func(t *testing.T) { calm = newCluster(t, rig.Options{NoRace: true}, false).play(func() {}) }) {
		t.Run("chaos", func(t *testing.T) {
			c := newCluster(t, rig.Options{}, true)
			got := c.play(c.scheduleFaults())
			expect.Equal(t, "what is on GitHub, against the calm run", got, calm)
			t.Logf("seed %d: %d facts compared; %d requests, of which %d failed and %d were forbidden; %d redeliveries recovered webhooks; %d freezes; %d leases lost; %d twins deleted",
				*chaosSeed, len(calm), c.CountCalls(), countAnswers(c.World, 502), countAnswers(c.World, 403), c.logged("recovered missed webhooks"), c.freezes, c.logged("the lease was lost, so"), c.twins())
		})
	}
}

// cluster is replicas on one Redis and one blob store, and the instances that they work on.
type cluster struct {
	*rig.World
	t         *testing.T
	redis     *queuetest.Server
	replicas  [chaosReplicas]*replica
	started   []*rig.Process
	instances []*instance
	client    *redis.Client
	freezes   int
}

type replica struct {
	*rig.Process
	dataDir, address string
}

func newCluster(t *testing.T, o rig.Options, ahead bool) *cluster {
	c := &cluster{t: t, redis: queuetest.Start(t)}
	c.client = c.redis.Client()
	o.NoApp, o.Files, o.Env = true, scenarioFiles, []string{
		"REDIS_URL=" + c.redis.URL, "SLUICE_BLOB_URL=file://" + t.TempDir(), "SLUICE_PUBLIC_URL=https://sluice.invalid",
		"SLUICE_WORKERS=32", // the puppet could not take up a turn that had to give up its worker
		"SLUICE_SWEEP_EVERY=1s", fmt.Sprintf("SLUICE_RECONCILE_EVERY=%ds", 5+*chaosWorkflows/2),
	}
	c.World = rig.New(t, o)
	for n := range c.replicas {
		c.replicas[n] = &replica{dataDir: ownDataDir(t)}
		c.boot(c.replicas[n])
	}
	c.instances = openInstances(c.World, *chaosWorkflows, ahead)
	return c
}

// boot starts a replica on its old data folder, and sends the webhooks there.
func (c *cluster) boot(r *replica) {
	r.address = rig.FreeAddress(c.t)
	r.Process = c.Serve(r.dataDir, "SLUICE_LISTEN="+r.address)
	c.started = append(c.started, r.Process)
	c.route(r)
}

func (c *cluster) route(r *replica) { c.GitHub.SetWebhookURL("http://" + r.address + "/webhooks") }

func (c *cluster) logged(text string) (count int) {
	for _, process := range c.started {
		count += strings.Count(process.Output(), text)
	}
	return count
}

// twins counts the comments that Sluice has deleted, which in these scenarios can only be doubles.
func (c *cluster) twins() int { return c.CountCalls("DELETE", "/issues/comments/") }

// play takes every instance to its end, with a call of between after each action, and returns the outcome.
func (c *cluster) play(between func()) []string {
	for live := slices.Clone(c.instances); len(live) > 0; {
		rig.Eventually(c.t, fmt.Sprintf("anything to do on #%d and the issues after it", live[0].issue), func() (acted bool) {
			for _, p := range live[:min(instancesAtOnce, len(live))] {
				if p.left[0](p) {
					p.left, acted = p.left[1:], true
					between()
				}
			}
			return acted
		})
		live = slices.DeleteFunc(live, func(p *instance) bool { return len(p.left) == 0 })
	}
	c.awaitIdle()
	return outcome(c.World, c.instances)
}

// awaitIdle ends the faults, and waits until Sluice has heard everything and has nothing left to do.
func (c *cluster) awaitIdle() {
	c.SetFaults(standin.Faults{})
	for range 2 { // the first redelivery may have begun before the last delivery failed
		listings := c.CountCalls("/app/hook/deliveries")
		rig.Eventually(c.t, "Sluice to be idle after a redelivery", func() bool { return c.CountCalls("/app/hook/deliveries") > listings && c.idle() })
	}
}

// idle reports whether no mailbox or job is being worked on, or waits for that.
func (c *cluster) idle() bool {
	leases, err := c.client.Keys(c.t.Context(), "sluice:2:lease:*").Result()
	return err == nil && len(leases) == 0
}

// scheduleFaults returns what happens after each action. Faults are scheduled by the count of actions,
// not by the clock, so that on any machine they fall on work in progress.
func (c *cluster) scheduleFaults() func() {
	random, actions, freezesDue := rand.New(rand.NewPCG(*chaosSeed, 0)), 0, 0
	for _, p := range c.instances {
		actions += len(p.left)
	}
	due := make([][]func(), actions)
	schedule := func(count, from, to int, fault func()) {
		for range count {
			at := from + random.IntN(to-from)
			due[at] = append(due[at], fault)
		}
	}
	schedule(*chaosKills, 0, actions*9/10, func() {
		r, requests := c.replicas[random.IntN(chaosReplicas)], c.CountCalls("/repos/")+1+random.IntN(6)
		within(2*time.Second, func() bool { return c.CountCalls("/repos/") >= requests })
		r.Kill()
		c.boot(r)
	})
	schedule(1, actions/4, actions/2, c.redis.Restart)
	// Only a frozen replica may leave a twin for the reconcile to delete, so freezes come later.
	schedule(1, actions/2, actions/2+1, func() { expect.Equal(c.t, "the comments that were posted twice", c.twins(), 0) })
	for n := range *chaosFreezes {
		at := actions/2 + n*actions/3 / *chaosFreezes
		schedule(1, at, at+1, func() { freezesDue++ })
	}

	faults := standin.Faults{DuplicateWebhooks: true, ShuffleWebhooks: true, ErrorRate: 0.1, LagMs: 500}
	dropWebhooks := func(drop bool) {
		faults.DropWebhooks = drop
		expect.NoError(c.t, c.GitHub.SetFaults(faults))
	}
	schedule(*chaosSpells, 0, actions*9/10, func() { c.forbid(faults, 4+random.IntN(20)) })
	for _, p := range c.instances {
		p.withoutWebhooks = func(act func()) {
			dropWebhooks(true)
			act()
			c.AwaitWebhooks()
			dropWebhooks(false)
		}
	}
	dropWebhooks(false)
	return func() {
		for _, fault := range due[0] {
			fault()
		}
		if due = due[1:]; freezesDue > 0 && c.freeze() {
			freezesDue--
		}
		c.route(c.replicas[random.IntN(chaosReplicas)])
		dropWebhooks(random.IntN(4) == 0)
	}
}

// forbid answers 403 to everything until it has met so many requests, or none come.
func (c *cluster) forbid(faults standin.Faults, requests int) {
	faults.Forbidden = true
	expect.NoError(c.t, c.GitHub.SetFaults(faults))
	requests += countAnswers(c.World, 403)
	within(3*time.Second, func() bool { return countAnswers(c.World, 403) >= requests })
	faults.Forbidden = false
	expect.NoError(c.t, c.GitHub.SetFaults(faults))
}

// within looks out for a moment that need not come.
func within(patience time.Duration, moment func() bool) bool {
	for limit := time.Now().Add(patience); time.Now().Before(limit); time.Sleep(5 * time.Millisecond) {
		if moment() {
			return true
		}
	}
	return false
}

// rounds lists the workers that hold a task's round and have yet to record its push.
func (c *cluster) rounds() (holders []string) {
	ctx := c.t.Context()
	for _, lease := range c.client.Keys(ctx, "sluice:2:lease:job:*").Val() {
		fields, checkpoints := c.client.HGetAll(ctx, lease).Val(), strings.Replace(lease, ":lease:", ":state:", 1)
		if strings.HasSuffix(fields["stream"], string(store.AgentLane)) && fields["holder"] != "" && c.client.Exists(ctx, checkpoints).Val() == 0 {
			holders = append(holders, fields["holder"])
		}
	}
	return holders
}

func (c *cluster) signal(signal syscall.Signal) {
	for _, r := range c.replicas {
		expect.NoError(c.t, r.Process.Process.Signal(signal))
	}
}

// freeze stops every replica as a round begins, until a spare one has done all their work. They
// wake believing that it is still theirs. It reports false if no round begins.
func (c *cluster) freeze() bool {
	old := c.rounds() // these may be a dead replica's
	begun := func() bool {
		return slices.ContainsFunc(c.rounds(), func(holder string) bool { return !slices.Contains(old, holder) })
	}
	if !within(5*time.Second, begun) {
		return false
	}
	c.signal(syscall.SIGSTOP)
	defer c.signal(syscall.SIGCONT)
	if !begun() {
		return false
	}
	c.freezes++
	spare := &replica{dataDir: ownDataDir(c.t)}
	c.boot(spare)
	rig.Eventually(c.t, "the spare replica to finish the work of the frozen ones", c.idle)
	spare.Stop()
	const lost = `the lease was lost, so another worker goes on" unit=job:`
	before := c.logged(lost)
	c.signal(syscall.SIGCONT)
	within(10*time.Second, func() bool { return c.logged(lost) > before }) // or else the round has time to do its harm
	return true
}

// countAnswers counts the App's requests that got the status.
func countAnswers(w *rig.World, status int) int {
	return len(slices.DeleteFunc(w.GitHub.Calls(), func(call standin.Call) bool { return call.Status != status }))
}
