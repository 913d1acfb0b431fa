package repo

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sluice/workflow"
)

// FoundSecret is where GitHub's push protection has found a secret.
type FoundSecret struct {
	Kind   string
	Commit workflow.Commit
	Path   string
	Line   int // counted from 1
}

func (s FoundSecret) String() string { return fmt.Sprintf("%s, line %d: %s", s.Path, s.Line, s.Kind) }

var (
	secretKind  = regexp.MustCompile(`^—+ (.+?) —+$`)
	secretPlace = regexp.MustCompile(`^path: (.+):(\d+)$`)
)

// ForSecrets reports whether it was push protection that refused.
func (r *Refused) ForSecrets() bool { return strings.Contains(r.Reason, "Push cannot contain secrets") }

// Secrets lists the places that push protection has named.
func (r *Refused) Secrets() (found []FoundSecret) {
	var secret FoundSecret
	for line := range strings.SplitSeq(r.Reason, "\n") {
		if kind := secretKind.FindStringSubmatch(line); kind != nil {
			secret.Kind = kind[1]
		} else if id, ok := strings.CutPrefix(line, "- commit: "); ok {
			secret.Commit = workflow.Commit(id)
		} else if place := secretPlace.FindStringSubmatch(line); place != nil {
			secret.Path = place[1]
			secret.Line, _ = strconv.Atoi(place[2])
			found = append(found, secret)
		}
	}
	return found
}

// LinesOf returns the line on which a secret was found or, if a key begins there, all of that key's.
func (m *Mirror) LinesOf(ctx context.Context, secret FoundSecret) ([]string, error) {
	if err := checkIDs(secret.Commit); err != nil {
		return nil, err
	}
	text, err := m.git("cat-file", "blob", string(secret.Commit)+":"+secret.Path).output(ctx)
	lines := strings.Split(text, "\n")
	if err != nil || secret.Line < 1 || secret.Line > len(lines) {
		return nil, err
	}
	lines = lines[secret.Line-1:]
	for n, line := range lines {
		if !strings.Contains(lines[0], "-----BEGIN") || strings.Contains(line, "-----END") {
			return lines[:n+1], nil
		}
	}
	return lines, nil
}
