package command

import (
	"regexp"
	"strings"

	"sluice/textutil"
)

// mention finds a login as GitHub does: not in an address, a path or a team's name.
var mention = regexp.MustCompile(`(?i)(?:^|[^\pL\pN_@/\\.-])(@([a-z0-9](?:[\w-]*[a-z0-9])?)(?:\[bot\])?)(/\w|@|\.\w)?`)

// Slug is the name by which people mention the App that has that login.
func Slug(login string) string { return strings.TrimSuffix(login, "[bot]") }

// Read is [Parse], and also finds a mention of the App in a text that holds no command. One in code, a quote or an old
// mail is none. It stands for /submit with the whole text as its message, unless it only leads to a command.
func Read(text, slug string, place Place) (*Command, *Problem) {
	if c, problem := Parse(text, place); c != nil || problem != nil || !strings.Contains(text, "@") {
		return c, problem
	}
	text = trimMessage(prose(ownWords(splitLines(textutil.Clean(text)))))
	marks := textutil.Scan(text).Marks
	for _, at := range mention.FindAllStringSubmatchIndex(text, -1) {
		start, end, login, goesOn := at[2], at[3], text[at[4]:at[5]], at[6] >= 0
		if !strings.EqualFold(login, slug) || goesOn || marks[start] != 0 {
			continue
		}
		if strings.TrimFunc(text[:start], textutil.IsSpace) == "" {
			text = trimMessage(trimGap(strings.TrimLeft(text[end:], ",:")))
			if c, problem := addressed(text, place); c != nil || problem != nil {
				return c, problem
			}
		}
		return &Command{Name: Submit, Message: text, Mention: true}, nil
	}
	return nil, nil
}

// addressed finds the command in what follows a mention: one with its slash, or just a command's name.
func addressed(text string, place Place) (*Command, *Problem) {
	c, problem := Parse(text, place)
	if word := strings.TrimRight(text, ".!"); c == nil && problem == nil && !strings.ContainsFunc(word, textutil.IsSpace) {
		c, _ = Parse("/"+word, place)
	}
	if c != nil {
		c.Addressed = true
	}
	return c, problem
}

// OfferedMessage is a mention's message as it goes into the commands that a reply offers.
func (c Command) OfferedMessage() string {
	if c.Message == "" || !fitsOnLine(c.Message) {
		return "YOUR MESSAGE"
	}
	return c.Message
}

// Alternatives lists what a mention may mean where it can submit nothing.
func (c Command) Alternatives() []Command {
	message := c.OfferedMessage()
	return []Command{{Name: RequestChanges, Message: message}, {Name: Ask, Message: message}, {Name: Tell, Message: message}}
}
