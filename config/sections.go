package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/workflow/plan"
)

// The sections of the server's file.
var (
	agentShape    = shape{name: "an agent", fields: append([]string{"command", "state", "env", "api", "url", "keyEnv", "model", "reports"}, providerFields...)}
	defaultsShape = shape{name: "the workflow defaults", fields: defaultFields}
	sandboxShape  = shape{name: "the sandbox's settings", fields: []string{"tools", "privateHosts", "memory", "processes", "disk", "reserve", "copyOnWrite"}}
	registryShape = shape{name: "a registry", fields: []string{"url", "authorizationEnv", "repos"}}
)

var (
	sectionName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	repoName    = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)
	byteSize    = regexp.MustCompile(`(?i)^(\d{1,6}(?:\.\d+)?) ?([kmgt])(?:i?b?)$`)
)

// sections reads a mapping from names that the operator chose to fields of one shape.
func sections[T any](f field, of shape, read func(object) T) map[string]T {
	all := map[string]T{}
	for _, entry := range f.entries() {
		if !sectionName.MatchString(entry.name) {
			entry.wrong("can't be the name of %s: use letters, digits, `-`, `_` and `.`.", of.name)
		}
		entry.name = strings.ToLower(entry.name)
		if o, ok := entry.object(of); ok {
			all[entry.name] = read(o)
		}
	}
	return all
}

func readAgents(f field) map[string]Agent {
	return sections(f, agentShape, func(o object) Agent {
		agent := Agent{
			Command: each(o.get("command"), field.text),
			State: each(o.get("state"), func(f field) string {
				return f.matching(filepath.IsLocal, "a list of paths under the agent's home, such as `.mine`")
			}),
			API:    o.get("api").oneOf("anthropic", "openai", "gemini"),
			URL:    o.get("url").webURL(),
			KeyEnv: o.get("keyEnv").variable(),
			Model:  o.get("model").word(),
			Meters: readMeters(o), Provider: readProvider(o),
		}
		if command := o.get("command"); command.is(yaml.ScalarNode) && strings.Contains(command.node.Value, " ") {
			command.wrong("must be a list of the program and its arguments, such as `[prog, --acp]`.")
		}
		if !slices.Contains(builtInAgents, o.name) {
			if o.lacks("command") || o.get("command").present() && len(o.get("command").list()) == 0 {
				o.wrong("is no built-in agent, so it needs a `command`.%s", o.suggest(o.name, builtInAgents))
			}
			if o.lacks("api") {
				o.refuse("without `api`", "url", "keyEnv", "provider", "headers", "headersEnv", "models")
			}
		}
		agent.Env = o.get("env").variables()
		return agent
	})
}

// variable reads the name of an environment variable. The fault does not quote a wrong one, since it may be the
// secret itself.
func (f field) variable() string {
	name := f.word()
	if name != "" && !plan.IsVariable(name) {
		f.wrong("must be the name of an environment variable, not its value.")
		return ""
	}
	return name
}

func (l loader) readSandbox() (sandbox Sandbox) {
	if f := l.get("sandbox"); f.is(yaml.ScalarNode) && !isEmpty(f.node) {
		sandbox.Off = f.oneOf("on", "off") == "off"
	}
	if f := l.inFiles("sandbox"); !f.is(yaml.ScalarNode) {
		o, _ := f.object(sandboxShape)
		sandbox.Tools = each(o.get("tools"), field.path)
		sandbox.PrivateHosts = each(o.get("privateHosts"), field.host)
		sandbox.Memory = o.get("memory").size()
		sandbox.Processes = o.get("processes").count()
		sandbox.Disk = o.get("disk").size()
		sandbox.Reserve = o.get("reserve").size()
		sandbox.Copies = o.get("copyOnWrite").present() && !o.get("copyOnWrite").flag()
	}
	return sandbox
}

// size reads a number of bytes, written with a unit that counts in powers of 1024.
func (f field) size() (bytes int64) {
	f.matching(func(word string) bool {
		if match := byteSize.FindStringSubmatch(word); match != nil {
			number, _ := strconv.ParseFloat(match[1], 64)
			bytes = int64(number * float64(int64(1024)<<(10*strings.Index("kmgt", strings.ToLower(match[2])))))
		}
		return bytes > 0
	}, "a size with its unit, such as `512MiB` or `4GiB`")
	return bytes
}

func (l loader) readRegistries(section string) map[string]Registry {
	return sections(l.inFiles(section), registryShape, func(o object) Registry { return l.readRegistry(o, o.get("url").webURL()) })
}

// readRegistry reads the fields that a registry and an MCP server have in common.
func (l loader) readRegistry(o object, address string) Registry {
	if o.lacks("url") {
		o.wrong("needs a `url`.")
	}
	if repos := o.get("repos"); o.lacks("repos") || repos.present() && len(repos.list()) == 0 {
		o.wrong("needs `repos`: the repositories that may use it.")
	}
	variable := o.get("authorizationEnv").variable()
	return Registry{
		URL: address, AuthorizationEnv: variable, Authorization: strings.TrimSpace(l.environ[variable]),
		Repos: each(o.get("repos"), func(f field) string {
			return strings.ToLower(f.matching(repoName.MatchString, "a list of `owner/name`"))
		}),
	}
}
