package job

// StampKey starts the trailer that names a commit's run, task and round. It keeps two tasks from ever sharing a commit.
const StampKey = "Sluice-Task: "

// Message is the text of a commit.
type Message struct {
	Text       string `json:"text"`  // people's words, which must stay text
	Stamp      string `json:"stamp"` // RUN/ID/ROUND
	AcceptedBy string `json:"acceptedBy,omitzero"`
	SignOff    bool   `json:"signOff,omitzero"`
	SkipsCI    bool   `json:"skipsCI,omitzero"` // a push with this commit at its head starts no CI
}
