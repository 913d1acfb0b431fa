package command

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/textutil"
)

// Option is one option of a command.
type Option struct {
	Long    string
	Short   string
	Value   string   // what its value is called; empty for a switch and where Values lists them
	Values  []string // the allowed values, if there are few
	Summary string

	example string                              // a value, for one that takes a number
	wanted  string                              // what it takes, if that is no plain number
	words   *regexp.Regexp                      // finds a value that may have spaces in it
	set     func(c *Command, value string) bool // false: the value is not allowed; nil for selectors and -m
	get     func(c *Command) string             // empty: the option is not in use
}

func (o Option) isSwitch() bool { return o.Value == "" && o.Values == nil }

// flag is the option's usual spelling.
func (o Option) flag() string {
	if o.Short != "" {
		return "-" + o.Short
	}
	return "--" + o.Long
}

// usage is the option with what follows it.
func (o Option) usage() string {
	return strings.TrimSpace(o.flag() + " " + o.Value + strings.Join(o.Values, "|"))
}

var (
	kill = toggle("kill", "k", "End a working task's processes first",
		func(c *Command) *bool { return &c.Kill })
	afterStep = toggle("pause", "p", "Wait until a working task has finished its current step",
		func(c *Command) *bool { return &c.AfterStep })
	yes = toggle("yes", "y", "Go on although the selection holds tasks that are decided or never ran",
		func(c *Command) *bool { return &c.Yes })
	whole = toggle("workflow", "", "Act on the whole workflow",
		func(c *Command) *bool { return &c.Workflow })
	asPrompt = toggle("prompt", "", "Ignore YAML blocks: the issue's title and body are the prompt",
		func(c *Command) *bool { return &c.AsPrompt })
	fromPlan = toggle("plan", "", "Take the last plan above this comment in place of the issue's workflow",
		func(c *Command) *bool { return &c.FromPlan })
	resume = toggle("resume", "", "Start from the last run's integration branch, and skip the tasks that it accepted",
		func(c *Command) *bool { return &c.Resume })
	retarget = toggle("retarget", "", "Deliver to the default branch, since `baseRef` has been deleted",
		func(c *Command) *bool { return &c.Retarget })
	now = toggle("now", "", "Leave the queue, and start at once",
		func(c *Command) *bool { return &c.Now })
	forRun = toggle("run", "", "Also let CI run on all later work of this run",
		func(c *Command) *bool { return &c.ForRun })
	logLines = number("lines", "n", "50", "How many lines of the log to show",
		func(c *Command) *int { return &c.Lines })
	maxRounds = number("max-rounds", "", "30", "Raise a loop's limit to this many rounds",
		func(c *Command) *int { return &c.MaxRounds })
	form = number("form", "", "1", "Which of two open requests is answered",
		func(c *Command) *int { return &c.Form })

	downstream = choice("downstream", "What happens to the tasks, or queued workflows, that wait for this one",
		func(c *Command) *Downstream { return &c.Downstream }, Proceed, Hold, Cascade)

	autoAccepted = Option{
		Long:    "task-auto-accepted",
		Values:  []string{"none", "always"},
		Summary: "Override the workflow's `taskAutoAccepted`",
		set: func(c *Command, value string) bool {
			c.AllGated, c.AllAuto = value == "none", value == "always"
			return c.AllGated || c.AllAuto
		},
		get: func(c *Command) string {
			switch {
			case c.AllGated:
				return "none"
			case c.AllAuto:
				return "always"
			}
			return ""
		},
	}

	message = Option{
		Long: "message", Short: "m", Value: `"TEXT"`,
		Summary: "The message, where it would otherwise be read as ids or options. On `/accept` it is the commit's message",
		get:     func(*Command) string { return "" }, // String writes the message last
	}

	selection = []Option{
		selector(Only, "These tasks"),
		selector(Below, "Everything downstream of these tasks"),
		selector(Above, "Everything upstream of these tasks"),
		selector(From, "These tasks and everything downstream"),
		selector(Upto, "These tasks and everything upstream"),
		yes,
	}
)

func code(values ...Code) Option {
	return choice("code", "What happens to the work so far", func(c *Command) *Code { return &c.Code }, values...)
}

