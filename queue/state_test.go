package queue_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestAStateOfAnySizeReadsBackAsItWasChanged(t *testing.T) {
	t.Parallel()
	server, random := queuetest.Start(t), rand.New(rand.NewPCG(1, 2))
	q := open(t, server.URL, endless)
	d, want := newDriver(t, q), map[string][]byte{}
	for _, size := range []int{1, 2, 64, 64, 65, 65, 64, 63, 100, 3, 70, 0, 5, 1, 0, 100, 0} {
		change := queue.Change{Set: map[string][]byte{}}
		for n := range 100 {
			if field := fmt.Sprint("field/", n); n >= size {
				change.Delete = append(change.Delete, field)
				delete(want, field)
			} else if want[field] == nil || random.IntN(4) == 0 {
				change.Set[field] = fmt.Appendf(nil, "%d\x00\xff", random.Int())
			}
		}
		maps.Copy(want, change.Set)
		d.commit(change)
		got, err := q.State(t.Context(), "driver")
		must(t, err)
		equal(t, got, want)
		mailboxes, err := q.Mailboxes(t.Context(), "driver")
		must(t, err)
		equal(t, len(mailboxes), min(size, 1))
	}
}

func TestAnOperatorReadsAStateFieldByField(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	newDriver(t, open(t, server.URL, endless)).commit(queue.Change{Set: map[string][]byte{"a": []byte(`{"n":1}`), "b": []byte("2")}})
	equal(t, server.Client().HGetAll(t.Context(), "sluice:2:state:mailbox:driver").Val(), map[string]string{"a": `{"n":1}`, "b": "2"})
}
