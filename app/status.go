package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/lists"
	"sluice/queue"
	"sluice/runner/board"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/state"
)

// statusFilter says which runs to list.
type statusFilter struct {
	repo, person string
	done         uint16
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List the runs of the board, and the events that were set aside",
		Long: `List the runs of the board, and the events that were set aside.

Run it as the server's user, with the server's settings. The server may be running.`,
		Args: cobra.NoArgs,
	}
	var filter statusFilter
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.Flags().StringVar(&filter.repo, "repo", "", "only the runs in `OWNER/NAME`")
	cmd.Flags().StringVar(&filter.person, "person", "", "only the runs that this `login` owns or is awaited in")
	cmd.Flags().Uint16Var(&filter.done, "done", 10, "how many of the runs that are done to list")
	withUnhandled(cmd, func(settings config.Server, q *queue.Queue, unhandled []store.Unhandled, _ []string) error {
		cards, err := filter.cards(cmd.Context(), q)
		if err != nil {
			return err
		} else if *asJSON {
			return printStatusJSON(cmd.OutOrStdout(), settings.GitHubURL, cards, unhandled)
		}
		return printStatus(cmd.OutOrStdout(), cards, unhandled, time.Now())
	})
	return cmd
}

// cards lists first what waits for people.
func (f statusFilter) cards(ctx context.Context, q *queue.Queue) (cards []board.Card, err error) {
	repos, err := board.Repos(ctx, q)
	if err != nil {
		return nil, err
	}
	if repos = board.Named(repos, f.repo); f.repo != "" && len(repos) == 0 {
		return nil, fmt.Errorf("no repository %q has had a run; give it as OWNER/NAME", f.repo)
	}
	person, live := strings.TrimPrefix(f.person, "@"), []state.Phase{state.PhaseNeedsYou, state.PhaseReady, state.PhaseWorking, state.PhaseQueued}
	queries := lists.Map(live, func(phase state.Phase) board.Query { return board.InPhase(phase, person, 0) })
	if f.done > 0 {
		queries = append(queries, board.InPhase(state.PhaseDone, person, int(f.done)))
	}
	all, err := board.Read(ctx, q, repos, queries...)
	for _, list := range all {
		cards = append(cards, list.Cards...)
	}
	return cards, err
}

func printStatus(to io.Writer, cards []board.Card, unhandled []store.Unhandled, now time.Time) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if len(cards) == 0 {
		fmt.Fprintln(table, "There are no runs.")
	} else {
		fmt.Fprintln(table, "RUN\tPHASE\tAGE\tTASKS\tCOST\tOWNER\tWAITS FOR\tREASON\tTITLE")
	}
	for _, card := range cards {
		wait, _ := card.WaitFor([]string{board.Anybody})
		fmt.Fprintln(table, strings.Join(lists.Map([]string{
			card.Repo.FullName() + "#" + card.Run, string(card.Phase), board.Age(now.Sub(card.Since)), fmt.Sprint(card.Decided, "/", card.Tasks),
			board.Price(card.Cost), card.Owner, strings.Join(card.Awaited(), ", "), cmp.Or(wait.Reason, string(card.Ending)), card.Title,
		}, terminalCell), "\t"))
	}
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	return printUnhandled(to, unhandled)
}

// terminalCell keeps people's text from moving the cursor or breaking the table.
func terminalCell(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, cmp.Or(text, "-"))
}

// These types are what --json promises, whatever becomes of the stored ones.
type (
	statusJSON struct {
		Runs      []runJSON       `json:"runs"`
		Unhandled []unhandledJSON `json:"unhandled"`
	}
	runJSON struct {
		Repo    string       `json:"repo"`
		Issue   int          `json:"issue"`
		Run     string       `json:"run"`
		Title   string       `json:"title"`
		URL     string       `json:"url"`
		Phase   state.Phase  `json:"phase"`
		Ending  board.Ending `json:"ending,omitzero"`
		Since   time.Time    `json:"since"`
		Owner   string       `json:"owner"`
		Tasks   int          `json:"tasks"`
		Decided int          `json:"decided"`
		USD     float64      `json:"usd"`
		Tokens  int64        `json:"tokens"`
		Waits   []waitJSON   `json:"waits"`
	}
	waitJSON struct {
		Reason string          `json:"reason"`
		Task   workflow.TaskID `json:"task,omitzero"`
		For    []string        `json:"for"`
		Since  time.Time       `json:"since"`
		URL    string          `json:"url"`
	}
	unhandledJSON struct {
		ID    string    `json:"id"`
		Repo  string    `json:"repo"`
		Issue int       `json:"issue"`
		What  string    `json:"what"`
		By    string    `json:"by,omitzero"`
		Since time.Time `json:"since"`
		Cause string    `json:"cause"`
	}
)

func printStatusJSON(to io.Writer, web string, cards []board.Card, unhandled []store.Unhandled) error {
	status := statusJSON{Runs: []runJSON{}, Unhandled: []unhandledJSON{}}
	for _, c := range cards {
		run := runJSON{
			Repo: c.Repo.FullName(), Issue: c.Issue, Run: c.Run, Title: c.Title, URL: c.ThreadURL(web, c.Issue), Phase: c.Phase, Ending: c.Ending,
			Since: c.Since, Owner: c.Owner, Tasks: c.Tasks, Decided: c.Decided, USD: c.Cost.USD, Tokens: c.Cost.Tokens, Waits: []waitJSON{},
		}
		for _, wait := range c.Waits {
			run.Waits = append(run.Waits, waitJSON{wait.Reason, wait.Task, wait.For, wait.Since, c.ThreadURL(web, wait.Thread)})
		}
		status.Runs = append(status.Runs, run)
	}
	for _, u := range unhandled {
		status.Unhandled = append(status.Unhandled, unhandledJSON{u.ID, u.Repo.FullName(), u.Thread, u.What, u.By, u.At, u.Cause})
	}
	out := json.NewEncoder(to)
	out.SetIndent("", "  ")
	return out.Encode(status)
}
