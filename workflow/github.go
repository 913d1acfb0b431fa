package workflow

// Repo identifies a repository. Only ID survives a rename.
type Repo struct {
	ID            int64  `json:"id"`
	Installation  int64  `json:"installation"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"defaultBranch"`
}

// FullName is OWNER/NAME.
func (r Repo) FullName() string { return r.Owner + "/" + r.Name }

// PullState is what GitHub last said of a pull request.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullClosed PullState = "closed"
	PullMerged PullState = "merged"
)

// Pull is a pull request of Sluice's. The zero value is one that has not been opened.
type Pull struct {
	Number int       `json:"number"`
	State  PullState `json:"state"`
}

// ReviewThread is the conversation under one inline comment of a review.
type ReviewThread struct {
	Pull    int    `json:"pull"`
	Comment int64  `json:"comment"` // its first
	Path    string `json:"path"`
}

// Sign is something on GitHub that only Sluice can have done.
type Sign struct {
	ID   string `json:"id"`   // the same whenever the same thing is found
	Text string `json:"text"` // a clause, with names in `backticks`
}

// PreviewState is how far a deployment has got.
type PreviewState string

// The states of a preview.
const (
	PreviewPending PreviewState = "pending"
	PreviewReady   PreviewState = "ready"
	PreviewFailed  PreviewState = "failed"
)

// Preview is a deployment of one commit.
type Preview struct {
	Commit      Commit       `json:"commit"`
	State       PreviewState `json:"state"`
	Environment string       `json:"environment,omitzero"`
	URL         string       `json:"url,omitzero"`
	ID          int64        `json:"id,omitzero"` // of the status: a later one has a higher id
}
