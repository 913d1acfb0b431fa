package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/runner/agent"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// briefing makes of a turn's prompt, and of each message that interrupts it, what the agent is sent.
type briefing struct {
	*execution
	fetches []workflow.Fetch
}

// prepare returns a prompt's text within its bound, and the files that it names.
func (b *briefing) prepare(ctx context.Context, p job.Prompt) (string, []agent.File) {
	images := fetchImages(ctx, b.GitHub.Repo(b.home.Repo), append([]int{b.home.Issue}, b.env.Pulls...), prompt.Links(p))
	failed := lists.Keep(images.fetches, workflow.Fetch.Failed)
	b.fetches = slices.Concat(b.fetches, lists.First(failed, workflow.MostUnfetched), lists.Without(images.fetches, failed...))
	p, files := prompt.WithImages(p, images.sent, failed), images.files
	whole := agent.File{Data: []byte(p.String())}
	whole.Name = fileName("message", whole.Data, "md")
	text, shortened := prompt.Shorten(p, whole.Path())
	if shortened {
		files = append(files, whole)
	}
	return text, files
}

func (b *briefing) prepareMessage(ctx context.Context, text string) (string, []agent.File) {
	return b.prepare(ctx, prompt.Message(text))
}

// fileName depends on the content, so that no file replaces one that an earlier prompt of the session has named.
func fileName(kind string, data []byte, extension string) string {
	return fmt.Sprintf("%s-%.4x.%s", kind, sha256.Sum256(data), extension)
}
