//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"sluice/rig"
	"sluice/runner/agent/scripted"
)

const (
	gates     = 5
	taskTime  = 4 * time.Second
	lookEvery = 30 * time.Second
	stays     = 2 * time.Second
)

var droppedDollar = regexp.MustCompile(`dropped work ahead: [^)]*\$1\.00\)`)

// sitting is what a reviewer has seen of one workflow.
type sitting struct {
	issue int
	took  time.Duration
	waits []time.Duration // from an accept to the next gate
}

// TestAhead runs its three workflows side by side, since they mostly sleep.
func TestAhead(t *testing.T) {
	puppet := rig.Object{"command": []string{rig.Puppet}, "state": []string{scripted.State}, "reports": []string{"usd"}}
	w := start(t, rig.Options{Settings: rig.Object{"agents": rig.Object{"puppet": puppet}}})
	var plain, ahead, changed sitting
	done := make(chan bool)
	for n, review := range []func(){
		func() { plain = w.review(false, "") },
		func() { ahead = w.review(true, "") },
		func() { changed = w.review(true, "/request-changes @sh echo more >> step1.txt") },
	} {
		time.AfterFunc(time.Duration(n)*lookEvery/3, func() {
			defer func() { done <- true }()
			review()
		})
	}
	for range 3 {
		<-done
	}
	r := ratio(ahead.took, plain.took)
	row("Five gated 4 s tasks, with workAhead", ms(ahead.took), "without "+ms(plain.took), times(r), "a third or less", r <= 1.0/3)
	r = ratio(median(ahead.waits), taskTime)
	row("/accept to the next gate", ms(median(ahead.waits)), "slowest "+ms(slices.Max(ahead.waits)), times(r), "0.1x or less", r <= 0.1)
	dropped := len(droppedDollar.FindAllString(w.AwaitStatus(changed.issue, "ready to merge", "dropped work ahead"), -1))
	fmt.Printf("A change request at the first gate drops %d of %d tasks' work, and the workflow takes %s\n", dropped, gates, ms(changed.took))
}

// review submits a chain of gated tasks that cost a dollar each. It looks in at fixed times, and accepts all
// that is there or comes while it stays. At its first look it says objection instead, if there is one.
func (w *world) review(ahead bool, objection string) sitting {
	yaml := fmt.Sprintf("queue: none\ntaskAutoAccepted: none\nworkAhead: %t\ntasks:\n", ahead)
	for id, after := 1, ""; id <= gates; id, after = id+1, fmt.Sprint(id) {
		yaml += fmt.Sprintf(`- {id: %d, title: Step, dependencies: [%s], prompt: "@sh sleep %.0f; echo $$ > step%[1]d.txt\n@spend 1000 1"}`+"\n",
			id, after, taskTime.Seconds())
	}
	submitted, looks := time.Now(), time.NewTicker(lookEvery)
	defer looks.Stop()
	s := sitting{issue: w.Submit(yaml)}
	pull := w.awaitGate(s.issue, 1)
	if <-looks.C; objection != "" {
		w.Comment(pull, objection)
		<-looks.C
	}
	for task := 2; task <= gates; task++ {
		accepted := time.Now()
		w.Comment(pull, "/accept")
		pull = w.awaitGate(s.issue, task)
		if s.waits = append(s.waits, time.Since(accepted)); time.Since(accepted) > stays {
			<-looks.C
		}
	}
	w.Comment(pull, "/accept")
	s.took = w.awaitDone(s.issue).at.Sub(submitted)
	return s
}
