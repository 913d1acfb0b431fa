package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/workflow"
)

// A bundle is this line, the commits it builds on ("-ID"), its refs, an empty line and a pack.
// The header is written here because `git bundle create` takes only refs, and a mirror has none.
const bundleSignature = "# v2 git bundle\n"

// Bundle writes tip, and its history after since, as a git bundle with the one branch "work". The
// remote should have since. If since is empty, the bundle has the whole history.
func (m *Mirror) Bundle(ctx context.Context, w io.Writer, tip, since workflow.Commit) error {
	if err := checkIDs(tip); err != nil {
		return err
	}
	header, revisions := bundleSignature, string(tip)+"\n"
	if since != "" {
		if err := checkIDs(since); err != nil {
			return err
		}
		header += "-" + string(since) + "\n"
		revisions += "^" + string(since) + "\n"
	}
	if _, err := fmt.Fprintf(w, "%s%s %swork\n\n", header, tip, headsPrefix); err != nil {
		return err
	}
	return m.git("pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout").input(revisions).stream(ctx, w)
}

// Unbundle adds a bundle's commits to the mirror, after fetching what it builds on.
func (m *Mirror) Unbundle(ctx context.Context, r io.Reader) error {
	bundle := bufio.NewReader(r)
	bases, err := readBundleHeader(bundle)
	if err != nil {
		return fmt.Errorf("read a git bundle: %w", err)
	}
	if err := m.Need(ctx, bases...); err != nil {
		return err
	}
	cmd := m.git("index-pack", "--stdin", "--fix-thin")
	cmd.stdin = bundle
	defer m.countWrite()
	return cmd.run(ctx)
}

func readBundleHeader(bundle *bufio.Reader) (bases []workflow.Commit, err error) {
	line, err := bundle.ReadSlice('\n')
	if err == nil && string(line) != bundleSignature {
		return nil, errors.New("the signature is missing")
	}
	for ; err == nil && string(line) != "\n"; line, err = bundle.ReadSlice('\n') {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "-"); ok {
			id, _, _ := strings.Cut(rest, " ")
			bases = append(bases, workflow.Commit(id))
		}
	}
	return bases, err
}
