package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// addRustup makes the toolchains of the host's rustup usable inside. Its cargo and rustc are only shims, which
// look for those in RUSTUP_HOME. Cargo's own folder stays hidden, since it holds registries' tokens.
func (rt *Runtime) addRustup() {
	program, err := exec.LookPath("rustup")
	if err != nil {
		return // The host does not have it either.
	}
	home, err := filepath.Abs(cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
	if err != nil || existing(home, "toolchains") == nil {
		return
	}
	rt.variables = map[string]string{"RUSTUP_HOME": home}
	rt.mounts = append(rt.mounts, existing(home, "toolchains", "settings.toml", "update-hashes")...) // Without the last, a shim fails to make it.
	shims := filepath.Dir(program)
	rt.mounts = append(rt.mounts, existing(shims, "rustup", "cargo", "cargo-clippy", "cargo-fmt", "cargo-miri", "clippy-driver", "rustc", "rustdoc", "rustfmt")...)
	if !slices.Contains(slices.Concat(systemPath, rt.path), shims) {
		rt.path = append(rt.path, shims)
	}
}
