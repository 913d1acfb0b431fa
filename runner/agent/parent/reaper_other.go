//go:build !linux

package parent

// Only Linux lets a process take in orphans. Elsewhere they go unseen.
func becomeReaper() error { return nil }
