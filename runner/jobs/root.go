package jobs

import (
	"context"
	"errors"
	"time"

	"sluice/runner/image"
	"sluice/runner/sandbox"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// A run's commands and agents have the host's system as their root, or an image that is pinned before its first task.

// pinTime is how long a registry may take to say what a tag stands for.
const pinTime = time.Minute

func (a *attempt) images() image.Source {
	return image.Source{Settings: a.Settings, Sandbox: a.Sandbox, Cache: a.Repos, Repo: a.home.Repo.FullName()}
}

// pinImage pins the image that the settings name, if any. A devcontainer.json is read at a commit that none of the
// run's agents can have changed.
func (a *attempt) pinImage(ctx context.Context, name string, commit workflow.Commit) (workflow.Image, error) {
	if name == "" {
		return "", nil
	}
	if name == plan.Devcontainer {
		if err := a.mirror.Need(ctx, commit); err != nil {
			return "", err
		}
		files, err := a.mirror.ReadMatching(ctx, commit, image.DevcontainerFiles)
		if err != nil {
			return "", err
		}
		if name, err = image.Devcontainer(files); err != nil {
			return "", err
		}
	}
	limited, cancel := context.WithTimeout(ctx, pinTime)
	defer cancel()
	pinned, err := a.images().Pin(limited, name)
	return pinned, unlessEnded(ctx, err)
}

// openImage gets the run's image, if it has one, for the rest of the job.
func (e *execution) openImage(ctx context.Context) (err error) {
	if e.env.Image == "" || e.image != nil {
		return nil
	}
	limited, cancel := e.limited()
	defer cancel()
	e.image, e.releaseImage, err = e.images().Open(limited, e.env.Image, func() { e.logf("Pulling the image.") })
	switch {
	case err == nil:
		e.logf("The image is %s.", e.env.Image)
	case e.stopped():
		err = sandbox.ImageError("the pull of the image was stopped")
	case errors.Is(context.Cause(limited), errTimedOut):
		err = sandbox.ImageError("the image was not pulled within the task's `timeout` of " + e.env.Timeout.String())
	}
	return unlessEnded(ctx, err)
}

// unlessEnded keeps a shutdown from being blamed on the image.
func unlessEnded(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func imageHold(cause sandbox.ImageError) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("The environment is not usable: %s", cause)}
}
