package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"sluice/gh"
	"sluice/lists"
	"sluice/runner/agent"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// briefing makes all that an agent is sent in one turn: its prompt, the messages that interrupt it, and what it asks to
// read. It is safe for concurrent use.
type briefing struct {
	*execution
	linked sync.Map // the references that the agent may read
	reads  atomic.Int64

	mu      sync.Mutex
	fetches []workflow.Fetch
}

// brief gives a request its prompt, and the means to complete what follows.
func (e *execution) brief(ctx context.Context, turn job.Turn, request *agent.Turn) *briefing {
	b, p := &briefing{execution: e}, turn.Prompt
	if turn.Role != workflow.Resolver { // Nobody reviews its work, so it gets no more text than it needs.
		request.Read = b.read
		b.allowLinks(turn.FullPrompt) // It has the links of the session's earlier prompts.
		if b.allowLinks(p) {
			p = prompt.WithLinks(p)
		}
	}
	threads := append([]int{e.home.Issue}, e.env.Pulls...)
	request.Prompt, request.Files = b.render(ctx, p, threads, prompt.Longest)
	request.Prepare = func(ctx context.Context, text string) (string, []agent.File) {
		message := prompt.Message(text)
		b.allowLinks(message)
		return b.render(ctx, message, threads, prompt.Longest)
	}
	return b
}

func (b *briefing) client() *gh.Client { return b.GitHub.Repo(b.home.Repo) }

// render returns a prompt's text within the bound, and the files that it names. Its images were posted in the threads.
func (b *briefing) render(ctx context.Context, p job.Prompt, threads []int, bound int) (string, []agent.File) {
	images := fetchImages(ctx, b.client(), threads, prompt.Links(p))
	failed := lists.Keep(images.fetches, workflow.Fetch.Failed)
	b.record(slices.Concat(lists.First(failed, workflow.MostUnfetched), slices.DeleteFunc(images.fetches, workflow.Fetch.Failed))...)
	p = prompt.WithImages(p, images.sent, failed)

	whole := agent.File{Data: []byte(p.String())}
	whole.Name = fileName("message", whole.Data, "md")
	text, shortened := prompt.Shorten(p, bound, whole.Path())
	if shortened {
		return text, append(images.files, whole)
	}
	return text, images.files
}

// fileName depends on the content, so that no file replaces one that an earlier prompt of the session has named.
func fileName(kind string, data []byte, extension string) string {
	return fmt.Sprintf("%s-%.4x.%s", kind, sha256.Sum256(data), extension)
}

func (b *briefing) record(fetches ...workflow.Fetch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fetch := range fetches {
		b.fetches = append(b.fetches, workflow.Fetch{Address: b.Secrets.redactText(fetch.Address), Cause: b.Secrets.redactText(fetch.Cause)})
	}
}

func (b *briefing) recorded() []workflow.Fetch {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.fetches)
}
