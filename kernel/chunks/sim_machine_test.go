package chunks_test

import (
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"
)

// The simulator's machine: its clock, workers and disk, and its restarts. For a seed to replay,
// only one goroutine at a time may do anything that another can see.

// holdWorkers lets the workers and the readers run only when the simulator says, one slice at a time.
func (s *sim) holdWorkers() {
	if s.racing {
		return
	}
	s.turnstiles = []*gate{s.newGate(), s.newGate()}
	s.machine.holdWorkers(s.turnstiles[0].pass)
	s.machine.holdReaders(s.turnstiles[1].pass)
}

func (s *sim) runWorkers(rounds int) {
	for ran := true; ran && rounds > 0; rounds-- {
		ran = false
		for _, turnstile := range s.turnstiles {
			synctest.Wait()
			ran = turnstile.admit() || ran
		}
	}
	if !s.racing {
		synctest.Wait()
	}
}

func (s *sim) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (s *sim) frame() {
	const all = 1 << 20
	rounds, periods := all, uint64(1)
	if !s.calm {
		rounds = oneOf(s.timing, 0, 1, 20, all, all, all)
		if s.rand.IntN(30) == 0 { // The process stalls.
			periods += s.rand.Uint64N(40)
		}
	}
	s.runWorkers(rounds)
	if s.timing.IntN(4) > 0 {
		s.sleep(time.Second / 60)
	}
	if s.timing.IntN(4) == 0 { // A loop may tend its drivers at any time, which must change no event.
		s.world.Tend()
		s.runWorkers(0) // It may have begun a commit.
	}
	if s.racing {
		s.admitAll()
	}
	s.checkFrame(periods)
	if !s.racing {
		synctest.Wait()
		s.admitAll()
	}
}

func (s *sim) admitAll() {
	for _, p := range s.players {
		p.admit()
	}
}

// slow is a disk that answers after a delay on the fake clock.
func (s *sim) slow(answer error) func() error {
	delay := time.Duration(s.timing.IntN(40)) * time.Millisecond
	return func() error {
		// Two that woke at the same instant would race.
		time.Sleep(delay + time.Duration(s.delays.Add(1)))
		return answer
	}
}

// once returns a function that calls f the first time only, and holds up no other caller.
func once(f func() error) func() error {
	var called atomic.Bool
	return func() error {
		if called.Swap(true) {
			return nil
		}
		return f()
	}
}

// disturb changes how slow the disk is, and whether it works.
func (s *sim) disturb() {
	switch n := s.timing.IntN(40); {
	case n < 8:
		if busy := s.slow(nil); s.turnstiles == nil {
			s.machine.holdWorkers(once(busy))
		}
	case n < 10:
		s.disk.beforeReads(s.slow(nil))
	case n < 18:
		s.disk.beforeReads(nil)
	case n < 21:
		s.disk.beforeCommits(s.slow(nil))
	case n < 28:
		s.disk.beforeCommits(nil)
	case n == 28 && s.faults:
		s.disk.beforeCommits(oneOf(s.timing, broken, s.slow(errDisk), s.slow(errUnsure)))
	// A manual world's workers run ahead, so which read failed would not replay.
	case n == 29 && s.faults && (!s.manual || s.racing) && s.timing.IntN(4) == 0:
		s.disk.beforeReads(oneOf(s.timing, broken, s.slow(errDisk)))
	}
}

// reboot closes the world and opens it again. In a crash nothing more is saved, though a commit
// that is under way may land.
func (s *sim) reboot() {
	if s.faults && s.rand.IntN(2) == 0 {
		s.disk.beforeCommits(broken)
	}
	everyone := s.everyone()
	for _, p := range everyone {
		p.stalled = false
	}
	closed := s.world.Now()
	s.world.Close()
	for _, p := range everyone {
		s.checkGone(p)
	}
	want(s.fixture, "bytes reserved in a closed world", s.memory.reserved(), 0)
	err := s.close()
	if err == nil {
		want(s.fixture, "the revision on disk after a clean close", s.disk.saved(), s.driver.Revision())
	} else if !s.faults {
		s.Fatal(err)
	}
	s.verify()
	s.remember()
	s.keep()

	s.edits = slices.DeleteFunc(s.edits, func(e *task) bool { return e.end.Revision > s.disk.saved() })
	s.clients = nil
	s.disk.beforeCommits(nil)
	s.open()
	want(s.fixture, "the revision after a restart", s.driver.Revision(), s.disk.saved())
	s.begin()
	s.checkReopened(closed, err == nil)
}
