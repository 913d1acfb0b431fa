package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"sluice/gh/standin/internal/git"
	"sluice/gh/standin/internal/lazy"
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

var likeSHA = lazy.Regexp(`^refs/(heads|tags)/[0-9a-fA-F]{40}$`)

// Pusher is who moves a ref. An App can do only what its token allows.
type Pusher struct {
	*User
	Token Permissions
}

// Push moves refs, and returns the reason for each one that it refused.
func (h *Hub) Push(by Pusher, push git.Push) map[string]git.Refusal {
	refusals := map[string]git.Refusal{}
	var allowed []git.Update
	for _, u := range push.Updates {
		if refusal := h.judge(by, u, len(push.Updates)); refusal.Reason != "" {
			refusals[u.Ref] = refusal
		} else {
			allowed = append(allowed, u)
		}
	}
	reason := "atomic transaction failed"
	if len(refusals) == 0 || !push.Atomic {
		err := h.moveRefs(by.User, allowed, nil)
		if err == nil {
			return refusals
		}
		reason = err.Error()
	}
	for _, u := range allowed {
		if push.Atomic || len(allowed) == 1 {
			refusals[u.Ref] = git.Refusal{Reason: reason}
		} else {
			maps.Copy(refusals, h.Push(by, git.Push{Updates: []git.Update{u}}))
		}
	}
	return refusals
}

// SetRef moves one ref through the API. A sha of git.Zero deletes it.
func (h *Hub) SetRef(by Pusher, ref, sha string) error {
	if err := by.Need(Write); err != nil {
		return err
	}
	switch refusal := h.Push(by, git.Push{Updates: []git.Update{h.Git.Move(ref, sha)}})[ref]; {
	case len(refusal.Violations) > 0:
		return violated(http.StatusUnprocessableEntity, refusal.Violations...)
	case refusal.Reason != "":
		return Unprocessable("%s", refusal.Reason)
	}
	return nil
}

// judge holds one update of a push that has so many against git's rules, and then the repository's.
func (h *Hub) judge(by Pusher, u git.Update, refsInPush int) git.Refusal {
	if reason := h.refusal(by, u); reason != "" {
		return git.Refusal{Reason: reason}
	}
	broken := h.pushViolations(by.User, u)
	if most := h.Repo.MaxRefsPerPush; most > 0 && refsInPush > most {
		broken = append(broken, fmt.Sprintf("Pushes can not update more than %d branches or tags.", most))
	}
	if len(broken) == 0 {
		return git.Refusal{}
	}
	return git.Refusal{Reason: "push declined due to repository rule violations", Violations: broken}
}

// refusal says why an update is not allowed, or returns "".
func (h *Hub) refusal(by Pusher, u git.Update) string {
	before, after := h.Git.Commit(u.Old), h.Git.Commit(u.New)
	switch now := h.Git.Move(u.Ref, u.New).Old; {
	case strings.HasPrefix(u.Ref, git.Pulls):
		return "deny updating a hidden ref"
	case !strings.HasPrefix(u.Ref, "refs/") || strings.Contains(u.Ref, "\x00"):
		return "funny refname"
	case len(u.Ref) > maxRefBytes:
		return "GH005: Sorry, refs longer than 255 bytes are not allowed."
	case likeSHA().MatchString(u.Ref):
		return "GH002: Sorry, branch or tag names consisting of 40 hex characters are not allowed."
	case now != u.Old:
		return fmt.Sprintf("cannot lock ref '%s': is at %s but expected %s", u.Ref, now, u.Old)
	case after == nil && u.New != git.Zero:
		return "missing necessary objects"
	case after == nil && u.Ref == git.Heads+h.Repo.DefaultBranch:
		return "refusing to delete the current branch: " + u.Ref
	}
	if rule := h.Protections[strings.TrimPrefix(u.Ref, git.Heads)]; rule != nil && before != nil {
		if after == nil || !after.Contains(before) || rule.Approvals > 0 && by.Role < Admin {
			return "protected branch hook declined"
		}
	}
	if by.App != nil && !by.Token.Allow("workflows", "write") {
		return h.workflowRefusal(after)
	}
	return ""
}

func (h *Hub) workflowRefusal(tip *git.Commit) string {
	for _, c := range h.unpushed(tip) {
		path, err := h.Git.Touched(c, ".github/workflows")
		if err != nil {
			return err.Error()
		}
		if path != "" {
			return "refusing to allow a GitHub App to create or update workflow `" + path + "` without `workflows` permission"
		}
	}
	return ""
}

