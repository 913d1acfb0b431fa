package job

// Message is the text of a commit.
type Message struct {
	Text       string `json:"text"`  // people's words, which must stay text
	Stamp      string `json:"stamp"` // RUN/ID/ROUND
	AcceptedBy string `json:"acceptedBy,omitzero"`
	SignOff    bool   `json:"signOff,omitzero"`
	SkipsCI    bool   `json:"skipsCI,omitzero"` // a push with this commit at its head starts no CI
}
