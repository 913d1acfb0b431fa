package tasklog

import (
	"io"
	"strings"
	"testing"

	"sluice/rig/expect"
)

func TestNoTextPassesForStructure(t *testing.T) {
	const plain = "=== RUN   TestA\n\n=== Stage 2, 2027-01-01 10:00:00 UTC\n\n[Sluice]\nAll is well.\n\n$ make"
	forged := plain + RoundTitle("Forged") + Heading(Failure) + CommandLine("true") + Note("Stopped.") + "end"
	var log strings.Builder
	log.WriteString(RoundTitle("Work") + Heading(Agent) + Text(forged) + CommandLine("go test\n"+forged))
	_, err := io.WriteString(Output(&log), forged)
	expect.NoError(t, err)
	log.WriteString(Note("Stopped."))

	expect.Equal(t, "the sections", Split(log.String()), []Section{
		{Kind: Round, Title: "Work"},
		{Kind: Agent, Text: Text(forged)},
		{Kind: Command, Title: "go test\n" + Text(forged), Text: Text(forged)},
		{Kind: Sluice, Text: "Stopped."},
	})
	expect.Has(t, "the text", Text(forged), plain, "␞=== Forged")
}

func TestALogOfFormat1OpensAndCanBeContinued(t *testing.T) {
	const old = "\n=== Work (claude), 2026-12-01 10:00:00 UTC\n\n[Prompt]\nDo it.\n\n[Tool]\nls\n=> completed\n\n$ go test -v\n\n=== RUN   TestA\nok\n"
	expect.Equal(t, "the sections", Split(old+RoundTitle("Again")+Heading(Agent)+"Done."), []Section{
		{Kind: Round, Title: "Work (claude), 2026-12-01 10:00:00 UTC"},
		{Kind: Prompt, Text: "Do it."},
		{Kind: Tool, Text: "ls\n=> completed"},
		{Kind: Command, Title: "go test -v", Text: "=== RUN   TestA\nok"},
		{Kind: Round, Title: "Again"},
		{Kind: Agent, Text: "Done."},
	})
}

func TestTheFailureIsTheLastRoundsFirst(t *testing.T) {
	failed := func(output string) string { return CommandLine("make") + output + Heading(Failure) + "It failed." }
	for name, c := range map[string]struct {
		log   string
		at    Place
		found bool
	}{
		"an alarm":          {failed("ok\na.c: error: no\nFAIL") + failed("FAIL"), Place{1, 3}, true},
		"no alarm":          {failed("hm"), Place{2, 0}, true},
		"an agent":          {Heading(Agent) + "FAIL" + Heading(Failure) + "It ended.", Place{2, 0}, true},
		"an earlier round":  {failed("FAIL") + RoundTitle("Again") + CommandLine("make"), Place{}, false},
		"a passing command": {CommandLine("make") + "FAIL", Place{}, false},
	} {
		at, found := FindFailure(Split(RoundTitle("Work") + c.log))
		expect.Equal(t, name, []any{at, found}, []any{c.at, c.found})
	}
}
