package board

import (
	"slices"
	"testing"
	"time"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/queue"
	"sluice/workflow"
)

var began = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func after(seconds int) time.Time { return began.Add(time.Duration(seconds) * time.Second) }

func TestTimeInWhichTasksOverlapCountsOnce(t *testing.T) {
	line := timeline{began, []byte("1 w 0\n2 w 2000\n3 w 3000\n3 - 4000\n1 p 5000\n2 - 8000\n1 w 20000\n1 - 21000\n0 p 21000\n")}
	run := Detail{Spans: line.spans(after(30))}
	if got, want := run.Spans[len(run.Spans)-1], (Span{0, Waiting, after(21), after(30)}); got != want {
		t.Errorf("what goes on is %v, want %v", got, want)
	}
	if work, wait := run.During(Working), run.During(Waiting); work != 9*time.Second || wait != 24*time.Second {
		t.Errorf("got %v of work and %v of waiting, want 9s and 24s", work, wait)
	}
}

func TestEachPersonSeesTheirOwnOldestWait(t *testing.T) {
	ann, team := []string{"Ann"}, []string{"bob", "org/web"}
	card := Card{Tasks: 3, Waits: oldestWaits(
		[]view.Wait{{Task: 1, For: ann}, {Task: 2, For: team}, {Task: 3, For: ann}},
		map[workflow.TaskID]mark{1: {Waiting, after(30)}, 2: {Waiting, after(20)}, 3: {Waiting, after(10)}},
	)}
	for name, want := range map[string]string{"ann": "task 3 and 1 more", "org/web": "task 2", Anybody: "task 3 and 1 more", "carl": ""} {
		if wait, _ := card.WaitFor([]string{name}); card.Where(wait) != want {
			t.Errorf("%q is awaited at %q, want %q", name, card.Where(wait), want)
		}
	}
}

func TestARunThatWaitsForAPersonAndTheirTeamIsListedOnce(t *testing.T) {
	entry := func(field string, seconds int) queue.Listed { return queue.Listed{Field: field, At: after(seconds)} }
	entries, total := merge([]queue.Listing{
		{Entries: []queue.Listed{entry("b", 2), entry("a", 3)}, Total: 7},
		{Entries: []queue.Listed{entry("a", 1), entry("c", 4)}, Total: 2},
	}, false)
	if got := lists.Map(entries, func(e queue.Listed) string { return e.Field }); !slices.Equal(got, []string{"a", "b", "c"}) || total != 8 {
		t.Errorf("got %v of %d, want a, b and c of 8", got, total)
	}
}
