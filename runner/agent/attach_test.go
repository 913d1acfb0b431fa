package agent_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"sluice/runner/agent"
	"sluice/runner/sandbox"
)

func attaching(paths ...string) string {
	return fmt.Sprintf(`{"criterion": 1, "met": true, "evidence": "See.", "attachments": ["%s"]}`, strings.Join(paths, `", "`))
}

func TestAttachmentsAreReadInsideTheSandbox(t *testing.T) {
	k, host := newPuppet(t), t.TempDir()
	write(t, host, "private.txt", "the host's")
	private := filepath.Join(host, "private.txt")
	refused := map[string]string{
		private: "no such file", "/tmp/link": "no such file", "../../.." + private: "no such file", "/proc/self/root" + private: "no such file",
		"/tmp/pipe": "it is not a regular file", "/dev/zero": "it is not a regular file", "/tmp": "it is not a regular file",
		"shot.txt": "it is in the checkout", "/tmp/back": "it is in the checkout",
	}
	prompt := "@sh echo seen | tee shot.txt ~/home.txt /tmp/a.txt; mkfifo /tmp/pipe; ln -s $PWD/shot.txt /tmp/back; ln -s " + private + " /tmp/link" +
		"\n@tool report_evidence " + attaching("/tmp/a.txt", "~/home.txt")
	var paths []string
	for path := range refused {
		paths = append(paths, path)
	}
	for _, some := range [][]string{paths[:5], paths[5:]} {
		out := k.try(t.Context(), agent.Turn{Criteria: 1, Prompt: "@sh rm -f ~/home.txt\n" + prompt + "\n@tool report_evidence " + attaching(some...)})
		for _, path := range some {
			contains(t, k.log.String(), fmt.Sprintf("can't attach %q: %s", path, refused[path]))
		}
		equal(t, "what is attached", len(out.Attached), 2)
		for _, file := range out.Attached {
			equal(t, file.Name, string(file.Data), "seen\n")
		}
	}

	var err error
	k.sandbox, err = sandbox.New(t.Context(), sandbox.Options{Off: true})
	check(t, err)
	out := k.try(t.Context(), agent.Turn{Criteria: 1, Prompt: "@tool report_evidence " + attaching("~/home.txt") + "\n@tool report_evidence " + attaching("shot.txt")})
	fails(t, out.Err, "it is in the checkout")
	equal(t, "what is attached with no sandbox", len(out.Attached), 1)
}