func toggle(long, short, summary string, field func(*Command) *bool) Option {
	return Option{
		Long: long, Short: short, Summary: summary,
		set: func(c *Command, value string) bool {
			on, err := strconv.ParseBool(value)
			*field(c) = on
			return err == nil
		},
		get: func(c *Command) string {
			if *field(c) {
				return "true"
			}
			return ""
		},
	}
}

func number(long, short, example, summary string, field func(*Command) *int) Option {
	return Option{
		Long: long, Short: short, Value: "N", Summary: summary, example: example,
		set: func(c *Command, value string) (ok bool) {
			*field(c), ok = positive(value)
			return ok
		},
		get: func(c *Command) string {
			if *field(c) == 0 {
				return ""
			}
			return strconv.Itoa(*field(c))
		},
	}
}

func choice[T ~string](long, summary string, field func(*Command) *T, values ...T) Option {
	o := Option{
		Long: long, Summary: summary,
		set: func(c *Command, value string) bool {
			ok := slices.Contains(values, T(value))
			if ok {
				*field(c) = T(value)
			}
			return ok
		},
		get: func(c *Command) string { return string(*field(c)) },
	}
	for _, value := range values {
		o.Values = append(o.Values, string(value))
	}
	return o
}

const idsValue = "IDS"

func selector(s Selector, summary string) Option {
	return Option{
		Long: string(s), Value: idsValue, Summary: summary,
		get: func(c *Command) string {
			if c.Selector != s {
				return ""
			}
			return joinIDs(c.IDs, ",")
		},
	}
}

// parseIDs reads "2", "#2" or "2,3".
func parseIDs(list string) ([]int, bool) {
	var ids []int
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		id, ok := positive(strings.TrimPrefix(word, "#"))
		if !ok {
			return nil, false
		}
		ids = append(ids, id)
	}
	return ids, len(ids) > 0
}

func joinIDs(ids []int, separator string) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = strconv.Itoa(id)
	}
	return strings.Join(words, separator)
}

func positive(word string) (int, bool) {
	n, err := strconv.ParseUint(word, 10, 31)
	if err != nil || n == 0 {
		return 0, false
	}
	return int(n), true
}

// Budget is the most that may be spent. A zero part sets no limit.
type Budget struct {
	USD    float64 `json:"usd,omitzero"`
	Tokens int64   `json:"tokens,omitzero"`
}

// String is the budget as --budget takes it: "usd=10,tokens=2000000".
func (b Budget) String() string {
	var parts []string
	if b.USD != 0 {
		parts = append(parts, "usd="+strconv.FormatFloat(b.USD, 'f', -1, 64))
	}
	if b.Tokens != 0 {
		parts = append(parts, "tokens="+strconv.FormatInt(b.Tokens, 10))
	}
	return strings.Join(parts, ",")
}

var (
	budgetWords = regexp.MustCompile(`^(?i)(?:[\t\pZ]*(?:usd|tokens)[\t\pZ]*=[\t\pZ]*[^\s\pZ]+)+`)
	budgetParts = strings.NewReplacer("usd=", " usd=", "tokens=", " tokens=")
)

var budget = Option{
	Long: "budget", Value: "usd=N,tokens=N", Summary: "Set a budget's new total, in dollars, tokens or both",
	example: "usd=10", wanted: "a total such as `usd=10` or `tokens=2000000`", words: budgetWords,
	get: func(c *Command) string { return c.Budget.String() },
	set: func(c *Command, value string) bool {
		for part := range strings.FieldsSeq(budgetParts.Replace(strings.Join(strings.Fields(value), ""))) {
			name, digits, _ := strings.Cut(strings.TrimSuffix(part, ","), "=")
			if name == "tokens" {
				digits = textutil.Ungrouped(digits)
			}
			amount, err := strconv.ParseFloat(strings.TrimPrefix(digits, "$"), 64)
			switch valid := err == nil && amount > 0 && amount < 1e15; {
			case valid && name == "usd":
				c.Budget.USD = amount
			case valid && name == "tokens" && amount == math.Trunc(amount):
				c.Budget.Tokens = int64(amount)
			default:
				return false
			}
		}
		return value != ""
	},
}
