package jobs

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/filetree"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Setup adds to the environment of what follows in two files, which have the form of GITHUB_ENV and
// GITHUB_PATH. They lie in the home, and so are among its products.
const (
	envVariable, envFile   = "SLUICE_ENV", ".sluice-env"
	pathVariable, pathFile = "SLUICE_PATH", ".sluice-path"
)

// exports are what setup has written into those files.
type exports struct {
	variables map[string]string
	path      []string
	ignored   []string // the variables among them that are Sluice's own
}

// over returns the repository's variables, with setup's in their place.
func (x exports) over(env map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, env)
	maps.Copy(all, x.variables)
	return all
}

// startExports drops what an earlier run of setup exported, and returns the variables that name the files.
func (e *execution) startExports(w *workspace) (variables []string, err error) {
	for variable, file := range map[string]string{envVariable: envFile, pathVariable: pathFile} {
		err = errors.Join(err, filetree.RemoveAll(filepath.Join(w.Home, file)))
		variables = append(variables, variable+"="+filepath.Join(e.Sandbox.Home(w.spec), file))
	}
	return variables, err
}

// checkExports returns a hold if setup has written what can't be read.
func (e *execution) checkExports(w *workspace) *workflow.Hold {
	written, err := readExports(w.HomeFile)
	if err != nil {
		hold := &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("After the repository's `setup` command, %v", err)}
		e.logFailure(hold.Cause)
		return hold
	}
	if len(written.ignored) > 0 {
		e.logf("Sluice sets these itself, so they are ignored in $%s: %s.", envVariable, strings.Join(written.ignored, ", "))
	}
	return nil
}

// readExports quotes no line in its errors, since a value may be a secret.
func readExports(homeFile func(name string) string) (exports, error) {
	variables, errEnv := exportedLines(envVariable, homeFile(envFile))
	folders, errPath := exportedLines(pathVariable, homeFile(pathFile))
	if err := errors.Join(errEnv, errPath); err != nil {
		return exports{}, err
	}
	x := exports{variables: map[string]string{}, path: lists.Without(lists.Map(folders, strings.TrimSpace), "")}
	for n := 0; n < len(variables); n++ {
		line, number := variables[n], n+1
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, assigns := strings.Cut(line, "=")
		if head, delimiter, block := strings.Cut(line, "<<"); block && len(head) < len(name) {
			length := slices.Index(variables[n+1:], delimiter)
			if length < 0 {
				return exports{}, fmt.Errorf("the value that starts on line %d of `$%s` never ends: repeat what follows `<<` on a line of its own", number, envVariable)
			}
			name, value, assigns = head, strings.Join(variables[n+1:][:length], "\n"), true
			n += length + 1
		}
		switch name = strings.TrimSpace(name); {
		case !assigns || !plan.IsVariable(name):
			return exports{}, fmt.Errorf("line %d of `$%s` is neither `NAME=value` nor `NAME<<DELIMITER`", number, envVariable)
		case plan.IsOwnVariable(name):
			x.ignored = lists.Union(x.ignored, name)
		default:
			x.variables[name] = value
		}
	}
	return x, nil
}

func exportedLines(variable, text string) ([]string, error) {
	switch {
	case len(text) > plan.MaxVariables:
		return nil, fmt.Errorf("`$%s` holds more than %d KiB, the limit", variable, plan.MaxVariables>>10)
	case strings.ContainsRune(text, 0):
		return nil, fmt.Errorf("`$%s` holds a NUL character", variable)
	}
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), nil
}
