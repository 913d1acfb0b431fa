// Package doctor checks all that a server needs, and gives the remedy for each fault. It touches
// no state, so it can run beside a server.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/sandbox"
)

// Doctor examines one server's settings.
type Doctor struct {
	Settings config.Server
	GitHub   gh.Options
	Queue    queue.Options
	Sandbox  sandbox.Options
	Agents   []string // those that must be able to run
	Agent    func(name string) (*agent.Agent, error)
	Out      io.Writer

	faults int
}

// Run prints one line for each finding, and returns the number of faults.
func (d *Doctor) Run(ctx context.Context) int {
	for _, variable := range d.Settings.Overridden {
		d.advise("settings", "%s.", variable)
	}
	sample := d.checkGitHub(ctx)
	if sample != nil {
		d.checkGraphQL(ctx, sample)
	}
	d.report("data", d.Settings.CheckDataDir(), "The folder %s can be written.", d.Settings.DataDir)
	d.checkServer(ctx)
	d.checkRedis(ctx)
	d.checkBlobs(ctx)
	if d.Settings.Worker {
		version, err := CheckGit(ctx)
		d.report("git", err, "Version %s.", version)
		if err == nil && sample != nil {
			d.report("git", reachWithGit(ctx, sample), "It can read %s", sample.CloneURL())
		}
		d.checkAgents(ctx, d.checkSandbox(ctx))
		d.checkMCPServers(ctx)
	}
	return d.faults
}

func (d *Doctor) printLine(verdict, subject, format string, args ...any) {
	fmt.Fprintf(d.Out, "%-5s  %-13s  %s\n", verdict, subject, strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
}

func (d *Doctor) ok(subject, format string, args ...any) { d.printLine("ok", subject, format, args...) }

// advise prints something that is no fault, but that the operator should know.
func (d *Doctor) advise(subject, format string, args ...any) {
	d.printLine("note", subject, format, args...)
}

func (d *Doctor) fault(subject, format string, args ...any) {
	d.faults++
	d.printLine("FAULT", subject, format, args...)
}

// report prints an error, which must name its own remedy, or else the message that all is well.
func (d *Doctor) report(subject string, err error, format string, args ...any) {
	if err != nil {
		d.fault(subject, "%s", sentence(err.Error()))
	} else {
		d.ok(subject, format, args...)
	}
}

// sentence turns each line of an error into a sentence.
func sentence(text string) (sentences string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			_, first := utf8.DecodeRuneInString(line)
			sentences += strings.ToUpper(line[:first]) + strings.TrimSuffix(line[first:], ".") + ". "
		}
	}
	return sentences
}
