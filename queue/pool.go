package queue

import (
	"slices"
	"sync"
)

// pool counts one replica's workers in a shared lane. A request for one is a channel, which is
// closed when it is granted.
type pool struct {
	picking sync.Mutex // It keeps a worker from going to a new job and to a spare one at once.

	mu       sync.Mutex
	free     int             // It is below zero while jobs go on that could not wait.
	idleRoom int             // how many more jobs may release their worker
	resuming []chan struct{} // the requests of jobs that have released their worker, which go first
	starting []chan struct{} // the requests for new jobs
	spares   []*spare        // the jobs that use free workers, oldest first
}

// update makes a change, and then grants the requests that free workers allow.
func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	for _, requests := range []*[]chan struct{}{&p.resuming, &p.starting} {
		for ; p.free > 0 && len(*requests) > 0; p.free-- {
			close((*requests)[0])
			*requests = (*requests)[1:]
		}
	}
}

func (p *pool) request(requests *[]chan struct{}) chan struct{} {
	granted := make(chan struct{})
	p.update(func() { *requests = append(*requests, granted) })
	return granted
}

// release frees the worker of a job that goes on, unless too many jobs are idle already.
func (p *pool) release() (ok bool) {
	p.update(func() {
		if ok = p.idleRoom > 0; ok {
			p.idleRoom--
			p.free++
		}
	})
	return ok
}

// regain gives an idle job a worker again, whether or not its request has been granted.
func (p *pool) regain(request chan struct{}) {
	p.update(func() {
		p.idleRoom++
		if at := slices.Index(p.resuming, request); at >= 0 {
			p.resuming = slices.Delete(p.resuming, at, at+1)
			p.free--
		}
	})
}
