package git

import "slices"

// Comparison is how a head stands to a base.
type Comparison struct {
	Ahead     []*Commit // only in the head, oldest first
	Behind    int       // how many are only in the base
	MergeBase *Commit   // nil if the histories are unrelated
}

// Compare walks two histories down to where they meet. A nil base has no commits.
func Compare(base, head *Commit) Comparison {
	const inBase, inHead, inBoth = 1, 2, 3
	sides := map[*Commit]int{}
	var frontier []*Commit // by rising generation, so a commit's sides are final when it is taken
	reach := func(c *Commit, side int) {
		if sides[c] == 0 {
			at, _ := slices.BinarySearchFunc(frontier, c, func(a, b *Commit) int { return a.generation - b.generation })
			frontier = slices.Insert(frontier, at, c)
		}
		sides[c] |= side
	}
	if base != nil {
		reach(base, inBase)
	}
	reach(head, inHead)

	var result Comparison
	undecided := func(c *Commit) bool { return sides[c] != inBoth || result.MergeBase == nil }
	for slices.ContainsFunc(frontier, undecided) {
		c := frontier[len(frontier)-1]
		frontier = frontier[:len(frontier)-1]
		switch {
		case sides[c] == inHead:
			result.Ahead = append(result.Ahead, c)
		case sides[c] == inBase:
			result.Behind++
		case result.MergeBase == nil:
			result.MergeBase = c
		}
		for _, parent := range c.Parents {
			reach(parent, sides[c])
		}
	}
	slices.Reverse(result.Ahead)
	return result
}

// Contains reports whether other is c or one of its ancestors.
func (c *Commit) Contains(other *Commit) bool {
	found := false
	c.Walk(func(ancestor *Commit) bool {
		found = found || ancestor == other
		return !found && ancestor.generation > other.generation
	})
	return found
}

// Walk visits c and its ancestors once each. It goes on past a commit only if visit says so.
func (c *Commit) Walk(visit func(*Commit) bool) {
	seen := map[*Commit]bool{}
	for stack := []*Commit{c}; len(stack) > 0; {
		next := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[next] && visit(next) {
			stack = append(stack, next.Parents...)
		}
		seen[next] = true
	}
}

// FirstParent returns nil for a root commit.
func (c *Commit) FirstParent() *Commit {
	if len(c.Parents) == 0 {
		return nil
	}
	return c.Parents[0]
}
