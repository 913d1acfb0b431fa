package workflow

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