// unpushed lists the commits under tip that no ref has reached yet, newest first.
func (h *Hub) unpushed(tip *git.Commit) (commits []*git.Commit) {
	if tip == nil {
		return nil
	}
	tip.Walk(func(c *git.Commit) bool {
		if !h.pushed[c] {
			commits = append(commits, c)
		}
		return !h.pushed[c]
	})
	return commits
}

func (h *Hub) markPushed(tip *git.Commit) []*git.Commit {
	commits := h.unpushed(tip)
	for _, c := range commits {
		h.pushed[c] = true
	}
	return commits
}

// moveRefs applies updates in one transaction, with all that follows from them. If the merge
// button caused them, merging is its pull request.
func (h *Hub) moveRefs(by *User, updates []git.Update, merging *Pull) error {
	transaction := slices.Clone(updates)
	for _, u := range updates {
		for _, p := range openOnly(h.pullsFrom[strings.TrimPrefix(u.Ref, git.Heads)]) {
			if u.New != git.Zero {
				transaction = append(transaction, h.Git.Move(p.ref(), u.New))
			}
		}
	}
	if err := h.Git.Apply(transaction); err != nil {
		return err
	}
	moved := map[string]*Activity{}
	var affected []*Pull
	for _, u := range updates {
		if u.Old == u.New {
			continue
		}
		activity := h.recordPush(by, u, merging != nil)
		if branch, ok := strings.CutPrefix(u.Ref, git.Heads); ok {
			moved[branch] = activity
			affected = slices.Concat(affected, h.pullsFrom[branch], h.pullsInto[branch])
		}
	}
	affected = openOnly(affected)
	if merging != nil {
		affected = append(affected, merging) // its base stands still if a rebase leaves no commit
		h.markMerged(by, merging, h.Git.Branch(merging.BaseRef))
	}
	for _, p := range affected {
		if p.State == Open {
			h.followBranches(by, p, moved[p.BaseRef])
		}
	}
	if activity := moved[h.Repo.DefaultBranch]; activity != nil {
		for _, c := range activity.Commits {
			h.closeByKeyword(c.Message, Closing{By: by, Commit: c.SHA})
		}
	}
	for _, p := range affected {
		if p.Merged() {
			if err := h.deleteMergedHead(by, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Hub) recordPush(by *User, u git.Update, byMerge bool) *Activity {
	a := &Activity{Update: u, Type: Pushed, Actor: by, Before: h.Git.Commit(u.Old), After: h.Git.Commit(u.New)}
	a.Node, a.Fresh = h.store(a), map[*git.Commit]bool{}
	fresh := h.markPushed(a.After)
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
		if byMerge {
			a.Type = PullMerge
		} else if comparison.Behind > 0 {
			a.Type = ForcePushed
		}
	}
	h.Repo.Pushed = a.Created
	branch, isBranch := strings.CutPrefix(u.Ref, git.Heads)
	if isBranch || strings.HasPrefix(u.Ref, git.Tags) {
		h.Emit(Event{Name: PushEvent, Sender: by, Push: a})
	}
	if isBranch {
		h.Activity = append(h.Activity, a)
		h.requestSuite(a, branch)
	}
	return a
}

// followBranches updates an open pull request after a push. baseMove is nil if its base stood still.
func (h *Hub) followBranches(by *User, p *Pull, baseMove *Activity) {
	head, base := h.headTip(p), h.Git.Branch(p.BaseRef)
	if head == nil && base != nil && base.Contains(p.Head) {
		head = p.Head // merged and deleted in one push
	}
	if head == nil || base == nil {
		h.closeIssue(p.Issue, Closing{By: by}, "")
		return
	}
	nothingAhead := base.Contains(head)
	baseBefore := base
	if baseMove != nil {
		baseBefore = cmp.Or(baseMove.Before, base)
	}
	if before := p.Head; head != before {
		if nothingAhead {
			h.setHead(p, head, baseBefore)
		} else {
			h.setHead(p, head, base)
		}
		h.emitOn(p.Issue, Event{Action: "synchronize", Sender: by, Before: before})
	}
	switch {
	case nothingAhead && baseBefore.Contains(head):
		h.closeIssue(p.Issue, Closing{By: by}, "")
	case nothingAhead:
		h.markMerged(by, p, broughtIn(base, head))
	}
}

// broughtIn finds the oldest commit on a branch's first-parent line that contains head.
func broughtIn(tip, head *git.Commit) *git.Commit {
	for tip.FirstParent() != nil && tip.FirstParent().Contains(head) {
		tip = tip.FirstParent()
	}
	return tip
}
