package model

import (
	"slices"
	"time"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// ShowsAt is when the API's reads will have a thing that is made now.
func (h *Hub) ShowsAt() time.Time { return time.Now().Add(h.Faults.Get().Lag()) }

// Lags reports whether a thing that shows at that time is still hidden. Ending the fault shows everything.
func (h *Hub) Lags(shows time.Time) bool { return h.Faults.Get().Lag() > 0 && time.Now().Before(shows) }

// Shown leaves out the entries that a list does not have yet.
func Shown[T interface{ Meta() Node }](h *Hub, entries []T) []T {
	return lists.Keep(entries, func(entry T) bool { return !h.Lags(entry.Meta().shows) })
}

// ShownRef is where the API says that a ref is, or "" for one that it does not have. Git itself is never behind.
func (r *Repository) ShownRef(ref string) string {
	sha := r.Git.Refs()[ref]
	for _, a := range slices.Backward(r.Activity) {
		if sha == "" || !r.hub.Lags(a.shows) {
			break
		}
		if a.Ref == ref {
			sha = a.Old
		}
	}
	if sha == git.Zero {
		return ""
	}
	return sha
}

// ShownRefsUnder lists the refs with the prefix that the API has.
func (r *Repository) ShownRefsUnder(prefix string) []string {
	return lists.Keep(r.Git.RefsUnder(prefix), func(ref string) bool { return r.ShownRef(ref) != "" })
}

func (r *Repository) shownBranch(name string) *git.Commit {
	return r.Git.Commit(r.ShownRef(git.Heads + name))
}

// noticeMerge marks a pull request as merged whose head a push has brought into its base: at once, late or never.
func (r *Repository) noticeMerge(by *User, p *Pull, result *git.Commit) {
	present := r.hub.Faults.Get()
	if present.Lag() == 0 && !present.MissMerges {
		r.markMerged(by, p, result)
		return
	}
	p.unnoticed = p.Head
	if head := p.Head; !present.MissMerges {
		time.AfterFunc(present.Lag(), func() {
			r.hub.Lock()
			defer r.hub.Unlock()
			if !r.hub.closed && p.State == Open && p.Head == head {
				r.markMerged(by, p, result)
				_ = r.deleteMergedHead(by, p) // nobody waits to hear of a failure
			}
		})
	}
}
