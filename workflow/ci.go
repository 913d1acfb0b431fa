package workflow

// CIWait says that a commit has a skip marker, because CI would give its code more than a person has agreed to.
type CIWait struct {
	Commit   Commit `json:"commit"`
	Released bool   `json:"released,omitzero"` // a person has agreed since, and the marker has yet to go
}
