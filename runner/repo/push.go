package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/workflow"
)

// Push makes all the updates or none. A branch that is already at New counts as updated, so a push
// can be repeated. The error is ErrStale, a *Refused, ErrNoRef if a New is neither here nor on the
// remote, or else one worth another try.
//
// Git sends all the history that it can't reach from a remote head that is here. So before the
// first push on top of an old commit, Fetch the branch that the commit came from.
func (m *Mirror) Push(ctx context.Context, updates ...Update) error {
	if len(updates) == 0 {
		return nil
	}
	var tips []workflow.Commit
	var leases, refspecs []string
	for _, u := range updates {
		if err := checkBranch(u.Branch); err != nil {
			return err
		}
		if err := checkIDs(u.Old); u.Old != "" && err != nil {
			return err
		}
		if u.New != "" {
			tips = append(tips, u.New)
		}
		ref := headsPrefix + u.Branch
		leases, refspecs = append(leases, "--force-with-lease="+ref+":"+string(u.Old)), append(refspecs, string(u.New)+":"+ref)
	}
	if err := m.Need(ctx, tips...); err != nil {
		return err
	}
	failure := m.sendThroughTimeouts(ctx, leases, refspecs)
	if failure == nil {
		for _, u := range updates {
			m.pushed.set(Update{Branch: u.Branch, New: u.New}, time.Now())
		}
		return nil
	}
	// Servers word their failures differently, and a reply can get lost, so look at the branches.
	refs, err := m.remoteRefs(ctx)
	if err != nil {
		return errors.Join(failure, err)
	}
	left := slices.DeleteFunc(slices.Clone(updates), func(u Update) bool { return refs[headsPrefix+u.Branch] == u.New })
	for _, u := range left {
		if err := u.checkAgainst(refs); err != nil {
			return err
		}
	}
	if len(left) < len(updates) {
		return m.Push(ctx, left...)
	}
	return failure
}

// WasPushed reports whether a push that is now stale did succeed, and somebody has built on it since. A push
// is atomic, so it is enough to check its last update that adds a commit. A push that only deletes or rewinds
// branches leaves no such proof, and counts as not made.
func (m *Mirror) WasPushed(ctx context.Context, updates ...Update) (bool, error) {
	for _, u := range slices.Backward(updates) {
		adds, err := m.adds(ctx, u)
		if err != nil {
			return false, err
		} else if !adds {
			continue
		}
		tips, err := m.Fetch(ctx, u.Branch)
		if err != nil || tips[u.Branch] == "" {
			return false, err
		}
		return m.IsAncestor(ctx, u.New, tips[u.Branch])
	}
	return false, nil
}

// adds reports whether an update is known to give its branch a commit that it lacked.
func (m *Mirror) adds(ctx context.Context, u Update) (bool, error) {
	if u.Old == "" || u.New == "" {
		return u.New != "", nil
	}
	if err := m.Need(ctx, u.Old); errors.Is(err, ErrNoRef) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	had, err := m.IsAncestor(ctx, u.New, u.Old)
	return !had, err
}

// JustPushed reports whether this process put the branch at the commit within the last quarter of a second.
// The answer of a Fetch would be about as old when it came, so the caller may skip that request.
func (m *Mirror) JustPushed(branch string, commit workflow.Commit) bool {
	return time.Since(m.pushed.get(Update{Branch: branch, New: commit})) < time.Second/4
}

// Taken is the [ErrStale] of a branch that can't be made.
type Taken struct {
	Branch string
	By     string // the branch that is in the way: that very one, or one above or below it
}

func (e *Taken) Error() string {
	if e.By == e.Branch {
		return fmt.Sprintf("%v: %s already exists", ErrStale, e.Branch)
	}
	return fmt.Sprintf("%v: %s can't exist beside %s", ErrStale, e.Branch, e.By)
}

func (*Taken) Unwrap() error { return ErrStale }

