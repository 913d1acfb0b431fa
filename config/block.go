package config

import (
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
)

var (
	workflowKey = regexp.MustCompile(`(?i)^(\{(.*,)?\s*)?["']?(tasks|uses)["']?\s*:`)
	// taskList, or a taskID with taskWork, shows that text was meant as a workflow although it isn't one.
	taskList = regexp.MustCompile(`(?im)^[ \t]*(\{.*,)?[ \t{]*["']?tasks?["']?[ \t]*[:：]?\s*(#.*\s*)*[-–—*•\[][\s{]*["']?(id["']?\s*:\s*["'#]?\d|(title|prompt|details)["']?\s*:.*\n\s+(id|title|prompt|details|run)\s*:|(id|prompt)["']?\s*:)`)
	taskID   = regexp.MustCompile(`(?im)^[ \t]*(-[\s{]*)?id\s*:\s*\d+\s*(,|$)`)
	taskWork = regexp.MustCompile(`(?i)[\s,](prompt|run|stages|loop)\s*:`)
)

// hasWorkflowKey looks for tasks or uses at the top level, also of YAML that does not parse.
func hasWorkflowKey(text string) bool {
	top := len(text)
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		if bare := strings.TrimSpace(content); bare == "" || bare[0] == '#' || bare == "---" {
			continue
		}
		indent := len(line) - len(content)
		top = min(top, indent)
		if indent == top && workflowKey.MatchString(content) {
			return true
		}
	}
	return false
}

func resemblesWorkflow(text string) bool {
	return taskList.MatchString(text) || taskID.MatchString(text) && taskWork.MatchString(text)
}

// findBlock returns the block that is the workflow or, failing that, one that was meant to be.
func findBlock(layout textutil.Layout) (textutil.Block, bool) {
	var candidates []textutil.Block
	for _, block := range layout.Blocks {
		block.Language = withoutInvisible(block.Language)
		if !block.Fenced || layout.Marks[block.Start]&(textutil.Quote|textutil.Comment) != 0 {
			continue
		}
		labelled := block.Language == "yaml" || block.Language == "yml"
		if labelled && hasWorkflowKey(plain(block.Text)) {
			return block, true
		}
		if labelled || block.Language == "" {
			candidates = append(candidates, block)
		}
	}
	if i := slices.IndexFunc(candidates, func(b textutil.Block) bool { return resemblesWorkflow(plain(b.Text)) }); i >= 0 {
		return candidates[i], true
	}
	return textutil.Block{}, false
}

// cutShort reports whether a block ended at backticks that were meant as part of a prompt, so that
// tasks are left below it.
func cutShort(below string) bool {
	below, _, _ = strings.Cut(below, "```y") // What follows is another YAML block.
	next, _, _ := strings.Cut(below, "\n")
	return strings.TrimSpace(next) != "" && taskID.MatchString(below) && taskWork.MatchString(below) && !taskList.MatchString(below)
}

// strayWorkflow returns the line of a list of tasks that is outside any YAML block, or zero.
func strayWorkflow(body string, layout textutil.Layout) int {
	shown := []byte(body)
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			if shown[i] != '\n' {
				shown[i] = ' '
			}
		}
	}
	for i, mark := range layout.Marks {
		if mark&(textutil.Quote|textutil.Comment) != 0 {
			hide(i, i+1)
		}
	}
	for _, block := range layout.Blocks {
		if block.Language == "markdown" || block.Language == "md" { // Such a block only shows an example.
			hide(block.Start, block.End)
		}
	}
	text := plain(string(shown))
	if match := taskList.FindStringIndex(text); match != nil {
		return lineAt(text, match[0])
	}
	return 0
}

func lineAt(text string, at int) int { return strings.Count(text[:at], "\n") + 1 }
