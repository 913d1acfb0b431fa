package workflow

import (
	"cmp"
	"time"
)

// Position is a run's standing in its queue.
type Position struct {
	MayStart bool `json:"mayStart,omitzero"` // once true, it stays so
	Ahead    int  `json:"ahead,omitzero"`    // how many workflows go first
	After    int  `json:"after,omitzero"`    // the issue right before it
	First    int  `json:"first,omitzero"`    // the issue at the front
	Awaited  bool `json:"awaited,omitzero"`  // others wait behind it
}

// Member is a run in a queue.
type Member struct {
	Issue    int       `json:"issue"`
	Run      string    `json:"run"`
	At       time.Time `json:"at"`
	Position Position  `json:"position,omitzero"` // as it was last told
}

// BySubmission orders members as they were submitted. GitHub's times have only whole seconds.
func BySubmission(a, b Member) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Issue, b.Issue)) }
