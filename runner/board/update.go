package board

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/spend"
	"sluice/runner/store"
	"sluice/workflow/state"
)

// An issue's mailbox has these fields for each run.
const cardFields, timelineFields = "card/", "timeline/"

const (
	repoTable    queue.Table = "board/repositories" // each one's names, by its id
	phaseTable   queue.Table = "board/phases"       // how many runs are in each
	awaitedTable queue.Table = "board/awaited"      // how many runs wait for each person or team
)

// Anybody stands for a person's name, and matches every run.
const Anybody = ""

// phaseIndex lists a repository's runs in one phase: all, or those that a person owns or is awaited in.
func phaseIndex(repo int64, phase state.Phase, person string) queue.Index {
	return queue.Index(fmt.Sprintf("%d/%s/@%s", repo, phase, strings.ToLower(person)))
}

// waitIndex lists a repository's runs that wait for a person or a team.
func waitIndex(repo int64, name string) queue.Index { return phaseIndex(repo, "waits", name) }

// Update adds to a change what the board needs to know of the issue's new state. stored is the state before it.
func Update(change *queue.Change, issue *state.Issue, stored map[string][]byte, now time.Time) {
	for _, run := range issue.Runs {
		writer{change, issue, stored}.write(run, func(*state.Task) time.Time { return now })
	}
}

// Adopt puts the runs on the board that were stored without a card, and counts what they have cost.
// Call it before any event, whose own cost would be counted twice otherwise.
func Adopt(change *queue.Change, issue *state.Issue, stored map[string][]byte) {
	w := writer{change, issue, stored}
	for _, run := range issue.Runs {
		if w.field(cardFields+run.Name) != nil {
			continue
		}
		lastChange := func(t *state.Task) time.Time { // as nearly as the state tells
			if t == nil {
				return cmp.Or(run.EndedAt, run.GateAt, run.Integration.Head.At, run.Submission.At)
			}
			return cmp.Or(t.Work.Head.At, run.Submission.At)
		}
		w.write(run, lastChange)
		for _, t := range run.Tasks {
			change.Add = append(change.Add, spend.OfTask(issue.Repo.ID, run, t, lastChange(t)).Additions()...)
		}
	}
}

type writer struct {
	change *queue.Change
	issue  *state.Issue
	stored map[string][]byte
}

// field reads the state as the change would leave it.
func (w writer) field(name string) []byte {
	if value, set := w.change.Set[name]; set {
		return value
	}
	return w.stored[name]
}

func (w writer) set(name string, value []byte) (changed bool) {
	if changed = !bytes.Equal(w.field(name), value); changed {
		w.change.Set[name] = value
	}
	return changed
}

// write brings a run's timeline and card up to date. since tells when a task, or with nil the run, came to its state.
func (w writer) write(run *state.Run, since func(*state.Task) time.Time) {
	repo, change := w.issue.Repo, w.change
	change.Put = append(change.Put, queue.Cell{Table: repoTable, Field: fmt.Sprint(repo.ID), Value: store.Encode(repo)})

	waits, line := view.Waits(w.issue, run), timeline{run.Submission.At, w.field(timelineFields + run.Name)}
	latest := line.extend(run, waits, since)
	w.set(timelineFields+run.Name, line.lines)

	last, _ := store.Decode[Card](w.field(cardFields + run.Name)) // a card that can't be read must not stop its run
	last.Repo, last.Run = repo, run.Name
	card := cardOf(w.issue, run, waits, latest, last, since(nil).UTC().Truncate(time.Millisecond))
	if !w.set(cardFields+run.Name, store.Encode(card)) {
		return
	}
	if last.Phase != "" {
		change.Unlist, change.Add = append(change.Unlist, last.entries()...), append(change.Add, last.counts(-1)...)
	}
	change.List, change.Add = append(change.List, card.entries()...), append(change.Add, card.counts(1)...)
	if card.Ending == Merged && last.Ending != Merged {
		merged := spend.Deliveries{At: since(nil), Repo: repo.ID, Person: card.Owner, Rounds: card.Rounds, Count: 1}
		change.Add = append(change.Add, merged.Addition())
	}
}

func (c Card) entries() (entries []queue.Entry) {
	for _, person := range slices.Concat([]string{Anybody, c.Owner}, c.Awaited()) {
		entries = append(entries, queue.Entry{Index: phaseIndex(c.Repo.ID, c.Phase, person), Field: cardFields + c.Run, At: c.Since})
	}
	if len(c.Waits) > 0 {
		entries = append(entries, queue.Entry{Index: waitIndex(c.Repo.ID, Anybody), Field: cardFields + c.Run, At: c.Since})
	}
	for _, name := range c.Awaited() {
		wait, _ := c.WaitFor([]string{name})
		entries = append(entries, queue.Entry{Index: waitIndex(c.Repo.ID, name), Field: cardFields + c.Run, At: wait.Since})
	}
	return entries
}

func (c Card) counts(amount int64) []queue.Addition {
	counts := []queue.Addition{{Table: phaseTable, Field: string(c.Phase), Amount: amount}}
	for _, name := range c.Awaited() {
		counts = append(counts, queue.Addition{Table: awaitedTable, Field: name, Amount: amount})
	}
	return counts
}
