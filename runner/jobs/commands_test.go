package jobs_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestCommandsLongerThanOneArgumentRun(t *testing.T) {
	long := func(command string) string { return fmt.Sprintf("%q", ": "+strings.Repeat("x", 140<<10)+"\n"+command) }
	w := rig.Start(t, rig.Options{Files: rig.Files{
		".gitignore":         "installed\n",
		".github/sluice.yml": "setup: " + long("touch installed"),
		".github/sluice/long.yml": "inputs: {text: {default: " + strings.Repeat("y", 100<<10) + "}}\ntasks:\n" +
			"  - {id: 1, run: " + long("test -e installed; cat > input; echo ${#INPUT_TEXT} > length") + "}\n" +
			"  - {id: 2, prompt: '@sh touch two', verify: " + long("false; echo never") + "}\n",
	}})
	issue := w.Submit("uses: long")
	passes := w.Pull(issue, 1)
	w.AwaitCheck(passes, "Accepted")
	git := w.Clone()
	expect.Equal(t, "the input's length and the command's own input", git.FileOf(passes, "length")+git.FileOf(passes, "input"), "102400")
	w.AwaitComment(w.Pull(issue, 2), "retries-exhausted", "exit status 1")
}
