package agent

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	acp "github.com/coder/acp-go-sdk"
)

const (
	commonInstructions = "AGENTS.md"
	// longestInstructions is how many bytes of such a file Codex loads, too.
	longestInstructions = 32 << 10
)

// instructions are what a repository has written for agents. An agent gets them from Sluice only where it would not load
// them itself. Both fields are empty if there are none.
type instructions struct{ name, text string }

// readInstructions takes the first file that has any text: one of an agent's own, or else AGENTS.md.
func readInstructions(workspace string, own []string) instructions {
	for _, name := range slices.Concat(own, []string{commonInstructions}) {
		text := readInstructionFile(workspace, name)
		if name != commonInstructions && strings.Contains(text, "@"+commonInstructions) { // This is how such a file imports another.
			text += "\n" + readInstructionFile(workspace, commonInstructions)
		}
		if text != "" {
			return instructions{name, text}
		}
	}
	return instructions{}
}

// readInstructionFile follows no link out of the workspace, which a repository could point at the server's files.
func readInstructionFile(workspace, name string) string {
	var data []byte
	err := inRoot(workspace, func(root *os.Root) error {
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			defer file.Close()
			data, err = io.ReadAll(io.LimitReader(file, longestInstructions+1))
		}
		return err
	})
	text := strings.TrimSpace(strings.ToValidUTF8(string(data), ""))
	if err != nil || text == "" {
		return ""
	}
	if len(data) > longestInstructions {
		text += fmt.Sprintf("\n\n[Read the rest in %s.]", name)
	}
	return fmt.Sprintf("The repository's %s follows. Keep to it.\n\n%s\n", name, text)
}

// instructionBlocks gives an added agent the instructions with its session's first prompt. Sluice can't know whether it
// loads them itself.
func (r *run) instructionBlocks() []acp.ContentBlock {
	if r.profile.builtIn() || r.instructions.text == "" || r.turn.Session != "" || r.outcome.Delivered {
		return nil
	}
	return []acp.ContentBlock{acp.TextBlock(r.instructions.text)}
}
