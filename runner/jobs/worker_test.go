package jobs

import (
	"errors"
	"strings"
	"testing"

	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/store"
	"sluice/workflow"
)

func afterSpending(cost workflow.Cost) *job {
	return &job{Worker: &Worker{}, queued: &queue.Job{Checkpoints: map[string][]byte{spentNote: store.Encode(cost)}}}
}

func TestAJobThatIsGivenUpReportsWhatItsAttemptsUsed(t *testing.T) {
	lost := workflow.Cost{Tokens: 700, USD: 1.5, TokensUnknown: true, USDUnknown: true}
	j, hold := afterSpending(lost), unavailable(errors.New("disk full"))
	for name, got := range map[string]workflow.Cost{
		"work":    j.held(workflow.Work{}, hold).(workflow.Worked).Cost,
		"resolve": j.held(workflow.Resolve{}, hold).(workflow.Resolved).Cost,
		"consult": j.held(workflow.Consult{}, hold).(workflow.Consulted).Cost,
		"study":   j.held(workflow.Study{}, hold).(workflow.Studied).Cost,
		"refresh": j.held(workflow.Refresh{}, hold).(workflow.Refreshed).Cost,
	} {
		if got != lost {
			t.Errorf("%s cost %+v, not %+v", name, got, lost)
		}
	}
}

func TestATurnThatCannotStartReportsDeadAttemptsOnce(t *testing.T) {
	lost := workflow.Cost{Tokens: 700, TokensUnknown: true, USDUnknown: true}
	s := &shift{job: afterSpending(lost)}
	s.Worker = &Worker{Agent: func(string) (*agent.Agent, error) { return nil, errors.New("not installed") }}
	for _, want := range []workflow.Cost{lost, {}} {
		if worked, err := s.turn(t.Context(), nil, workflow.Turn{}); err != nil || worked.Cost != want {
			t.Errorf("got %+v and %v, want %+v", worked.Cost, err, want)
		}
	}
}

func TestRedCIThatCannotBeReadStillCountsAsRed(t *testing.T) {
	read := afterSpending(workflow.Cost{}).held(workflow.ReadCI{}, unavailable(errors.New("502 Bad Gateway"))).(workflow.CIRead)
	if len(read.Failures) != 1 || !strings.Contains(read.Failures[0].Output, "502") {
		t.Errorf("got %+v", read)
	}
}

func TestAJobThatIsGivenUpKeepsTheReasonOfItsFailure(t *testing.T) {
	j, full := afterSpending(workflow.Cost{}), errors.New("no space left on device")
	for name, hold := range map[string]*workflow.Hold{
		"land":    j.held(workflow.Land{}, unavailable(full)).(workflow.Landed).Hold,
		"resolve": j.held(workflow.Resolve{}, unavailable(full)).(workflow.Resolved).Hold,
	} {
		if hold.Reason != workflow.EnvironmentUnavailable {
			t.Errorf("%s is held with %s", name, hold.Reason)
		}
	}
}
