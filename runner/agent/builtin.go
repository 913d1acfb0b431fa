package agent

import (
	"maps"
	"slices"
)

// Known is what it takes to install and start a built-in agent.
type Known struct {
	Name           string
	Packages       []string // from npm, as name@version; the first is the agent itself
	Native         bool     // it needs no Node.js to run
	Program        string   // its name on PATH
	Args           []string
	API            API
	KeyVar, URLVar string // the environment variables that its key and base URL come from
}

// Lookup returns the built-in agent of that name, if there is one.
func Lookup(name string) (Known, bool) {
	p, ok := profiles[name]
	if !ok {
		return Known{}, false
	}
	style, _ := p.apis[0].Style()
	return Known{
		Name: name, Packages: p.packages, Native: p.native, Program: p.command[0], Args: p.command[1:],
		API: p.apis[0], KeyVar: style.KeyVar, URLVar: style.URLVar,
	}, true
}

// Builtin lists the built-in agents, by name.
func Builtin() (all []Known) {
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		known, _ := Lookup(name)
		all = append(all, known)
	}
	return all
}

// OwnFiles lists what the built-in agents make in a workspace for themselves, as gitignore patterns
// from the top of the repository. A new file that matches one is never part of a result.
func OwnFiles() (patterns []string) {
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		patterns = append(patterns, profiles[name].ownFiles...)
	}
	return patterns
}
