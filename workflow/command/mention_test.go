package command_test

import (
	"testing"

	"sluice/workflow/command"
)

func TestAMentionIsASubmissionWithItsText(t *testing.T) {
	for text, message := range map[string]string{
		"@sluice fix the failing test":                    "fix the failing test",
		"\ufeff @Sluice,\u00a0fix it\r\nand this\r\n":     "fix it\nand this",
		"@sluice[bot]: fix it":                            "fix it",
		"@sluice\n\n    indented":                         "    indented",
		"@sluice thanks":                                  "thanks",
		"@sluice update the docs":                         "update the docs",
		"@sluice":                                         "",
		"Could you fix this, @sluice?":                    "Could you fix this, @sluice?",
		"(@sluice) and @bob, look.":                       "(@sluice) and @bob, look.",
		"@bob @sluice":                                    "@bob @sluice",
		"**@sluice** do it":                               "**@sluice** do it",
		"Ask @sluice.":                                    "Ask @sluice.",
		"> it fails\n\n@sluice why?":                      "> it fails\n\n@sluice why?",
		"@sluice fix it\n\n-- \nBob\n":                    "fix it",
		"`@sluice` is the name. @sluice, say who you are": "`@sluice` is the name. @sluice, say who you are",
	} {
		c, problem := command.Read(text, "sluice", command.OnIssue)
		if problem != nil || c == nil || c.Name != command.Submit || !c.Mention || c.Message != message {
			t.Errorf("%q gives %+v and %v, not the message %q", text, c, problem, message)
		}
	}
}

func TestWhatOnlyLooksLikeAMentionIsNone(t *testing.T) {
	for _, text := range []string{
		"`@sluice fix it`", "```\n@sluice fix it\n```", "    @sluice fix it", "> @sluice fix it", "> quote\n@sluice lazily", "<!-- @sluice fix it -->",
		"<code>@sluice</code>", "<blockquote>\n@sluice fix it\n</blockquote>", "@sluices", "@sluice-dev do it", "@sluice_x", "@sluice/team", "me@sluice", "@sluice.example",
		"https://example.com/@sluice", `\@sluice`, "@\u200bsluice", "sluice",
		"Thanks.\n\nOn Mon, 4 Jan 2027 at 10:00, Bob <notifications@github.com> wrote:\n@sluice fix it",
	} {
		if c, problem := command.Read(text, "sluice", command.OnIssue); c != nil || problem != nil {
			t.Errorf("%q gives %+v and %v", text, c, problem)
		}
	}
}

func TestAMentionCanLeadToACommand(t *testing.T) {
	if c, _ := command.Read("@sluice /logs -n 5", "sluice", command.OnIssue); c == nil || c.Name != command.Logs || c.Lines != 5 {
		t.Errorf("it gives %+v", c)
	}
	if c, _ := command.Read("@sluice Stop!", "sluice", command.OnIssue); c == nil || c.Name != command.Stop || !c.Addressed {
		t.Errorf("a command's name gives %+v", c)
	}
	if _, problem := command.Read("@sluice /acept", "sluice", command.OnIssue); problem == nil || problem.Name != command.Accept {
		t.Errorf("a typo gives %v", problem)
	}
}
