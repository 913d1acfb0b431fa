package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"sluice/gh/standin/internal/lazy"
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

var hexColor = lazy.Regexp(`^[0-9a-fA-F]{6}$`)

func validLabels(names []LabelName) error {
	for _, name := range names {
		if err := cmp.Or(required("Label", "name", string(name)), atMost(50, "Label", "name", string(name))); err != nil {
			return err
		}
	}
	return nil
}

// Label finds a label by its name, in any letter case, or returns nil.
func (h *Hub) Label(name string) *Label {
	for _, label := range h.Labels {
		if strings.EqualFold(label.Name, name) {
			return label
		}
	}
	return nil
}

// SaveLabel changes a label, or creates one if label is nil.
func (h *Hub) SaveLabel(by *User, label *Label, change LabelChange) (*Label, error) {
	next := *cmp.Or(label, &Label{Color: defaultColor})
	set(&next.Name, cmp.Or(change.NewName, change.Name))
	set(&next.Color, change.Color)
	set(&next.Description, change.Description)
	err := cmp.Or(by.Need(Write), validLabels([]LabelName{LabelName(next.Name)}), atMost(100, "Label", "description", next.Description))
	switch other := h.Label(next.Name); {
	case err != nil:
		return nil, err
	case !hexColor().MatchString(next.Color):
		return nil, Invalid("Label", "color", "")
	case other != nil && other != label:
		return nil, failed(FieldError{Resource: "Label", Field: "name", Code: "already_exists"})
	case label == nil:
		return h.addLabel(next), nil
	}
	*label = next
	return label, nil
}

func (h *Hub) addLabel(label Label) *Label {
	label.Node = h.store(&label)
	h.Labels = append(h.Labels, &label)
	return &label
}

// DeleteLabel takes a label from the repository and from every issue.
func (h *Hub) DeleteLabel(by *User, label *Label) error {
	if err := by.Need(Write); err != nil {
		return err
	}
	for _, issue := range h.Issues {
		h.relabel(by, issue, without(issue.Labels, label))
	}
	h.Labels = without(h.Labels, label)
	return nil
}

// LabelIssue gives an issue these labels, besides those that it is to keep.
func (h *Hub) LabelIssue(by *User, issue *Issue, keep []*Label, names []LabelName) error {
	if err := cmp.Or(by.Need(Triage), validLabels(names)); err != nil {
		return err
	}
	h.relabel(by, issue, slices.Concat(keep, h.labelsNamed(names)))
	return nil
}

// UnlabelIssue takes one label from an issue.
func (h *Hub) UnlabelIssue(by *User, issue *Issue, name string) error {
	label := h.Label(name)
	if !slices.Contains(issue.Labels, label) {
		return Refuse(http.StatusNotFound, "Label does not exist")
	}
	return h.LabelIssue(by, issue, without(issue.Labels, label), nil)
}

// labelsNamed creates the labels that do not exist yet.
func (h *Hub) labelsNamed(names []LabelName) []*Label {
	var labels []*Label
	for _, name := range names {
		label := h.Label(string(name))
		if label == nil {
			label = h.addLabel(Label{Name: string(name), Color: defaultColor})
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

func (h *Hub) fromForm(names []LabelName) []LabelName {
	return slices.DeleteFunc(names, func(name LabelName) bool { return !slices.Contains(h.FormLabels, string(name)) })
}

func (h *Hub) relabel(by *User, issue *Issue, labels []*Label) {
	reconcile(&issue.Labels, labels, "labeled", "unlabeled", func(action Action, label *Label) {
		h.emitOn(issue, Event{Action: action, Sender: by, Label: label})
	})
}
