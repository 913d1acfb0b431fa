package starter

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// commands are the lines of `setup` and `verify`. Only the first can reach a registry, so it fetches all that the second needs.
type commands struct{ setup, verify []string }

// project is the top folder of a checkout.
type project struct{ fs.FS }

// propose returns the YAML of `setup` and `verify` for a project, which is empty if its files are of no known kind.
func propose(files fs.FS) string {
	p := project{files}
	var all commands
	for _, language := range []func() commands{p.node, p.golang, p.rust, p.python, p.java} {
		found := language()
		all.setup, all.verify = append(all.setup, found.setup...), append(all.verify, found.verify...)
	}
	if len(all.verify) == 0 {
		all.verify = p.make()
	}
	return script("setup", all.setup) + script("verify", all.verify)
}

func script(field string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return field + ": |\n  " + strings.Join(lines, "\n  ") + "\n"
}

func (p project) node() commands {
	var manager, install string
	switch {
	case !p.has("package.json"):
		return commands{}
	case p.has("pnpm-lock.yaml"):
		manager, install = "pnpm", "install --frozen-lockfile"
	case p.has("yarn.lock") && strings.Contains(p.text("yarn.lock"), "\n__metadata:"): // Yarn 2 and later
		manager, install = "yarn", "install --immutable"
	case p.has("yarn.lock"):
		manager, install = "yarn", "install --frozen-lockfile"
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		manager, install = "npm", "ci"
	default:
		manager, install = "npm", "install --no-package-lock"
	}
	found := commands{setup: []string{manager + " " + install}}
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal([]byte(p.text("package.json")), &manifest) // The package manager will say what is wrong with it.
	if test := strings.TrimSpace(manifest.Scripts.Test); test != "" && !strings.Contains(test, "no test specified") {
		found.verify = []string{manager + " test"}
	}
	return found
}

func (p project) golang() commands {
	if !p.has("go.mod") {
		return commands{}
	}
	return commands{[]string{"go mod download"}, []string{"go test ./..."}}
}

// ownToolchain installs the Rust that a project names into the task's home, since the host's rustup is read-only.
var ownToolchain = []string{
	"export RUSTUP_HOME=~/.rustup",
	`echo "RUSTUP_HOME=$RUSTUP_HOME" >> "$SLUICE_ENV"`,
	"rustup show active-toolchain || rustup toolchain install --no-self-update",
}

func (p project) rust() commands {
	if !p.has("Cargo.toml") {
		return commands{}
	}
	found := commands{[]string{"cargo fetch"}, []string{"cargo test --workspace"}}
	if p.has("rust-toolchain.toml", "rust-toolchain") {
		found.setup = slices.Concat(ownToolchain, found.setup)
	}
	return found
}

var (
	requirements = []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"}
	pythonBuild  = regexp.MustCompile(`(?m)^\s*\[\s*(project|build-system)\s*\]`) // Other projects use the file for their tools' settings.
	pytest       = regexp.MustCompile(`(?i)\bpytest\b`)
)

// python proposes no unittest, which before Python 3.12 passes when it finds no tests.
func (p project) python() (found commands) {
	usesPytest := p.has("pytest.ini", "conftest.py", "tests/conftest.py") ||
		pytest.MatchString(p.text(slices.Concat(requirements, []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini"})...))
	var install []string
	for _, name := range lists.Keep(requirements, func(name string) bool { return p.has(name) }) {
		install = append(install, "-r", name)
	}
	if p.has("setup.py") || pythonBuild.MatchString(p.text("pyproject.toml")) {
		install = append(install, "-e", ".")
	}
	switch {
	case p.has("uv.lock"):
		found.setup = []string{"uv sync --locked --all-extras", `echo .venv/bin >> "$SLUICE_PATH"`}
	case p.has("poetry.lock"):
		found.setup = []string{"poetry sync --all-extras", `echo "$(poetry env info --path)/bin" >> "$SLUICE_PATH"`}
	case len(install) == 0:
		return commands{}
	default:
		if usesPytest {
			install = append(install, "pytest")
		}
		found.setup = []string{"python3 -m venv --clear ~/.venv", "~/.venv/bin/pip install " + strings.Join(install, " "), `echo ~/.venv/bin >> "$SLUICE_PATH"`}
	}
	if usesPytest {
		found.verify = []string{"python -m pytest"}
	}
	return found
}

// java goes through the tests in `setup`, as Maven and Gradle fetch some libraries no sooner. It then cleans up, so that no
// check can pass on old classes.
func (p project) java() commands {
	program := func(name, wrapper string) string {
		if p.has(wrapper) {
			return "./" + wrapper
		}
		return name
	}
	switch {
	case p.has("pom.xml"):
		maven := program("mvn", "mvnw") + " --batch-mode "
		return commands{[]string{maven + "-Dmaven.test.failure.ignore verify", maven + "clean"}, []string{maven + "--offline verify"}}
	case p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		gradle := program("gradle", "gradlew") + " --no-daemon "
		return commands{[]string{gradle + "test --test-dry-run", gradle + "clean"}, []string{gradle + "--offline test"}}
	}
	return commands{}
}

func (p project) make() []string {
	for _, target := range []string{"test", "check"} {
		if regexp.MustCompile(`(?m)^` + target + `[ \t]*::?([^:=]|$)`).MatchString(p.text("GNUmakefile", "Makefile", "makefile")) {
			return []string{"make " + target}
		}
	}
	return nil
}

// has reports whether any of the names is a file.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := fs.Stat(p.FS, name)
		return err == nil && info.Mode().IsRegular()
	})
}

// text joins those of the files that can be read.
func (p project) text(names ...string) (all string) {
	for _, name := range names {
		if p.has(name) {
			data, _ := fs.ReadFile(p.FS, name)
			all += strings.TrimPrefix(string(data), "\uFEFF") + "\n"
		}
	}
	return all
}
