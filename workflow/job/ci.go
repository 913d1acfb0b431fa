package job

// CIGuard lists the pull requests whose CI must not give a job's work a secret, a writing token or a runner of
// the repository's own. If it would, the work gets a skip marker. With none, CI runs.
type CIGuard []Pull

// Pull is the two branches of a pull request.
type Pull struct {
	Head string `json:"head"`
	Base string `json:"base"`
}
