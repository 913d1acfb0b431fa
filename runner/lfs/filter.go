package lfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/git-lfs/pktline"
)

const (
	filterArg  = "--lfs-filter"
	programVar = "SLUICE_PROGRAM"
	storeVar   = "SLUICE_LFS_STORE"
	missingVar = "SLUICE_LFS_MISSING"
)

// MaxFiltered is the size of the largest file that the filter fills in, since git holds its answer in memory.
const MaxFiltered = 32 << 20

// FilterConfig makes git run this program as its LFS filter, given [Store.FilterEnv].
const FilterConfig = `[filter "lfs"]
	process = \"$` + programVar + `\" ` + filterArg + `
	required = true
`

// FilterEnv is the filter's environment, given this program's path. The filter has no network: where
// an object is too large or not in the store, it leaves the pointer, and records that in the file missing, for [ReadMissing].
func (s Store) FilterEnv(program, missing string) []string {
	return []string{programVar + "=" + program, storeVar + "=" + string(s), missingVar + "=" + missing}
}

// File is a large file of a checkout.
type File struct {
	Pointer
	Path string
}

// ReadMissing takes the filter's list of the files that it could not fill.
func ReadMissing(missing string) (files []File, err error) {
	list, err := os.ReadFile(missing)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	fields := strings.Split(string(list), "\x00")
	for record := range slices.Chunk(fields[:len(fields)&^1], 2) {
		p, _ := ParsePointer([]byte(record[1]))
		files = append(files, File{p, record[0]})
	}
	return files, os.Remove(missing)
}

// Main must be called early in main and in TestMain. If git started this process as its filter,
// Main serves it and never returns.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != filterArg {
		return
	}
	f := filter{pktline.NewPktline(os.Stdin, os.Stdout), Store(os.Getenv(storeVar)), os.Getenv(missingVar)}
	// syscall.Exit skips the race detector's pause of a second.
	if err := f.serve(); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, "LFS filter:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// filter speaks git's protocol for a long-running filter process.
type filter struct {
	git     *pktline.Pktline
	store   Store
	missing string
}

func (f filter) serve() error {
	for _, greeting := range [][]string{{"git-filter-server", "version=2"}, {"capability=clean", "capability=smudge"}} {
		if _, err := f.git.ReadPacketList(); err != nil {
			return err
		}
		if err := f.git.WritePacketList(greeting); err != nil {
			return err
		}
	}
	for {
		if err := f.answer(); err != nil {
			return err
		}
	}
}

func (f filter) answer() error {
	header, err := f.git.ReadPacketList()
	if err != nil {
		return err
	}
	request := map[string]string{}
	for _, line := range header {
		name, value, _ := strings.Cut(line, "=")
		request[name] = value
	}
	reply, err := f.convert(request["command"], request["pathname"], pktline.NewPktlineReaderFromPktline(f.git, MaxPointer))
	if err != nil {
		return err
	}
	defer reply.Close()
	if err := f.git.WritePacketList([]string{"status=success"}); err != nil {
		return err
	}
	out := pktline.NewPktlineWriterFromPktline(f.git, pktline.MaxPacketLength)
	if _, err := io.Copy(out, reply); err != nil {
		return err
	}
	return errors.Join(out.Flush(), f.git.WriteFlush())
}

// pointerConflict is what a merge makes of two pointers. It is no content, and must stay to be seen.
var pointerConflict = regexp.MustCompile(`(?ms)^[<=]{7}.*^oid sha256:`)

// convert reads all of its input before it answers, as the protocol demands.
func (f filter) convert(command, path string, in io.Reader) (io.ReadCloser, error) {
	start, err := io.ReadAll(io.LimitReader(in, MaxPointer))
	if err != nil {
		return nil, err
	}
	p, isPointer := ParsePointer(start)
	whole, cleans := io.Reader(bytes.NewReader(start)), command == "clean"
	if len(start) == MaxPointer {
		whole = io.MultiReader(whole, in)
	}
	switch {
	case len(start) == 0, len(start) < MaxPointer && pointerConflict.Match(start), isPointer && (cleans || p.Size == 0):
		return io.NopCloser(whole), nil
	case isPointer && p.Size <= MaxFiltered && f.store.Has(p):
		return f.store.Open(p)
	case isPointer:
		return io.NopCloser(whole), f.recordMissing(path, p)
	}
	if p, err = f.store.Add(whole); err != nil {
		return nil, err
	} else if cleans {
		return io.NopCloser(strings.NewReader(p.String())), nil
	}
	return f.store.Open(p) // The file was committed without a pointer, and stays as it is.
}

func (f filter) recordMissing(path string, p Pointer) error {
	list, err := os.OpenFile(f.missing, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(list, "%s\x00%s\x00", path, p)
	return errors.Join(err, list.Close())
}
