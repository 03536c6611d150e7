package world

import (
	"time"

	"github.com/frametide/frametide/server/internal/capacity"
)

// stepper keeps a manual world responsive. Such a world runs a step to its end without returning to
// its loop, and waits where a real-time world would pause an owner or go on without a driver.
type stepper struct {
	world  *World
	runner capacity.Runner
	// frames counts those of steps, for flushing now and then.
	frames int
	// lastFrame is the world's frame after the last submit.
	lastFrame uint64
	// trimAt is when the kernel is next to give back its spare memory, or zero if it has had no request since.
	trimAt    time.Time
	trimTimer *time.Timer
}

// trimAfter is how long a manual world keeps the memory of a peak. The kernel's own trimming goes by
// the world's time, which may stand still for good.
const trimAfter = 5 * time.Second

func (s *stepper) trimAlarm() <-chan time.Time {
	if s.trimAt.IsZero() {
		return nil
	}
	return s.trimTimer.C
}

// trimIfDue is called whenever the loop wakes, perhaps for a request.
func (s *stepper) trimIfDue(now time.Time, requested bool) {
	if !s.trimAt.IsZero() && !now.Before(s.trimAt) {
		s.trimAt = time.Time{}
		s.world.kernel.Trim()
	}
	if requested && s.trimAt.IsZero() {
		s.trimAt, s.trimTimer = now.Add(trimAfter), time.NewTimer(trimAfter)
	}
}

// betweenFrames is called between the frames of a step.
func (s *stepper) betweenFrames() {
	// Often enough for a long step to stream, and seldom enough for responses to be full.
	const flushEvery = 1024
	w := s.world
	s.frames++
	if s.frames%flushEvery == 0 {
		w.flush()
	}
	select {
	case call := <-w.mailbox.calls:
		call()
		w.flush()
	default:
	}
	select {
	case peek := <-w.mailbox.peeks:
		peek()
	default:
	}
	s.runner.Yield(w.mailbox.ctx)
	s.awaitReaders()
}

// afterSubmit does the same between tasks. The kernel calls betweenFrames only within a step, and
// one request can hold thousands of steps of one frame each.
func (s *stepper) afterSubmit() {
	if frame := s.world.kernel.Now().Frame; frame != s.lastFrame {
		s.lastFrame = frame
		s.betweenFrames()
	} else {
		s.awaitReadersIfFull()
	}
}

func (s *stepper) awaitReadersIfFull() {
	if s.world.members.anyFull() {
		s.awaitReaders()
	}
}

// awaitReaders holds the world between frames while an output is full. Pausing its owner would
// change what happens, and a manual world is deterministic.
func (s *stepper) awaitReaders() {
	w := s.world
	// Look before waiting: an earlier wait may have taken the wake-up already.
	w.members.resume()
	for w.members.anyFull() && w.Err() == nil {
		w.flush() // Other owners need not wait for what has happened.
		s.waitBetweenFrames()
	}
	s.closeIfStopped()
}

// waitBetweenFrames waits for one wake-up or call, and does what the loop would for it.
func (s *stepper) waitBetweenFrames() {
	w := s.world
	s.wait(w.mailbox.wakes, w.mailbox.calls)
	w.kernel.Tend()
	w.members.resume()
}

// closeIfStopped ends a step early, by making its owner leave.
func (s *stepper) closeIfStopped() {
	if s.world.Err() != nil {
		s.world.close()
	}
}

// awaitRoom holds the world in the middle of a frame or a cascade, either of which can emit more
// than any output holds.
func (s *stepper) awaitRoom(m *Member) {
	for m.state == present && s.world.Err() == nil && m.output.IsOverfull() {
		s.wait(s.world.mailbox.wakes, nil)
	}
}

// awaitDriver is the kernel's Config.Await.
func (s *stepper) awaitDriver(ready <-chan struct{}) bool {
	for s.world.Err() == nil {
		if s.wait(ready, nil) {
			return true
		}
	}
	return false
}

// wait gives up the world's lane until it has received from signal, run one call or peek, or been
// told to stop.
func (s *stepper) wait(signal <-chan struct{}, calls <-chan func()) (signalled bool) {
	select {
	case <-signal:
		return true
	default:
	}
	mailbox := s.world.mailbox
	var call func()
	s.runner.Rest()
	select {
	case <-signal:
		signalled = true
	case call = <-calls:
	case call = <-mailbox.peeks:
	case <-mailbox.ctx.Done():
	}
	s.runner.Begin(mailbox.ctx)
	if call != nil {
		call()
	}
	return signalled
}
