package repo

import (
	"context"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"os"
	"time"
)

// stamp is enough to tell whether a task changed an installed file.
type stamp struct {
	mode    fs.FileMode // the type and the executable bit
	size    int64
	modTime int64 // 0 if so recent that another write could get the same time
	sum     uint64
	hasSum  bool // ignored files are many and rarely matter, so they are not read
}

// Installed notes that all that is untracked now came from the repository's setup command. It then
// survives Reset and is left out of Capture, until a task changes it or a commit tracks it. Only
// after this call can the checkout come back as Kept.
func (c *Checkout) Installed(ctx context.Context) error {
	if c.tracked == nil {
		return errNotReady
	}
	stamps, err := c.stampUntracked(ctx)
	if err == nil {
		// The sandbox changed the files' owner. Unless git learns that they are otherwise the same,
		// the next Reset rewrites them all, and what setup built looks out of date.
		err = c.git("update-index", "-q", "--ignore-submodules", "--refresh").run(ctx)
	}
	if err != nil {
		return fmt.Errorf("note what setup installed: %w", err)
	}
	c.installed = stamps
	return nil
}

func (c *Checkout) stampUntracked(ctx context.Context) (map[string]stamp, error) {
	found, err := c.survey(c.tracked)
	if err != nil {
		return nil, err
	}
	visible, ignored, err := c.explore(ctx, found.untracked)
	if err != nil {
		return nil, err
	}
	stamps := map[string]stamp{}
	for _, n := range visible {
		s, err := c.stamp(n)
		if err == nil && n.isContent() {
			s.sum, err = c.checksum(n)
			s.hasSum = true
		}
		if err != nil {
			return nil, err
		}
		if time.Since(time.Unix(0, s.modTime)) < time.Second {
			s.modTime = 0
		}
		stamps[n.path] = s
	}
	// Ignored files are noted too, because another commit may have another .gitignore.
	for ; len(ignored) > 0; ignored = ignored[1:] {
		n := ignored[0]
		if stamps[n.path], err = c.stamp(n); err != nil {
			return nil, err
		}
		if n.kind.IsDir() && !n.isGitDir() {
			below, err := c.list(n.path)
			if err != nil {
				return nil, err
			}
			ignored = append(ignored, below...)
		}
	}
	return stamps, ctx.Err()
}

// isInstalled reports whether n is as setup left it. For a folder that says nothing of its contents.
func (c *Checkout) isInstalled(n node) (bool, error) {
	then, ok := c.installed[n.path]
	if !ok {
		return false, nil
	}
	now, err := c.stamp(n)
	switch {
	case err != nil || now.mode != then.mode:
		return false, err
	case !n.isContent() || now.size == then.size && now.modTime == then.modTime:
		return true, nil
	case !then.hasSum || now.size != then.size:
		return false, nil
	}
	sum, err := c.checksum(n)
	return sum == then.sum, err
}

func (c *Checkout) stamp(n node) (stamp, error) {
	info, err := os.Lstat(c.abs(n.path))
	if err != nil {
		return stamp{}, err
	}
	return stamp{mode: info.Mode() & (fs.ModeType | 0o100), size: info.Size(), modTime: info.ModTime().UnixNano()}, nil
}

func (c *Checkout) checksum(n node) (uint64, error) {
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	if n.kind == fs.ModeSymlink {
		target, err := os.Readlink(c.abs(n.path))
		_, _ = io.WriteString(sum, target)
		return sum.Sum64(), err
	}
	if err := c.unlock(n.path); err != nil {
		return 0, err
	}
	file, err := os.Open(c.abs(n.path))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return sum.Sum64(), err
}
