package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/lists"
	"sluice/workflow"
)

var login = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}(/\w[\w.-]{0,99})?$`) // or a team's name

// person names somebody without notifying them.
func person(name string) string { return inline(caption(name, 60)) }

// call mentions people, which notifies them.
func call(names ...string) string {
	return joined(" ", lists.Map(names, func(name string) string {
		if login.MatchString(name) {
			return "@" + name
		}
		return person(name)
	})...)
}

// cost says what was used. What some round did not report is unknown, never zero.
func cost(c workflow.Cost) string {
	var spent, tokens, money string
	if c.Time > 0 {
		spent = duration(c.Time)
	}
	if c.Tokens > 0 {
		tokens = amount(c.Tokens) + " tokens"
	}
	switch {
	case c.USD >= 0.005:
		money = fmt.Sprintf("$%.2f", c.USD)
	case c.USD > 0:
		money = "under $0.01"
	}
	if c.TokensUnknown {
		tokens = partlyKnown(tokens, "tokens")
	}
	if c.USDUnknown {
		money = partlyKnown(money, "price")
	}
	return joined(" · ", spent, tokens, money)
}

func partlyKnown(known, what string) string {
	if known == "" {
		return what + " unknown"
	}
	return known + " + unknown"
}

func duration(d time.Duration) string {
	d = max(d.Round(time.Second), time.Second)
	switch {
	case d < time.Minute:
		return d.String()
	case d < time.Hour:
		return fmt.Sprintf("%dm %ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
}

func amount(n int64) string {
	switch {
	case n < 10_000:
		return strconv.FormatInt(n, 10)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// decided says who made a decision, as in "accepted by ann".
func decided(d *workflow.Decision) string {
	words := string(d.Verdict) + " automatically"
	if d.By != "" {
		words = string(d.Verdict) + " by " + person(d.By)
	}
	if d.Cause != "" {
		words += ", following " + inline(caption(d.Cause, 60))
	}
	return words
}

// counted gives "1 task" or "2 tasks".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// few lists the first items of what may be hundreds.
func few[T any](items []T, render func(T) string) string {
	const limit = 8
	words := strings.Join(lists.Map(lists.First(items, limit), render), ", ")
	if len(items) > limit {
		words += fmt.Sprintf(" and %d more", len(items)-limit)
	}
	return words
}

// taskIDs gives "task 2" or "tasks 2, 3".
func taskIDs(ids []workflow.TaskID) string {
	numbers := few(ids, func(id workflow.TaskID) string { return strconv.Itoa(int(id)) })
	if len(ids) > 1 {
		return "tasks " + numbers
	}
	return around("task ", numbers, "")
}

// number refers to an issue or a pull request, if there is one.
func number(n int) string {
	if n == 0 {
		return ""
	}
	return "#" + strconv.Itoa(n)
}

// capital starts words of our own with a capital letter.
func capital(words string) string {
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}

// around puts words between before and after, unless there are none.
func around(before, words, after string) string {
	if words == "" {
		return ""
	}
	return before + words + after
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(lists.Keep(parts, func(part string) bool { return part != "" }), separator)
}

func paragraphs(blocks ...string) string { return joined("\n\n", blocks...) }

func indexes[T any](items []T) []int {
	all := make([]int, len(items))
	for n := range all {
		all[n] = n
	}
	return all
}
