package repo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sluice/workflow"
)

const (
	modulesFile   = ".gitmodules"
	modulesKeys   = `^submodule\..*\.(path|url)$`
	submoduleMode = "160000"
)

// Submodule is an entry of a .gitmodules file.
type Submodule struct{ Path, URL string }

// Submodules lists the submodules that a commit both contains and names in .gitmodules.
func (m *Mirror) Submodules(ctx context.Context, commit workflow.Commit) ([]Submodule, error) {
	if err := m.Need(ctx, commit); err != nil || m.noSubmodules.get(m.trees.get(TreeOf(commit))) {
		return nil, err
	}
	out, _ := m.git("config", "-z", "--no-includes", "--blob", string(commit)+":"+modulesFile, "--get-regexp", modulesKeys).output(ctx)
	modules := parseModules(out) // A missing or broken file names none.
	if len(modules) == 0 {
		return nil, ctx.Err()
	}
	entries, err := m.listTree(ctx, TreeOf(commit))
	held := newLayout(entries)
	return slices.DeleteFunc(modules, func(module Submodule) bool { return !held.isSubmodule(module.Path) }), err
}

// parseModules reads what `git config -z` prints.
func parseModules(out string) (modules []Submodule) {
	byName := map[string]Submodule{}
	for _, record := range splitNUL(out) {
		key, value, _ := strings.Cut(record, "\n")
		if name, isPath := strings.CutSuffix(key, ".path"); isPath {
			byName[name] = Submodule{strings.TrimSuffix(value, "/"), byName[name].URL}
		} else if name, isURL := strings.CutSuffix(key, ".url"); isURL {
			byName[name] = Submodule{byName[name].Path, value}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if module := byName[name]; module.URL != "" && isPlainPath(module.Path) {
			modules = append(modules, module)
		}
	}
	return modules
}

// isPlainPath reports whether a name is a path below a checkout's top, as git spells one.
func isPlainPath(name string) bool {
	return filepath.IsLocal(name) && filepath.Clean(name) == name && name != "."
}
