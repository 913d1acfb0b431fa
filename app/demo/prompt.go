package demo

import (
	"regexp"
	"slices"
	"strings"
)

// The scripted agent knows Sluice's prompts only by these patterns.
var (
	taskHeading = regexp.MustCompile(`(?m)^## Task (\d+): (.*)$`)
	conflicting = regexp.MustCompile(`(?s)## Files with conflicts\n\n- (.*?)(?:\n\n|$)`)
	criteria    = regexp.MustCompile(`(?m)^## Criteria\n\n(?:\d+\. .*\n)+`)
	newsHeading = regexp.MustCompile(`^(What to do now|Feedback so far.*|What is asked|Your assignment from the lead)$`)
	// A person's words follow such a line, unless the next line is again one of Sluice's.
	introduction = regexp.MustCompile(`( (requests changes|says|because|fresh start|asks|wrote|vouches for it)| asks, in thread \d+ on .*):$`)
	sluicesLine  = regexp.MustCompile(`^((Thread \d+|In #\d+,) on .*:|\[(End of the thread\.|.* left out here: .*)\]|Deal with (this thread|the open review threads.*)\.)$`)
)

// presentTask returns the id and title of the last task that the session was given. They are empty if there is none.
func presentTask(prompts []string) (id, title string) {
	for _, prompt := range slices.Backward(prompts) {
		if all := taskHeading.FindAllStringSubmatch(prompt, -1); all != nil {
			return all[len(all)-1][1], all[len(all)-1][2]
		}
	}
	return "", ""
}

// peoplesWords returns the first paragraph of each thing that people ask for in a prompt.
// It takes no more, since nothing marks where their words end and Sluice's go on.
func peoplesWords(prompt string) (paragraphs []string) {
	for section := range strings.SplitSeq("\n"+prompt, "\n## ") {
		heading, text, _ := strings.Cut(section, "\n")
		if !newsHeading.MatchString(heading) {
			continue
		}
		lines := strings.Split(text, "\n")
		for at, line := range lines {
			if !introduction.MatchString(line) {
				continue
			}
			if said := firstParagraph(lines[at+1:]); said != "" {
				paragraphs = append(paragraphs, said)
			}
		}
	}
	return paragraphs
}

func firstParagraph(lines []string) string {
	if len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	ends := func(line string) bool {
		return line == "" || introduction.MatchString(line) || sluicesLine.MatchString(line)
	}
	if end := slices.IndexFunc(lines, ends); end >= 0 {
		lines = lines[:end]
	}
	return strings.Join(lines, "\n")
}
