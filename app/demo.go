package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"sluice/app/demo"
	"sluice/app/doctor"
	"sluice/app/web"
	"sluice/config"
	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/sandbox"
)

type demoOptions struct {
	listen, agent, repo, info, config string
	empty, noApp                      bool
}

func demoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try Sluice on this machine, with no GitHub account or model key",
		Long: `Start a local stand-in for GitHub, Redis and the App, submit an example workflow to a sample
repository, and print a link to pages where you can read, comment and review.

The default agent is a scripted one, which uses no model. Nothing is kept when the demo ends.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config, "config", "", "a YAML `file` of server settings, as for sluice serve")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:0", "the `address` of the stand-in")
	flags.StringVar(&o.agent, "agent", "", "use the real agent of this `name`, such as claude; it needs its program and key")
	flags.StringVar(&o.repo, "repo", "", "work on a copy of the git repository in this `folder`, and submit no example")
	flags.BoolVar(&o.empty, "empty", false, "submit no example")
	flags.BoolVar(&o.noApp, "no-app", false, "start only the stand-in; run sluice serve with the info file's env")
	flags.StringVar(&o.info, "info", "", "when ready, write the addresses, tokens and env to this JSON `file`")
	return cmd
}

func (o demoOptions) run(ctx context.Context, out io.Writer) (err error) {
	if err := o.checkPrograms(ctx); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // Closing the terminal must clean up too.
	defer stop()
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	github, err := demo.Start(demo.Options{
		Listen: o.listen, Dir: filepath.Join(dir, "github"), Repo: o.repo,
		AppAddress: listener.Addr().String(), WebhookPath: web.WebhookPath,
	})
	if _, network := errors.AsType[*net.OpError](err); network {
		return fmt.Errorf("%w; give --listen a free address, such as 127.0.0.1:0", err)
	} else if err != nil && o.repo != "" {
		return fmt.Errorf("%w\n--repo needs the top folder of a git repository that has a commit", err)
	} else if err != nil {
		return err
	}
	defer github.Close()
	data := filepath.Join(dir, "data")
	if err := o.addSettings(github.Env, data); err != nil {
		return err
	}
	if o.noApp {
		listener.Close() // The App that the user starts will listen at this address.
		if err = o.announce(ctx, out, github, false); err == nil {
			<-ctx.Done()
		}
		return err
	}
	s := &server{listener: listener}
	if s.settings, err = config.LoadServer(o.config, demoEnviron(github.Env, data)); err != nil {
		return err
	}
	s.settings.Files = append(s.settings.Files, dir)
	s.settings.RedisURL, s.settings.BlobURL, s.settings.Web, s.settings.Worker = "", "", true, true
	if err = o.open(ctx, out, s); err == nil {
		err = s.run(ctx, func() error { return o.announce(ctx, out, github, o.repo == "" && !o.empty) })
	}
	return errors.Join(err, s.close())
}

func (o demoOptions) checkPrograms(ctx context.Context) error {
	if _, err := doctor.CheckGit(ctx); err != nil {
		return err
	}
	if _, err := queue.ServerProgram(); err != nil && !o.noApp {
		return err
	}
	return nil
}

// open opens the App. If no sandbox can start, the scripted demo runs without one, and then
// refuses to start any real agent.
func (o demoOptions) open(ctx context.Context, out io.Writer, s *server) error {
	if o.agent != "" || o.repo != "" || o.config != "" || s.settings.Sandbox.Off {
		return s.open(ctx)
	}
	_, cause := sandbox.New(ctx, sandbox.Options{})
	if cause == nil || ctx.Err() != nil {
		return s.open(ctx)
	}
	fmt.Fprintf(out, "The scripted demo runs WITHOUT A SANDBOX: a `run` task that you write can do whatever you can.\n"+
		"That is because %v\n\n", cause)
	s.settings.Sandbox.Off = true
	if err := s.open(ctx); err != nil {
		return err
	}
	find := s.runner.Jobs.Agent
	s.runner.Jobs.Agent = func(name string) (*agent.Agent, error) {
		if name != config.ScriptedAgent {
			return nil, fmt.Errorf("%s needs a sandbox, and none can start on this machine", name)
		}
		return find(name)
	}
	return nil
}

// addSettings names the agent, its folder and the settings file among the App's variables.
func (o demoOptions) addSettings(env map[string]string, dataDir string) (err error) {
	file, err := config.LoadServer(o.config, demoEnviron(env, dataDir))
	if err != nil {
		return err
	}
	// Installed agents are all that the demo takes from a real App, whose faults don't concern it.
	own, _ := config.LoadServer(o.config, os.Environ())
	env["SLUICE_AGENTS_DIR"] = own.AgentsDir
	env["SLUICE_AGENT"] = strings.ToLower(cmp.Or(o.agent, file.NamedAgent, config.ScriptedAgent))
	if _, err := config.LoadServer(o.config, demoEnviron(env, dataDir)); err != nil {
		return errors.New(strings.Replace(err.Error(), "SLUICE_AGENT", "--agent", 1)) // The first load has shown that all other settings are right.
	}
	if o.config != "" {
		env[configVariable], err = filepath.Abs(o.config)
	}
	return err
}

// demoEnviron is the user's environment without the settings of a real App, which would lead to
// its GitHub, its data or its paid agent.
func demoEnviron(env map[string]string, dataDir string) []string {
	environ := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "REDIS_URL" || strings.HasPrefix(name, "SLUICE_") && name != "SLUICE_SANDBOX" && name != "SLUICE_LOG_LEVEL"
	})
	environ = append([]string{"SLUICE_LOG_LEVEL=warn"}, environ...)
	for name, value := range env {
		environ = append(environ, name+"="+value)
	}
	return append(environ, "SLUICE_DATA_DIR="+dataDir)
}

// announce submits the example, and says where to look.
func (o demoOptions) announce(ctx context.Context, out io.Writer, github *demo.GitHub, example bool) (err error) {
	link := github.Link("/issues")
	if example {
		if link, err = github.SubmitExample(ctx); err != nil {
			return err
		}
	}
	switch name := github.Env["SLUICE_AGENT"]; {
	case o.noApp:
		fmt.Fprintln(out, "The local stand-in for GitHub is running, without the App. For that, run `sluice serve` with")
		fmt.Fprintln(out, "SLUICE_DATA_DIR and the variables under \"env\" in the file that --info names.")
	case name == config.ScriptedAgent:
		fmt.Fprintln(out, "Sluice is running against a local stand-in for GitHub. Its agent is scripted: no model is used.")
	default:
		fmt.Fprintf(out, "Sluice is running against a local stand-in for GitHub, with the agent %s.\n", name)
	}
	fmt.Fprintf(out, "\n  %s\n\n", link)
	if example {
		fmt.Fprintln(out, "The example's first task will wait for your review. Open its pull request, read the diff, and")
		fmt.Fprintln(out, "comment `/request-changes` with what you want, or `/accept`.")
		fmt.Fprintln(out, "To have Sluice help on a person's pull request, open \"Add multiplication\" and mention `@sluice`.")
	} else {
		fmt.Fprintln(out, "Open an issue with the label `sluice` that says what you want done.")
	}
	if !o.noApp {
		fmt.Fprintf(out, "\nThe board shows every run, and what waits for you:\n\n  %s\n\n", github.BoardLink())
	}
	fmt.Fprintln(out, "Ctrl-C ends the demo. Nothing is kept.")
	if o.info != "" {
		if err := github.WriteInfo(o.info); err != nil {
			return fmt.Errorf("cannot write the file that --info names: %w", err)
		}
	}
	return nil
}
