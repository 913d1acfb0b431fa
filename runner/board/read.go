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

// Query says which cards of each repository make a list.
type Query struct {
	most    int // zero for all
	indexes func(repo int64) []queue.Index
	newest  bool
}

// InPhase asks for the runs in a phase: the oldest first, or the newest of those that are done.
// With a person, it asks only for those that they own or that wait for them.
func InPhase(phase state.Phase, person string, most int) Query {
	return Query{most, func(repo int64) []queue.Index { return []queue.Index{phaseIndex(repo, phase, person)} }, phase == state.PhaseDone}
}

// WaitingFor asks for the runs that wait for any of the people or teams, the longest wait first.
func WaitingFor(names []string, most int) Query {
	return Query{most: most, indexes: func(repo int64) []queue.Index {
		return lists.Map(names, func(name string) queue.Index { return waitIndex(repo, name) })
	}}
}

// List is the answer to a [Query].
type List struct {
	Cards []Card
	Total int // with those that were not asked for
}

// Read answers the queries as of one moment, so that a run which changes its phase is in just one column.
// A card is read a moment later, and may have moved on.
func Read(ctx context.Context, q *queue.Queue, repos []workflow.Repo, queries ...Query) ([]List, error) {
	var ranges []queue.Range
	starts := []int{0} // of each query's ranges
	for _, query := range queries {
		for _, repo := range repos {
			for _, index := range query.indexes(repo.ID) {
				ranges = append(ranges, queue.Range{Index: index, Most: query.most, Newest: query.newest})
			}
		}
		starts = append(starts, len(ranges))
	}
	listings, err := q.List(ctx, ranges)
	all := make([]List, len(queries))
	for n := 0; n < len(all) && err == nil; n++ {
		all[n], err = queries[n].cards(ctx, q, repos, listings[starts[n]:starts[n+1]])
	}
	return all, err
}

func (query Query) cards(ctx context.Context, q *queue.Queue, repos []workflow.Repo, listings []queue.Listing) (List, error) {
	entries, total := merge(listings, query.newest)
	entries = lists.First(entries, cmp.Or(query.most, len(entries)))
	values, err := q.Fields(ctx, entries)
	list := List{Total: total}
	for n, value := range values {
		card, err := readCard(repos, entries[n], value)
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

func readCard(repos []workflow.Repo, entry queue.Listed, value []byte) (Card, error) {
	card, err := store.Decode[Card](value)
	if err != nil {
		return card, err
	}
	card.Run = strings.TrimPrefix(entry.Field, cardFields)
	if _, err := fmt.Sscanf(string(entry.Mailbox), store.Threads+"%d/%d", &card.Repo.ID, &card.Issue); err != nil {
		return card, err
	}
	card.Repo = repos[slices.IndexFunc(repos, func(repo workflow.Repo) bool { return repo.ID == card.Repo.ID })]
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
