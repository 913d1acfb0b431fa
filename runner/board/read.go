package board

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Counts is the whole server's load on people.
type Counts struct {
	Live    map[state.Phase]int // runs, for each phase but the last
	Awaited int                 // people and teams for whom some run waits
}

// Count makes two small reads, however many runs there are.
func Count(ctx context.Context, q *queue.Queue) (Counts, error) {
	phases, err := q.Numbers(ctx, phaseTable)
	if err != nil {
		return Counts{}, err
	}
	awaited, err := q.Numbers(ctx, awaitedTable)
	counts := Counts{Live: map[state.Phase]int{}, Awaited: len(awaited)}
	for _, phase := range lists.Without(Phases, state.PhaseDone) {
		counts.Live[phase] = int(phases[string(phase)])
	}
	return counts, err
}

// Repos lists the repositories that have had a run, by name.
func Repos(ctx context.Context, q *queue.Queue) (repos []workflow.Repo, err error) {
	fields, err := q.Table(ctx, repoTable)
	for _, field := range fields {
		repo, err := store.Decode[workflow.Repo]([]byte(field))
		if err != nil {
			return nil, fmt.Errorf("reading the board's repositories: %w", err)
		}
		repos = append(repos, repo)
	}
	slices.SortFunc(repos, func(a, b workflow.Repo) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
	})
	return repos, err
}

// Query says which cards to read.
type Query struct {
	Repos []workflow.Repo
	Most  int // cards in a list; zero for all
}

// List is the first cards of some kind.
type List struct {
	Cards []Card
	Total int
}

// InPhase lists the runs in a phase: the oldest first, or the newest of those that are done.
// With a person, it lists only those that they own or that wait for them.
func (query Query) InPhase(ctx context.Context, q *queue.Queue, phase state.Phase, person string) (List, error) {
	indexes := lists.Map(query.Repos, func(repo workflow.Repo) queue.Index { return phaseIndex(repo.ID, phase, person) })
	return query.read(ctx, q, indexes, phase == state.PhaseDone)
}

// WaitingFor lists the runs that wait for any of the people or teams, the longest wait first.
func (query Query) WaitingFor(ctx context.Context, q *queue.Queue, names []string) (List, error) {
	var indexes []queue.Index
	for _, repo := range query.Repos {
		indexes = append(indexes, lists.Map(names, func(name string) queue.Index { return waitIndex(repo.ID, name) })...)
	}
	return query.read(ctx, q, indexes, false)
}

func (query Query) read(ctx context.Context, q *queue.Queue, indexes []queue.Index, newest bool) (List, error) {
	listings, err := q.List(ctx, lists.Map(indexes, func(index queue.Index) queue.Range {
		return queue.Range{Index: index, Most: query.Most, Newest: newest}
	}))
	if err != nil {
		return List{}, err
	}
	entries, total := merge(listings, newest)
	entries = lists.First(entries, cmp.Or(query.Most, len(entries)))
	values, err := q.Fields(ctx, entries)
	list := List{Total: total}
	for n, value := range values {
		card, err := query.card(entries[n], value)
		if err != nil {
			return List{}, fmt.Errorf("reading a card of %s: %w", entries[n].Mailbox, err)
		}
		list.Cards = append(list.Cards, card)
	}
	return list, err
}

// merge puts the listings in one order. A run can wait for a person and for their team, and counts once as far as it is listed.
func merge(listings []queue.Listing, newest bool) (entries []queue.Listed, total int) {
	for _, listing := range listings {
		entries, total = append(entries, listing.Entries...), total+listing.Total
	}
	slices.SortStableFunc(entries, func(a, b queue.Listed) int {
		if newest {
			a, b = b, a
		}
		return a.At.Compare(b.At)
	})
	seen := map[queue.Listed]bool{}
	distinct := lists.Keep(entries, func(entry queue.Listed) bool {
		entry.At = time.Time{}
		first := !seen[entry]
		seen[entry] = true
		return first
	})
	return distinct, total - len(entries) + len(distinct)
}

func (query Query) card(entry queue.Listed, value []byte) (Card, error) {
	card, err := store.Decode[Card](value)
	if err != nil {
		return card, err
	}
	card.Run = strings.TrimPrefix(entry.Field, cardFields)
	if _, err := fmt.Sscanf(string(entry.Mailbox), store.Threads+"%d/%d", &card.Repo.ID, &card.Issue); err != nil {
		return card, err
	}
	card.Repo = query.Repos[slices.IndexFunc(query.Repos, func(repo workflow.Repo) bool { return repo.ID == card.Repo.ID })]
	return card, nil
}

// Detail is all that a run's page shows.
type Detail struct {
	Card  Card
	Issue *state.Issue
	Run   *state.Run
	Spans []Span
}

// During is how long at least one task, or the workflow, has had that activity.
func (d Detail) During(activity Activity) (total time.Duration) {
	var end time.Time
	spans := lists.Keep(d.Spans, func(span Span) bool { return span.Activity == activity })
	slices.SortFunc(spans, func(a, b Span) int { return a.From.Compare(b.From) })
	for _, span := range spans {
		if span.To.After(end) {
			total, end = total+min(span.To.Sub(span.From), span.To.Sub(end)), span.To
		}
	}
	return total
}

// ReadRun reads one run. It reports false if the board has none of that name.
func ReadRun(ctx context.Context, q *queue.Queue, repoID int64, name string, now time.Time) (Detail, bool, error) {
	fields, err := q.State(ctx, webhooks.Mailbox(repoID, state.IssueOfRun(name)))
	if err != nil || fields[cardFields+name] == nil {
		return Detail{}, false, err
	}
	issue, err := store.LoadIssue(fields)
	if err != nil {
		return Detail{}, false, err
	}
	card, err := store.Decode[Card](fields[cardFields+name])
	card.Repo, card.Issue, card.Run = issue.Repo, issue.Number, name
	run := issue.Run(name)
	return Detail{card, issue, run, timeline{run.Submission.At, fields[timelineFields+name]}.spans(now)}, true, err
}
