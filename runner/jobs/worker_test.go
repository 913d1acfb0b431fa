package jobs

import (
	"errors"
	"strings"
	"testing"

	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

func afterSpending(cost workflow.Cost) *attempt {
	return &attempt{Worker: &Worker{}, queued: &queue.Job{Checkpoints: map[string][]byte{spentCheckpoint: store.Encode(cost)}}}
}

func TestATurnThatCannotStartReportsDeadAttemptsOnce(t *testing.T) {
	lost := workflow.Cost{Tokens: 700, TokensUnknown: true, USDUnknown: true}
	s := &execution{attempt: afterSpending(lost)}
	s.Worker = &Worker{Agent: func(string) (*agent.Agent, error) { return nil, errors.New("not installed") }}
	for _, want := range []workflow.Cost{lost, {}} {
		if worked, err := s.turn(t.Context(), nil, job.Turn{}); err != nil || worked.Cost != want {
			t.Errorf("got %+v and %v, want %+v", worked.Cost, err, want)
		}
	}
}

func TestAJobThatIsGivenUpReportsWhatItsAttemptsUsedAndWhy(t *testing.T) {
	lost, ticket := workflow.Cost{Tokens: 700, USD: 1.5, TokensUnknown: true, USDUnknown: true}, job.Ticket{Job: 3}
	got := afterSpending(lost).failed(job.Work{Ticket: ticket}, unavailable(errors.New("502 Bad Gateway")))
	if got.Ticket != ticket || got.Cost != lost || got.Failure.Reason != workflow.EnvironmentUnavailable || !strings.Contains(got.Failure.Cause, "502") {
		t.Errorf("got %+v with %+v", got, got.Failure)
	}
}

func TestEveryKindOfJobHasAFunction(t *testing.T) {
	for _, spec := range job.Kinds {
		if functions[spec.Kind] == nil {
			t.Errorf("%s has no function: add one in kinds.go", spec.Kind)
		}
	}
}
