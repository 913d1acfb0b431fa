// Package board keeps what the board shows: a card and a timeline for each run, and indexes of the cards.
// They are written in the commit that stores the run, so they never disagree with it, and reading them asks
// nothing of GitHub.
package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Phases are the board's columns. A rejected run is among those that are done.
var Phases = []state.Phase{state.PhaseQueued, state.PhaseWorking, state.PhaseNeedsYou, state.PhaseReady, state.PhaseDone}

// Card sums a run up. It is stored, and kept short, since every run has one.
type Card struct {
	Repo  workflow.Repo `json:"-"`
	Issue int           `json:"-"`
	Run   string        `json:"-"`

	Title   string      `json:"title"`
	Owner   string      `json:"owner"`
	OnPull  bool        `json:"onPull,omitzero"` // the issue is a person's pull request
	Phase   state.Phase `json:"phase"`
	Since   time.Time   `json:"since"` // in this phase
	Tasks   int         `json:"tasks"`
	Decided int         `json:"decided,omitzero"`
	Pull    int         `json:"pull,omitzero"` // the delivery
	Rounds  int         `json:"rounds,omitzero"`
	Ending  Ending      `json:"ending,omitzero"`

	Waits []Wait        `json:"waits,omitzero"` // oldest first
	Cost  workflow.Cost `json:"cost,omitzero"`
}

// Ending says what became of a run that is done.
type Ending string

// The endings. A verdict other than an accept is one too.
const (
	Merged   Ending = "merged"
	Finished Ending = "finished" // it had no delivery to merge
	Closed   Ending = "closed"
)

// Wait is the oldest of the things for which a run waits for the same people.
type Wait struct {
	Reason string          `json:"reason"`
	Failed bool            `json:"failed,omitzero"`
	Task   workflow.TaskID `json:"task,omitzero"`
	Thread int             `json:"thread"`
	For    []string        `json:"for"`
	Since  time.Time       `json:"since"`
	More   int             `json:"more,omitzero"` // how many others there are
}

// Awaited lists the people and teams that the run waits for, in lower case.
func (c Card) Awaited() (names []string) {
	for _, wait := range c.Waits {
		names = lists.Union(names, lists.Map(wait.For, strings.ToLower)...)
	}
	return names
}

// WaitFor returns the oldest wait for one of the people or teams.
func (c Card) WaitFor(names []string) (Wait, bool) {
	for _, wait := range c.Waits {
		if slices.ContainsFunc(names, func(name string) bool { return name == Anybody || workflow.HasLogin(wait.For, name) }) {
			return wait, true
		}
	}
	return Wait{}, false
}

// ThreadURL is the address of an issue or a pull request of the card's repository, on the GitHub at web.
func (c Card) ThreadURL(web string, thread int) string {
	kind := "pull"
	if thread == c.Issue && !c.OnPull {
		kind = "issues"
	}
	return fmt.Sprintf("%s/%s/%s/%d", strings.TrimSuffix(web, "/"), c.Repo.FullName(), kind, thread)
}

// Named keeps the repository of that name or, with none, all of them.
func Named(repos []workflow.Repo, name string) []workflow.Repo {
	return lists.Keep(repos, func(repo workflow.Repo) bool { return name == "" || strings.EqualFold(repo.FullName(), name) })
}

// cardOf makes a run's card, whose times are now unless its last card or its timeline has earlier ones.
func cardOf(issue *state.Issue, run *state.Run, waits []view.Wait, latest map[workflow.TaskID]mark, last Card, now time.Time) Card {
	card := Card{
		Repo: issue.Repo, Issue: issue.Number, Run: run.Name,
		Title: withoutControls(cmp.Or(issue.Title, run.Plan.Name)), Owner: run.Submission.By, OnPull: run.OnPersonsPull(),
		Phase: run.Phase(), Since: now, Tasks: len(run.Tasks), Decided: len(lists.Keep(run.Tasks, (*state.Task).Over)),
		Pull: run.Workspace.Pull.Number, Rounds: last.Rounds, Cost: run.Cost(), Waits: oldestWaits(waits, latest),
	}
	if !run.Archived {
		card.Rounds = roundsOf(run)
	}
	if card.Phase == state.PhaseRejected || card.Phase == state.PhaseDone {
		card.Phase, card.Ending = state.PhaseDone, endingOf(run)
	}
	switch {
	case len(card.Waits) > 0:
		card.Since = card.Waits[0].Since
	case card.Phase == last.Phase:
		card.Since = last.Since
	}
	return card
}

func oldestWaits(waits []view.Wait, latest map[workflow.TaskID]mark) (oldest []Wait) {
	slices.SortStableFunc(waits, func(a, b view.Wait) int { return latest[a.Task].at.Compare(latest[b.Task].at) })
	for _, wait := range waits {
		if at := slices.IndexFunc(oldest, func(w Wait) bool { return slices.Equal(w.For, wait.For) }); at >= 0 {
			oldest[at].More++
		} else {
			oldest = append(oldest, Wait{Reason: wait.Reason, Failed: wait.Failed, Task: wait.Task, Thread: wait.Thread, For: wait.For, Since: latest[wait.Task].at})
		}
	}
	return oldest
}

// roundsOf counts rounds of review: the first, and one for each time that a person sent work back.
// withoutControls drops the characters that show as boxes, or reverse the text after them.
func withoutControls(title string) string {
	return strings.Join(strings.FieldsFunc(title, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }), " ")
}

func roundsOf(run *state.Run) int {
	rounds := 1
	for _, t := range run.Tasks {
		for _, item := range t.Feedback.Items {
			if item.Kind == state.ChangesRequested || item.Kind == state.Reworked || item.Kind == state.SentBack {
				rounds++
			}
		}
	}
	return rounds
}

func endingOf(run *state.Run) Ending {
	switch {
	case run.Workspace.Pull.State == workflow.PullMerged:
		return Merged
	case run.OnPersonsPull():
		return Finished
	case run.Decision != nil && run.Decision.Verdict != workflow.Accept:
		return Ending(run.Decision.Verdict)
	case run.Ready() && !run.Integration.Delivers:
		return Finished
	}
	return Closed
}
