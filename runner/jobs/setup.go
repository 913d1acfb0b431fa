package jobs

import (
	"context"
	"slices"
	"strings"

	"sluice/runner/repo"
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
func (s *execution) inputs() repo.Patterns {
	if s.env.Setup == "" {
		return nil
	}
	return slices.Concat(manifests, s.env.SetupInputs)
}

// productsOf is how the names of a run's products start.
func productsOf(run string) string { return run + "/" }

// productsName holds the start too, so that nothing survives of a history that was rewritten.
func (s *execution) productsName() string {
	return productsOf(s.ticket.Subject.Run) + string(s.env.Start) + s.folderName()
}

// products returns what setup makes of a commit, or nil if there is nothing to make.
func (s *execution) products(ctx context.Context, commit workflow.Commit, submodules []repo.Submodule) (*repo.Products, *workflow.Hold, error) {
	if s.env.Setup == "" && len(submodules) == 0 {
		return nil, nil, nil
	}
	if err := s.chooseFolder(ctx, commit); err != nil {
		return nil, nil, err
	}
	found, current, err := s.mirror.FindProducts(ctx, s.productsName(), commit, s.inputs())
	if err != nil || current {
		return found, nil, err
	}
	found.Release()
	untouched, err := s.lastUntouched(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	first, hold, err := s.makeProducts(ctx, untouched, true)
	defer first.Release()
	if err != nil || hold != nil || s.stopped() {
		return nil, hold, err
	}
	return s.makeProducts(ctx, commit, false)
}

// lastUntouched returns the newest commit behind this one that is known to hold no unreviewed work of an agent.
func (s *execution) lastUntouched(ctx context.Context, commit workflow.Commit) (workflow.Commit, error) {
	if err := s.mirror.Need(ctx, s.env.Start); err != nil || s.env.Base == "" {
		return s.env.Start, err
	}
	if err := s.mirror.Need(ctx, s.env.Base); err != nil {
		return "", err
	}
	if holds, err := s.mirror.IsAncestor(ctx, s.env.Base, commit); err != nil || !holds {
		return s.env.Start, err
	}
	return s.env.Base, nil
}

// makeProducts runs setup on a commit, unless another job has done so meanwhile. On a trusted
// commit it may reach public addresses, so it starts from nothing: no file that an agent has had
// a hand in is there to be run. On any other it starts from the earlier products.
func (s *execution) makeProducts(ctx context.Context, commit workflow.Commit, trusted bool) (*repo.Products, *workflow.Hold, error) {
	changed, err := s.mirror.ChangedInputs(ctx, s.env.Start, commit, s.inputs())
	if err != nil {
		return nil, nil, err
	}
	unlock, err := s.mirror.LockSetup(s.running, s.productsName()+changed)
	if err != nil {
		return nil, nil, ctx.Err()
	}
	defer unlock()
	earlier, current, err := s.mirror.FindProducts(ctx, s.productsName(), commit, s.inputs())
	if err != nil || current {
		return earlier, nil, err
	}
	if trusted {
		earlier.Release()
		earlier = nil
	}
	submodules, err := s.mirror.Submodules(ctx, commit)
	if err != nil {
		earlier.Release()
		return nil, nil, err
	}
	w, err := s.open(ctx, source{commit: commit, branch: repo.SetupBranch}, submodules, earlier, true)
	if err != nil {
		return nil, nil, err
	}
	defer w.Release()
	if hold, err := s.setUp(w, trusted); err != nil || hold != nil || s.stopped() {
		return nil, hold, err
	}
	made, err := w.TakeProducts(s.productsName(), trusted)
	return made, nil, err
}

func (s *execution) setUp(w *workspace, trusted bool) (*workflow.Hold, error) {
	w.spec.Public = trusted
	if err := w.DropOldSubmodules(); err != nil {
		return nil, err
	}
	if hold, err := s.checkOutSubmodules(w); err != nil || hold != nil || s.env.Setup == "" || s.stopped() {
		return hold, err
	}
	ran, err := s.script(w, "The repository's `setup` command", s.env.Setup)
	return setupHold(ran), err
}

// checkOutSubmodules leaves the fetching to git in the sandbox. It names each, since git gives up
// on a stray one that .gitmodules does not know.
func (s *execution) checkOutSubmodules(w *workspace) (*workflow.Hold, error) {
	if len(w.origin.Submodules) == 0 {
		return nil, nil
	}
	var paths string
	for _, module := range w.origin.Submodules {
		paths += " '" + strings.ReplaceAll(":(literal)"+module.Path, "'", `'\''`) + "'"
	}
	fetching := *w
	fetching.origin = w.origin.WithNested()
	fetching.spec = s.spec(&fetching)
	fetching.spec.Public = w.spec.Public
	ran, err := s.script(&fetching, "Checking out the submodules",
		"git submodule --quiet sync --recursive; git submodule update --init --recursive --force --jobs 4 --"+paths)
	w.overfull = fetching.overfull
	hold := setupHold(ran)
	if refusals := fetching.origin.Refusals(); hold != nil && len(refusals) > 0 {
		hold.Cause = "A submodule could not be checked out. " + strings.Join(refusals[:min(len(refusals), 5)], " ")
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
