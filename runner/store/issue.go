package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/queue"
	"sluice/webhooks"
	"sluice/workflow"
)

// An issue is spread over the fields of its box's state, so that an event writes only the
// tasks that it changed: "issue", then "run/N", "plan/N" and "task/N/INDEX" for each run.
const issueField = "issue"

func runField(run int) string        { return fmt.Sprint("run/", run) }
func planField(run int) string       { return fmt.Sprint("plan/", run) }
func taskField(run, task int) string { return fmt.Sprint("task/", run, "/", task) }

// given is the part of a run that its submission fixed, with the plans of its follow-ups.
type given struct {
	Plan       *workflow.Plan      `json:"plan"`
	Background workflow.Background `json:"background,omitzero"`
}

// HasIssue reports whether an issue has ever been saved in this state.
func HasIssue(state map[string][]byte) bool { return state[issueField] != nil }

// LoadIssue reads an issue from its box's state. An empty state is an empty issue.
func LoadIssue(state map[string][]byte) (*workflow.Issue, error) {
	issue, err := Decode[workflow.Issue](state[issueField])
	for n := 0; err == nil && state[runField(n)] != nil; n++ {
		var run *workflow.Run
		run, err = loadRun(state, n)
		issue.Runs = append(issue.Runs, run)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the state of an issue: %w", err)
	}
	return &issue, nil
}

func loadRun(state map[string][]byte, n int) (*workflow.Run, error) {
	run, runErr := Decode[workflow.Run](state[runField(n)])
	fixed, planErr := Decode[given](state[planField(n)])
	if err := errors.Join(runErr, planErr); err != nil {
		return nil, err
	}
	run.Plan, run.Background = fixed.Plan, fixed.Background
	for index := range run.Plan.Tasks {
		task, err := Decode[workflow.Task](state[taskField(n, index)])
		if err != nil {
			return nil, err
		}
		task.Plan = &run.Plan.Tasks[index]
		run.Tasks = append(run.Tasks, &task)
	}
	return &run, nil
}

// ReadIssue reads an issue as it was last saved, without holding its box.
func ReadIssue(ctx context.Context, q *queue.Queue, repoID int64, number int) (*workflow.Issue, error) {
	state, err := q.State(ctx, webhooks.Mailbox(repoID, number))
	if err != nil {
		return nil, err
	}
	return LoadIssue(state)
}

// Changed returns the fields in which the issue differs from the state.
func Changed(issue *workflow.Issue, state map[string][]byte) map[string][]byte {
	changed := map[string][]byte{}
	set := func(field string, value []byte) bool {
		if !bytes.Equal(state[field], value) {
			changed[field] = value
		}
		return changed[field] != nil
	}
	set(issueField, Encode(issue))
	for n, run := range issue.Runs {
		moved := set(runField(n), Encode(run))
		if run.Archived && !moved {
			continue
		}
		if run.Archived || state[taskField(n, len(run.Tasks)-1)] == nil { // it is new, or has gained a follow-up
			set(planField(n), Encode(given{run.Plan, run.Background}))
		}
		for index, task := range run.Tasks {
			set(taskField(n, index), Encode(task))
		}
	}
	return changed
}

// Issues lists the numbers of the issues that have had a run or a refused workflow, in order, by their repositories' ids.
// With an id, it lists only that repository's.
func Issues(ctx context.Context, q *queue.Queue, repoID int64) (map[int64][]int, error) {
	start := Displays // only such an issue has a display
	if repoID != 0 {
		start = fmt.Sprint(Displays, repoID, "/")
	}
	boxes, err := q.Mailboxes(ctx, start)
	if err != nil {
		return nil, err
	}
	issues := map[int64][]int{}
	for _, box := range boxes {
		var number int
		if _, err := fmt.Sscanf(string(box), Displays+"%d/%d", &repoID, &number); err != nil {
			return nil, fmt.Errorf("the name of box %q: %w", box, err)
		}
		issues[repoID] = append(issues[repoID], number)
	}
	for _, numbers := range issues {
		slices.Sort(numbers)
	}
	return issues, nil
}

// LiveIssues reads a repository's issues whose run has not ended, or whose workflow was refused, by number.
func LiveIssues(ctx context.Context, q *queue.Queue, repoID int64) ([]*workflow.Issue, error) {
	numbers, err := Issues(ctx, q, repoID)
	var live []*workflow.Issue
	for _, number := range numbers[repoID] {
		issue, err := ReadIssue(ctx, q, repoID, number)
		if err != nil {
			return nil, err
		}
		if run := issue.Latest(); run != nil && !run.Ended() || issue.AwaitsCorrection() {
			live = append(live, issue)
		}
	}
	return live, err
}
