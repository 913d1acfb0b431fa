package git

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Object is a blob, tree, commit or tag.
type Object struct {
	SHA, Type string
	Data      []byte
}

// Entry is one name in a tree.
type Entry struct{ Mode, Name, SHA string }

// Signature says who made a commit, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit is a node of the commit graph. There is one value for each SHA, so pointers compare.
type Commit struct {
	SHA, Tree, Message string
	Author, Committer  Signature
	Parents            []*Commit
	RawMessage         string // with the newlines at its end
	Seal

	generation int // greater than that of every ancestor
}

var (
	objectID      = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)
	signatureLine = regexp.MustCompile(`^(.*?) ?<(.*)> (\d+) `)
)

func (r *Repo) startReader() error {
	r.reader = r.command("cat-file", "--batch-command")
	// In a group of its own, it outlives the terminal's Ctrl-C and ends when its input does.
	r.reader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	answers, err := r.reader.StdoutPipe()
	if err != nil {
		return err
	}
	if r.ask, err = r.reader.StdinPipe(); err != nil {
		return err
	}
	r.answers = bufio.NewReader(answers)
	return r.reader.Start()
}

// Object returns the object with this id, or nil.
func (r *Repo) Object(sha string) *Object {
	if !objectID.MatchString(sha) {
		return nil
	}
	return r.read(sha)
}

// At returns the blob or tree at a path of a commit, or nil. The empty path is the root, and a nil
// commit has no files.
func (r *Repo) At(c *Commit, path string) *Object {
	// Git would end the reader over a relative path, and a control character would end the question.
	if c == nil || strings.ContainsAny(path, "\r\n\x00") || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../") {
		return nil
	}
	return r.read(c.SHA + ":" + path)
}

// describe gives the reader a command, and reads the line with which it answers.
func (r *Repo) describe(command, name string) (object Object, size int, found bool) {
	fmt.Fprintln(r.ask, command, name)
	header, _ := r.answers.ReadString('\n')
	_, err := fmt.Sscanf(header, "%s %s %d\n", &object.SHA, &object.Type, &size)
	return object, size, err == nil
}

func (r *Repo) read(name string) *Object {
	object, size, found := r.describe("contents", name)
	if !found {
		return nil
	}
	data := make([]byte, size+len("\n"))
	if _, err := io.ReadFull(r.answers, data); err != nil {
		return nil
	}
	object.Data = data[:size]
	return &object
}

// Entries lists a tree.
func (o *Object) Entries() []Entry {
	const shaBytes = 20
	var entries []Entry
	for rest := o.Data; len(rest) > 0; rest = rest[shaBytes:] {
		var head []byte
		head, rest, _ = bytes.Cut(rest, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		entries = append(entries, Entry{Mode: mode, Name: name, SHA: hex.EncodeToString(rest[:shaBytes])})
	}
	return entries
}

// Resolve finds the commit that a branch, tag, ref or (shortened) SHA names, or nil.
func (r *Repo) Resolve(name string) *Commit {
	for _, prefix := range []string{"", "refs/", Heads, Tags} {
		if sha, ok := r.refs[prefix+name]; ok {
			return r.Commit(sha)
		}
	}
	return r.Commit(name)
}

// Commit returns the commit that an object id names, through any tags, or nil.
func (r *Repo) Commit(sha string) *Commit {
	if c, ok := r.commits[sha]; ok {
		return c
	}
	if sha == Zero {
		return nil
	}
	object := r.Object(sha)
	switch {
	case object == nil:
		return nil
	case object.Type == "tag":
		target, _, _ := strings.Cut(strings.TrimPrefix(string(object.Data), "object "), "\n")
		return r.Commit(target)
	case object.Type != "commit":
		return nil
	}
	if r.commits[object.SHA] == nil {
		r.commits[object.SHA] = r.parseCommit(object)
	}
	return r.commits[object.SHA]
}

func (r *Repo) parseCommit(object *Object) *Commit {
	header, message, _ := strings.Cut(string(object.Data), "\n\n")
	c := &Commit{SHA: object.SHA, Message: strings.TrimRight(message, "\n"), RawMessage: message, Seal: parseSeal(header, message)}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = value
		case "author":
			c.Author = parseSignature(value)
		case "committer":
			c.Committer = parseSignature(value)
		case "parent":
			// A copy of a shallow repository lacks its oldest commits' parents.
			if parent := r.Commit(value); parent != nil {
				c.Parents = append(c.Parents, parent)
				c.generation = max(c.generation, parent.generation+1)
			}
		}
	}
	return c
}

func parseSignature(line string) Signature {
	match := signatureLine.FindStringSubmatch(line)
	if match == nil {
		return Signature{}
	}
	seconds, _ := strconv.ParseInt(match[3], 10, 64)
	return Signature{Name: match[1], Email: match[2], When: time.Unix(seconds, 0).UTC()}
}