func (u Update) checkAgainst(refs map[string]workflow.Commit) error {
	ref := headsPrefix + u.Branch
	switch head := refs[ref]; {
	case head == u.Old:
	case head == "":
		return fmt.Errorf("%w: %s was deleted", ErrStale, u.Branch)
	case u.Old == "":
		return &Taken{Branch: u.Branch, By: u.Branch}
	default:
		return fmt.Errorf("%w: %s is at %s, not %s", ErrStale, u.Branch, head, u.Old)
	}
	for _, other := range slices.Sorted(maps.Keys(refs)) {
		if strings.HasPrefix(other, ref+"/") || strings.HasPrefix(ref, other+"/") {
			return &Taken{Branch: u.Branch, By: strings.TrimPrefix(other, headsPrefix)}
		}
	}
	return nil
}

// GitHub's check for workflow files can time out, and pass at the next try.
const checkTimedOut, triesAtOnce = "Unable to determine if workflow", 3

// sendThroughTimeouts repeats such a push at once, or a job that needs several in a row might never get them all through.
func (m *Mirror) sendThroughTimeouts(ctx context.Context, leases, refspecs []string) (failure error) {
	_, _ = backoff.Retry(ctx, func() (none struct{}, _ error) {
		if failure = m.send(ctx, leases, refspecs); failure != nil && strings.Contains(failure.Error(), checkTimedOut) {
			return none, failure
		}
		return none, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxTries(triesAtOnce))
	return failure
}

func (m *Mirror) send(ctx context.Context, leases, refspecs []string) error {
	args := []string{"push", "--atomic", "--porcelain", "--no-verify"}
	cmd, err := m.gitWithToken(ctx, slices.Concat(args, leases, []string{"--", m.remote.URL}, refspecs)...)
	if err != nil {
		return err
	}
	report, err := cmd.output(ctx)
	if err == nil {
		return nil
	}
	report = cmd.redact(report)
	if reason := refusal(report, stderrOf(err)); reason != "" {
		return &Refused{Reason: reason}
	}
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(report))
}

var (
	rejectedRef = regexp.MustCompile(`(?m)\t\[remote rejected\] \((.*)\)$`)
	remoteLine  = regexp.MustCompile(`(?m)^remote: *(\S.*?)\s*$`)
	deniedHTTP  = regexp.MustCompile(`(returned error:|HTTP) (403|413)`)
	// Reasons that a server gives for its own trouble, or for the other refs of an atomic push.
	notARefusal = regexp.MustCompile(`(?i)^(atomic (push|transaction) fail|failed|failure$|cannot lock ref|unpacker error|` +
		`unable to migrate|missing necessary objects|internal server error|fatal error in commit_refs|` + checkTimedOut + `)`)
)

// refusal returns the remote's words if it turned the push down on purpose, and otherwise "".
func refusal(report, stderr string) string {
	var reasons, words []string
	for _, match := range rejectedRef.FindAllStringSubmatch(report, -1) {
		if reason := match[1]; !notARefusal.MatchString(reason) && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if match := deniedHTTP.FindStringSubmatch(stderr); match != nil && !strings.Contains(strings.ToLower(stderr), "rate limit") {
		reasons = append(reasons, "HTTP "+match[2])
	}
	if strings.Contains(stderr, "do not allow pushes") { // an older limit on refs, which reports on none of them
		reasons = append(reasons, "remote failure")
	}
	if len(reasons) == 0 {
		return ""
	}
	for _, match := range remoteLine.FindAllStringSubmatch(stderr, -1) {
		words = append(words, match[1])
	}
	return strings.Join(append(words, reasons...), "\n")
}

var undeletable = regexp.MustCompile(`(?m)for refs/heads/(\S+)\.$`)

// ForDeletion reports whether a rule has barred the deletion of a branch, and lists those that the remote has named.
func (r *Refused) ForDeletion() (branches []string, barred bool) {
	for _, match := range undeletable.FindAllStringSubmatch(r.Reason, -1) {
		branches = append(branches, match[1])
	}
	return branches, strings.Contains(r.Reason, "Cannot delete")
}
