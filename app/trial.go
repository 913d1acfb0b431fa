package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"sluice/app/doctor"
	"sluice/config"
	"sluice/runner/filetree"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// trySettings runs valid settings on the checkout that holds their file, or else on the one that we are in.
func trySettings(ctx context.Context, settings config.Server, file string, data []byte, out io.Writer) (err error) {
	read := config.ReadWorkflow(config.Submission{Title: "Trial", Settings: data, Operator: settings.Operator()})
	if read.Plan == nil {
		return fmt.Errorf("the server's settings don't go with these: %s", read.Faults[0].Message)
	}
	if _, err := doctor.CheckGit(ctx); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-trial-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, filetree.RemoveAll(dir)) }()
	worker, err := newWorker(ctx, settings, dir, "")
	if err != nil {
		return err
	}
	defer worker.Repos.Close()
	worker.Log = newLog(settings, os.Stderr)
	if settings.Sandbox.Off {
		fmt.Fprintln(out, "The sandbox is off, so the commands can reach what a task in a sandbox cannot.")
	}
	local, err := worker.Repos.ReadLocal(ctx, nearest(".git", filepath.Dir(file), "."))
	if err != nil {
		return fmt.Errorf("cannot read the checkout: %w", err)
	}
	defer local.Mirror.Release()
	for _, submodule := range local.Missing {
		fmt.Fprintf(out, "The submodule %s is left out. To try it too, run `git submodule update --init --recursive`.\n", textutil.Ticked(submodule))
	}
	hold, err := worker.Try(ctx, local, read.Plan, out)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n", trialVerdict(read.Plan, hold))
	if hold != nil {
		return errReported
	}
	return nil
}

func trialVerdict(p *plan.Plan, hold *workflow.Hold) string {
	switch {
	case hold == nil && p.Verify == "":
		return "The environment comes up. There is no `verify` to try."
	case hold == nil:
		return "The environment comes up, and `verify` passes."
	}
	verdict := fmt.Sprintf("A run would be held as `%s`.", hold.Reason)
	for _, host := range hold.Hosts {
		verdict += "\nThe sandbox refused the host " + textutil.Ticked(host) + "."
	}
	if len(hold.Hosts) > 0 {
		verdict += "\nAfter `setup`, a host must be in `allowHosts`. One with a private address must be in the server's `sandbox.privateHosts`."
	}
	return verdict
}
