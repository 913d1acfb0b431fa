package jobs_test

import (
	"fmt"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestAnApproverAllowsARefusedHost(t *testing.T) {
	listed, unlisted := rig.NewRecorder(t), rig.NewRecorder(t)
	w := rig.Start(t, rig.Options{Settings: rig.Object{"sandbox": rig.Object{"privateHosts": []string{listed.Address}}}})
	fetching := func(from *rig.Recorder) int {
		pull := w.Delivery(w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: %q}]", rig.ViaProxy+from.Address+"/file > got.txt")))
		w.AwaitComment(pull, "On hold: check-failed", "/allow "+from.Address)
		return pull
	}
	pull := fetching(listed)
	w.Command(pull, "/allow http://"+listed.Address+"/file")
	w.AwaitCheck(pull, "Accepted")
	expect.Equal(t, "the requests", listed.Requests(), []string{"GET /file"})

	pull = fetching(unlisted)
	held := w.AwaitCheck(pull, "On hold")
	w.Command(pull, "/allow "+unlisted.Address)
	expect.Lacks(t, "the second hold", w.AwaitNewCheck(pull, held, "On hold").Summary, "/allow")
	expect.Equal(t, "the requests to a private address", unlisted.Requests(), nil)
}
