package repo

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
)

var seeds = flag.Uint64("seeds", 24, "how many random repositories to compare with plain git")

// randomTask writes shell scripts that change a repository.
type randomTask struct{ *rand.Rand }

func (r randomTask) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r randomTask) dir() string { return r.pick(".", ".", "src", "src/lib", "lib", "é d") }

func (r randomTask) file() string {
	return path.Join(r.dir(), r.pick("a.txt", "b.cmd", "c.wav", "d.log", "e", "lib", "-f.txt"))
}

func (r randomTask) write() string {
	name, content := r.file(), r.pick(`1\n2\n`, `1\r\n2\r\n`, `1\r\n2\n`, `$Id$\n`, `$Id: x $\r\n`, `\0\r\n`, ``, `é`)
	return fmt.Sprintf("mkdir -p './%s' && printf '%s' %s './%s'", path.Dir(name), content, r.pick(">", ">", ">>"), name)
}

func (r randomTask) rule() string {
	dir := r.dir()
	line, file := r.pick("*.log", "lib/", "/e", "!d.log", "*.txt", "!*.txt", "src/*", "**/lib/e"), ignoreFile
	if r.IntN(2) == 0 {
		line, file = r.pick("*.txt", "*.cmd", "e", "[a-e]*")+" "+r.pick("text", "text=auto", "-text", "eol=crlf", "text eol=lf", "text=auto eol=crlf", "ident", "binary"), attributesFile
		line = r.pick(line, line, "*.wav filter=lfs -text")
	}
	return fmt.Sprintf("mkdir -p './%s' && echo '%s' >> './%[1]s/%[3]s'", dir, line, file)
}

func (r randomTask) edit() string {
	a, b := "'./"+r.file()+"'", "'./"+r.file()+"'"
	return r.pick(r.write(), r.write(), r.write(), r.write(), r.rule(), "rm -rf "+a, "rm -rf './"+r.pick("src", "lib")+"'", "chmod +x "+a, "ln -s e "+a,
		"mv "+a+" "+b, "git add -f "+a, "git add -f "+a, "git rm -qrf --cached "+a, "git mv "+a+" "+b+" && find "+b+" -exec touch -h {} +",
		"echo '"+r.pick("e", "*.cmd")+"' >> .git/info/exclude")
}

func repeat(times int, line func() string) (script string) {
	for range times {
		script += line() + "\n"
	}
	return script
}

// withLFS lets any line fail, and has git use the real git-lfs.
const withLFS = `set +e; exec 2>/dev/null
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=filter.lfs.process GIT_CONFIG_VALUE_0='git-lfs filter-process'
`

// agedFiles keeps git from reading files again that nobody touched, as it does with very young ones.
const agedFiles = "git ls-files -z | xargs -0r touch -h -d 2001-01-01 --; git update-index -q --refresh\n"

func TestACheckoutAndItsResultAreThoseOfPlainGit(t *testing.T) {
	f := newFixture(t)
	for seed := range *seeds {
		r, source, plain := randomTask{rand.New(rand.NewPCG(seed, 0))}, t.TempDir(), t.TempDir()
		history := repeat(r.IntN(6), r.rule) + repeat(12, r.write)
		start := workflow.Commit(sh(t, source, withLFS+"git init -q\n"+history+`git add -A; git add -f src; git commit -q --allow-empty -m Start
			git push -qf --no-verify `+f.dir+" HEAD:refs/heads/test; git rev-parse HEAD"))
		for _, object := range must(filepath.Glob(filepath.Join(source, ".git/lfs/objects/*/*/*")))(t) {
			check(t, f.AddLargeFile(strings.NewReader(string(must(os.ReadFile(object))(t)))))
		}
		sh(t, plain, withLFS+"git clone -q "+source+" .\n"+agedFiles+"true")
		c := f.checkout(start) // in the folder of the case before
		if got, want := onDisk(t, c.Dir), onDisk(t, plain); !maps.Equal(got, want) {
			t.Fatalf("seed %d:\n%s\nthe checkout has %q\nand a clone %q", seed, history, got, want)
		}

		edits := repeat(1+r.IntN(14), r.edit)
		sh(t, c.Dir, withLFS+edits+"true")
		want := sh(t, plain, withLFS+edits+"git add -A; git ls-tree -r $(git write-tree)")
		got := git(t, f.dir, "", "-c", "core.quotePath=true", "ls-tree", "-r", string(f.capture(c, CaptureOptions{}).Tree))
		if got != want {
			t.Fatalf("seed %d:\n%s\nthen:\n%s\nonly Sluice has %q\nonly git has %q", seed, history, edits, without(got, want), without(want, got))
		}
		c.Release()
	}
}

func without(text, other string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return slices.Contains(strings.Split(other, "\n"), line) })
}
