package queue

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Table names fields that belong to no mailbox. Any mailbox's [Change] can write to them.
type Table string

func (t Table) key() string { return key("table", string(t)) }

// Cell is a value for one field of a table.
type Cell struct {
	Table Table
	Field string
	Value []byte
}

// Addition adds to the number in a field of a table. A field that comes to zero is deleted.
type Addition struct {
	Table  Table
	Field  string
	Amount int64
}

// Table reads all of a table's fields.
func (q *Queue) Table(ctx context.Context, table Table) (map[string]string, error) {
	fields, err := q.redis.HGetAll(ctx, table.key()).Result()
	if err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", table, err)
	}
	return fields, nil
}

// Numbers reads the fields of a table that has had only additions.
func (q *Queue) Numbers(ctx context.Context, table Table) (map[string]int64, error) {
	fields, err := q.Table(ctx, table)
	numbers := make(map[string]int64, len(fields))
	for field, text := range fields {
		if numbers[field], err = redis.NewStringResult(text, nil).Int64(); err != nil {
			return nil, fmt.Errorf("the field %q of %s: %w", field, table, err)
		}
	}
	return numbers, err
}

// SetCell writes a field at once or, with no value, deletes it. No lease guards that.
func (q *Queue) SetCell(ctx context.Context, cell Cell) error {
	if cell.Value == nil {
		return q.redis.HDel(ctx, cell.Table.key(), cell.Field).Err()
	}
	return q.redis.HSet(ctx, cell.Table.key(), cell.Field, cell.Value).Err()
}
