package queue_test

import (
	"testing"
	"time"

	"sluice/queue"
)

const spareLane = queue.Lane("spare")

func (s shared) addSpare(id string) {
	s.commit(queue.Change{Jobs: []queue.NewJob{{ID: id, Lane: spareLane}}})
}

func TestASpareJobWaitsForAllOthersAndYieldsToANewOne(t *testing.T) {
	s := newShared(t)
	s.addSpare("a/ahead")
	s.add("a/1", "a/2")
	s.addReplica()
	s.next("a/1").end()
	s.next("a/2").end()
	spare, wanted := s.next("a/ahead"), make(chan bool, 1)
	spare.WhenWanted(func() { wanted <- true })
	s.addSpare("a/next")
	s.add("b/1")
	other := s.next("b/1") // it does not wait for the spare job to end
	receive(t, wanted)
	spare.end()
	other.end()
	s.next("a/next")
}

func TestASpareJobThatKeepsItsWorkerIsAnOrdinaryOne(t *testing.T) {
	s := newShared(t)
	s.addSpare("a/ahead")
	s.addReplica()
	kept := s.next("a/ahead")
	kept.WhenWanted(func() { t.Error("it was asked to yield") })
	kept.KeepWorker()
	s.addWithDelay("b/1", 200*time.Millisecond)
	equal(t, receive(t, s.messages), "b/1 waits")
	equal(t, len(s.started), 0)
	kept.end()
	s.next("b/1")
}
