package app

import (
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/lists"
	"sluice/queue"
	"sluice/runner/store"
)

func unhandledCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unhandled",
		Short: "List the events that Sluice could not handle and has set aside",
		Long: `List the events that Sluice could not handle and has set aside.

Run it as the server's user, with the server's settings. The server may be running.`,
		Args: cobra.NoArgs,
	}
	withUnhandled(cmd, func(_ config.Server, _ *queue.Queue, all []store.Unhandled, _ []string) error {
		return printUnhandled(cmd.OutOrStdout(), all)
	})
	cmd.AddCommand(
		unhandledSubcommand("replay", "Have set-aside events handled again, oldest first", store.UnhandledMessage{Replay: true}),
		unhandledSubcommand("drop", "Forget set-aside events", store.UnhandledMessage{Drop: true}),
	)
	return cmd
}

func unhandledSubcommand(name, short string, request store.UnhandledMessage) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: short, Args: cobra.MinimumNArgs(1)}
	withUnhandled(cmd, func(_ config.Server, q *queue.Queue, all []store.Unhandled, ids []string) error {
		known := lists.Map(all, func(u store.Unhandled) string { return u.ID })
		if unknown := lists.Without(ids, known...); len(unknown) > 0 {
			return fmt.Errorf("nothing is set aside as %q, so nothing was done; sluice unhandled lists the ids", unknown[0])
		}
		messages := lists.Map(lists.Keep(known, func(id string) bool { return slices.Contains(ids, id) }), request.To)
		if err := q.Post(cmd.Context(), messages...); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "The server will %s %d of %d.\n", name, len(messages), len(all))
		return err
	})
	return cmd
}

func withUnhandled(cmd *cobra.Command, run func(settings config.Server, q *queue.Queue, all []store.Unhandled, args []string) error) {
	withSettings(cmd, func(settings config.Server, args []string) error {
		q, err := queue.Join(cmd.Context(), queueOptions(settings, newLog(settings, os.Stderr)))
		if err != nil {
			return err
		}
		defer q.Close()
		all, err := store.ListUnhandled(cmd.Context(), q)
		if err != nil {
			return err
		}
		return run(settings, q, all, args)
	})
}

func printUnhandled(to io.Writer, all []store.Unhandled) error {
	if len(all) == 0 {
		_, err := fmt.Fprintln(to, "Nothing is set aside.")
		return err
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSINCE\tWHERE\tWHAT\tCAUSE")
	for _, u := range all {
		what := u.What
		if u.By != "" {
			what += " by " + u.By
		}
		if u.Notice != "" {
			what += " (not told yet)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s/%s#%d\t%s\t%s\n", u.ID, u.At.Format(time.RFC3339), u.Repo.Owner, u.Repo.Name, u.Thread, what, u.Cause)
	}
	return table.Flush()
}
