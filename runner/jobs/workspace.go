package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sluice/lists"
	"sluice/runner/agent"
	"sluice/runner/origin"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// source is what a workspace is a clone of.
type source struct {
	commit   workflow.Commit
	branch   string
	baseline workflow.Commit // empty where there is none
	merging  *repo.Merging
}

// workspace is a checkout, with all that its programs may see and reach.
type workspace struct {
	*repo.Checkout
	release     func()
	products    *repo.Products // may be nil
	origin      *origin.Origin
	spec        sandbox.Spec
	exports     exports // of the products
	services    []plan.Service
	overfull    bool // a program was ended for the disk space that it took
	serviceDown bool // its last program did not start, since a service did not come up
}

// ended records how one of its programs ended. It fails if the workspace was deleted meanwhile.
func (w *workspace) ended(err error) error {
	if exit, ok := errors.AsType[*sandbox.ExitError](err); ok && exit.Disk {
		w.overfull = true
	}
	w.serviceDown = serviceDown(err)
	return w.Check()
}

func (w *workspace) Release() {
	if w.overfull {
		w.Discard()
	}
	w.release()
	w.products.Release()
}

// workspace returns a clone, with what setup makes of the commit like. It returns none if setup failed or was stopped.
func (e *execution) workspace(ctx context.Context, at source, like workflow.Commit) (*workspace, *workflow.Hold, error) {
	if err := e.openImage(ctx); e.stopped() {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	submodules, err := e.mirror.Submodules(ctx, like)
	if err != nil {
		return nil, nil, err
	}
	products, hold, err := e.products(ctx, like, submodules)
	if err != nil || hold != nil || e.stopped() {
		products.Release()
		return nil, hold, err
	}
	w, err := e.open(ctx, at, submodules, products, false)
	if err != nil {
		return nil, nil, err
	}
	if products != nil {
		w.exports, _ = readExports(products.HomeFile) // Setup would have failed.
	}
	w.services = e.env.Services
	w.spec = e.spec(w)
	return w, nil, nil
}

// scratch returns a clone without setup's products, for an agent that builds nothing.
func (e *execution) scratch(ctx context.Context, commit workflow.Commit, branch string) (*workspace, error) {
	if err := e.openImage(ctx); err != nil {
		return nil, err
	}
	return e.open(ctx, source{commit: commit, branch: branch}, nil, nil, false)
}

// open takes the products over, also if it fails. With own, the workspace gets a copy of them.
func (e *execution) open(ctx context.Context, at source, submodules []repo.Submodule, products *repo.Products, own bool) (*workspace, error) {
	w := &workspace{products: products, origin: &origin.Origin{
		GitHub: e.GitHub, Repo: e.home.Repo, Submitter: e.env.Submitter, Submodules: submodules,
		AtStart: func(ctx context.Context) ([]repo.Submodule, error) {
			return e.mirror.Submodules(ctx, cmp.Or(e.env.Start, at.commit))
		},
	}}
	refs, err := e.refs(ctx, at)
	if err == nil {
		w.Checkout, w.release, err = e.checkout(ctx, repo.View{
			Commit: at.commit, Branch: at.branch, Refs: refs, Config: e.gitConfig(w.origin), Excluded: agent.OwnFiles(),
			Products: products, Copy: own || !e.Sandbox.Overlays(), Merging: at.merging,
		})
	}
	if err != nil {
		products.Release()
		return nil, err
	}
	w.spec = e.spec(w)
	return w, nil
}

// refs are those of a clone that was made when the run last took its target branch in.
func (e *execution) refs(ctx context.Context, at source) (repo.Refs, error) {

	key := fmt.Sprint(e.ticket.Subject.Run, "/", cmp.Or(e.env.Base, e.env.Start, at.commit))
	refs, err := e.mirror.CloneRefs(ctx, key, e.home.Repo.DefaultBranch, e.env.Target)
	if err != nil {
		return nil, err
	}
	if e.env.Base != "" {
		refs.SetBranch(e.env.Target, e.env.Base)
	}
	if at.baseline != "" {
		refs[repo.BaselineRef] = at.baseline
	}
	needed := lists.Keep([]workflow.Commit{e.env.Start, e.env.Base, at.baseline}, func(c workflow.Commit) bool { return c != "" })
	return refs, e.mirror.Need(ctx, needed...)
}

func (e *execution) gitConfig(o *origin.Origin) string {
	config := fmt.Sprintf("[remote \"origin\"]\n\turl = %s\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n", o.URL())
	if e.Settings.Sandbox.Off { // a sandbox has its own, which setup's --global outranks
		config += "[user]\n\tname = agent\n\temail = agent@sandbox.invalid\n"
	}
	return config
}

func (e *execution) spec(w *workspace) sandbox.Spec {
	spec := e.files(w)
	spec.Daemons = lists.Map(w.services, func(s plan.Service) sandbox.Daemon { return sandbox.Daemon(s) })
	spec.AllowHosts, spec.MayLeave, spec.Redirects = e.env.AllowHosts, e.mayLeave, w.origin.Redirects()
	spec.Services, spec.URLs = map[string]http.Handler{origin.Service: w.origin}, map[string]string{}
	for name, registry := range e.Settings.Registries {
		if upstream, err := url.Parse(registry.URL); err == nil && registry.Serves(e.home.Repo) {
			service := repo.RegistryService + name
			spec.Services[service] = sandbox.Registry(upstream, registry.Authorization)
			spec.URLs["SLUICE_REGISTRY_"+strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))] = service
		}
	}
	return spec
}

