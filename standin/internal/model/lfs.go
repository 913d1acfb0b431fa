package model

import (
	"slices"

	"sluice/standin/internal/git"
	"sluice/standin/internal/lfs"
)

func (r *Repository) importLFS(source string) error {
	folder, err := git.LFSFolder(source)
	if err != nil {
		return err
	}
	return r.LFS.Import(folder)
}

// UnknownObjects lists the ids of the LFS objects that a push's new commits point to and the
// repository lacks.
func (r *Repository) UnknownObjects(push git.Push) (oids []string) {
	for _, u := range push.Updates {
		r.Git.AddedBlobs(r.unpushed(r.Git.Commit(u.New)), lfs.MaxPointerBytes, func(blob []byte) {
			if pointer, ok := lfs.ParsePointer(blob); ok && r.LFS.Check(pointer) != nil {
				oids = append(oids, pointer.OID)
			}
		})
	}
	slices.Sort(oids)
	return slices.Compact(oids)
}
