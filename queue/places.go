package queue

import (
	"slices"
	"sync"
)

// places counts one replica's places in a shared lane. A request for one is a channel, which is
// closed when it is granted.
type places struct {
	mu        sync.Mutex
	free      int // below zero while jobs go on that could not wait
	roomAside int
	first     []chan struct{} // the requests of jobs that have stepped aside
	next      []chan struct{} // those for new jobs
}

func (p *places) take() chan struct{} { return p.request(&p.next) }

func (p *places) takeFirst() chan struct{} { return p.request(&p.first) }

func (p *places) request(line *[]chan struct{}) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	granted := make(chan struct{})
	*line = append(*line, granted)
	p.grant()
	return granted
}

func (p *places) give() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free++
	p.grant()
}

func (p *places) grant() {
	for _, line := range []*[]chan struct{}{&p.first, &p.next} {
		for ; p.free > 0 && len(*line) > 0; p.free-- {
			close((*line)[0])
			*line = (*line)[1:]
		}
	}
}

// stepAside gives a place back, if there is room for its job to wait.
func (p *places) stepAside() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.roomAside == 0 {
		return false
	}
	p.roomAside--
	p.free++
	p.grant()
	return true
}

// stepBack gives a job its place again, whether or not its request has been granted.
func (p *places) stepBack(request chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roomAside++
	if at := slices.Index(p.first, request); at >= 0 {
		p.first = slices.Delete(p.first, at, at+1)
		p.free--
	}
}
