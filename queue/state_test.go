package queue_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

// The state swings between nothing and 100 fields, so that it is packed and unpacked on the way.
func TestAStateOfAnySizeReadsBackAsItWasChanged(t *testing.T) {
	t.Parallel()
	server, random := queuetest.Start(t), rand.New(rand.NewPCG(1, 2))
	q := open(t, server.URL, endless)
	o, want := newOffice(t, q), map[string][]byte{}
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
		o.commit(change)
		got, err := q.State(t.Context(), "office")
		must(t, err)
		equal(t, got, want)
		boxes, err := q.Mailboxes(t.Context(), "office")
		must(t, err)
		equal(t, len(boxes), min(size, 1))
	}
}

func TestASmallStateIsCompressed(t *testing.T) {
	t.Parallel()
	server, state := queuetest.Start(t), map[string][]byte{}
	for n := range 10 {
		state[fmt.Sprint("task/", n)] = []byte(strings.Repeat(`{"state":"review"}`, 50))
	}
	newOffice(t, open(t, server.URL, endless)).commit(queue.Change{Set: state})
	if size := server.Client().MemoryUsage(t.Context(), "sluice:1:state:box:office").Val(); size == 0 || size > 900 {
		t.Errorf("9,000 bytes take %d in Redis", size)
	}
}
