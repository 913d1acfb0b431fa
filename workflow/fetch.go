package workflow

import (
	"slices"

	"sluice/lists"
)

// Fetch is Sluice's attempt to get an agent what a text shows or links to: an image, an issue or a pull request.
type Fetch struct {
	Address string `json:"address"`
	Cause   string `json:"cause,omitzero"` // why it failed, as a clause; empty if it did not
}

// Failed reports whether the agent had to do without.
func (f Fetch) Failed() bool { return f.Cause != "" }

// MostUnfetched is how many failed fetches are named.
const MostUnfetched = 30

// Unfetched returns the fetches that have failed, and were not tried again since. They are given oldest first.
func Unfetched(earlier []Fetch, later ...Fetch) []Fetch {
	failed := slices.Clone(earlier)
	for _, fetch := range later {
		failed = slices.DeleteFunc(failed, func(f Fetch) bool { return f.Address == fetch.Address })
		if fetch.Failed() {
			failed = lists.AppendLast(failed, fetch, MostUnfetched)
		}
	}
	return failed
}
