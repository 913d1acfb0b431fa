package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// Label is a label of the repository.
type Label struct {
	Node
	Name, Color, Description string
}

// LabelName is a label in a request: a string, or an object with a name.
type LabelName string

// UnmarshalJSON reads either form.
func (n *LabelName) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &struct{ Name *string }{(*string)(n)})
	}
	return json.Unmarshal(data, (*string)(n))
}

// LabelChange holds the fields of a new or edited label.
type LabelChange struct {
	Name        *string `json:"name"`
	NewName     *string `json:"new_name"`
	Color       *string `json:"color"`
	Description *string `json:"description"`
}

const defaultColor = "ededed"

var hexColor = regexp.MustCompile(`^[0-9a-fA-F]{6}$`)

func validLabels(names []LabelName) error {
	for _, name := range names {
		if err := cmp.Or(required("Label", "name", string(name)), atMost(50, "Label", "name", string(name))); err != nil {
			return err
		}
	}
	return nil
}

// Label finds a label by its name, in any letter case, or returns nil.
func (r *Repository) Label(name string) *Label {
	return lists.Find(r.Labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) })
}

// SaveLabel changes a label, or creates one if label is nil.
func (r *Repository) SaveLabel(by *User, label *Label, change LabelChange) (*Label, error) {
	next := *cmp.Or(label, &Label{Color: defaultColor})
	set(&next.Name, cmp.Or(change.NewName, change.Name))
	set(&next.Color, change.Color)
	set(&next.Description, change.Description)
	err := cmp.Or(r.Need(by, Write), validLabels([]LabelName{LabelName(next.Name)}), atMost(100, "Label", "description", next.Description))
	switch other := r.Label(next.Name); {
	case err != nil:
		return nil, err
	case !hexColor.MatchString(next.Color):
		return nil, Invalid("Label", "color", "")
	case other != nil && other != label:
		return nil, failed(FieldError{Resource: "Label", Field: "name", Code: "already_exists"})
	case label == nil:
		return r.addLabel(next), nil
	}
	*label = next
	return label, nil
}

func (r *Repository) addLabel(label Label) *Label {
	label.Node = r.store(&label)
	r.Labels = append(r.Labels, &label)
	return &label
}

// DeleteLabel takes a label from the repository and from every issue.
func (r *Repository) DeleteLabel(by *User, label *Label) error {
	if err := r.Need(by, Write); err != nil {
		return err
	}
	for _, issue := range r.Issues {
		r.relabel(by, issue, lists.Without(issue.Labels, label))
	}
	r.Labels = lists.Without(r.Labels, label)
	return nil
}

// LabelIssue gives an issue these labels, besides those that it is to keep.
func (r *Repository) LabelIssue(by *User, issue *Issue, keep []*Label, names []LabelName) error {
	if err := cmp.Or(r.Need(by, Triage), validLabels(names)); err != nil {
		return err
	}
	r.relabel(by, issue, slices.Concat(keep, r.labelsNamed(names)))
	return nil
}

// UnlabelIssue takes one label from an issue.
func (r *Repository) UnlabelIssue(by *User, issue *Issue, name string) error {
	label := r.Label(name)
	if !slices.Contains(issue.Labels, label) {
		return Refuse(http.StatusNotFound, "Label does not exist")
	}
	return r.LabelIssue(by, issue, lists.Without(issue.Labels, label), nil)
}

// labelsNamed creates the labels that do not exist yet.
func (r *Repository) labelsNamed(names []LabelName) []*Label {
	var labels []*Label
	for _, name := range names {
		label := r.Label(string(name))
		if label == nil {
			label = r.addLabel(Label{Name: string(name), Color: defaultColor})
		}
		labels = lists.Union(labels, label)
	}
	return labels
}

func (r *Repository) fromForm(names []LabelName) []LabelName {
	return slices.DeleteFunc(names, func(name LabelName) bool { return !slices.Contains(r.FormLabels, string(name)) })
}

func (r *Repository) relabel(by *User, issue *Issue, labels []*Label) {
	applyDifference(&issue.Labels, labels, "labeled", "unlabeled", func(action Action, label *Label) {
		r.emitOn(issue, Event{Action: action, Sender: by, Label: label})
	})
}
