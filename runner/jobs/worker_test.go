package jobs

import (
	"errors"
	"strings"
	"testing"

	"sluice/workflow"
)

func TestRedCIThatCannotBeReadStillCountsAsRed(t *testing.T) {
	read := held(workflow.ReadCI{}, unavailable(errors.New("502 Bad Gateway"))).(workflow.CIRead)
	if len(read.Failures) != 1 || !strings.Contains(read.Failures[0].Output, "502") {
		t.Errorf("got %+v", read)
	}
}
