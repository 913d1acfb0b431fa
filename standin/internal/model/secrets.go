package model

import (
	"regexp"
	"strings"

	"sluice/standin/internal/git"
)

// FoundSecret is where push protection has found a secret.
type FoundSecret struct {
	Kind   string
	Commit string
	Path   string
	Line   int
}

var (
	secretPattern = regexp.MustCompile(`\b(ghp_)[A-Za-z0-9]{36}\b|\b(sk_live_)[A-Za-z0-9]{24,}`)
	secretKinds   = map[string]string{"ghp_": "GitHub Personal Access Token", "sk_live_": "Stripe API Key"}
)

// FindSecrets searches each file that a push's new commits change, so a later commit can't take a secret back.
func (r *Repository) FindSecrets(push git.Push) (found []FoundSecret, err error) {
	for _, u := range push.Updates {
		for _, c := range r.unpushed(r.Git.Commit(u.New)) {
			files, err := r.Git.Diff(c.FirstParent(), c)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				found = append(found, secretsIn(r.Git.At(c, file.Path), c, file.Path)...)
			}
		}
	}
	return found, nil
}

func secretsIn(blob *git.Object, c *git.Commit, path string) (found []FoundSecret) {
	if blob == nil {
		return nil
	}
	for n, line := range strings.Split(string(blob.Data), "\n") {
		if match := secretPattern.FindStringSubmatch(line); match != nil {
			found = append(found, FoundSecret{secretKinds[match[1]+match[2]], c.SHA, path, n + 1})
		}
	}
	return found
}
