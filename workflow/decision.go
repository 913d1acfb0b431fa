package workflow

import (
	"fmt"
	"time"
)

// Verdict is a final decision's outcome.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accepted"
	Cancel Verdict = "cancelled"
	Defer  Verdict = "deferred"
	Reject Verdict = "rejected"
)

// Decision is final: once set, it never changes.
type Decision struct {
	Verdict     Verdict   `json:"verdict"`
	By          string    `json:"by,omitzero"` // empty if it was automatic
	At          time.Time `json:"at"`
	Note        string    `json:"note,omitzero"`
	Commit      Commit    `json:"commit,omitzero"`      // what was accepted; empty if it never ran
	Cause       string    `json:"cause,omitzero"`       // for a cascade, where it began: "task 2", "#12"
	CarriedFrom string    `json:"carriedFrom,omitzero"` // the earlier run that did the work
}

// Said tells who decided, and when.
func (d *Decision) Said() string {
	by := "automatically"
	if d.By != "" {
		by = "by " + d.By
	}
	return fmt.Sprintf("%s %s on %s", d.Verdict, by, d.At.UTC().Format("2006-01-02 at 15:04 UTC"))
}
