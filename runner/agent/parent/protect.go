package parent

import (
	"io/fs"
	"os"
	"sync"
)

const ownerWrites = 0o200

// protect makes paths read-only until undo. Git does not record that permission, so nothing
// reaches a result even if this process is killed first. A path that is missing, or that this
// process may not change, needs no protection from the agent, which has the same rights.
func protect(paths []string) (undo func()) {
	modes := map[string]fs.FileMode{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.Chmod(path, info.Mode()&^ownerWrites) == nil {
			modes[path] = info.Mode() | ownerWrites // An earlier parent may have been killed before its undo.
		}
	}
	return sync.OnceFunc(func() {
		for path, mode := range modes {
			_ = os.Chmod(path, mode)
		}
	})
}
