package frametide

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxLeaveWait bounds how long Close waits for the server to take a session's last request.
const maxLeaveWait = 5 * time.Second

// Close ends the session at once, whatever its grace: the kernel cancels its tasks,
// and all that is pending fails with [ErrClosed]. What was started before still
// reaches the kernel first. Close waits up to 5 seconds for that, a resume
// included, and logs a warning if it gives up. It may be called more than once,
// and always returns nil.
//
// A participant of a [Lockstep] world leaves in its turn.
func (s *Session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), maxLeaveWait)
	defer cancel()
	if s.conn.IsOld() && s.turns == nil {
		_ = s.Sync(ctx) // The server would ignore a leave. If this fails, there is nothing left to try.
	} else {
		s.leave()
		select {
		case <-s.drained:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		s.logger.Warn("closed without an answer from the server, so the last tasks may not have reached it", "waited", maxLeaveWait)
	}
	s.end(closedError())
	s.loops.Wait()
	return nil
}

// leave queues the session's last request, unless it has ended or done so already.
func (s *Session) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := &pb.SessionRequest{Leave: true}
	switch {
	case s.err != nil:
	case s.turns != nil:
		s.conclude(last)
		s.turns.leave()
	default:
		s.outbox.seal(last, s.limits.batchBytes())
		s.conn.Wake()
		s.fail(closedError())
	}
}

func closedError() error { return &SessionError{Reason: ErrClosed, Code: codes.Canceled} }

// end disconnects, and fails all that is pending unless the session has ended already.
func (s *Session) end(err error) {
	defer s.conn.Close() // After the cause is set, so that the end of the stream does not give another.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		if s.turns.isLeaving() {
			err = closedError() // The stream has ended because Close asked for that.
		} else if s.turns != nil {
			s.turns.leave()
		}
		s.fail(err)
	}
	s.outbox.take()
}

// fail ends the session for its users, but leaves what is queued to be sent. The caller holds s.mu.
func (s *Session) fail(err error) {
	s.err = err
	for _, h := range s.roots {
		s.finish(h, nil, err)
	}
	s.outbox.room.broadcast()
	s.changed.broadcast()
	close(s.done)
}
