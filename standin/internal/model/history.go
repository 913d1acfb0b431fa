package model

// IssueEvent is one entry in an issue's history.
type IssueEvent struct {
	Node
	Action Action
	Actor  *User
	Label  *Label
	Commit string
}

// addToHistory adds to an issue's history those events that belong there.
func (r *Repository) addToHistory(issue *Issue, e Event) {
	add := func(action Action, commit string) {
		entry := &IssueEvent{Action: action, Actor: e.Sender, Label: e.Label, Commit: commit}
		entry.Node = r.store(entry)
		issue.History = append(issue.History, entry)
	}
	switch e.Action {
	case "closed":
		if p := issue.Pull; p != nil && p.Merged() {
			add("merged", p.MergeCommit.SHA)
		}
		add(e.Action, issue.Closing().Commit)
	case "reopened", "labeled", "unlabeled", "locked", "unlocked":
		add(e.Action, "")
	}
}
