package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Under names host folders that become the read-only lower layers of the workspace and the home. What a
// command writes lands in the upper folder as plain files, and what it deletes as overlayfs's whiteouts. Their
// files must belong to [Runtime.Owner], or a task can't change them.
type Under struct{ Workspace, Home string }

// Overlays reports whether a Spec may have Under.
func (rt *Runtime) Overlays() bool { return rt.noOverlays == nil }

// WhyNoOverlays is nil where Overlays is true.
func (rt *Runtime) WhyNoOverlays() error { return rt.noOverlays }

// tryOverlays checks that overlays work, by replacing a folder of a lower layer. That needs every feature that
// a file system may lack.
func (rt *Runtime) tryOverlays(ctx context.Context) (err error) {
	if rt.opts.Copies {
		return errors.New("copyOnWrite is false")
	}
	if rt.asRoot {
		if rt.namespace, err = newUserNamespace(); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp(rt.opts.Dir, "sluice-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spec := Spec{Workspace: dir + "/upper", Home: dir + "/home", Under: Under{Workspace: dir + "/lower"}}
	for _, folder := range []string{spec.Workspace, spec.Home, spec.Under.Workspace + "/a/b"} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	if err := rt.chownAll(spec.Under.Workspace, firstUID); err != nil {
		return err
	}
	if err := rt.runOnce(ctx, spec, "sh", "-ec", "rm -r a; mkdir a a/b"); err != nil {
		return fmt.Errorf("an overlay does not work in %s: %w", filepath.Dir(dir), err)
	}
	return nil
}
