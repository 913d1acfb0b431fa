package workflow

import "sluice/workflow/actions"

// CIWait says that a commit has a skip marker, because CI would give its code more than a person has agreed to.
type CIWait struct {
	Commit    Commit         `json:"commit"`
	Risks     []actions.Risk `json:"risks"`              // the first few
	Unstopped []string       `json:"unstopped,omitzero"` // workflow files with a risk that no marker stops
	Released  bool           `json:"released,omitzero"`  // a person has agreed since, and the marker has yet to go
}

// At returns the wait if it is for that commit, and otherwise nil. The wait may be nil.
func (w *CIWait) At(commit Commit) *CIWait {
	if w == nil || w.Commit != commit {
		return nil
	}
	return w
}
