//go:build bench

package bench

import (
	"testing"
	"time"

	"sluice/rig"
	"sluice/runner/image/imagetest"
)

// debianLike has the folders and links at the top of a Debian image, since each is a mount, and 20,000 files.
func debianLike() (layer imagetest.Layer) {
	for _, folder := range []string{
		"boot", "dev", "etc", "home", "media", "mnt", "opt", "proc", "root", "run", "sbin", "srv", "sys", "tmp", "usr",
		"var/backups", "var/cache", "var/lib", "var/local", "var/log", "var/mail", "var/opt", "var/spool", "var/tmp",
	} {
		layer = append(layer, imagetest.Folder(folder))
	}
	for name, content := range largeRepository() {
		layer = append(layer, imagetest.File("usr/share/"+name, content))
	}
	return append(layer, imagetest.Symlink("var/run", "/run"), imagetest.Symlink("var/lock", "/run/lock"))
}

// TestImage takes a small repository, so that the sandbox's start is as large a share as it can be.
func TestImage(t *testing.T) {
	const samples = 15
	registry := imagetest.NewRegistry(t, nil)
	name := registry.Push("tools", imagetest.Image(t, nil, debianLike(), imagetest.Programs(t, "sh", "bash", "git", "date")))
	handOvers := func(settings string) (next func(task int) time.Duration) {
		w := start(t, rig.Options{Files: rig.Files{".github/sluice.yml": settings}, Settings: rig.Object{"sandbox": rig.Object{"privateHosts": []string{registry.Host}}}})
		issue := w.Submit(chains(1, samples+1, true, "date +began=%s%N"))
		w.awaitGate(issue, 1)
		return func(task int) time.Duration { return w.handOver(issue, task, 0) }
	}
	inImage, onHost := handOvers("image: "+name), handOvers("")
	var with, without []time.Duration
	for task := 1; task <= samples; task++ {
		with, without = append(with, inImage(task)), append(without, onHost(task))
	}
	r := ratio(median(with), median(without))
	row("/accept to next process, in a cached image", ms(median(with)), "no image "+ms(median(without)), times(r), "1.2x or less", r <= 1.2)
}
