package prompt

import (
	"fmt"
	"strings"
	"time"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

const (
	sandboxTitle = "Where you work"
	turnText     = "Nothing outlives your turn: whatever is still running when you end it is killed, and files outside the checkout " +
		"are lost. So wait for the results that you need."
)

// writeSandbox begins the section that [WithSandbox] completes. Every turn has it, since a baseline and the hosts can change.
func writeSandbox(p *page, texts ...string) { p.section(sandboxTitle, append(texts, turnText)...) }

func baselineText(r *state.Run, t *state.Task) string {
	if t.Mention != nil {
		return fmt.Sprintf("The pull request goes from `%s` into `%s`, and its head was commit %s when this request began, so `git diff %[3]s` shows "+
			"your changes so far.", r.Workspace.Branch, r.Workspace.Base, t.Work.Baseline.Short())
	}
	return fmt.Sprintf("The checkout is on the branch `%s`, whose work is meant for `%s`. The task's baseline is commit %s, "+
		"so `git diff %[3]s` shows its changes so far.", t.Workspace.Branch, r.Workspace.Base, t.Work.Baseline.Short())
}

// Sandbox is what only the server knows of where an agent works.
type Sandbox struct {
	Off         bool     // it reaches every host
	Hosts       []string // otherwise only these
	Registries  []string // the variables that hold their addresses
	Image       workflow.Image
	Timeout     time.Duration
	Services    []plan.Service
	ServiceLogs string // the variable that names the folder of their logs
}

// WithSandbox tells an agent what it can reach, and for how long.
func WithSandbox(turn job.Turn, s Sandbox) job.Turn {
	ticked := func(words []string, prefix string) string {
		return textutil.Listed(lists.Map(words, func(word string) string { return "`" + prefix + word + "`" }), "and")
	}
	var sentences []string
	if name, _, _ := strings.Cut(string(s.Image), "@"); name != "" {
		sentences = append(sentences, "The system is the image `"+name+"`. It is read-only, and you are not root.")
	}
	switch {
	case s.Off:
		sentences = append(sentences, "Sluice does not limit which hosts you can reach.")
	case len(s.Hosts) == 0:
		sentences = append(sentences, "You can reach no host on the network. If you need one, say which: a person can allow it.")
	default:
		sentences = append(sentences, "You can reach only "+ticked(s.Hosts, "")+". If you need another host, say which: a person can allow it.")
	}
	if len(s.Registries) > 0 {
		sentences = append(sentences, "Private registries are at "+ticked(s.Registries, "$")+".")
	}
	sentences = append(sentences, "Git can fetch from `origin`, but not push.")
	if len(s.Services) > 0 {
		sentences = append(sentences, "These services of the repository are already running: "+textutil.Listed(lists.Map(s.Services, serviceText), "and")+
			". Don't start them or wait for them to end. They start afresh for each turn and each check, and log to `$"+s.ServiceLogs+"/NAME.log`.")
	}
	if s.Timeout > 0 {
		sentences = append(sentences, "The turn is stopped after "+duration(s.Timeout)+".")
	}
	return inBoth(turn, func(p job.Prompt) job.Prompt { return with(p, sandboxTitle, strings.Join(sentences, " ")) })
}

func serviceText(s plan.Service) string {
	if s.Port == 0 {
		return "`" + s.Name + "`"
	}
	return fmt.Sprintf("`%s` at `localhost:%d`", s.Name, s.Port)
}

// WithServiceFailure tells an agent that its own changes keep a service from coming up.
func WithServiceFailure(turn job.Turn, failure *workflow.Hold) job.Turn {
	return inBoth(turn, func(p job.Prompt) job.Prompt {
		return with(p, "A service fails on your changes", failure.Cause+" It comes up without them. So none of the repository's services "+
			"is running now. The task cannot pass a check until this is mended.", output(failure.Output))
	})
}

func duration(d time.Duration) string {
	if d < 2*time.Minute {
		return fmt.Sprintf("%.0f seconds", d.Seconds())
	}
	return fmt.Sprintf("%.0f minutes", d.Minutes())
}
