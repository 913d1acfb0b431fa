package api

import (
	"encoding/json"

	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// labelList is a list of labels, bare or as {"labels": […]}.
type labelList []model.LabelName

func (l *labelList) UnmarshalJSON(data []byte) error {
	names := (*[]model.LabelName)(l)
	if data[0] == '{' {
		return json.Unmarshal(data, &struct{ Labels *[]model.LabelName }{names})
	}
	return json.Unmarshal(data, names)
}

func (c *call) labelsAfter(err error) (any, error) { return wire.List(c.issue.Labels, c.Label), err }

func listIssueLabels(c *call) (any, error) { return page(c, c.issue.Labels, c.Label), nil }

func addLabels(c *call, names labelList) (any, error) {
	return c.labelsAfter(c.Repo.LabelIssue(c.by, c.issue, c.issue.Labels, names))
}

func setLabels(c *call, names labelList) (any, error) {
	return c.labelsAfter(c.Repo.LabelIssue(c.by, c.issue, nil, names))
}

func clearLabels(c *call) (any, error) { return nil, c.Repo.LabelIssue(c.by, c.issue, nil, nil) }

func removeLabel(c *call) (any, error) {
	return c.labelsAfter(c.Repo.UnlabelIssue(c.by, c.issue, c.name))
}

func listLabels(c *call) (any, error) { return page(c, c.Repo.Labels, c.Label), nil }

func createLabel(c *call, change model.LabelChange) (any, error) {
	return created(c, c.Label)(c.Repo.SaveLabel(c.by, nil, change))
}

func getLabel(c *call) (any, error) { return c.Label(c.label), nil }

func editLabel(c *call, change model.LabelChange) (any, error) {
	_, err := c.Repo.SaveLabel(c.by, c.label, change)
	return c.Label(c.label), err
}

func deleteLabel(c *call) (any, error) { return nil, c.Repo.DeleteLabel(c.by, c.label) }
