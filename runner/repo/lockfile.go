package repo

import (
	"os"
	"path"
	"regexp"
	"slices"
)

// RegistryService starts the name of each sandbox service that leads to a private registry.
const RegistryService = "registry-"

const largestLockFile = 64 << 20

var (
	npmLockFiles = []string{"package-lock.json", "npm-shrinkwrap.json"}
	// loopbackSource is the field in which npm records that a package came from such a service. It follows the
	// package's version. With the sandbox off, the port varies and the path starts with a random word.
	loopbackSource = regexp.MustCompile(`,\s*"resolved":\s*"http://127\.0\.0\.1:\d+/(\w+/)?` + RegistryService + `[^"]*"`)
)

// dropLoopbackSources takes the sandbox's addresses out of an npm lock file, since they lead nowhere outside it. Without
// them npm asks whichever registry it is set to use, so the file works inside too, as the registry's real address would not.
func (k *capture) dropLoopbackSources(name string, info os.FileInfo) error {
	if !slices.Contains(npmLockFiles, path.Base(name)) || !info.Mode().IsRegular() || info.Size() > largestLockFile {
		return nil
	}
	written, err := os.ReadFile(k.abs(name))
	if err != nil {
		return err
	}
	if !loopbackSource.Match(written) {
		return nil
	}
	if err := os.Chmod(k.abs(name), info.Mode()|0o600); err != nil {
		return err
	}
	return os.WriteFile(k.abs(name), loopbackSource.ReplaceAll(written, nil), 0)
}
