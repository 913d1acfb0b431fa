package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/queue/queuetest"
)

// smallDisk has 64 MiB, and one inode for each 16 KiB as ext4 has.
type smallDisk struct {
	*testing.T
	*Runtime
	dir string
}

func onSmallDisk(t *testing.T, opts Options, test func(smallDisk)) {
	t.Parallel()
	queuetest.OnSmallDisk(t, "size=64M,nr_inodes=4096", func(dir string) {
		opts.Dir = dir
		s, err := New(t.Context(), opts)
		check(t, err)
		test(smallDisk{t, s, dir})
	})
}

func (d smallDisk) folder() string {
	folder, err := os.MkdirTemp(d.dir, "")
	check(d, err)
	return folder
}

// sandbox is a view, where the kernel can lay one on a tmpfs.
func (d smallDisk) sandbox() *Sandbox {
	spec := Spec{Workspace: d.folder(), Home: d.folder()}
	if d.Overlays() {
		spec.Under.Workspace = d.folder()
	}
	sb, err := d.Open(spec)
	check(d, err)
	return sb
}

// occupy writes a file that is no command's.
func (d smallDisk) occupy(mebibytes int) string {
	return write(d, d.folder()+"/file", strings.Repeat("x", mebibytes<<20), 0o600)
}

// stopped runs a script that must be stopped for a reason, and deletes what it wrote.
func (d smallDisk) stopped(reason, script string) {
	d.Helper()
	sb := d.sandbox()
	out, err := output(d.Context(), sb, shell(script)...)
	if exit, ok := errors.AsType[*ExitError](err); !ok || !exit.Disk || !strings.Contains(exit.Reason, reason) {
		d.Errorf("%s: got %v, want %q\n%s", script, err, reason, out)
	}
	check(d, errors.Join(sb.Close(), os.RemoveAll(sb.spec.Workspace), os.RemoveAll(sb.spec.Home)))
}

// bystander starts a command, and returns what checks that it is still running.
func (d smallDisk) bystander(script string) (survived func()) {
	ctx, cancel := context.WithCancel(d.Context())
	done := start(ctx, d.T, d.sandbox(), script+"; echo ready; sleep 600")
	return func() {
		cancel()
		equal(d.T, <-done, context.Canceled)
	}
}

const (
	overLimit = "its 4 MiB of disk space"
	endless   = "while head -c 1M /dev/zero >>file; do sleep 0.002; done; sleep 600"
	deleted   = "exec 3>file; rm file; head -c 40M /dev/zero >&3; sleep 600"
)

func TestDiskLimit(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		opts.Disk = 4 << 20
		onSmallDisk(t, opts, func(d smallDisk) {
			survived := d.bystander("head -c 3M /dev/zero >file")
			d.stopped(overLimit, endless)
			d.stopped(overLimit, "fallocate -l 3M file; fallocate -l 3M ~/file")
			d.stopped(overLimit, "fallocate --keep-size -l 5M $(mktemp -p .); touch -d 2001-01-01 *")
			d.stopped(overLimit, "seq 1100 | xargs touch")
			if !opts.Off {
				d.stopped(overLimit, deleted)
			}
			survived()
		})
	})
}

func TestDiskLimitCountsOnlyWhatACommandAdds(t *testing.T) {
	onSmallDisk(t, Options{Disk: 4 << 20}, func(d smallDisk) {
		sb := d.sandbox()
		check(t, os.Rename(d.occupy(8), sb.spec.Workspace+"/earlier"))
		done := start(t.Context(), d.T, sb, `exec 3>/tmp/file 4<earlier; rm /tmp/file; head -c 8M /dev/zero >&3
			truncate -s 1T sparse; head -c 3M /dev/zero >file; ln file link; echo ready; until test -e ~/end; do sleep 0.01; done`)
		m := d.reserve.running[0]
		equal(t, m.measure().bytes>>20, 3)
		d.occupy(8) // so it is measured at its end too
		write(t, sb.spec.Home+"/end", "", 0o644)
		check(t, <-done)
	})
}

const inReserve = "its reserve of 32 MiB"

func TestReserveStopsTheLargestWriter(t *testing.T) {
	onSmallDisk(t, Options{Reserve: 32 << 20}, func(d smallDisk) {
		survived := d.bystander("head -c 4M /dev/zero >file")
		d.stopped(inReserve, endless)
		d.stopped(inReserve, deleted)
		d.stopped(inReserve, "fallocate -l 40M file")
		d.stopped(inReserve, "seq 2500 | xargs touch; sleep 600")
		d.stopped(inReserve, "mkdir closed; exec 3>closed/file; chmod 0 closed; head -c 40M /dev/zero >&3; sleep 600")

		// Until its caller deletes them, a stopped command's files count against no other command.
		_, err := output(t.Context(), d.sandbox(), shell(endless)...)
		mentions(t, err, inReserve)
		sh(t, d.sandbox(), "touch file")
		survived()
	})
}

func TestReserveSparesWhoWritesLittle(t *testing.T) {
	onSmallDisk(t, Options{}, func(d smallDisk) {
		survived := d.bystander("echo text >file")
		d.occupy(60)
		sh(t, d.sandbox(), "head -c 100K /dev/zero >file")
		d.stopped("its reserve of 6 MiB", endless)
		survived()
	})
}

func TestCachesAreDeletedBeforeACommandIsStopped(t *testing.T) {
	var cache atomic.Value
	onSmallDisk(t, Options{Reserve: 32 << 20, FreeSpace: func() { _ = os.Remove(cache.Load().(string)) }}, func(d smallDisk) {
		cache.Store(d.occupy(24))
		sh(t, d.sandbox(), "head -c 16M /dev/zero >file")
		equal(t, len(existing(cache.Load().(string), "")), 0)
		d.stopped(inReserve, endless)
	})
}

func TestACommandIsStoppedEvenIfCachesAreSlowToDelete(t *testing.T) {
	onSmallDisk(t, Options{Reserve: 32 << 20, FreeSpace: func() { <-t.Context().Done() }}, func(d smallDisk) {
		d.stopped(inReserve, "while head -c 1M /dev/zero >>file; do sleep 0.01; done; sleep 600")
	})
}
