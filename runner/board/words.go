package board

import (
	"fmt"
	"time"

	"sluice/gh/view"
	"sluice/workflow"
)

// The pages and the terminal say these things alike.

// Age says roughly how long something has lasted, so that a page that shows it seldom changes.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "<1 min"
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}

// Price is a cost in one figure: money if any is known, or else tokens. A plus says that some of it has no price.
func Price(c workflow.Cost) string {
	switch {
	case c.USD > 0 && c.USDUnknown:
		return Dollars(c.USD) + "+"
	case c.USD > 0:
		return Dollars(c.USD)
	case c.Tokens > 0:
		return view.Amount(c.Tokens) + " tokens"
	}
	return ""
}

// Dollars rounds to cents, but never to nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Where names the task that waits, and counts the others. It is empty if there is nothing else that could wait.
func (c Card) Where(wait Wait) string {
	switch {
	case wait.Task != 0 && wait.More > 0:
		return fmt.Sprintf("task %d and %d more", wait.Task, wait.More)
	case wait.More > 0:
		return fmt.Sprintf("the workflow and %d more", wait.More)
	case wait.Task != 0 && c.Tasks > 1:
		return fmt.Sprintf("task %d", wait.Task)
	}
	return ""
}
