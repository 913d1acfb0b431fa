package jobs

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

// GitHub's push protection says where a secret is, and not what it is. So whatever could be one
// there is hidden in all that the task has said and will say.

// longestPlainWord is the length above which a word counts as a secret though it has no digit.
const longestPlainWord = 19

var wordOfSecret = regexp.MustCompile(`[\w+/~.-]+`)

func refusedForSecrets(err error) (*repo.Refused, bool) {
	refused, ok := errors.AsType[*repo.Refused](err)
	return refused, ok && refused.ForSecrets()
}

func secretHold(refused *repo.Refused) *workflow.Hold {
	hold := &workflow.Hold{Reason: workflow.PushRefused, Output: refused.Reason,
		Cause: "GitHub's push protection found a secret in the work, so it was not pushed and cannot be downloaded. Have the agent take that out."}
	if found := refused.Secrets(); len(found) > 0 {
		hold.Output = strings.Join(lists.Map(found, repo.FoundSecret.String), "\n")
	}
	return hold
}

// possibleSecrets returns a line, and those of its words that could be a secret.
func possibleSecrets(line string) []string {
	words := lists.Keep(wordOfSecret.FindAllString(line, -1), func(word string) bool {
		return len(word) > longestPlainWord || strings.ContainsAny(word, "0123456789")
	})
	return append(words, line)
}

// hideSecrets keeps what a push was refused for out of the task's log, and out of what it says from now on.
func (e *execution) hideSecrets(ctx context.Context, failure error) error {
	refused, ok := refusedForSecrets(failure)
	if !ok {
		return nil
	}
	var words []string
	for _, secret := range refused.Secrets() {
		lines, err := e.mirror.LinesOf(ctx, secret)
		if err != nil { // GitHub may spell a name in its own way, and the work must be kept all the same
			e.Log.Warn("could not read where GitHub found a secret", "job", e.queued.ID, "error", err)
		}
		for _, line := range lines {
			words = append(words, possibleSecrets(line)...)
		}
	}
	e.Secrets = NewSecrets(slices.Concat(e.Secrets, words)...)
	return e.Logs.Hide(ctx, store.LogName(e.home.Repo.ID, e.ticket.Subject), NewSecrets(words...))
}

// secretsOf returns the server's secrets, and those that GitHub has found in a task's work.
func (a *attempt) secretsOf(ctx context.Context, subject workflow.Subject) Secrets {
	found, err := a.Logs.Hidden(ctx, store.LogName(a.home.Repo.ID, subject))
	if err != nil {
		a.Log.Error("reading what a log hides", "job", a.queued.ID, "error", err)
	}
	return NewSecrets(slices.Concat(a.serverSecrets(), found)...)
}

// withhold keeps work that push protection has refused, for the agent alone.
func (r *round) withhold(ctx context.Context, refused *repo.Refused) (job.Outcome, error) {
	if err := r.hideSecrets(ctx, refused); err != nil {
		return nil, err
	}
	r.flagged = true
	w, redact := &r.worked, r.Secrets.redactText
	w.Output, w.Form = redact(w.Output), nil // a form may quote it, and the agent can ask again
	w.Account.Remaining, w.Account.Blockers = r.Secrets.redactEach(w.Account.Remaining), r.Secrets.redactEach(w.Account.Blockers)
	w.Account.ReviewRequest = redact(w.Account.ReviewRequest)
	described := &w.Account.Description
	described.Message, described.Title, described.Body = redact(described.Message), redact(described.Title), redact(described.Body)
	for n, claim := range w.Account.Claims {
		w.Account.Claims[n].Evidence = redact(claim.Evidence)
		for at, attachment := range claim.Attachments {
			claim.Attachments[at].Name = redact(attachment.Name)
		}
	}
	return r.keep(ctx, secretHold(refused))
}
