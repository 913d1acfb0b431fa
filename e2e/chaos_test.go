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
	chaosWorkflows = flag.Int("chaos.workflows", len(stories), "workflows in the chaos test")
	chaosKills     = flag.Int("chaos.kills", 3, "how often it kills a replica")
	chaosFreezes   = flag.Int("chaos.freezes", 1, "how often it freezes them all past their leases")
	chaosSpells    = flag.Int("chaos.spells", 1, "how often GitHub answers only 403 for a while")
	chaosSeed      = flag.Uint64("chaos.seed", 1, "the seed for which fault comes after which move")
)

const (
	chaosReplicas = 3
	plotsAtOnce   = 10
)

func TestChaosEndsAsACalmRunDoes(t *testing.T) {
	t.Parallel()
	var calm []string
	if t.Run("calm", func(t *testing.T) { calm = newCluster(t).tell(func() {}) }) {
		t.Run("chaos", func(t *testing.T) {
			c := newCluster(t)
			got := c.tell(c.havoc())
			expect.Equal(t, "what is on GitHub, against the calm run", got, calm)
			t.Logf("seed %d: %d facts compared; %d requests, of which %d failed and %d were forbidden; %d sweeps recovered webhooks; %d freezes; %d leases lost; %d twins deleted",
				*chaosSeed, len(calm), c.CountCalls(), countAnswers(c.World, 502), countAnswers(c.World, 403), c.logged("recovered missed webhooks"), c.freezes, c.logged("the lease was lost, so"), c.twins())
		})
	}
}

// cluster is replicas on one Redis and one blob store, and the plots that they work on.
type cluster struct {
	*rig.World
	t        *testing.T
	redis    *queuetest.Server
	replicas [chaosReplicas]*replica
	started  []*rig.Process
	plots    []*plot
	client   *redis.Client
	freezes  int
}

type replica struct {
	*rig.Process
	dataDir, address string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, redis: queuetest.Start(t)}
	c.client = c.redis.Client()
	c.World = rig.New(t, rig.Options{NoApp: true, Files: storyFiles, Env: []string{
		"REDIS_URL=" + c.redis.URL, "SLUICE_BLOB_URL=file://" + t.TempDir(), "SLUICE_PUBLIC_URL=https://sluice.invalid",
		"SLUICE_SWEEP_EVERY=1s", fmt.Sprintf("SLUICE_RECONCILE_EVERY=%ds", 5+*chaosWorkflows/2),
	}})
	for n := range c.replicas {
		c.replicas[n] = &replica{dataDir: ownDataDir(t)}
		c.boot(c.replicas[n])
	}
	c.plots = openPlots(c.World, *chaosWorkflows)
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

// twins counts the comments that Sluice has deleted, which in these stories can only be doubles.
func (c *cluster) twins() int { return c.CountCalls("DELETE", "/issues/comments/") }

// tell plays every plot to its end, with a call of between after each move, and returns the ending.
func (c *cluster) tell(between func()) []string {
	for live := slices.Clone(c.plots); len(live) > 0; {
		rig.Eventually(c.t, fmt.Sprintf("anything to do on #%d and the issues after it", live[0].issue), func() (moved bool) {
			for _, p := range live[:min(plotsAtOnce, len(live))] {
				if p.left[0](p) {
					p.left, moved = p.left[1:], true
					between()
				}
			}
			return moved
		})
		live = slices.DeleteFunc(live, func(p *plot) bool { return len(p.left) == 0 })
	}
	c.settle()
	return ending(c.World, c.plots)
}

// settle ends the faults, and waits until Sluice has heard everything and has nothing left to do.
func (c *cluster) settle() {
	c.SetFaults(standin.Faults{})
	for range 2 { // the first sweep may have begun before the last delivery failed
		sweeps := c.CountCalls("/app/hook/deliveries")
		rig.Eventually(c.t, "Sluice to be idle after a sweep", func() bool { return c.CountCalls("/app/hook/deliveries") > sweeps && c.idle() })
	}
}

// idle reports whether no box or job is being worked on, or waits for that.
func (c *cluster) idle() bool {
	turns, err := c.client.Keys(c.t.Context(), "sluice:2:lease:*").Result()
	return err == nil && len(turns) == 0
}

// havoc returns what happens after each move. Blows are dealt by the count of moves, not by the
// clock, so that on any machine they fall on work in progress.
func (c *cluster) havoc() func() {
	random, moves, freezesDue := rand.New(rand.NewPCG(*chaosSeed, 0)), 0, 0
	for _, p := range c.plots {
		moves += len(p.left)
	}
	blows := make([][]func(), moves)
	deal := func(count, from, to int, blow func()) {
		for range count {
			at := from + random.IntN(to-from)
			blows[at] = append(blows[at], blow)
		}
	}
	deal(*chaosKills, 0, moves*9/10, func() {
		r, requests := c.replicas[random.IntN(chaosReplicas)], c.CountCalls("/repos/")+1+random.IntN(6)
		within(2*time.Second, func() bool { return c.CountCalls("/repos/") >= requests })
		r.Kill()
		c.boot(r)
	})
	deal(1, moves/4, moves/2, c.redis.Restart)
	// Only a frozen replica may leave a twin for the reconcile to delete, so freezes come later.
	deal(1, moves/2, moves/2+1, func() { expect.Equal(c.t, "the comments that were posted twice", c.twins(), 0) })
	for n := range *chaosFreezes {
		at := moves/2 + n*moves/3 / *chaosFreezes
		deal(1, at, at+1, func() { freezesDue++ })
	}

	faults := standin.Faults{DuplicateWebhooks: true, ShuffleWebhooks: true, ErrorRate: 0.1}
	weather := func(drop bool) {
		faults.DropWebhooks = drop
		expect.NoError(c.t, c.GitHub.SetFaults(faults))
	}
	deal(*chaosSpells, 0, moves*9/10, func() { c.forbid(faults, 4+random.IntN(20)) })
	for _, p := range c.plots {
		p.unheard = func(act func()) {
			weather(true)
			act()
			c.AwaitWebhooks()
			weather(false)
		}
	}
	weather(false)
	return func() {
		for _, blow := range blows[0] {
			blow()
		}
		if blows = blows[1:]; freezesDue > 0 && c.freeze() {
			freezesDue--
		}
		c.route(c.replicas[random.IntN(chaosReplicas)])
		weather(random.IntN(4) == 0)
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
	for _, turn := range c.client.Keys(ctx, "sluice:2:lease:job:*").Val() {
		fields, notes := c.client.HGetAll(ctx, turn).Val(), strings.Replace(turn, ":lease:", ":state:", 1)
		if strings.HasSuffix(fields["stream"], string(store.AgentLane)) && fields["holder"] != "" && c.client.Exists(ctx, notes).Val() == 0 {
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
