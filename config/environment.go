package config

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"sluice/workflow/plan"
)

const (
	maxServices           = 20
	defaultServiceTimeout = time.Minute
	// sandboxPort is where Sluice answers in each sandbox.
	sandboxPort = 61000
)

var serviceShape = shape{name: "a service", fields: []string{"run", "port", "ready", "timeout"}}

// variables reads a mapping from the names of variables to their values.
func (f field) variables() (all map[string]string) {
	for _, entry := range f.entries() {
		if !plan.IsVariable(entry.name) {
			entry.wrong("can't be the name of a variable.")
		}
		if all == nil {
			all = map[string]string{}
		}
		all[entry.name] = entry.value()
	}
	return all
}

// env reads a repository's variables.
func (f field) env() map[string]string {
	all, size := f.variables(), 0
	for _, entry := range f.entries() {
		switch size += len(entry.name) + len(all[entry.name]); {
		case entry.name == "PATH":
			entry.wrong("can't be set here, where `$PATH` is not expanded. Add a folder in `setup`: `echo FOLDER >> \"$SLUICE_PATH\"`.")
		case plan.IsOwnVariable(entry.name):
			entry.wrong("is set by Sluice, and can't be changed: remove it.")
		}
	}
	if size > plan.MaxVariables {
		f.wrong("holds more than %d KiB, the limit: keep long values in files.", plan.MaxVariables>>10)
	}
	return all
}

// services keeps the order in which they are written, which is that of their start.
func (f field) services() (all []plan.Service) {
	entries := f.entries()
	if len(entries) > maxServices {
		f.wrong("holds %d services, and the limit is %d.", len(entries), maxServices)
		return nil
	}
	for _, entry := range entries {
		if !sectionName.MatchString(entry.name) {
			entry.wrong("can't be the name of a service: use letters, digits, `-`, `_` and `.`.")
		}
		o, ok := entry.object(serviceShape)
		if !ok {
			continue
		}
		if o.lacks("run") {
			o.wrong("needs `run`: the command that starts it.")
		}
		if o.lacks("port", "ready") {
			o.wrong("needs a `port`, or a `ready` command, by which Sluice can tell that it is up.")
		}
		service := plan.Service{
			Name: entry.name, Run: o.get("run").serviceCommand(), Port: o.get("port").port(), Ready: o.get("ready").serviceCommand(),
			Timeout: cmp.Or(o.get("timeout").duration(), defaultServiceTimeout),
		}
		if other := slices.IndexFunc(all, func(s plan.Service) bool { return s.Port == service.Port }); other >= 0 && service.Port != 0 {
			o.get("port").wrong("is that of `%s` too: give each service its own.", all[other].Name)
		}
		all = append(all, service)
	}
	return all
}

// serviceCommand must fit into one argument of a program.
func (f field) serviceCommand() string {
	const longest = 64 << 10
	command := f.text()
	if len(command) > longest {
		f.wrong("is longer than %d KiB, the limit: put it into a script.", longest>>10)
	}
	return command
}

func (f field) port() (port int) {
	f.matching(func(word string) bool {
		parsed, err := strconv.ParseUint(word, 10, 16)
		port = int(parsed)
		return err == nil && port >= 1024
	}, "a number from 1024 to 65535")
	if port == sandboxPort {
		f.wrong("can't be %d, where Sluice itself answers: choose another.", port)
	}
	return port
}
