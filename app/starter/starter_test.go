package starter_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"sluice/app/starter"
	"sluice/config"
	"sluice/rig/expect"
)

type files = map[string]string

// initialize returns the settings file that a project has afterwards, and what was said.
func initialize(t *testing.T, project files) (settings, said string) {
	t.Helper()
	dir := t.TempDir()
	expect.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	for name, text := range project {
		expect.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		expect.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	var out strings.Builder
	expect.NoError(t, starter.Write(dir, &out))
	return string(expect.Must[[]byte](t)(os.ReadFile(filepath.Join(dir, config.SettingsFile)))), out.String()
}

func TestTheProposalFollowsTheProjectsFiles(t *testing.T) {
	const tested = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		project             files
		partOfSetup, verify string
	}{
		"npm":                 {files{"package.json": tested, "package-lock.json": ""}, "npm ci", "npm test"},
		"no lock file":        {files{"package.json": "\uFEFF" + tested}, "npm install --no-package-lock", "npm test"},
		"npm's placeholder":   {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm install", ""},
		"a broken manifest":   {files{"package.json": "{"}, "npm install", ""},
		"pnpm":                {files{"package.json": tested, "pnpm-lock.yaml": "", "package-lock.json": ""}, "pnpm install", "pnpm test"},
		"Yarn 1":              {files{"package.json": tested, "yarn.lock": "# yarn lockfile v1\n"}, "yarn install --frozen-lockfile", "yarn test"},
		"Yarn 4":              {files{"package.json": tested, "yarn.lock": "# Generated\r\n\r\n__metadata:\r\n"}, "yarn install --immutable", "yarn test"},
		"two languages":       {files{"package.json": tested, "go.mod": "", "Makefile": "test:"}, "--no-package-lock\ngo mod download", "npm test\ngo test ./..."},
		"Cargo":               {files{"Cargo.toml": ""}, "cargo fetch", "cargo test --workspace"},
		"a named Rust":        {files{"Cargo.toml": "", "rust-toolchain": ""}, "rustup toolchain install", "cargo test --workspace"},
		"uv":                  {files{"uv.lock": "", "pyproject.toml": "[tool.pytest.ini_options]"}, "uv sync", "python -m pytest"},
		"Poetry":              {files{"poetry.lock": "", "tests/conftest.py": ""}, "poetry sync", "python -m pytest"},
		"pip":                 {files{"requirements.txt": "", "requirements-dev.txt": "PyTest==8"}, "install -r requirements.txt -r requirements-dev.txt pytest\n", "python -m pytest"},
		"a Python package":    {files{"pyproject.toml": "[project]\r\n", "Makefile": "check : all\r\n"}, "pip install -e .\n", "make check"},
		"a linter's settings": {files{"pyproject.toml": "[tool.ruff]"}, "", ""},
		"Maven":               {files{"pom.xml": ""}, "mvn --batch-mode clean", "mvn --batch-mode --offline verify"},
		"Gradle's wrapper":    {files{"build.gradle.kts": "", "gradlew": ""}, "./gradlew", "./gradlew --no-daemon --offline test"},
		"Make":                {files{"Makefile": "check:\ntest: all\n"}, "", "make test"},
		"no such target":      {files{"Makefile": "test := 1\ncheck ::= 2\nunit-test:\n"}, "", ""},
		"only in a folder":    {files{"docs/package.json": tested, "go.mod/file": ""}, "", ""},
	} {
		text, said := initialize(t, c.project)
		expect.Equal(t, name+": the faults", len(config.ValidateFile(config.SettingsFile, []byte(text), config.Defaults{}, nil).Faults), 0)
		var settings struct{ Setup, Verify string }
		expect.NoError(t, yaml.Unmarshal([]byte(text), &settings))
		expect.Has(t, name+": setup", settings.Setup, c.partOfSetup)
		expect.Equal(t, name+": it has a setup", settings.Setup != "", c.partOfSetup != "")
		expect.Equal(t, name+": verify", strings.TrimSpace(settings.Verify), c.verify)
		expect.Has(t, name+": the output", said, append(strings.Split(settings.Setup+settings.Verify, "\n"), "sluice validate --run")...)
	}
}

func TestAPersonsSettingsAreKeptAndTheProposalIsPrinted(t *testing.T) {
	settings, said := initialize(t, files{"go.mod": "", config.SettingsFile: "verify: make\n"})
	expect.Equal(t, "the settings", settings, "verify: make\n")
	expect.Has(t, "the output", said, "is unchanged", "go test ./...")
}
