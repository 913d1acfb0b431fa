package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Under names host folders whose files show through a box's own, and never change. What a command
// writes lands in the box's folder as plain files, and what it deletes as overlayfs's whiteouts.
// Each must have been a box's folder or have been given to Lend, or a task can't change its files.
type Under struct{ Workspace, Home string }

// Overlays reports whether a Spec may have Under.
func (s *Sandbox) Overlays() bool { return s.noOverlays == nil }

// WhyNoOverlays is nil where Overlays is true.
func (s *Sandbox) WhyNoOverlays() error { return s.noOverlays }

// tryOverlays replaces a folder of a lower layer, which takes all that a file system may lack.
func (s *Sandbox) tryOverlays(ctx context.Context) (err error) {
	if s.opts.Copies {
		return errors.New("copyOnWrite is false")
	}
	if s.asRoot {
		if s.namespace, err = newUserNamespace(); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp(s.opts.Dir, "sluice-probe-")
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
	if err := s.Lend(spec.Under.Workspace); err != nil {
		return err
	}
	if err := s.runOnce(ctx, spec, "sh", "-ec", "rm -r a; mkdir a a/b"); err != nil {
		return fmt.Errorf("an overlay does not work in %s: %w", filepath.Dir(dir), err)
	}
	return nil
}
