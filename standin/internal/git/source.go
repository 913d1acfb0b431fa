package git

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// LFSFolder is where git-lfs keeps the objects of a local repository, which may be bare or a worktree.
func LFSFolder(source string) (string, error) {
	ask := func(args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = source, plainEnv()
		output, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s in %s: %w", args[0], source, err)
		}
		return strings.TrimSuffix(string(output), "\n"), nil
	}
	folder, err := ask("config", "--default=lfs", "lfs.storage")
	if err != nil || filepath.IsAbs(folder) {
		return folder, err
	}
	gitDir, err := ask("rev-parse", "--path-format=absolute", "--git-common-dir")
	return filepath.Join(gitDir, folder), err
}
