package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/lfs"
)

const maxRefBytes = 255

// ActivityType is how a ref changed.
type ActivityType string

// The ways in which a ref changes.
const (
	Pushed      ActivityType = "push"
	ForcePushed ActivityType = "force_push"
	Creation    ActivityType = "branch_creation"
	Deletion    ActivityType = "branch_deletion"
	PullMerge   ActivityType = "pr_merge"
)

// Activity is one change of one ref.
type Activity struct {
	Node
	git.Update
	Type          ActivityType
	Actor         *User
	Before, After *git.Commit   // nil where the ref does not exist
	Commits       []*git.Commit // what the ref gained, oldest first
	Fresh         map[*git.Commit]bool
}

var likeSHA = regexp.MustCompile(`^refs/(heads|tags)/[0-9a-fA-F]{40}$`)

// branchOrTag tells the refs that GitHub acts on from those that it only stores.
func branchOrTag(ref string) bool {
	return strings.HasPrefix(ref, git.Heads) || strings.HasPrefix(ref, git.Tags)
}

// Pusher is who moves a ref. An App can do only what its token allows.
type Pusher struct {
	*User
	Token Permissions
}

// Push moves refs, and returns the reason for each one that it refused.
func (r *Repository) Push(by Pusher, push git.Push) map[string]git.Refusal {
	refusals := map[string]git.Refusal{}
	var allowed []git.Update
	counted := len(lists.Keep(push.Updates, func(u git.Update) bool { return branchOrTag(u.Ref) }))
	for _, u := range push.Updates {
		if refusal := r.checkUpdate(by, u, counted); refusal.Reason != "" {
			refusals[u.Ref] = refusal
		} else {
			allowed = append(allowed, u)
		}
	}
	reason := "atomic transaction failed"
	if len(refusals) == 0 || !push.Atomic {
		err := r.moveRefs(by.User, allowed, nil)
		if err == nil {
			return refusals
		}
		reason = err.Error()
	}
	for _, u := range allowed {
		if push.Atomic || len(allowed) == 1 {
			refusals[u.Ref] = git.Refusal{Reason: reason}
		} else {
			maps.Copy(refusals, r.Push(by, git.Push{Updates: []git.Update{u}}))
		}
	}
	return refusals
}

// SetRef moves one ref through the API. A sha of git.Zero deletes it.
func (r *Repository) SetRef(by Pusher, ref, sha string) error {
	if err := r.Need(by.User, Write); err != nil {
		return err
	}
	switch refusal := r.Push(by, git.Push{Updates: []git.Update{r.Git.Move(ref, sha)}})[ref]; {
	case refusal.Protected:
		return Unprocessable("%s", strings.Join(refusal.Violations, " "))
	case len(refusal.Violations) > 0:
		return violated(http.StatusUnprocessableEntity, refusal.Violations...)
	case refusal.Reason != "":
		return Unprocessable("%s", refusal.Reason)
	}
	return nil
}

// checkUpdate checks one update against git's rules, and then against the repository's.
func (r *Repository) checkUpdate(by Pusher, u git.Update, refsInPush int) git.Refusal {
	if reason := r.refusal(by, u); reason != "" {
		return git.Refusal{Reason: reason}
	}
	if broken := r.protectionViolations(by.User, u); len(broken) > 0 {
		return git.Refusal{Reason: "protected branch hook declined", Violations: broken, Protected: true}
	}
	broken := r.pushViolations(by.User, u)
	if most := r.MaxRefsPerPush; most > 0 && refsInPush > most {
		broken = append(broken, fmt.Sprintf("Pushes can not update more than %d branches or tags.", most))
	}
	if len(broken) == 0 {
		return git.Refusal{}
	}
	return git.Refusal{Reason: "push declined due to repository rule violations", Violations: broken}
}

// refusal says why an update is not allowed, or returns "".
func (r *Repository) refusal(by Pusher, u git.Update) string {
	before, after := r.Git.Commit(u.Old), r.Git.Commit(u.New)
	switch now := r.Git.Move(u.Ref, u.New).Old; {
	case strings.HasPrefix(u.Ref, git.Pulls):
		return "deny updating a hidden ref"
	case !strings.HasPrefix(u.Ref, "refs/") || strings.Contains(u.Ref, "\x00"):
		return "funny refname"
	case len(u.Ref) > maxRefBytes:
		return "GH005: Sorry, refs longer than 255 bytes are not allowed."
	case likeSHA.MatchString(u.Ref):
		return "GH002: Sorry, branch or tag names consisting of 40 hex characters are not allowed."
	case now != u.Old:
		return fmt.Sprintf("cannot lock ref '%s': is at %s but expected %s", u.Ref, now, u.Old)
	case after == nil && u.New != git.Zero:
		return "missing necessary objects"
	case after == nil && u.Ref == git.Heads+r.DefaultBranch:
		return "refusing to delete the current branch: " + u.Ref
	}
	if by.lacksWorkflows() {
		return r.workflowRefusal(before, after)
	}
	return ""
}

// unpushed lists the commits under tip that no ref has reached yet, newest first.
func (r *Repository) unpushed(tip *git.Commit) (commits []*git.Commit) {
	if tip == nil {
		return nil
	}
	tip.Walk(func(c *git.Commit) bool {
		if !r.pushed[c] {
			commits = append(commits, c)
		}
		return !r.pushed[c]
	})
	return commits
}

func (r *Repository) markPushed(tip *git.Commit) []*git.Commit {
	commits := r.unpushed(tip)
	for _, c := range commits {
		r.pushed[c] = true
	}
	return commits
}

