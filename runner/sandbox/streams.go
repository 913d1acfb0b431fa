package sandbox

import (
	"context"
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
	ends    []*os.File // Sluice's
	copying sync.WaitGroup
}

// connect adds the command's standard input, output and error to files.
func (b *Box) connect(c Command, files *inherited) (*streams, error) {
	s := new(streams)
	for i, sink := range []io.Writer{nil, c.Stdout, c.Stderr} {
		if i == 2 && sameWriter(c.Stdout, c.Stderr) {
			files.add((*files)[len(*files)-1]) // one pipe keeps the order of lines
			break
		}
		r, w, err := os.Pipe()
		if err != nil {
			return s, err
		}
		if i == 0 {
			files.add(r)
			s.feed(w, c.Stdin)
		} else {
			files.add(w)
			s.drain(r, sink)
		}
		if b.sandbox.asRoot { // or the task could not open /dev/stderr
			if err := (*files)[len(*files)-1].Chown(b.uid, b.uid); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

func sameWriter(a, b io.Writer) bool {
	return reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) feed(pipe *os.File, source io.Reader) {
	s.ends = append(s.ends, pipe)
	go func() {
		if source != nil {
			_, _ = io.Copy(pipe, source) // the command need not read it all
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
		_ = pipe.Close() // if sink failed, the command sees a broken pipe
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
