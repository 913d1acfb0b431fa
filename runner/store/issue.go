package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/queue"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// An issue is spread over the fields of its mailbox's state, so that an event writes only the tasks
// that it changed: "issue", then "run/NAME", "plan/NAME" and "task/NAME/ID" for each run, or else "archived/NAME".
const (
	issueField                                        = "issue"
	runFields, planFields, taskFields, archivedFields = "run/", "plan/", "task/", "archived/"
)

// submitted is the part of a run that its submission fixed, with the plans of its follow-ups and the issue's latest comments.
type submitted struct {
	Plan       *plan.Plan      `json:"plan"`
	Background plan.Background `json:"background,omitzero"`
}

// HasIssue reports whether an issue has ever been saved in this state.
func HasIssue(fields map[string][]byte) bool { return fields[issueField] != nil }

// LoadIssue reads an issue from its mailbox's state. An empty state is an empty issue.
func LoadIssue(fields map[string][]byte) (*state.Issue, error) {
	issue, err := Decode[state.Issue](fields[issueField])
	for err == nil {
		var run *state.Run
		if run, err = loadRun(fields, state.RunName(issue.Number, len(issue.Runs))); run == nil {
			break
		}
		issue.Runs = append(issue.Runs, run)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the state of an issue: %w", err)
	}
	issue.Link()
	return &issue, nil
}

// ReadIssue reads an issue as it was last saved, without taking its lease.
func ReadIssue(ctx context.Context, q *queue.Queue, repoID int64, number int) (*state.Issue, error) {
	fields, err := q.State(ctx, webhooks.Mailbox(repoID, number))
	if err != nil {
		return nil, err
	}
	return LoadIssue(fields)
}

// Changed returns the fields to set and to delete, so that they hold the issue.
func Changed(issue *state.Issue, fields map[string][]byte) (changed map[string][]byte, deleted []string) {
	changed = map[string][]byte{}
	set := func(field string, value []byte) {
		if !bytes.Equal(fields[field], value) {
			changed[field] = value
		}
	}
	set(issueField, Encode(issue))
	for _, run := range issue.Runs {
		switch {
		case !run.Archived:
			set(runFields+run.Name, Encode(run))
			grown := fields[taskField(run.Name, run.Tasks[len(run.Tasks)-1].ID)] == nil // it is new, or has gained a follow-up
			if grown || gjson.GetBytes(fields[runFields+run.Name], "readings.count").Int() != int64(run.Readings.Count) {
				set(planFields+run.Name, Encode(submitted{run.Plan, run.Background}))
			}
			for _, task := range run.Tasks {
				set(taskField(run.Name, task.ID), Encode(storedTaskOf(task)))
			}
			continue
		case fields[runFields+run.Name] != nil:
			deleted = append(deleted, runFields+run.Name, planFields+run.Name)
			for _, task := range run.Tasks {
				deleted = append(deleted, taskField(run.Name, task.ID))
			}
		}
		set(archivedFields+run.Name, Encode(run.Archive()))
	}
	return changed, deleted
}

// Issues lists the numbers of the issues that have had a run or a refused workflow, in order, by their repositories' ids.
// With an id, it lists only that repository's.
func Issues(ctx context.Context, q *queue.Queue, repoID int64) (map[int64][]int, error) {
	start := Displays // only such an issue has a display
	if repoID != 0 {
		start = fmt.Sprint(Displays, repoID, "/")
	}
	mailboxes, err := q.Mailboxes(ctx, start)
	if err != nil {
		return nil, err
	}
	issues := map[int64][]int{}
	for _, mailbox := range mailboxes {
		var number int
		if _, err := fmt.Sscanf(string(mailbox), Displays+"%d/%d", &repoID, &number); err != nil {
			return nil, fmt.Errorf("the name of mailbox %q: %w", mailbox, err)
		}
		issues[repoID] = append(issues[repoID], number)
	}
	for _, numbers := range issues {
		slices.Sort(numbers)
	}
	return issues, nil
}

// LiveIssues reads a repository's issues whose run has not ended, or whose workflow was refused, by number.
func LiveIssues(ctx context.Context, q *queue.Queue, repoID int64) ([]*state.Issue, error) {
	numbers, err := Issues(ctx, q, repoID)
	var live []*state.Issue
	for _, number := range numbers[repoID] {
		issue, err := ReadIssue(ctx, q, repoID, number)
		if err != nil {
			return nil, err
		}
		if issue.Live() != nil || issue.AwaitsCorrection() {
			live = append(live, issue)
		}
	}
	return live, err
}

func taskField(run string, id workflow.TaskID) string { return fmt.Sprint(taskFields, run, "/", id) }

// loadRun returns nil if there is no run of that name.
func loadRun(fields map[string][]byte, name string) (*state.Run, error) {
	if data := fields[archivedFields+name]; data != nil {
		archived, err := Decode[state.ArchivedRun](data)
		if err != nil {
			return nil, err
		}
		return archived.Run(), nil
	} else if fields[runFields+name] == nil {
		return nil, nil
	}
	run, runErr := Decode[state.Run](fields[runFields+name])
	fixed, planErr := Decode[submitted](fields[planFields+name])
	if err := errors.Join(runErr, planErr); err != nil {
		return nil, err
	}
	run.Plan, run.Background = fixed.Plan, fixed.Background
	for _, planned := range run.Plan.Tasks {
		stored, err := Decode[storedTask](fields[taskField(name, planned.ID)])
		if err != nil {
			return nil, err
		}
		run.Tasks = append(run.Tasks, stored.task())
	}
	return &run, nil
}

const (
	cacheSize    = 16
	worthKeeping = 16 // fields, of which each task is one
)

// IssueCache keeps large issues between leases. Decoding 500 tasks takes about 13 ms, three times what
// finding their changes takes, and each event would pay that.
// The zero value is ready, and safe for concurrent use.
type IssueCache struct {
	mu     sync.Mutex
	issues []cached // oldest first
}

type cached struct {
	issue  *state.Issue
	fields map[string][]byte
}

// Take is LoadIssue. It uses a cached issue only once, and only for the very same state.
func (c *IssueCache) Take(fields map[string][]byte) (*state.Issue, error) {
	c.mu.Lock()
	var found cached
	if n := slices.IndexFunc(c.issues, func(kept cached) bool { return bytes.Equal(kept.fields[issueField], fields[issueField]) }); n >= 0 {
		found = c.issues[n]
		c.issues = slices.Delete(c.issues, n, n+1)
	}
	c.mu.Unlock()
	if found.issue != nil && maps.EqualFunc(found.fields, fields, bytes.Equal) {
		return found.issue, nil
	}
	return LoadIssue(fields)
}

// Put keeps an issue that is wholly saved in the state. The caller must let go of both.
func (c *IssueCache) Put(issue *state.Issue, fields map[string][]byte) {
	if len(fields) < worthKeeping || !HasIssue(fields) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.issues = lists.AppendLast(c.issues, cached{issue, fields}, cacheSize)
}
