package plan

import (
	"regexp"
	"time"
)

// Service is a server that runs beside each agent and command, such as a database.
type Service struct {
	Name    string        `json:"name"`
	Run     string        `json:"run"`
	Port    int           `json:"port,omitzero"`  // It is not ready before this takes connections,
	Ready   string        `json:"ready,omitzero"` // nor before this command passes.
	Timeout time.Duration `json:"timeout"`        // how long it may take to get ready
}

// MaxVariables is how many bytes `env` may hold, and each of the files in which `setup` adds to it. Linux
// starts no program whose environment is too large.
const MaxVariables = 64 << 10

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	ownVariable  = regexp.MustCompile(`^(HOME|PWD|USER|LOGNAME|GIT_CONFIG_PARAMETERS|NODE_USE_ENV_PROXY|SLUICE_\w*|(?i:(https?|all|no)_proxy))$`)
)

// IsVariable reports whether a shell takes name as that of a variable.
func IsVariable(name string) bool { return variableName.MatchString(name) }

// IsOwnVariable reports whether only Sluice may set a variable, since it tells a task where it is or how to get out.
func IsOwnVariable(name string) bool { return ownVariable.MatchString(name) }
