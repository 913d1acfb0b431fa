package jobs

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/runner/store"
)

const (
	// shortestSecret keeps a placeholder such as "none" from being taken for one.
	shortestSecret = 8
	// longestWord is how much of a log is held back while it could be the start of a secret.
	longestWord = 4 << 10
	redacted    = "[secret]"
)

var (
	tokenStarts = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}
	gitHubToken = regexp.MustCompile(`(?:` + strings.Join(tokenStarts, "|") + `)[A-Za-z0-9._-]{36,}`)
)

// Secrets are the server's. The sandbox keeps them from tasks; this is for when it is off, or
// when one has got into a repository or a prompt.
type Secrets []string

// NewSecrets keeps those of the values that are long enough to be told from ordinary text, as
// they are and as JSON spells them.
func NewSecrets(values ...string) (secrets Secrets) {
	for _, value := range values {
		if quoted := store.Encode(value); len(value) >= shortestSecret {
			secrets = append(secrets, value, string(quoted[1:len(quoted)-1]))
		}
	}
	return slices.Compact(secrets)
}

// redact removes the secrets, and whatever looks like a GitHub token.
func (s Secrets) redact(text []byte) []byte {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	for _, secret := range s {
		if has(secret) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(redacted))
		}
	}
	if slices.ContainsFunc(tokenStarts, has) { // far quicker than the pattern
		text = gitHubToken.ReplaceAll(text, []byte(redacted))
	}
	return text
}

// redactor removes secrets from a stream. It passes on whole words, so that a secret cannot
// slip through in two writes.
type redactor struct {
	secrets Secrets
	to      io.WriteCloser

	mu   sync.Mutex
	word []byte
}

func (r *redactor) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.word = append(r.word, p...)
	text := r.word
	whole := bytes.LastIndexAny(text, " \t\r\n") + 1
	if len(text)-whole > longestWord {
		text = r.secrets.redact(text)
		whole = max(0, len(text)-longestWord/2)
	}
	_, err := r.to.Write(r.secrets.redact(text[:whole]))
	r.word = append(r.word[:0], text[whole:]...)
	return len(p), err
}

func (r *redactor) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.to.Write(r.secrets.redact(r.word))
	return errors.Join(err, r.to.Close())
}
