package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// matches reports whether a filter is absent or has one of the values.
func (c *call) matches(filter string, values ...string) bool {
	return c.query.Get(filter) == "" || slices.Contains(values, c.query.Get(filter))
}

func (c *call) since() (time.Time, error) {
	if c.query.Get("since") == "" {
		return time.Time{}, nil
	}
	since, err := time.Parse(time.RFC3339, c.query.Get("since"))
	if err != nil {
		return since, model.Unprocessable("The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")
	}
	return since, nil
}

func newestFirst[T any](items []T) []T {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return reversed
}

// listed applies since and sort to things that can be edited, and puts them in that direction.
func listed[T interface{ Meta() model.Node }](c *call, items []T, direction string) ([]T, error) {
	since, err := c.since()
	items = lists.Keep(model.Shown(c.Hub, items), func(item T) bool { return !item.Meta().Updated.Before(since) })
	slices.SortFunc(items, func(a, b T) int {
		order := cmp.Compare(a.Meta().ID, b.Meta().ID)
		if c.query.Get("sort") == "updated" {
			return cmp.Or(a.Meta().Updated.Compare(b.Meta().Updated), order)
		}
		return order
	})
	if direction == "desc" {
		slices.Reverse(items)
	}
	return items, err
}

// commentOrder is oldest first, unless both sort and direction say otherwise.
func (c *call) commentOrder() string {
	if !c.query.Has("sort") {
		return "asc"
	}
	return c.query.Get("direction")
}

func (c *call) paged() bool { return c.query.Has("per_page") || c.query.Has("page") }

func (c *call) pageSize() int {
	const usual, most = 30, 100
	size, _ := strconv.Atoi(c.query.Get("per_page"))
	return min(cmp.Or(max(size, 0), usual), most)
}

// link adds to the Link header this request's address with one parameter changed.
func (c *call) link(relation, parameter string, value int64) {
	query := maps.Clone(c.query)
	query.Set(parameter, strconv.FormatInt(value, 10))
	link := fmt.Sprintf("<%s%s?%s>; rel=%q", c.Base, c.request.URL.EscapedPath(), query.Encode(), relation)
	c.header.Set("Link", strings.TrimPrefix(c.header.Get("Link")+", "+link, ", "))
}

// onePage cuts out the numbered page that was asked for.
func onePage[T any](c *call, items []T) []T {
	size := int64(c.pageSize())
	number, _ := strconv.ParseInt(c.query.Get("page"), 10, 32)
	number, last := max(number, 1), (int64(len(items))+size-1)/size
	if number > 1 {
		c.link("prev", "page", number-1)
		c.link("first", "page", 1)
	}
	if number < last {
		c.link("next", "page", number+1)
		c.link("last", "page", last)
	}
	return items[min((number-1)*size, int64(len(items))):min(number*size, int64(len(items)))]
}

func page[T, R any](c *call, items []T, render func(T) R) []R {
	return wire.List(onePage(c, items), render)
}

// cursorPage pages through a log that only grows, so that new entries shift nothing.
func cursorPage[T any](c *call, log []T, cursor string, wanted func(T) bool, render func(T) wire.Object) ([]wire.Object, error) {
	at, step := len(log)-1, -1
	if c.query.Get("direction") == "asc" {
		at, step = 0, 1
	}
	if given := c.query.Get(cursor); given != "" {
		var err error
		if at, err = strconv.Atoi(given); err != nil {
			return nil, model.Refuse(http.StatusBadRequest, "%q is not a cursor from a Link header", given)
		}
	}
	found := []wire.Object{}
	for ; at >= 0 && at < len(log); at += step {
		if !wanted(log[at]) {
			continue
		}
		if len(found) == c.pageSize() {
			c.link("next", cursor, int64(at))
			break
		}
		found = append(found, render(log[at]))
	}
	return found, nil
}
