package e2e

import (
	"fmt"
	"testing"

	"sluice/rig"
)

func TestAnApproverAllowsARefusedHost(t *testing.T) {
	listed, unlisted := newWitness(t), newWitness(t)
	w := start(t, rig.Options{Settings: rig.Object{"sandbox": rig.Object{"privateHosts": []string{listed.address}}}})
	fetching := func(from *witness) int {
		pull := w.Delivery(w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: %q}]", viaProxy+from.address+"/file > got.txt")))
		w.AwaitComment(pull, "On hold: check-failed", "/allow "+from.address)
		return pull
	}
	pull := fetching(listed)
	w.Command(pull, "/allow http://"+listed.address+"/file")
	w.AwaitCheck(pull, "Accepted")
	equal(t, "the requests", listed.kinds(), []string{"GET /file"})

	pull = fetching(unlisted)
	held := w.AwaitCheck(pull, "On hold")
	w.Command(pull, "/allow "+unlisted.address)
	lacks(t, "the second hold", w.AwaitNewCheck(pull, held, "On hold").Summary, "/allow")
	equal(t, "the requests to a private address", unlisted.kinds(), nil)
}
