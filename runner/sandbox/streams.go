package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// drainGrace bounds the wait for output that may never end or never be taken.
const drainGrace = 2 * time.Second

// streams copies a command's input and output through pipes, so that a task
// never holds one of Sluice's own files or its terminal.
type streams struct {
	ends    []*os.File // Sluice's ends of the pipes
	copying sync.WaitGroup
}

// connect adds the command's standard input, output and error to files.
func (sb *Sandbox) connect(c Command, files *extraFiles) (*streams, error) {
	s := new(streams)
	stdin, input, err := sb.pipe()
	if err != nil {
		return s, err
	}
	files.add(stdin)
	s.feed(input, c.Stdin)
	for _, sink := range []io.Writer{c.Stdout, c.Stderr} {
		output, stream, err := sb.pipe()
		if err != nil {
			return s, err
		}
		files.add(stream)
		s.drain(output, sink)
		if sameWriter(c.Stdout, c.Stderr) {
			files.add(stream) // One pipe keeps the order of the lines.
			break
		}
	}
	return s, nil
}

// pipe makes a pipe that the task's user owns. Otherwise the task could not open /dev/stderr.
func (sb *Sandbox) pipe() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil && sb.runtime.asRoot {
		if err = r.Chown(sb.uid, sb.uid); err != nil {
			err = errors.Join(err, r.Close(), w.Close())
		}
	}
	return r, w, err
}

func sameWriter(a, b io.Writer) bool {
	return reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) feed(pipe *os.File, source io.Reader) {
	s.ends = append(s.ends, pipe)
	go func() {
		if source != nil {
			_, _ = io.Copy(pipe, source) // The command need not read it all.
		}
		_ = pipe.Close()
	}()
}

func (s *streams) drain(pipe *os.File, sink io.Writer) {
	s.ends = append(s.ends, pipe)
	if sink == nil {
		sink = io.Discard
	}
	s.copying.Go(func() {
		_, _ = io.Copy(sink, pipe)
		_ = pipe.Close() // If sink has failed, the command sees a broken pipe.
	})
}

// finish waits for the rest of the output. Where a process can outlive its
// command and keep a pipe open, or once ctx has ended, it waits only briefly.
func (s *streams) finish(ctx context.Context, survivors bool) {
	drained := make(chan struct{})
	go func() {
		s.copying.Wait()
		close(drained)
	}()
	if !survivors {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
	select {
	case <-drained:
	case <-time.After(drainGrace):
	}
	for _, end := range s.ends {
		_ = end.Close()
	}
}
