package live

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"time"

	"sluice/lists"
)

// verdict is how what was seen stands to what Sluice expects.
type verdict string

const (
	holds   verdict = "holds"
	differs verdict = "**differs**"
	untried verdict = "not tried"
	failed  verdict = "not tried (failed)"
)

// finding is the end of a try. One that was not tried says why, and how it can be.
type finding struct {
	verdict verdict
	seen    string
}

func (v verdict) saw(format string, args ...any) finding {
	return finding{v, fmt.Sprintf(format, args...)}
}

type row struct {
	assumption
	finding
}

func count(rows []row, v verdict) int {
	return len(lists.Keep(rows, func(r row) bool { return r.verdict == v }))
}

func (d Doctor) print(s *session, rows []row) error {
	host := "another host than github.com"
	if d.GitHub.WebURL == "https://github.com" {
		host = "github.com"
	}
	var page strings.Builder
	fmt.Fprintf(&page, "Sluice %s on %s, %s, in a %s repository. Holds: %d. Differs: %d. Not tried: %d.\n\n", d.Version, host, time.Now().UTC().Format(time.DateOnly),
		map[bool]string{true: "private", false: "public"}[s.repo.Get("private").Bool()], count(rows, holds), count(rows, differs), count(rows, untried)+count(rows, failed))
	page.WriteString("| Assumption | Sluice expects | Seen | Verdict |\n|-|-|-|-|\n")
	for _, r := range rows {
		fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", r.subject, r.expects, strings.ReplaceAll(s.scrub(r.seen), "|", `\|`), r.verdict)
	}
	_, err := io.WriteString(d.Table, page.String())
	return err
}

var (
	// GitHub's addresses can hold a secret, such as the one that lets a blocked key through.
	address = regexp.MustCompile(`\w+://[^\s\x60]+|\b\d+\.\d+\.\d+\.\d+\b|\[[\da-f]*:[\da-f:]+\]`)
	// likeSecret finds a token that was cut short, a JWT, and either of them in git's base64.
	likeSecret = regexp.MustCompile(`\b(gh[a-z]_|github_pat_|sk_live_|eyJ|eC1hY2Nlc3MtdG9rZW46)[\w.+/=-]*`)
	gitNoise   = regexp.MustCompile(`(?m)^(remote:|To |error: failed to push some refs.*)|[[:cntrl:]]`)
)

// scrub takes secrets, addresses and the repository's name out of a text, and puts it on one line.
func (s *session) scrub(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	text = likeSecret.ReplaceAllString(address.ReplaceAllString(text, "ADDRESS"), "***")
	text = regexp.MustCompile("(?i)"+regexp.QuoteMeta(s.Repo)).ReplaceAllString(text, "OWNER/REPO")
	for _, base := range []string{s.GitHub.APIURL, s.GitHub.GraphQLURL, s.GitHub.WebURL} {
		if parsed, err := url.Parse(base); err == nil && parsed.Hostname() != "" {
			text = strings.ReplaceAll(text, parsed.Hostname(), "HOST")
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// quote keeps GitHub's words as text. It cuts between words, so that scrub meets no half of a secret.
func quote(text string) string {
	const mostWords = 80
	words := strings.Fields(strings.ReplaceAll(gitNoise.ReplaceAllString(text, " "), "`", "'"))
	if len(words) > mostWords {
		words = append(words[:mostWords], "…")
	}
	return "`" + strings.Join(words, " ") + "`"
}
