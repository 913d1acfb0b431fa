package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
)

func (d *Doctor) checkBlobs(ctx context.Context) {
	if d.Settings.BlobURL == "" {
		return // The blobs are in the data folder, which has been checked.
	}
	blobs, err := queue.OpenBlobs(ctx, d.Settings.BlobURL, d.Settings.Getenv)
	if err == nil {
		err = blobs.Close()
	}
	d.report("blobs", err, "The store at SLUICE_BLOB_URL can be written and read.")
}

// CheckGit returns the version of git, if Sluice can work with it.
func CheckGit(ctx context.Context) (string, error) {
	const remedy = "install git 2.39 or later"
	printed, err := exec.CommandContext(ctx, "git", "--version").Output()
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(string(printed), "git version %d.%d", &major, &minor)
	}
	if err != nil {
		return "", fmt.Errorf("the program git does not run (%w): %s", err, remedy)
	}
	version := fmt.Sprintf("%d.%d", major, minor)
	if major < 2 || major == 2 && minor < 39 {
		return "", fmt.Errorf("this git's version %s is too old: %s", version, remedy)
	}
	return version, nil
}

// reachWithGit lists a repository's branches as a job would, which is without the user's git settings.
func reachWithGit(ctx context.Context, sample *gh.Client) error {
	dir, err := os.MkdirTemp("", "sluice-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := repo.Open(dir, repo.Options{})
	if err != nil {
		return err
	}
	defer store.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	mirror, err := store.Mirror(ctx, 0, repo.Remote{URL: sample.CloneURL(), Token: sample.Token})
	if err != nil {
		return err
	}
	defer mirror.Release()
	if err := mirror.Reach(ctx); err != nil {
		return fmt.Errorf("it can't read %s (%s): check SLUICE_GITHUB_URL, and name a proxy in https_proxy and a private CA in GIT_SSL_CAINFO",
			sample.CloneURL(), strings.ReplaceAll(err.Error(), "\n", " "))
	}
	return nil
}

// checkSandbox returns nil if none can start.
func (d *Doctor) checkSandbox(ctx context.Context) *sandbox.Runtime {
	sb, err := sandbox.New(ctx, d.Sandbox)
	if err == nil && d.Sandbox.Off {
		d.advise("sandbox", "It is off, so agents and commands can read everything that Sluice can, its keys included.")
	} else {
		d.report("sandbox", err, "A command runs in it.")
	}
	switch {
	case err != nil:
	case sb.Overlays():
		d.ok("workspaces", "Tasks get copy-on-write views of what `setup` made.")
	default:
		d.advise("workspaces", "Tasks get copies of what `setup` made, which is slower than copy-on-write views: %v.", sb.WhyNoOverlays())
	}
	return sb
}
