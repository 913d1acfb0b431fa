package install

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/runner/agent"
)

func TestThePinsAreThoseThatTheTestsRun(t *testing.T) {
	script, err := os.ReadFile("../../scripts/tools.sh")
	if err != nil {
		t.Fatal(err)
	}
	var tested, pinned, builtIn []string
	for _, line := range regexp.MustCompile(`(?m)^\w*agent_packages="(.*)"`).FindAllStringSubmatch(string(script), -1) {
		tested = append(tested, strings.Fields(line[1])...)
	}
	for _, known := range agent.Builtin() {
		builtIn, pinned = append(builtIn, known.Name), append(pinned, known.Packages...)
	}
	slices.Sort(tested)
	slices.Sort(pinned)
	if diff := cmp.Diff(tested, pinned) + cmp.Diff(builtIn, Names()); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(string(script), "oldest_node="+strconv.Itoa(OldestNode)) {
		t.Error("scripts/tools.sh has another oldest Node.js")
	}
}
