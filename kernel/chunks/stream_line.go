package chunks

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