// files is a sandbox that has the workspace, and reaches nothing.
func (e *execution) files(w *workspace) sandbox.Spec {
	spec := sandbox.Spec{Workspace: w.Dir, Home: w.Home, Owned: true, Image: e.image, Mounts: []string{w.Objects}}
	spec.Under.Workspace, spec.Under.Home = w.Under()
	spec.Variables, spec.Path = w.exports.over(e.env.Variables), w.exports.path
	return spec
}

const (
	// largestFile is the most that GitHub takes in Git LFS.
	largestFile = 5 << 30
	// answerTime is how long the task's git may take to tell what it has staged.
	answerTime = 2 * time.Minute
)

// capture reads what the task would commit.
func (e *execution) capture(ctx context.Context, w *workspace, how repo.CaptureOptions) (repo.Result, error) {
	how.Largest = cmp.Or(how.Largest, largestFile)
	how.Inside = func(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) (bool, error) {
		sb, err := e.Sandbox.Open(e.files(w))
		if err != nil {
			return false, err
		}
		defer sb.Close()
		limited, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		err = sb.Run(limited, sandbox.Command{Args: append([]string{"sh", "-c", script, "sh"}, args...), Stdin: stdin, Stdout: stdout, Quick: true})
		if _, exited := errors.AsType[*sandbox.ExitError](err); exited || limited.Err() != nil {
			return false, ctx.Err()
		}
		return err == nil, err
	}
	return w.Capture(ctx, how)
}

// storeFiles puts what a step leaves beside its commit with the run's sessions, which go when the run ends.
func (e *execution) storeFiles(ctx context.Context, files repo.Leftovers) (string, error) {
	if files.Empty() {
		return "", nil
	}
	name := e.newBlob()
	return name, e.Blobs.Write(ctx, name, files.Write)
}

func (a *attempt) newBlob() string {
	return fmt.Sprint(store.Sessions(a.home.Repo.ID, a.ticket.Subject.Run), a.ticket.Job, "-", rand.Text())
}

// restoreFiles goes on without files that storage has lost, since no other try would find them.
func (e *execution) restoreFiles(ctx context.Context, w *workspace, name string) error {
	if name == "" {
		return nil
	}
	stored, err := e.Blobs.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		e.logf("The ignored files of the step before are no longer in storage.")
		return nil
	} else if err != nil {
		return err
	}
	defer stored.Close()
	err = w.Restore(ctx, stored)
	w.spec = e.spec(w) // the products may be a copy now
	return err
}
