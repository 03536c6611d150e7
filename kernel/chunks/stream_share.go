package chunks

// Items are requested this far ahead of their delivery. It keeps the workers busy between
// two frames, and bounds what a slow client holds on to.
const (
	streamAhead = 512
	ownerAhead  = 4 * streamAhead
	// aheadPerWorker is the work in flight, in all worlds, at which the engine is congested.
	aheadPerWorker = ownerAhead
	// congestedAhead is what a stream then starts with.
	congestedAhead = 32
)

// hasRoomAhead reports whether the stream may request another run. In a congested engine it must earn
// its room by deliveries, as in TCP's slow start. So the streams that the workers are serving keep them
// busy, and the thousands that wait hold little.
func (s *stream) hasRoomAhead() bool {
	requested, most := s.ahead.len(), streamAhead
	if s.driver.congested {
		most = min(most, congestedAhead+2*s.delivered)
	}
	return requested == 0 || requested < most && s.owner.streams.ahead < ownerAhead
}

// mostSharedChunks is the largest shape that never waits in line. It takes a worker a few milliseconds.
const mostSharedChunks = 512

// chooseQueue puts the work for the target in the workers' line, if it is most of a large shape. A player
// waits for all of that, behind a loading screen, so such streams are best served one player after another.
// Walking, edits and small loads do not wait for them. Neither does a manual world, whose steps would.
func (s *stream) chooseQueue() {
	s.queues.Compute = s.shared
	if s.driver.config.Manual || s.target.Bounds().Count() <= mostSharedChunks || 2*s.plan.MostMissing(s.target) <= s.target.Count() {
		return
	}
	if s.inLine == nil {
		s.inLine = s.owner.queueInLine().NewQueue()
	}
	s.queues.Compute = s.inLine
}
