package migrate

import (
	"testing"

	"sluice/queue"
	"sluice/runner/board"
	"sluice/runner/store"
)

// checkOnBoard checks that the board takes in each of a migrated issue's runs, and only once.
func checkOnBoard(t *testing.T, d dump, fields map[string][]byte) {
	issue, err := store.LoadIssue(fields)
	if err != nil {
		return // compareWithToday tells of it
	}
	first, second := queue.Change{Set: map[string][]byte{}}, queue.Change{Set: map[string][]byte{}}
	board.Adopt(&first, issue, fields)
	listed := map[string]bool{}
	for _, entry := range first.List {
		listed[entry.Field] = true
		equal(t, d.name+": whether a card has its time", entry.At.IsZero(), false)
	}
	equal(t, d.name+": the runs on the board", len(listed), len(issue.Runs))
	board.Adopt(&second, issue, first.Set)
	equal(t, d.name+": what is counted again", len(second.Add), 0)
}
