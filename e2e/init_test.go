package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestWhatInitWritesIsValidAndItsFormRuns(t *testing.T) {
	w := rig.Start(t, rig.Options{NoRace: true, Files: rig.Files{".puppet/default.sh": "echo $$ $(date +%N) >> work.txt", "test.sh": "true"}})
	git := w.Clone()
	run := func(status int, args ...string) string { t.Helper(); return exits(t, status, nil, args...) }
	read := func(path string) string {
		return string(expect.Must[[]byte](t)(os.ReadFile(filepath.Join(git.Dir, path))))
	}
	expect.Has(t, "init outside a checkout", run(1, "init"), "not the top of a git checkout")
	expect.Lacks(t, "init", run(0, "init", git.Dir), "kept")
	expect.Equal(t, "the schema", read(".github/sluice.schema.json"), run(0, "schema", "settings"))
	git.Git("add", ".")
	git.Git("commit", "-qm", "Set Sluice up")
	git.Git("push", "-q")

	// Each commented setting is valid too, and a second init leaves it be.
	settings := regexp.MustCompile(`(?m)^# (\w+: )`).ReplaceAllString(read(".github/sluice.yml"), "$1")
	git.Write(rig.Files{".github/sluice.yml": settings})
	expect.Lacks(t, "a second init", run(0, "init", git.Dir), "wrote")
	expect.Equal(t, "the edited settings", read(".github/sluice.yml"), settings)
	expect.Has(t, "validate", run(0, "validate", filepath.Join(git.Dir, ".github/sluice.yml")), "valid")

	var form struct {
		Labels []string
		Body   []struct {
			Attributes struct{ Label, Render, Placeholder string }
		}
	}
	expect.NoError(t, yaml.Unmarshal([]byte(read(".github/ISSUE_TEMPLATE/sluice.yml")), &form))
	goal, graph := form.Body[0].Attributes, form.Body[1].Attributes
	fill := func(workflow string) int { // as GitHub makes an issue's body of a form
		return w.Open("From the form", fmt.Sprintf("### %s\n\nDo it.\n\n### %s\n\n```%s\n%s\n```", goal.Label, graph.Label, graph.Render, workflow), form.Labels...)
	}
	plain, example := fill(""), fill(graph.Placeholder)
	w.Delivered(plain)
	w.AwaitCheck(w.Pull(example, 1), "Review needed")
	w.Command(example, "/accept")
	w.Delivered(example)

	// The template is used just as its own comment says.
	usage := regexp.MustCompile(`(?m)^#   (.*\n)`)
	var uses string
	for _, line := range usage.FindAllStringSubmatch(read(".github/sluice/bugfix.yml"), -1) {
		uses += line[1]
	}
	w.AwaitLog(w.Delivery(fill(uses)), "fails because of this bug: Dividing by zero")
}

func TestTheArchiveRunsTheDemoOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	// It is built as rig.NoRace is, so that it only has to be linked.
	rig.Shell(t, "..", append(os.Environ(), "VERSION=v9.8.7", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH,
		"BUILD="), "make -s dist")
	name := strings.Join([]string{"sluice_v9.8.7", runtime.GOOS, runtime.GOARCH}, "_")
	expect.Has(t, "the archive", rig.Shell(t, dist, nil, "sha256sum -c sluice_v9.8.7_checksums.txt; tar -xzf "+name+".tar.gz; cd "+name+"; ./sluice --version; cat app.yml; ls . docs deploy"),
		"OK", "sluice version v9.8.7", "default_permissions", "CHANGELOG.md", "operating.md", "sluice.service")

	file := filepath.Join(dist, "info.json")
	demo := exec.Command(filepath.Join(dist, name, "sluice"), "demo", "--info", file)
	demo.Dir, demo.Env, demo.Stderr = dist, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dist}, t.Output()
	expect.NoError(t, demo.Start())
	t.Cleanup(func() {
		if err := errors.Join(demo.Process.Signal(os.Interrupt), demo.Wait()); err != nil {
			t.Error(err)
		}
	})
	d := &demoRun{t: t}
	rig.Eventually(t, "the example's first task to wait for a review", func() bool {
		data, err := os.ReadFile(file)
		d.info = gjson.ParseBytes(data)
		return err == nil && rig.Has(d.get("/issues/1").Get("labels").Raw, "needs you") && rig.Has(d.get("/issues/comments").Raw, "/accept")
	})
}
