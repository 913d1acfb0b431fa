package sandbox

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// insideHost is where a command in an image finds the host's programs, since the image may have files at their paths.
	insideHost = insideRoot + "/host"
	// insideLibraries holds the host's libraries for the supervisor.
	insideLibraries = insideRoot + "/lib"
)

// HostCommand returns the command that starts a host's program inside. The program and its arguments are as
// [ProgramMounts] has them, and the Spec has those mounts as its Programs. If an image can't run it, the error is
// an [ImageError].
//
// In an image, a script for Node gets the host's, since the image's is the project's and may be of any age. Any other
// script gets the image's interpreter.
func (sb *Sandbox) HostCommand(ctx context.Context, command []string) ([]string, error) {
	if sb.spec.Image == nil {
		return command, nil
	}
	switch words := firstLine(command[0]); {
	case isNode(words) && sb.runtime.node == "":
		return nil, fmt.Errorf("node: %w", ErrNotFound)
	case isNode(words):
		command = append([]string{sb.runtime.node}, command...)
	case len(words) > 0:
		if err := sb.spec.Image.Require("`"+filepath.Base(command[0])+"`", words[0]); err != nil {
			return nil, err
		}
	}
	inside := slices.Clone(command)
	for n, word := range command {
		if target, err := realPath(word); err == nil && (n == 0 || slices.Contains(sb.spec.Programs, filepath.Clean(word))) {
			inside[n] = insideHost + target
		}
	}
	if err := sb.checkLibraries(ctx, command[0], inside[0]); err != nil {
		return nil, err
	}
	return inside, sb.checkLibraries(ctx, sb.runtime.self, insideSelf)
}

// programsInImage lists the host's files that [Sandbox.HostCommand] may need.
func (sb *Sandbox) programsInImage() []string {
	if len(sb.spec.Programs) == 0 || sb.runtime.node == "" {
		return sb.spec.Programs
	}
	return slices.Concat(sb.spec.Programs, withInstallation(sb.runtime.node))
}

const libraryRemedy = "Name an image with a recent glibc and libstdc++, such as one built on Debian or Ubuntu"

// loaderComplaint matches what glibc says when a program can't start.
var loaderComplaint = regexp.MustCompile("error while loading shared libraries: [^:\\s`]+|GLIBC(XX)?_[\\d.]+' not found")

// Blame makes an [ImageError] of the failure of a host's program that has started another, for which the image lacks a
// library. The image and the error may be nil.
func (i *Image) Blame(err error) error {
	if i == nil || err == nil || errors.As(err, new(*DaemonError)) || !loaderComplaint.MatchString(err.Error()) {
		return err
	}
	return ImageError(fmt.Sprintf("the agent does not run with the image's libraries: `%s`. %s, or install that library in it",
		loaderComplaint.FindString(err.Error()), libraryRemedy))
}

// missingLibrary matches what loaders say of a library, or a version of one, that they can't find.
var missingLibrary = regexp.MustCompile(`(?m)^.*(not found|No such file).*$`)

// checkLibraries asks the image's loader whether it has all that a program of the host's is linked to.
func (sb *Sandbox) checkLibraries(ctx context.Context, host, inside string) error {
	key := [2]string{sb.spec.Image.Root, host}
	if _, known := sb.runtime.runsInImage.Load(key); known {
		return nil
	}
	name, loader := filepath.Base(host), loaderOf(host)
	if loader == "" {
		return nil
	} else if sb.spec.Image.find(loader) == "" {
		return ImageError(fmt.Sprintf("the server's `%s` needs `%s`, which the image lacks, as Alpine and others with musl do. %s", name, loader, libraryRemedy))
	}
	var said limitedBuffer
	err := sb.Run(ctx, Command{Args: []string{loader, "--list", inside}, Stdout: &said, Stderr: &said, Quick: true})
	if line := missingLibrary.Find(said.kept); line != nil {
		lack := strings.NewReplacer(inside+": ", "", insideHost, "", "`", "'").Replace(strings.TrimSpace(string(line)))
		return ImageError(fmt.Sprintf("the server's `%s` does not run with the image's libraries: `%s`. %s, or install that library in it", name, lack, libraryRemedy))
	} else if _, exited := errors.AsType[*ExitError](err); exited || errors.Is(err, ErrNotFound) {
		return ImageError(fmt.Sprintf("the image's `%s` can't load the server's `%s`. %s", loader, name, libraryRemedy))
	} else if err == nil {
		sb.runtime.runsInImage.Store(key, true)
	}
	return err
}

// limitedBuffer keeps the start of what an image's program prints.
type limitedBuffer struct{ kept []byte }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), 8<<10-len(b.kept))]...)
	return len(p), nil
}

// loaderOf returns the path of the loader that a program of the host's names. A static program and a script have none.
func loaderOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			path, _ := io.ReadAll(segment.Open())
			return string(bytes.TrimRight(path, "\x00"))
		}
	}
	return ""
}

var listedLibrary = regexp.MustCompile(`=> (/.*) \(0x`)

// Libraries lists the files that the host loads to run a program, the loader first. A static program has none.
func Libraries(program string) ([]string, error) {
	loader := loaderOf(program)
	if loader == "" {
		return nil, nil
	}
	listed, err := exec.Command(loader, "--list", program).Output()
	if err != nil {
		return nil, fmt.Errorf("list the libraries of %s: %w", program, err)
	}
	files := []string{loader}
	for _, match := range listedLibrary.FindAllStringSubmatch(string(listed), -1) {
		files = append(files, match[1])
	}
	return files, nil
}

// supervisorInImage returns the command that starts the supervisor with the host's libraries. With the image's, its
// code would run before the supervisor has given up its rights.
func (a *bwrapArgs) supervisorInImage(rt *Runtime) []string {
	libraries, err := rt.ownLibraries()
	if a.err = errors.Join(a.err, err); len(libraries) == 0 {
		return []string{insideSelf}
	}
	a.add("--dir", insideLibraries)
	for _, library := range libraries {
		a.bind(library, filepath.Join(insideLibraries, filepath.Base(library)))
	}
	return []string{filepath.Join(insideLibraries, filepath.Base(libraries[0])), "--library-path", insideLibraries, insideSelf}
}
