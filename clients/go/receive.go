package frametide

import (
	"time"

	"github.com/frametide/frametide/internal/connection"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func (s *Session) readLoop(link *connection.Link) {
	defer s.loops.Done()
	defer s.conn.Wait()
	err := s.conn.Run(link)
	if s.turns != nil {
		s.turns.finish()
	}
	s.end(sessionError(err))
	close(s.drained)
}

// dispatch never waits for the application, so a result arrives whatever else is
// left unread. Only a participant's does, once many responses wait for its turn to end.
func (s *Session) dispatch(response *pb.SessionResponse) {
	if s.turns != nil {
		s.turns.responses <- response
		return
	}
	s.logUnobserved(s.receive(response)...)
}

func (s *Session) logUnobserved(failures ...error) {
	for _, err := range failures {
		if err != nil {
			s.logger.Error("forgotten task failed", "error", err)
		}
	}
}

// receive hands out a response's events, and returns the failures of
// forgotten tasks.
func (s *Session) receive(response *pb.SessionResponse) (unobserved []error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receiveHeader(response)
	for _, event := range response.Events {
		err := s.receiveEvent(event, response.Sequence)
		if err != nil {
			unobserved = append(unobserved, err)
		}
	}
	s.offerAck()
	return unobserved
}

func (s *Session) receiveHeader(response *pb.SessionResponse) {
	if response.Now != nil {
		s.now = response.Now
		s.clock.Observe(response.Now, time.Now())
	}
	s.window.received = response.Sequence
}

// receiveEvent hands out an event of the response with this sequence. If that
// is the failure of a forgotten task, it returns it.
func (s *Session) receiveEvent(event *pb.TaskEvent, sequence uint64) (unobserved error) {
	switch kind := event.Kind.(type) {
	case *pb.TaskEvent_Completion:
		if kind.Completion.GetId() == 0 {
			return s.completeForgotten(kind.Completion)
		}
		s.complete(kind.Completion.GetId(), event)
	case *pb.TaskEvent_Progress:
		if h, name := s.route(kind.Progress.GetId()); h != nil {
			h.openFeeds().progress.pushLatest(delivery{event: event, name: name})
			if h.view.is(kind.Progress.GetId()) {
				h.view.report(decodeProgress(event, name))
			}
		}
	case *pb.TaskEvent_Changes:
		if h, name := s.route(kind.Changes.GetId()); h != nil && h.openFeeds().join(kind.Changes) {
			h.feeds.changes.push(delivery{event: event, name: name}, s.backlogBytes)
		}
	case *pb.TaskEvent_Signals:
		s.receiveSignals(event, kind.Signals)
	case *pb.TaskEvent_Call:
		if h := s.roots[kind.Call.GetId()]; h != nil && h.service != nil {
			h.service.receive(kind.Call)
		}
	case *pb.TaskEvent_Chunk:
		s.window.lastBulk = sequence
		s.receiveChunk(event, kind, sequence)
	case *pb.TaskEvent_AssetData:
		s.window.lastBulk = sequence
		s.receiveAsset(event, sequence)
	}
	return nil
}

func (s *Session) receiveChunk(event *pb.TaskEvent, kind *pb.TaskEvent_Chunk, sequence uint64) {
	h, name := s.route(kind.Chunk.GetId())
	if h == nil {
		return
	}
	f := h.openFeeds()
	switch kind.Chunk = f.assemble(kind.Chunk); {
	case kind.Chunk == nil:
	case h.view.is(kind.Chunk.Id):
		h.view.receive(kind.Chunk)
	default:
		f.chunks.push(delivery{event: event, name: name, sequence: sequence}, s.bulkLimit(&f.chunks))
	}
}

func (s *Session) receiveAsset(event *pb.TaskEvent, sequence uint64) {
	id := event.GetAssetData().GetId()
	h, name := s.route(id)
	if h == nil {
		return
	}
	d := delivery{event: event, name: name, path: h.path, sequence: sequence}
	if p := s.parts[id]; p != nil {
		d.path = p.path
	}
	f := &h.openFeeds().assets
	f.push(d, s.bulkLimit(f))
}

func (s *Session) complete(id uint64, event *pb.TaskEvent) {
	if h := s.roots[id]; h != nil {
		s.finish(h, event, nil)
		return
	}
	p := s.parts[id]
	if p == nil || !p.root.keep {
		return
	}
	f := p.root.openFeeds()
	delete(f.pieces, id) // in a repeat, the next round has the same id
	if p.index >= 0 {
		f.each.push(delivery{event: event, index: p.index}, s.backlogBytes)
	}
	if p.view {
		p.root.view.end(taskError(event.GetCompletion(), p.root.ctxErr))
	}
}

// completeForgotten returns the failure of a forgotten task, if that is worth a log.
func (s *Session) completeForgotten(c *pb.Completion) error {
	err := taskError(c, nil)
	endedByClose := s.err != nil && c.GetReason() == pb.Reason_REASON_OWNER_LEFT
	if err == nil || endedByClose || followedTooLate(c) {
		return nil
	}
	mended := s.mendReply(c)
	if mended {
		return nil
	}
	return err
}

// route returns the handle that gets the deliveries of a task, and the task's
// name; or nil if nobody can read them.
func (s *Session) route(id uint64) (*Handle, string) {
	if h := s.roots[id]; h != nil && h.keep {
		return h, h.name
	}
	if p := s.parts[id]; p != nil && p.root.keep {
		return p.root, p.name
	}
	return nil, ""
}

// finish ends a task with its completion, or else with err.
func (s *Session) finish(h *Handle, completion *pb.TaskEvent, err error) {
	delete(s.roots, h.id)
	for _, p := range h.parts {
		delete(s.parts, p.id)
	}
	s.unbind(h)
	h.ended, h.completion, h.err = true, completion, err
	h.done.broadcast()
	if h.feeds != nil {
		h.feeds.wake()
	}
	if h.view != nil {
		h.view.end(h.result().Err)
	}
	if h.releaseScale != nil {
		h.releaseScale(time.Now())
	}
	if h.steps {
		s.activity.AddSteps(-1)
	}
	if h.service != nil {
		h.service.end(h.result().Err)
		s.activity.AddServes(-1)
	}
}
