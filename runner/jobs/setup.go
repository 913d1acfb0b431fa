package jobs

import (
	"context"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/textutil"
	"sluice/workflow"
)

// manifests are the files by which package managers know what to install.
var manifests = repo.Patterns{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", "yarn.lock", ".yarnrc.yml",
	"pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "deno.json", "deno.jsonc", "deno.lock",
	"go.mod", "go.sum", "go.work", "go.work.sum",
	"Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml",
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "**/requirements/*.txt", "constraints*.txt",
	"Pipfile", "Pipfile.lock", "poetry.lock", "uv.lock", "pdm.lock", "pylock.toml", "environment.yml", "pixi.toml", "pixi.lock",
	"Gemfile", "Gemfile.lock", "*.gemspec", "composer.json", "composer.lock", "cpanfile",
	"pom.xml", "*.gradle", "*.gradle.kts", "gradle.lockfile", "*.versions.toml", "gradle-wrapper.properties", "build.sbt", "deps.edn",
	"*.csproj", "*.fsproj", "Directory.Packages.props", "packages.lock.json",
	"mix.exs", "mix.lock", "rebar.config", "pubspec.yaml", "pubspec.lock", "Package.swift", "Package.resolved",
	"*.cabal", "cabal.project", "stack.yaml", "conanfile.txt", "conanfile.py", "vcpkg.json", "build.zig.zon",
}

// inputs are the files, beside the submodules, whose change has setup run again.
func (e *execution) inputs() repo.Patterns {
	if e.env.Setup == "" {
		return nil
	}
	return slices.Concat(manifests, e.env.SetupInputs)
}

// productsOf is how the names of a run's products start.
func productsOf(run string) string { return run + "/" }

// productsName holds the start too, so that nothing survives of a history that was rewritten, and the image that they fit.
func (e *execution) productsName() string {
	name := productsOf(e.ticket.Subject.Run) + string(e.env.Start) + string(e.env.Image)
	if e.folder != nil {
		name += e.folder.Dir
	}
	return name
}

// products returns what setup makes of a commit, or nil if there is nothing to make.
func (e *execution) products(ctx context.Context, commit workflow.Commit, submodules []repo.Submodule) (*repo.Products, *workflow.Hold, error) {
	if e.env.Setup == "" && len(submodules) == 0 {
		return nil, nil, nil
	}
	if e.Settings.Sandbox.Off && e.folder == nil { // the products' name depends on the folder
		if _, _, err := e.checkout(ctx, repo.View{Commit: commit, Branch: repo.SetupBranch}); err != nil {
			return nil, nil, err
		}
	}
	found, current, err := e.mirror.FindProducts(ctx, e.productsName(), commit, e.inputs())
	if err != nil || current {
		return found, nil, err
	}
	found.Release()
	untouched, err := e.lastUntouched(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	first, hold, err := e.makeProducts(ctx, untouched, true)
	defer first.Release()
	if err != nil || hold != nil || e.stopped() {
		return nil, hold, err
	}
	return e.makeProducts(ctx, commit, false)
}

// lastUntouched returns the newest commit behind this one that is known to hold no unreviewed work of an agent.
func (e *execution) lastUntouched(ctx context.Context, commit workflow.Commit) (workflow.Commit, error) {
	if err := e.mirror.Need(ctx, e.env.Start); err != nil || e.env.Base == "" {
		return e.env.Start, err
	}
	if lacks, err := e.lacks(ctx, commit, e.env.Base); err != nil || lacks {
		return e.env.Start, err
	}
	return e.env.Base, nil
}

// makeProducts runs setup on a commit, unless another job has done so meanwhile. On a trusted
// commit it may reach public addresses, so it starts from nothing: no file that an agent has had
// a hand in is there to be run. On any other it starts from the earlier products.
func (e *execution) makeProducts(ctx context.Context, commit workflow.Commit, trusted bool) (*repo.Products, *workflow.Hold, error) {
	changed, err := e.mirror.ChangedInputs(ctx, e.env.Start, commit, e.inputs())
	if err != nil {
		return nil, nil, err
	}
	unlock, err := e.mirror.LockSetup(e.running, e.productsName()+changed)
	if err != nil {
		return nil, nil, ctx.Err()
	}
	defer unlock()
	earlier, current, err := e.mirror.FindProducts(ctx, e.productsName(), commit, e.inputs())
	if err != nil || current {
		return earlier, nil, err
	}
	if trusted {
		earlier.Release()
		earlier = nil
	}
	submodules, err := e.mirror.Submodules(ctx, commit)
	if err != nil {
		earlier.Release()
		return nil, nil, err
	}
	w, err := e.open(ctx, source{commit: commit, branch: repo.SetupBranch}, submodules, earlier, true)
	if err != nil {
		return nil, nil, err
	}
	defer w.Release()
	if hold, err := e.setUp(w, trusted); err != nil || hold != nil || e.stopped() {
		return nil, hold, err
	}
	made, err := w.TakeProducts(e.productsName(), trusted)
	return made, nil, err
}

func (e *execution) setUp(w *workspace, trusted bool) (*workflow.Hold, error) {
	w.spec.Public = trusted
	if err := w.DropOldSubmodules(); err != nil {
		return nil, err
	}
	if hold, err := e.checkOutSubmodules(w); err != nil || hold != nil || e.env.Setup == "" || e.stopped() {
		return hold, err
	}
	files, err := e.startExports(w)
	if err != nil {
		return nil, err
	}
	ran, err := e.script(w, "The repository's `setup` command", e.env.Setup, files...)
	if err != nil || ran.failure != nil || e.stopped() {
		return setupHold(ran), err
	}
	return e.checkExports(w), nil
}

// checkOutSubmodules leaves the fetching to git in the sandbox. It names each, since git gives up
// on a stray one that .gitmodules does not know.
func (e *execution) checkOutSubmodules(w *workspace) (*workflow.Hold, error) {
	if len(w.origin.Submodules) == 0 {
		return nil, nil
	}
	if err := e.image.Require("a repository with submodules", "git"); err != nil {
		return nil, err
	}
	var paths string
	for _, module := range w.origin.Submodules {
		paths += " " + textutil.ShellQuoted(":(literal)"+module.Path)
	}
	fetching := *w
	fetching.origin = w.origin.WithNested()
	fetching.spec = e.spec(&fetching)
	fetching.spec.Public = w.spec.Public
	ran, err := e.script(&fetching, "Checking out the submodules",
		"git submodule --quiet sync --recursive; git submodule update --init --recursive --force --jobs 4 --"+paths)
	w.overfull = fetching.overfull
	hold := setupHold(ran)
	if refusals := fetching.origin.Refusals(); hold != nil && len(refusals) > 0 {
		hold.Cause = "A submodule could not be checked out. " + strings.Join(lists.First(refusals, 5), " ")
	}
	return hold, err
}

func setupHold(ran ran) *workflow.Hold {
	if ran.failure == nil {
		return nil
	}
	ran.failure.Reason = workflow.EnvironmentUnavailable
	if len(ran.refusedHosts) > 0 {
		ran.failure.Cause += " " + sentence("It was not allowed to reach `%s`", strings.Join(ran.refusedHosts, "`, `"))
	}
	return ran.failure
}
