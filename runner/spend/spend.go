// Package spend keeps sums of what was spent and delivered, which outlive runs. Each addition is part of the
// commit that stores its cause, so it counts once. Days and months are those of UTC.
package spend

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"sluice/queue"
	"sluice/workflow"
)

const everTable queue.Table = "spend/ever"

// monthTable is read for a cap, so it has only a sum for each repository.
func monthTable(at time.Time) queue.Table { return tableOf("spend/months/", at) }

func dayTable(at time.Time) queue.Table { return tableOf("spend/days/", at) }

func tableOf(start string, month time.Time) queue.Table {
	return queue.Table(start + month.UTC().Format("2006-01"))
}

// A cost is stored as whole numbers, which add up exactly. A field's name ends with its unit.
const (
	microdollars = "microdollars"
	tokens       = "tokens"
	milliseconds = "milliseconds"
	unpriced     = "unpriced" // steps whose agent named no price
)

func amounts(c workflow.Cost) map[string]int64 {
	all := map[string]int64{microdollars: int64(math.Round(c.USD * 1e6)), tokens: c.Tokens, milliseconds: c.Time.Milliseconds()}
	if c.USDUnknown {
		all[unpriced] = 1
	}
	return all
}

// readCosts reads a table's costs, by their fields' names without the unit.
func readCosts(ctx context.Context, q *queue.Queue, table queue.Table) (map[string]workflow.Cost, error) {
	numbers, err := q.Numbers(ctx, table)
	costs := map[string]workflow.Cost{}
	for field := range numbers {
		name := field[:strings.LastIndex(field, "/")+1]
		costs[name] = workflow.Cost{
			USD: float64(numbers[name+microdollars]) / 1e6, Tokens: numbers[name+tokens],
			Time: time.Duration(numbers[name+milliseconds]) * time.Millisecond, USDUnknown: numbers[name+unpriced] > 0,
		}
	}
	return costs, err
}

// Record is what one person's work with one agent has cost in a repository.
type Record struct {
	At     time.Time // only its day is stored
	Repo   int64
	Person string
	Agent  string // empty for commands
	Cost   workflow.Cost
}

// Additions returns what adds the record to every sum.
func (r Record) Additions() (additions []queue.Addition) {
	for unit, amount := range amounts(r.Cost) {
		if amount > 0 {
			additions = append(additions,
				queue.Addition{Table: everTable, Field: unit, Amount: amount},
				queue.Addition{Table: monthTable(r.At), Field: fmt.Sprint(r.Repo, "/", unit), Amount: amount},
				queue.Addition{Table: dayTable(r.At), Field: dayField(r.At, r.Repo, r.Person, r.Agent+"/"+unit), Amount: amount})
		}
	}
	return additions
}

func dayField(at time.Time, repo int64, person, rest string) string {
	return fmt.Sprintf("%d/%d/%s/%s", at.UTC().Day(), repo, person, rest)
}

func readDayField(month time.Time, field string) (at time.Time, repo int64, person, rest string, err error) {
	var day int
	if _, err := fmt.Sscanf(field, "%d/%d/", &day, &repo); err != nil {
		return at, 0, "", "", fmt.Errorf("the stored sum %q: %w", field, err)
	}
	person, rest, _ = strings.Cut(strings.SplitN(field, "/", 3)[2], "/")
	return time.Date(month.UTC().Year(), month.UTC().Month(), day, 0, 0, 0, 0, time.UTC), repo, person, rest, nil
}

// Ever is all that the server has spent.
func Ever(ctx context.Context, q *queue.Queue) (workflow.Cost, error) {
	costs, err := readCosts(ctx, q, everTable)
	return costs[""], err
}

// Month is what was spent in one month.
type Month struct {
	Server workflow.Cost
	Repos  map[int64]workflow.Cost // by GitHub's id
}

// InMonth reads the month that the time is in, with one call to Redis. Jobs count once they have ended.
func InMonth(ctx context.Context, q *queue.Queue, at time.Time) (Month, error) {
	costs, err := readCosts(ctx, q, monthTable(at))
	month := Month{Repos: map[int64]workflow.Cost{}}
	for name, cost := range costs {
		repo, err := strconv.ParseInt(strings.TrimSuffix(name, "/"), 10, 64)
		if err != nil {
			return Month{}, fmt.Errorf("the stored sum %q: %w", name, err)
		}
		month.Server, month.Repos[repo] = month.Server.Plus(cost), cost
	}
	return month, err
}

// Records reads a month's records, of which there is one for each day, repository, person and agent.
func Records(ctx context.Context, q *queue.Queue, month time.Time) (records []Record, err error) {
	costs, err := readCosts(ctx, q, dayTable(month))
	for name, cost := range costs {
		at, repo, person, agent, err := readDayField(month, name)
		if err != nil {
			return nil, err
		}
		records = append(records, Record{at, repo, person, strings.TrimSuffix(agent, "/"), cost})
	}
	return records, err
}
