package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"sluice/runner/filetree"
)

// folder is the workspace or the home, as one command sees it.
type folder struct {
	host, under, inside string
	readOnly            bool
	work                string // where overlayfs prepares its changes
}

type folders []folder

// folders makes new work folders for each command, since a mount empties the one that it is given.
// The caller must release them, also after an error.
func (sb *Sandbox) folders(c Command) (all folders, err error) {
	spec := sb.spec
	all = folders{
		{host: spec.Workspace, under: spec.Under.Workspace, inside: insideWorkspace, readOnly: c.Quick || spec.ReadOnly},
		{host: spec.Home, under: spec.Under.Home, inside: insideHome, readOnly: c.Quick},
	}
	for i, f := range all {
		if f.under != "" && !f.readOnly && err == nil {
			all[i].work, err = os.MkdirTemp(filepath.Dir(f.host), filepath.Base(f.host)+".overlay-")
		}
	}
	return all, err
}

// mount gives bwrap's options for the folder.
func (f folder) mount() []string {
	switch {
	case f.under == "" && f.readOnly:
		return []string{"--ro-bind", f.host, f.inside}
	case f.under == "":
		return []string{"--bind", f.host, f.inside}
	case f.readOnly:
		return []string{"--overlay-src", f.under, "--overlay-src", f.host, "--ro-overlay", f.inside}
	default:
		return []string{"--overlay-src", f.under, "--overlay", f.host, f.work, f.inside}
	}
}

// release restores Sluice's access to what the command could write to, and deletes the work folders.
func (all folders) release() (err error) {
	for _, f := range all {
		if !f.readOnly {
			err = errors.Join(err, filetree.RestoreAccess(f.host))
		}
		if f.work != "" {
			err = errors.Join(err, filetree.RemoveAll(f.work))
		}
	}
	return err
}
