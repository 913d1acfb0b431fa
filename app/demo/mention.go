package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sluice/lists"
	"sluice/runner/agent/scripted"
	"sluice/textutil"
	"sluice/workflow"
)

// The example of a person's pull request lacks its test, which the scripted agent can add.
const (
	pullTitle  = "Add multiplication"
	pullBranch = "multiply"
	pullFile   = "ops/mul.sh"
	pullCode   = "echo $(($1 * $2))\n"
	pullBody   = "This is a person's own pull request. It adds `calc.sh mul A B`, and has no test yet.\n\n" +
		"Sluice leaves it alone until a writer mentions the App. Try these comments:\n\n" +
		"- `@sluice what does this change?`\n- `@sluice add a test`\n"
)

var pullTest = scriptedTask{
	"test/mul.sh", `[ "$(sh calc.sh mul 4 3)" = 12 ]` + "\n" + `[ "$(sh calc.sh mul 4 -3)" = -12 ]` + "\n",
	"I added `test/mul.sh`, with a positive and a negative product. I have not run it.", workflow.Description{Message: "Test the mul operation"},
}

var (
	mention = regexp.MustCompile(`^\s*@[\w-]+[\s,:]*`)
	// "Can you add a test?" asks for work.
	politeRequest = regexp.MustCompile(`(?i)^(please|(can|could|would|will) you)\b`)
	questionWord  = regexp.MustCompile(`(?i)^(please |(can|could|would|will) you )*(what|why|how|where|which|who|is|are|does|explain|describe|summari[sz]e|review|tell)\b`)
	changedFile   = regexp.MustCompile(`(?m)^\| \+\+\+ b/(.*)$`)
)

func isQuestion(text string) bool {
	return questionWord.MatchString(text) || strings.HasSuffix(text, "?") && !politeRequest.MatchString(text)
}

// helpOnPull answers a question about a person's pull request, and makes one small commit for anything else.
func helpOnPull(ctx context.Context, turn *scripted.Turn) error {
	asked := ""
	if words := peoplesWords(turn.Prompt); len(words) > 0 {
		asked = strings.TrimSpace(mention.ReplaceAllString(words[0], ""))
	}
	exists := func(file string) bool { _, err := os.Stat(filepath.Join(turn.Dir, file)); return err == nil }
	lacksTest := exists(pullFile) && !exists(pullTest.file)
	switch {
	case asked == "" || isQuestion(asked):
		turn.Say(describePull(strings.Join(append(turn.History, turn.Prompt), "\n"), lacksTest) + disclaimer)
		return nil
	case lacksTest && strings.Contains(strings.ToLower(asked), "test"):
		return deliver(ctx, turn, pullTest, nil)
	}
	note := scriptedTask{file: "notes/requests.md", content: "# Requests\n", description: workflow.Description{Message: "Note a request"}}
	return deliver(ctx, turn, note, []string{asked})
}

func describePull(prompts string, lacksTest bool) string {
	var files []string
	for _, match := range changedFile.FindAllStringSubmatch(prompts, -1) {
		files = lists.Union(files, textutil.Ticked(match[1]))
	}
	answer := "I changed nothing."
	if len(files) > 0 {
		answer = fmt.Sprintf("This pull request changes %s. %s", textutil.Listed(files, "and"), answer)
	}
	if lacksTest {
		answer += " `mul` multiplies two whole numbers, and has no test: ask me to add one."
	}
	return answer
}
