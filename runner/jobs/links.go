package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/gh"
	"sluice/runner/agent"
	"sluice/runner/conversation"
	"sluice/runner/store"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// mostReads bounds the requests that one turn can make Sluice send.
const mostReads = 20

var (
	// errUnreadable is one answer for both causes, so that nobody learns which private repositories exist.
	errUnreadable   = errors.New("it does not exist, or is in another private repository")
	errTooManyReads = fmt.Errorf("a turn can read at most %d issues and pull requests", mostReads)
)

func (b *briefing) references(text string) []textutil.Reference {
	return textutil.References(text, b.Settings.GitHubURL, b.home.Repo.FullName())
}

// allowLinks lets the agent read what a prompt links to, and reports whether there is any such link.
func (b *briefing) allowLinks(p job.Prompt) (found bool) {
	for _, text := range p.Texts() {
		for _, reference := range b.references(text) {
			b.linked.Store(reference, true)
			found = true
		}
	}
	return found
}

// read serves the tool that reads a linked issue or pull request.
func (b *briefing) read(ctx context.Context, link string) (string, []agent.File, error) {
	if strings.Trim(link, "0123456789") == "" {
		link = "#" + link
	}
	named := b.references(strings.Trim(link, "`"))
	if len(named) != 1 {
		return "", nil, fmt.Errorf("%s does not name one issue or pull request on this GitHub: write #12, owner/name#12 or its address", textutil.Ticked(link))
	}
	reference := named[0]
	if _, linked := b.linked.Load(reference); !linked {
		return "", nil, fmt.Errorf("nothing that you were given links to %s, so you can't read it", reference)
	}
	said, err := b.conversation(ctx, reference)
	if err != nil {
		b.record(fetched(reference.String(), err))
		return "", nil, fmt.Errorf("%s can't be read: %w", reference, err)
	}
	b.record(fetched(reference.String(), gapsIn(said)))
	var threads []int
	if b.client().Is(reference.Repo) { // Any other repository is public, so its images need no signature.
		threads = []int{reference.Number}
	}
	p := prompt.Linked(reference.String(), said)
	b.allowLinks(p)
	text, files := b.render(ctx, p, threads, prompt.LongestResult)
	return text, files, nil
}

func (b *briefing) conversation(ctx context.Context, reference textutil.Reference) (workflow.Conversation, error) {
	if b.reads.Add(1) > mostReads {
		return nil, errTooManyReads
	}
	issue, err := store.ReadIssue(ctx, b.Queue, b.home.Repo.ID, b.home.Issue)
	if err != nil {
		b.Log.Error("reading what writers have included", "job", b.queued.ID, "error", err)
		return nil, errors.New("the run's state could not be read")
	}
	reader := conversation.Reader{Client: b.client(), App: b.GitHub.Bot, Included: issue.Included}
	said, err := reader.Whole(ctx, reference.Repo, reference.Number)
	switch {
	case gh.Refused(err) || errors.Is(err, gh.ErrPrivate):
		return nil, errUnreadable
	case err != nil:
		return nil, fmt.Errorf("GitHub did not give it: %s", gh.Reason(err))
	}
	return said, nil
}

// gapsIn says what the agent did not get of a conversation, if anything.
func gapsIn(said workflow.Conversation) error {
	if gaps := len(said.Gaps()); gaps > 0 {
		return fmt.Errorf("%d of its %d posts, by people with no write access to this repository", gaps, len(said))
	}
	return nil
}
