package repo

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/lists"
	"sluice/workflow"
)

const (
	headsPrefix = "refs/heads/"
	tagsPrefix  = "refs/tags/"

	maxReadTries = 6
)

// gitWithToken returns a command that has the token in its environment. Git sends it with its first request,
// which saves a round trip.
func (m *Mirror) gitWithToken(ctx context.Context, args ...string) (gitCmd, error) {
	authorization, err := m.remote.Authorization(ctx)
	if err != nil || authorization == "" {
		return m.git(args...), err
	}
	cmd, basic := m.git(args...).setting("http.extraHeader", "Authorization: "+authorization), strings.TrimPrefix(authorization, "Basic ")
	login, _ := base64.StdEncoding.DecodeString(basic)
	cmd.secrets = []string{basic, strings.TrimPrefix(string(login), tokenUser)}
	return cmd, nil
}

const tokenUser = "x-access-token:"

// Authorization returns the header with which git and Git LFS reach the remote, or nothing.
func (r Remote) Authorization(ctx context.Context) (string, error) {
	if r.Token == nil {
		return "", nil
	}
	token, err := r.Token(ctx)
	if err != nil {
		return "", fmt.Errorf("get a token for git: %w", err)
	} else if token == "" {
		return "", nil
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(tokenUser+token)), nil
}

var serverError = regexp.MustCompile(`(returned error:|HTTP) 5\d\d`)

// read runs a command that only reads the remote, and repeats it after a server error. A job makes so many
// such requests that it would rarely get through them all while GitHub is unreliable.
func (m *Mirror) read(ctx context.Context, input string, args ...string) (string, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	return backoff.Retry(ctx, func() (string, error) {
		cmd, err := m.gitWithToken(ctx, args...)
		if err != nil {
			return "", backoff.Permanent(err)
		}
		out, err := cmd.input(input).output(ctx)
		if !serverError.MatchString(stderrOf(err)) {
			err = backoff.Permanent(err)
		}
		return out, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxReadTries))
}

// remoteRefs lists the remote's branches by full name, and with "--tags" what its tags point to.
func (m *Mirror) remoteRefs(ctx context.Context, options ...string) (map[string]workflow.Commit, error) {
	out, err := m.read(ctx, "", slices.Concat([]string{"ls-remote", "--heads"}, options, []string{"--", m.remote.URL})...)
	if err != nil {
		return nil, err
	}
	refs := map[string]workflow.Commit{}
	for line := range strings.SplitSeq(out, "\n") {
		// An annotated tag is followed by its target, as NAME^{}.
		if id, name, ok := strings.Cut(line, "\t"); ok {
			refs[strings.TrimSuffix(name, "^{}")] = workflow.Commit(id)
		}
	}
	return refs, nil
}

// Reach fails unless the remote can be read. It downloads nothing.
func (m *Mirror) Reach(ctx context.Context) error {
	_, err := m.remoteRefs(ctx)
	return err
}

// Fetch returns where the branches are now, with their objects. A missing branch is left out.
func (m *Mirror) Fetch(ctx context.Context, branches ...string) (map[string]workflow.Commit, error) {
	heads := map[string]workflow.Commit{}
	if len(branches) == 0 {
		return heads, nil
	}
	refs, err := m.remoteRefs(ctx)
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		if head, ok := refs[headsPrefix+branch]; ok {
			heads[branch] = head
		}
	}
	if err := m.Need(ctx, slices.Collect(maps.Values(heads))...); err != nil {
		return nil, err
	}
	return heads, nil
}

// Resolve finds and fetches a branch, a tag or a commit, in that order. A commit id may be
// shortened to 7 digits. The error is ErrNoRef if there is none.
func (m *Mirror) Resolve(ctx context.Context, ref string) (commit workflow.Commit, isBranch bool, err error) {
	refs, err := m.remoteRefs(ctx, "--tags")
	if err != nil {
		return "", false, err
	}
	if head, ok := refs[headsPrefix+ref]; ok {
		return head, true, m.Need(ctx, head)
	}
	id := workflow.Commit(strings.ToLower(ref))
	switch target, isTag := refs[tagsPrefix+ref]; {
	case isTag:
		id = target
		err = m.Need(ctx, id)
	case isID(string(id), fullID):
		err = m.Need(ctx, id)
	case isID(string(id), shortestID):
		// A server can't be asked for part of an id.
		err = m.Need(ctx, slices.Collect(maps.Values(refs))...)
	default:
		err = fmt.Errorf("%w: %q", ErrNoRef, ref)
	}
	if err != nil {
		return "", false, err
	}
	out, err := m.git("rev-parse", "--verify", "--quiet", string(id)+"^{commit}").line(ctx)
	if exitedWithOne(err) {
		err = fmt.Errorf("%w: %q", ErrNoRef, ref)
	}
	return workflow.Commit(out), false, err
}

// Need fetches those of the commits that are not here. The error is ErrNoRef if the remote lacks
// one too.
func (m *Mirror) Need(ctx context.Context, commits ...workflow.Commit) error {
	missing, err := m.missing(ctx, commits)
	if err != nil || len(missing) == 0 {
		return err
	}
	unlock, err := m.locks.lock(ctx, objectsLock)
	if err != nil {
		return err
	}
	defer unlock()
	// Jobs that start together want the same commits, and one of them may have just got them.
	if missing, err = m.missing(ctx, missing); err != nil || len(missing) == 0 {
		return err
	}
	return m.download(ctx, missing)
}

func (m *Mirror) missing(ctx context.Context, commits []workflow.Commit) ([]workflow.Commit, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), m.present.get)
	if err := checkIDs(commits...); err != nil || len(commits) == 0 {
		return nil, err
	}
	out, err := m.git("cat-file", "--batch-check", "--buffer").input(lines(idStrings(commits))).output(ctx)
	var missing []workflow.Commit
	for line := range strings.Lines(out) {
		if id, answer, _ := strings.Cut(line, " "); answer == "missing\n" {
			missing = append(missing, workflow.Commit(id))
		} else {
			m.present.set(workflow.Commit(id), true)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing), err
}

var unknownToRemote = regexp.MustCompile(`not our ref|unadvertised object`)

// download fetches commits, whose ids must be sorted. Git tells the server what it already has by its refs, so
// each commit is recorded in a ref named after its first two digits. That makes at most 256 refs, mostly of
// recent commits.
func (m *Mirror) download(ctx context.Context, commits []workflow.Commit) error {
	var refspecs strings.Builder
	for i, id := range commits {
		if i > 0 && commits[i-1][:2] == id[:2] {
			fmt.Fprintln(&refspecs, id)
		} else {
			fmt.Fprintf(&refspecs, "+%s:refs/have/%s\n", id, id[:2])
		}
	}
	_, err := m.read(ctx, refspecs.String(), "fetch", "--quiet", "--stdin", "--no-tags", "--no-write-fetch-head",
		"--no-auto-gc", "--no-recurse-submodules", "--no-show-forced-updates", "--", m.remote.URL)
	if unknownToRemote.MatchString(stderrOf(err)) {
		return fmt.Errorf("%w: %w", ErrNoRef, err)
	}
	m.countWrite()
	return err
}

func idStrings(commits []workflow.Commit) []string {
	return lists.Map(commits, func(commit workflow.Commit) string { return string(commit) })
}