// moveRefs applies updates in one transaction, with all that follows from them. If the merge
// button caused them, merging is its pull request.
func (r *Repository) moveRefs(by *User, updates []git.Update, merging *Pull) error {
	transaction := slices.Clone(updates)
	for _, u := range updates {
		for _, p := range openOnly(r.pullsFrom[strings.TrimPrefix(u.Ref, git.Heads)]) {
			if u.New != git.Zero {
				transaction = append(transaction, r.Git.Move(p.ref(), u.New))
			}
		}
	}
	if err := r.Git.Apply(transaction); err != nil {
		return err
	}
	if err := r.adoptFirstBranch(updates); err != nil {
		return err
	}
	moved := map[string]*Activity{}
	var affected []*Pull
	for _, u := range updates {
		if u.Old == u.New {
			continue
		}
		activity := r.recordPush(by, u, merging != nil)
		if branch, ok := strings.CutPrefix(u.Ref, git.Heads); ok {
			moved[branch] = activity
			affected = slices.Concat(affected, r.pullsFrom[branch], r.pullsInto[branch])
		}
	}
	affected = openOnly(affected)
	if merging != nil {
		affected = append(affected, merging) // its base stands still if a rebase leaves no commit
		r.markMerged(by, merging, r.Git.Branch(merging.BaseRef))
	}
	for _, p := range affected {
		if p.State == Open {
			r.followBranches(by, p, moved[p.BaseRef])
		}
	}
	if activity := moved[r.DefaultBranch]; activity != nil {
		for _, c := range activity.Commits {
			r.closeByKeyword(c.Message, Closing{By: by, Commit: c.SHA})
		}
	}
	for _, p := range affected {
		if p.Merged() {
			if err := r.deleteMergedHead(by, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// adoptFirstBranch makes the first branch that an empty repository gets its default.
func (r *Repository) adoptFirstBranch(updates []git.Update) error {
	for _, u := range updates {
		if branch, ok := strings.CutPrefix(u.Ref, git.Heads); ok && r.Empty() && u.New != git.Zero {
			r.DefaultBranch = branch
			return r.Git.SetHead(branch)
		}
	}
	return nil
}

func (r *Repository) recordPush(by *User, u git.Update, byButton bool) *Activity {
	a := &Activity{Update: u, Type: Pushed, Actor: by, Before: r.Git.Commit(u.Old), After: r.Git.Commit(u.New)}
	a.Node, a.Fresh = r.store(a), map[*git.Commit]bool{}
	fresh := r.markPushed(a.After)
	for _, c := range fresh {
		a.Fresh[c] = true
	}
	switch {
	case a.After == nil:
		a.Type = Deletion
	case a.Before == nil:
		slices.Reverse(fresh)
		a.Type, a.Commits = Creation, fresh
	default:
		comparison := git.Compare(a.Before, a.After)
		a.Commits = comparison.Ahead
		if byButton {
			a.Type = PullMerge
		} else if comparison.Behind > 0 {
			a.Type = ForcePushed
		}
	}
	r.Pushed = a.Created
	if branchOrTag(u.Ref) {
		r.emit(Event{Name: PushEvent, Sender: by, Push: a})
	}
	if branch, isBranch := strings.CutPrefix(u.Ref, git.Heads); isBranch {
		r.Activity = append(r.Activity, a)
		r.requestSuite(a, branch)
	}
	return a
}

// followBranches updates an open pull request after a push. baseMove is nil if its base stood still.
func (r *Repository) followBranches(by *User, p *Pull, baseMove *Activity) {
	head, base := r.headTip(p), r.Git.Branch(p.BaseRef)
	if head == nil && base != nil && base.Contains(p.Head) && p.unnoticed != p.Head {
		head = p.Head // merged and deleted in one push
	}
	if head == nil || base == nil {
		r.closeIssue(p.Issue, Closing{By: by}, "")
		return
	}
	nothingAhead := base.Contains(head)
	baseBefore := base
	if baseMove != nil {
		baseBefore = cmp.Or(baseMove.Before, base)
	}
	if before := p.Head; head != before {
		r.setHead(p, head, base)
		if nothingAhead {
			p.Base = baseBefore
		}
		r.emitOn(p.Issue, Event{Action: "synchronize", Sender: by, Before: before})
	}
	switch {
	case nothingAhead && p.unnoticed == head:
	case nothingAhead && baseBefore.Contains(head):
		r.closeIssue(p.Issue, Closing{By: by}, "")
	case nothingAhead:
		r.noticeMerge(by, p, broughtIn(base, head))
	}
}

// broughtIn finds the oldest commit on a branch's first-parent line that contains head.
func broughtIn(tip, head *git.Commit) *git.Commit {
	for tip.FirstParent() != nil && tip.FirstParent().Contains(head) {
		tip = tip.FirstParent()
	}
	return tip
}

// UnknownObjects lists the ids of the LFS objects that a push's new commits point to and the
// repository lacks.
func (r *Repository) UnknownObjects(push git.Push) (oids []string) {
	for _, u := range push.Updates {
		r.Git.AddedBlobs(r.unpushed(r.Git.Commit(u.New)), lfs.MaxPointerBytes, func(blob []byte) {
			if pointer, ok := lfs.ParsePointer(blob); ok && r.LFS.Check(pointer) != nil {
				oids = append(oids, pointer.OID)
			}
		})
	}
	slices.Sort(oids)
	return slices.Compact(oids)
}
