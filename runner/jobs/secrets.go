package jobs

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/lists"
	"sluice/runner/store"
)

const (
	// shortestSecret keeps a placeholder such as "none" from being taken for one.
	shortestSecret = 8
	// longestWord is how much of a log is held back while it could be the start of a secret.
	longestWord = 4 << 10
	redacted    = "[secret]"
	spaces      = " \t\r\n"
	// A word also starts after an escape that ends in a letter or a digit: JSON's, a URL's or a terminal's.
	wordStart = `^|\W|\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[\d;]*[mK]`
)

var (
	tokenStarts = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}
	gitHubToken = regexp.MustCompile(`(` + wordStart + `)(?:` + strings.Join(tokenStarts, "|") + `)[A-Za-z0-9._-]{36,}`)
)

// Secrets are the server's. The sandbox keeps them from tasks; this is for when it is off, or
// when one has got into a repository or a prompt.
type Secrets []string

// NewSecrets keeps those of the values that are long enough to be told from ordinary text, as
// they are and as JSON spells them. One that came from a file may end in a newline, which is no part of it.
func NewSecrets(values ...string) (secrets Secrets) {
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortestSecret {
			quoted := store.Encode(value)
			secrets = append(secrets, value, string(quoted[1:len(quoted)-1]))
		}
	}
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	return slices.Compact(secrets)
}

// tokens are the server's secrets that may be newer than a job.
func (w *Worker) tokens() Secrets {
	if w.Tokens == nil {
		return nil
	}
	return w.Tokens()
}

// serverSecrets are all that the server has at this moment.
func (w *Worker) serverSecrets() Secrets { return slices.Concat(w.Secrets, w.tokens()) }

// redact also removes a token that was got during the turn.
func (e *execution) redact(text []byte) []byte { return e.tokens().redact(e.Secrets.redact(text)) }

// redact removes the secrets, and whatever looks like a GitHub token.
func (s Secrets) redact(text []byte) []byte {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	for _, secret := range s {
		if has(secret) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(redacted))
		}
	}
	if slices.ContainsFunc(tokenStarts, has) { // far quicker than the pattern
		text = gitHubToken.ReplaceAll(text, []byte("${1}"+redacted))
	}
	return text
}

func (s Secrets) redactText(text string) string { return string(s.redact([]byte(text))) }

func (s Secrets) redactEach(texts []string) []string { return lists.Map(texts, s.redactText) }

// redactable returns how much of a stream can be redacted without seeing the rest: whole words,
// short of those that could be the first of a secret.
func (s Secrets) redactable(text []byte) int {
	for end := len(text); ; end-- {
		end = bytes.LastIndexAny(text[:end], spaces) + 1
		if end == 0 || !slices.ContainsFunc(s, func(secret string) bool { return endsWithin(text[:end], secret) }) {
			return end
		}
	}
}

// endsWithin reports whether text ends with the secret up to one of its spaces.
func endsWithin(text []byte, secret string) bool {
	for {
		space := strings.LastIndexAny(secret, spaces)
		if space < 0 || bytes.HasSuffix(text, []byte(secret[:space+1])) {
			return space >= 0
		}
		secret = secret[:space]
	}
}

// redactor removes secrets from a stream, also one that comes in two writes. It must come before
// whatever shortens the stream, since no part of a secret is recognised.
type redactor struct {
	secrets Secrets
	to      io.Writer

	mu   sync.Mutex
	held []byte
}

func (s Secrets) redacting(to io.Writer) *redactor { return &redactor{secrets: s, to: to} }

func (r *redactor) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, p...)
	text := r.held
	whole := r.secrets.redactable(text)
	if len(text)-whole > longestWord {
		text = r.secrets.redact(text)
		whole = max(0, len(text)-longestWord/2)
	}
	_, err := r.to.Write(r.secrets.redact(text[:whole]))
	r.held = append(r.held[:0], text[whole:]...)
	return len(p), err
}

// flush passes on what is held back, at the end of the stream.
func (r *redactor) flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.to.Write(r.secrets.redact(r.held))
	r.held = nil
	return err
}
