package job

import "strings"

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

// StampOf returns the stamp in a commit's message, if it has one.
func StampOf(message string) string {
	_, rest, _ := strings.Cut(message, "\n"+StampKey)
	stamp, _, _ := strings.Cut(rest, "\n")
	return stamp
}
