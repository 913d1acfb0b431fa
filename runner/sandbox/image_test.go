package sandbox_test

import (
	"archive/tar"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/rig/expect"
	. "sluice/runner/image/imagetest"
	"sluice/runner/sandbox"
)

func openImage(t *testing.T, layer Layer, spec sandbox.Spec, env ...string) *sandbox.Sandbox {
	t.Helper()
	root := t.TempDir()
	for _, entry := range layer {
		file := filepath.Join(root, entry.Name)
		expect.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if entry.Typeflag == tar.TypeSymlink {
			expect.NoError(t, os.Symlink(entry.Linkname, file))
		} else {
			expect.NoError(t, os.WriteFile(file, []byte(entry.Content), 0o755))
		}
	}
	expect.NoError(t, sandbox.PrepareImage(root, nil))
	spec.Image, spec.Workspace, spec.Home = sandbox.NewImage(root, env), t.TempDir(), t.TempDir()
	rt := expect.Must[*sandbox.Runtime](t)(sandbox.New(t.Context(), sandbox.Options{Copies: true}))
	sb := expect.Must[*sandbox.Sandbox](t)(rt.Open(spec))
	t.Cleanup(func() { expect.NoError(t, sb.Close()) })
	return sb
}

func TestAnImagesLinksAndFilesReplaceNothingOfTheSandbox(t *testing.T) {
	outside, shown := t.TempDir(), t.TempDir()
	expect.NoError(t, os.WriteFile(outside+"/secret", nil, 0o644))
	expect.NoError(t, os.WriteFile(shown+"/objects", nil, 0o644))
	layer := append(Programs(t, "sh"), Symlink("out", outside), Symlink("var", outside), Symlink("tmp", outside), Symlink("task", outside),
		File("proc", ""), File("etc/passwd", "theirs"))
	sb := openImage(t, layer, sandbox.Spec{Mounts: []string{shown}}, "GEM_HOME=/gems", "all_proxy=theirs", "SLUICE_ENV=theirs", "broken")
	var out strings.Builder
	err := sb.Run(t.Context(), sandbox.Command{Stdout: &out, Stderr: &out, Args: []string{sb.Shell(), "-exc", `
		test ! -e /out/secret; test ! -e /var/secret; test -e "$0/objects"; test -d /proc/self
		echo > /tmp/new; echo > /var/tmp/new; echo > ~/new
		read -r first < /etc/passwd; test "$first" != theirs
		test "$GEM_HOME $GEM_PATH $all_proxy$SLUICE_ENV" = "/task/home/.gem /gems: "`, shown}})
	if err != nil {
		t.Errorf("%v:\n%s", err, &out)
	}
	expect.Equal(t, "the files outside", len(expect.Must[[]os.DirEntry](t)(os.ReadDir(outside))), 1)
}

func TestAHostsProgramRunsInAnImageOrTheCauseIsNamed(t *testing.T) {
	git, mounts, err := sandbox.ProgramMounts(expect.Must[string](t)(exec.LookPath("git")))
	expect.NoError(t, err)
	libraries := Libraries(t, git, expect.Must[string](t)(os.Executable()))
	try := func(layer Layer) (*sandbox.Sandbox, []string, error) {
		sb := openImage(t, layer, sandbox.Spec{Programs: mounts})
		command, err := sb.HostCommand(t.Context(), []string{git, "--version"})
		return sb, command, err
	}
	sb, command, err := try(append(Layer{File(git, "not the host's")}, libraries...))
	expect.NoError(t, err)
	expect.NoError(t, sb.Run(t.Context(), sandbox.Command{Args: command}))

	for words, layer := range map[string]Layer{"as Alpine and others with musl do": libraries[1:], "does not run with the image's libraries": libraries[:1]} {
		if _, _, err := try(layer); err == nil {
			t.Errorf("no error; want %q", words)
		} else {
			expect.Has(t, "the error", err.Error(), "the server's `git`", words, "Debian or Ubuntu")
		}
	}
}

func TestAMissingLibraryIsBlamedOnTheImage(t *testing.T) {
	failure := errors.New("it exited: /task/host/claude: error while loading shared libraries: librt.so.1: cannot open shared object file")
	lack, blamed := errors.AsType[sandbox.ImageError](new(sandbox.Image).Blame(failure))
	if !blamed || !strings.Contains(string(lack), "librt.so.1`") {
		t.Errorf("got %q", lack)
	}
	if err := (*sandbox.Image)(nil).Blame(failure); !errors.Is(err, failure) {
		t.Errorf("without an image: got %v", err)
	}
}
