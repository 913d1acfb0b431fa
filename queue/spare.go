package queue

import (
	"context"
	"slices"
)

// spare is a job that has a worker only for as long as no other job wants that.
type spare struct {
	wanted context.Context // ends when another job has taken its worker
	want   context.CancelFunc
	kept   bool // it has a worker of its own now
}

// hasRoom reports whether the worker that the caller holds is one that no spare job uses.
func (p *pool) hasRoom() (room bool) {
	p.update(func() { room = len(p.spares) <= p.free })
	return room
}

// overbooked reports whether the worker that the caller holds is one too many.
func (p *pool) overbooked() (over bool) {
	p.update(func() { over = p.free < 0 })
	return over
}

// lend lets a spare job use the worker that the caller holds.
func (p *pool) lend() *spare {
	s := &spare{}
	s.wanted, s.want = context.WithCancel(context.Background())
	p.update(func() { p.spares, p.free = append(p.spares, s), p.free+1 })
	return s
}

// reclaim tells the newest spare jobs whose workers have been taken.
func (p *pool) reclaim() {
	p.update(func() {
		for len(p.spares) > max(p.free, 0) {
			p.spares[len(p.spares)-1].want()
			p.spares = p.spares[:len(p.spares)-1]
		}
	})
}

// end frees what a job had. It takes nil for a job that was never spare.
func (p *pool) end(s *spare) {
	p.update(func() {
		if s == nil || s.kept {
			p.free++
		}
		p.spares = slices.DeleteFunc(p.spares, func(other *spare) bool { return other == s })
	})
}

// WhenWanted calls yield when another job has taken the worker of this spare one, which should then end soon.
// It never does for any other job.
func (j *Job) WhenWanted(yield func()) (stop func() bool) {
	if j.spare == nil {
		return func() bool { return false }
	}
	return context.AfterFunc(j.spare.wanted, yield)
}

// KeepWorker makes a spare job an ordinary one, unless its worker has been taken already.
func (j *Job) KeepWorker() {
	if p := j.pool; p != nil {
		p.picking.Lock()
		defer p.picking.Unlock()
		p.update(func() {
			if at := slices.Index(p.spares, j.spare); at >= 0 {
				p.spares, p.free, j.spare.kept = slices.Delete(p.spares, at, at+1), p.free-1, true
			}
		})
	}
}
