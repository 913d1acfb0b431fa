package spend

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"sluice/queue"
)

// Deliveries counts those of one person's deliveries that were merged after the same number of rounds.
type Deliveries struct {
	At     time.Time // only its day is stored
	Repo   int64
	Person string
	Rounds int // of review; zero if that is not known
	Count  int64
}

func deliveryTable(at time.Time) queue.Table { return tableOf("spend/deliveries/", at) }

// Addition returns what adds the deliveries to their day's count.
func (d Deliveries) Addition() queue.Addition {
	return queue.Addition{Table: deliveryTable(d.At), Field: dayField(d.At, d.Repo, d.Person, strconv.Itoa(d.Rounds)), Amount: d.Count}
}

// Merged reads a month's deliveries.
func Merged(ctx context.Context, q *queue.Queue, month time.Time) (all []Deliveries, err error) {
	counts, err := q.Numbers(ctx, deliveryTable(month))
	for field, count := range counts {
		at, repo, person, rest, err := readDayField(month, field)
		if err != nil {
			return nil, err
		}
		rounds, err := strconv.Atoi(rest)
		if err != nil {
			return nil, fmt.Errorf("the stored count %q: %w", field, err)
		}
		all = append(all, Deliveries{at, repo, person, rounds, count})
	}
	return all, err
}
