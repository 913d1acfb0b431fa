package command

import (
	"fmt"
	"strings"
)

// longestMessage is the most that String repeats, in bytes.
const longestMessage = 120

// String is the command on one line, in a form that parses back to it. A message that is long or
// has several lines is left out.
func (c Command) String() string {
	words := []string{"/" + string(c.Name)}
	if c.Selector == "" && len(c.IDs) > 0 {
		words = append(words, joinIDs(c.IDs, " "))
	}
	spec, _ := lookup(c.Name)
	for _, o := range spec.options() {
		switch value := o.get(&c); {
		case value == "":
		case o.isSwitch():
			words = append(words, o.flag())
		default:
			words = append(words, o.flag(), value)
		}
	}
	head := strings.Join(words, " ")
	if c.Message == "" || !fitsOnLine(c.Message) {
		return head
	}
	forms := []string{head + " " + c.Message, head + ` -m "` + c.Message + `"`}
	if c.ForCommit || len(c.Numbers().All) > 0 { // a task's pull request may refuse the first
		forms = forms[1:]
	}
	for _, written := range forms {
		if back, _ := find(written, OnIssue); back != nil && back.Message == c.Message && back.ForCommit == c.ForCommit {
			return written
		}
	}
	if c.ForCommit {
		return head + ` -m "` + strings.ReplaceAll(c.Message, `"`, `\"`) + `"`
	}
	return head + " -- " + c.Message
}

func fitsOnLine(text string) bool {
	return len(text) <= longestMessage && !strings.ContainsAny(text, "\r\n")
}

// HelpText lists the commands in Markdown. No line of it starts with a command.
func HelpText() string {
	var b strings.Builder
	b.WriteString("| Command | Options | Effect |\n|-|-|-|\n")
	for _, spec := range Table {
		var options []string
		for _, o := range spec.Options {
			options = append(options, cell(o.usage()))
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", spec.usage(), strings.Join(options, " "), spec.Summary)
	}
	b.WriteString("\nOn a task's pull request a command means that task. On the issue, name tasks by id, " +
		"or put a selector in the place of `IDS`. Options come before the message.\n\n| Option | Meaning |\n|-|-|\n")
	listed := map[string]bool{}
	for _, spec := range Table {
		for _, o := range spec.options() {
			if !listed[o.Long] {
				listed[o.Long] = true
				fmt.Fprintf(&b, "| %s | %s |\n", o.spellings(), o.Summary)
			}
		}
	}
	return b.String()
}

func (s Spec) usage() string {
	usage := "/" + string(s.Name) + [...]string{NoTask: "", OneTask: " [ID]", ManyTasks: " [IDS]"}[s.Target]
	switch {
	case s.NeedsText:
		usage += " " + s.Text
	case s.Text != "":
		usage += " [" + s.Text + "]"
	}
	usage = cell(usage)
	for _, alias := range s.Aliases {
		usage += " or " + cell("/"+string(alias))
	}
	return usage
}

func (o Option) spellings() string {
	long := cell(strings.TrimSpace("--" + o.Long + " " + o.Value))
	if o.Short == "" {
		return long
	}
	return cell("-"+o.Short) + ", " + long
}

// cell is text as code in a table.
func cell(text string) string { return "`" + strings.ReplaceAll(text, "|", `\|`) + "`" }

// Allowing is the command that allows the hosts, or as many of them as fit on its line.
func Allowing(hosts []string) Command {
	c := Command{Name: Allow, Message: strings.Join(hosts, " ")}
	if len(hosts) > 1 && !strings.Contains(c.String(), c.Message) {
		return Allowing(hosts[:len(hosts)-1])
	}
	return c
}
