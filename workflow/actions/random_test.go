package actions

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

const sample = `on:
  push: {branches: ["**", "!v[0-9]+"]}
  pull_request: {types: [opened, closed]}
  create:
permissions: &read {contents: read}
jobs:
  test:
    if: ${{ !(github.ref == 'refs/heads/main') && startsWith(github.ref, 'refs/') }}
    permissions: *read
    runs-on: ${{ matrix.on.os || 'ubuntu' }}-latest
    strategy: {matrix: {on: [{os: macos}], include: [{on: {os: pi}}]}}
    steps:
      - run: echo ${{ secrets['A'] }} # ${{ secrets.B }}
  again:
    uses: ./.github/workflows/ci.yml
    secrets: inherit
`

func TestDamagedFilesGiveOneOrderlyAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		content := sample
		for range 1 + random.IntN(3) {
			at := random.IntN(len(content))
			piece := pick(random, "", "", "'", `"`, "${{", "}}", "[", "]", "(", ")", "!", "?", "+", `\`, "*read", "&read ", "\n", ": ", "- ", "#", ".", "\xff", "\x00")
			content = content[:at] + piece + content[min(len(content), at+random.IntN(6)):]
		}
		w := Read(filesOf("ci.yml", content))
		risks := w.Risks(branch, base)
		if !slices.IsSortedFunc(risks, compareRisks) || len(slices.Compact(slices.Clone(risks))) != len(risks) {
			t.Fatalf("%q gives %v", content, risks)
		}
		if len(risks) > 0 && !w.Any() {
			t.Fatalf("%q never runs, but gives %v", content, risks)
		}
		expect(t, content, verdict(filesOf("ci.yml", content)))
	}
}

// randomCondition gives a condition, and its truth on a push to branch where vars.ON is set and vars.OFF is not.
func randomCondition(random *rand.Rand, depth int) (text string, truth bool) {
	if depth == 0 {
		if random.IntN(2) == 0 {
			return pick(random, "vars.ON", "true", "github.event_name == 'PUSH'", "startsWith(github.ref_name, 'sluice/')"), true
		}
		return pick(random, "vars.OFF", "false", "github.ref == 'refs/heads/main'", "'branch' != github.ref_type"), false
	}
	a, isA := randomCondition(random, random.IntN(depth))
	b, isB := randomCondition(random, random.IntN(depth))
	c, isC := randomCondition(random, 0)
	switch random.IntN(4) {
	case 0:
		return "!(" + a + ")", !isA
	case 1:
		return "(" + a + " || " + b + " && " + c + ")", isA || isB && isC
	case 2:
		return "(" + a + " && " + b + ")", isA && isB
	default:
		return "(" + a + " || " + b + ")", isA || isB
	}
}

func TestAJobThatWouldRunIsNeverLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		condition, runs := randomCondition(random, 3)
		counts := verdict(filesOf("ci.yml", "on: push\njobs:\n  test:\n    if: ${{ "+condition+" }}")) == writes
		decidable := !strings.Contains(condition, "vars.")
		if runs && !counts || decidable && runs != counts {
			t.Fatalf("%s is %v, but the job counts: %v", condition, runs, counts)
		}
	}
}
