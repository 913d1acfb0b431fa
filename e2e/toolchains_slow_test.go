//go:build slow

package e2e

import (
	"cmp"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

// toolFolder is one that scripts/tools.sh installs.
func toolFolder(name string) string { return manual.Path(".tools/" + name) }

// serveFiles starts a registry.
func serveFiles(t *testing.T, start func(http.Handler) *httptest.Server, files rig.Files) *httptest.Server {
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, found := files[r.URL.Path]; found {
			fmt.Fprint(w, text)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// proposed is a checkout with the settings of sluice init, and the variables that lead its tools to the test's registry.
// That has a loopback address, for which they would not ask the proxy.
func proposed(t *testing.T, files rig.Files, env string) checkout {
	c := newCheckout(t, files)
	exits(t, 0, nil, "init", c.Dir)
	settings := expect.Must[[]byte](t)(os.ReadFile(filepath.Join(c.Dir, ".github/sluice.yml")))
	c.Write(rig.Files{".github/sluice.yml": strings.Replace(string(settings), "setup: |\n", "setup: |\n  unset NO_PROXY no_proxy\n", 1) + env})
	return c
}

// opening is the setting of a server whose proxy may reach the registry, and whose tasks have the tool folders.
func opening(t *testing.T, registry *httptest.Server, tools ...string) string {
	return "SLUICE_CONFIG=" + rig.TempFile(t, "server.yml", fmt.Sprintf("sandbox: {privateHosts: ['%s'], tools: [%s]}", registry.Listener.Addr(), strings.Join(tools, ", ")))
}

// packWheels makes a package index in the working folder, of the packages that this Python has.
const packWheels = `
import importlib.metadata, pathlib, re, zipfile
for package in importlib.metadata.distributions():
    name = re.sub("[-_.]+", "-", package.name).lower()
    pathlib.Path(name).mkdir()
    with zipfile.ZipFile(f"{name}/{name.replace('-', '_')}-{package.version}-py3-none-any.whl", "w") as wheel:
        for file in package.files or []:
            if file.parts[0] != ".." and file.suffix != ".pyc" and file.name != "direct_url.json":
                wheel.write(file.locate(), file)
`

// pythonIndex serves pytest, a PostgreSQL client and what they need.
func pythonIndex(t *testing.T) *httptest.Server {
	dir := t.TempDir()
	rig.Shell(t, dir, nil, toolFolder("postgres")+"/bin/python3 "+rig.TempFile(t, "pack.py", packWheels))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server
}

func TestTheManualsProjectIsTestedAgainstPostgreSQL(t *testing.T) {
	const tests = `
import os, sys, urllib.parse
import pg8000.native

def test_a_price_is_stored():
    assert sys.prefix == os.path.expanduser("~/.venv")
    url = urllib.parse.urlparse(os.environ["DATABASE_URL"])
    db = pg8000.native.Connection(url.username, url.hostname, url.path[1:], url.port)
    db.run(open("schema.sql").read())  # This fails if the database has outlived another step.
    db.run("insert into prices values (2)")
    assert db.run("select cents from prices") == [[2]]
`
	w := rig.Start(t, rig.Options{
		Settings: rig.Object{
			"sandbox":    rig.Object{"tools": []string{toolFolder("postgres")}},
			"registries": rig.Object{"python": rig.Object{"url": pythonIndex(t).URL, "repos": []string{"demo/calc"}}},
		},
		Files: rig.Files{
			".github/sluice.yml": manual.Take(t, "docs/environment.md#the-environment", 1)[0],
			".gitignore":         "__pycache__\n",
			"requirements.txt":   "--index-url ${SLUICE_REGISTRY_PYTHON}\npytest\npg8000\n",
			"test_prices.py":     tests,
			// The first try fails the tests, and the agent is then told what PostgreSQL answered.
			".puppet/default.sh": `if test -e schema.sql; then
					cp "$PROMPT_FILE" heard
					echo 'create table prices (cents int)' > schema.sql
				else
					echo 'create table prices (cents int check (cents > 2))' > schema.sql
				fi
				psql "$DATABASE_URL" -f schema.sql >> answers`,
		},
	})
	issue := w.Submit("tasks: [{id: 1, title: Store prices, prompt: Store prices}]")
	expect.Equal(t, "the diff", w.Files(w.Delivered(issue)), []string{"answers", "heard", "schema.sql"})
	git, branch := w.Clone(), rig.IntegrationBranch(issue)
	expect.Equal(t, "what the agent's two turns got", git.Show(branch, "answers"), "CREATE TABLE\nCREATE TABLE")
	expect.Has(t, "the second prompt", git.Show(branch, "heard"), "1 failed", "violates check constraint")
}

func TestWhatInitProposesForPipWorksThroughTheProxy(t *testing.T) {
	t.Parallel()
	index := pythonIndex(t)
	c := proposed(t, rig.Files{
		"requirements.txt": "pg8000\n", "pytest.ini": "",
		"test_it.py": "import os, sys, pg8000\ndef test_it(): assert sys.prefix == os.path.expanduser('~/.venv')\n",
	}, fmt.Sprintf("env: {PIP_INDEX_URL: '%s'}\n", index.URL))
	expect.Has(t, "the output", c.try(t, 0, opening(t, index, toolFolder("postgres"))), "Downloading pg8000", "1 passed")
}

func TestWhatInitProposesForCargoWorksWithTheHostsRustup(t *testing.T) {
	t.Parallel()
	crate := rig.Tarball(t, rig.Files{
		"answer-1.0.0/Cargo.toml": "[package]\nname = 'answer'\nversion = '1.0.0'\n", "answer-1.0.0/src/lib.rs": "pub const IT: u8 = 42;",
	})
	files := rig.Files{
		"/an/sw/answer":          fmt.Sprintf(`{"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256([]byte(crate))),
		"/answer/1.0.0/download": crate,
	}
	registry := serveFiles(t, httptest.NewServer, files)
	files["/config.json"] = fmt.Sprintf(`{"dl": %q}`, registry.URL)
	c := proposed(t, rig.Files{
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\nanswer = {version = '1', registry = 'ours'}\n",
		"src/lib.rs": "#[test] fn it_is_known() { assert_eq!(answer::IT, 42) }",
	}, fmt.Sprintf("env: {CARGO_REGISTRIES_OURS_INDEX: 'sparse+%s/'}\n", registry.URL))
	expect.Has(t, "the output", c.try(t, 0, opening(t, registry), hostsRustup()), "Downloaded answer", "it_is_known ... ok")
}

// hostsRustup names the folder that the program would not find, as the tests give it another home.
func hostsRustup() string {
	return "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
}

func TestWhatInitProposesInstallsTheRustThatAProjectNames(t *testing.T) {
	t.Parallel()
	target := regexp.MustCompile(`host: (\S+)`).FindStringSubmatch(rig.Shell(t, ".", []string{hostsRustup()}, "rustc -vV"))[1]
	// A release in the form of Rust's own, with one small component.
	packed := rig.Tarball(t, rig.Files{
		"cargo/rust-installer-version": "3\n", "cargo/components": "cargo\n", "cargo/cargo/manifest.in": "file:bin/cargo\n",
		"cargo/cargo/bin/cargo": "#!/bin/sh\necho \"Cargo $RUSTUP_TOOLCHAIN does $1\"\n",
	})
	files := rig.Files{"/dist/cargo.tar.gz": packed}
	releases := serveFiles(t, httptest.NewServer, files)
	manifest := fmt.Sprintf(`manifest-version = "2"
		date = "2020-01-01"
		profiles = {minimal = ["cargo"], default = ["cargo"]}
		pkg.cargo = {version = "1.50.0", target.%[1]s = {available = true, %[2]s}}
		pkg.rust = {version = "1.50.0", target.%[1]s = {available = true, %[2]s, components = [{pkg = "cargo", target = "%[1]s"}]}}`,
		target, fmt.Sprintf(`url = "%s/dist/cargo.tar.gz", hash = "%x"`, releases.URL, sha256.Sum256([]byte(packed))))
	files["/dist/channel-rust-1.50.0.toml"] = manifest
	files["/dist/channel-rust-1.50.0.toml.sha256"] = fmt.Sprintf("%x  channel-rust-1.50.0.toml\n", sha256.Sum256([]byte(manifest)))
	c := proposed(t, rig.Files{"Cargo.toml": "", "rust-toolchain.toml": "[toolchain]\nchannel = '1.50.0'\n"}, fmt.Sprintf("env: {RUSTUP_DIST_SERVER: '%s'}\n", releases.URL))
	expect.Has(t, "the output", c.try(t, 0, opening(t, releases), hostsRustup()), "Cargo 1.50.0-"+target+" does test")
}

func TestMavenDownloadsThroughTheProxy(t *testing.T) {
	t.Parallel()
	const parent = "<groupId>test.answer</groupId><artifactId>parent</artifactId><version>1</version>"
	registry := serveFiles(t, httptest.NewTLSServer, rig.Files{
		"/test/answer/parent/1/parent-1.pom": "<project><modelVersion>4.0.0</modelVersion>" + parent +
			"<packaging>pom</packaging><properties><answer>42</answer></properties></project>",
	})
	c := newCheckout(t, rig.Files{
		"pom.xml": "<project><modelVersion>4.0.0</modelVersion><parent>" + parent + "</parent><artifactId>calc</artifactId><name>Calc ${answer}</name>" +
			"<repositories><repository><id>central</id><url>" + registry.URL + "</url></repository></repositories></project>",
		"registry.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})),
		// An empty nonProxyHosts has the JVM ask the proxy even for a loopback address.
		".github/sluice.yml": `
env: {JAVA_TOOL_OPTIONS: -Dhttp.nonProxyHosts=}
setup: |
  keytool -importcert -noprompt -file registry.pem -keystore ~/trusted -storepass public
  MAVEN_OPTS="-Djavax.net.ssl.trustStore=$HOME/trusted -Djavax.net.ssl.trustStorePassword=public" mvn --batch-mode validate
verify: mvn --batch-mode --offline validate
`})
	// Maven changed its HTTP client in 3.9, and Debian 12 has 3.8.
	for which, tools := range map[string][]string{"the system's Maven": nil, "Maven 3.9": {toolFolder("maven")}} {
		expect.Has(t, which, c.try(t, 0, opening(t, registry, tools...)), "Downloaded from central", "Building Calc 42")
	}
}
