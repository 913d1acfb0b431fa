package facts

import (
	"context"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/workflow/command"
	"sluice/workflow/prompt"
)

// mention looks up, all at once, what the first mention on a person's pull request needs. Its run's jobs read the
// rest, so that the reaction comes as soon as any command's.
func (l *lookup) mention(ctx context.Context, f Facts, c command.Command) ([]Facts, error) {
	found := &f.Submission
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.authorize(ctx, &f.Act.Origin) })
	group.Go(func() (err error) {
		found.Pull, err = l.client.Pull(ctx, f.Thread.Number)
		return err
	})
	group.Go(func() (err error) {
		if found.Settings, err = l.client.Files(ctx, "").Read(config.SettingsFile); err == nil {
			found.Result = config.ReadWorkflow(config.Submission{
				Body: prompt.MentionText, Submitter: f.Act.By, AsPrompt: true, AllGated: c.AllGated, AllAuto: c.AllAuto,
				Settings: found.Settings, DefaultBranch: l.issue.Repo.DefaultBranch, Operator: l.Settings.Operator(),
			})
		}
		return err
	})
	err := group.Wait()
	return []Facts{f}, err
}
