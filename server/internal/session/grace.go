package session

import (
	"sync"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
)

// grace keeps a session while its client is away, and decides which connection is the session's.
type grace struct {
	table     *Resumable
	number    uint64
	session   *streamSession
	holder    access.Holder
	length    time.Duration
	leaveSeat func()

	mu sync.Mutex
	// current is nil, and expiry is not, while the client is away.
	current *connection
	expiry  *time.Timer
	// The resume tokens of the generations from oldest to newest are good.
	oldest, newest uint64
}

// graceFor returns the grace that a Hello is granted.
func (h Host) graceFor(hello *pb.Hello) (time.Duration, error) {
	asked := hello.GetGrace()
	if asked != nil && (!asked.IsValid() || asked.AsDuration() < 0) {
		return 0, ending.BadRequest.Errorf("hello.grace must be a valid duration, and not negative")
	}
	return min(asked.AsDuration(), h.Env.Limits.Grace), nil
}

// outlives is told of a connection that has ended, and reports whether the session goes on without it.
func (g *grace) outlives(c *connection, final error) bool {
	s := g.session
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.current != c {
		return true
	}
	if !ending.IsLoss(final) || s.ctx.Err() != nil {
		s.stop(final) // Under the lock, or a resume could be welcomed to a session that is ending.
		return false
	}
	identityOf(c.ctx).away = g.length
	g.current = nil
	s.member.SetAway(true)
	s.host.Env.Metrics.AwaySessions.Inc()
	var expiry *time.Timer
	expiry = time.AfterFunc(g.length, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.expiry == expiry {
			s.stop(ending.GraceOver(g.length))
		}
	})
	g.expiry = expiry
	c.writer.detach()
	return true
}

// stopWaiting reports whether the client was away. The caller holds mu.
func (g *grace) stopWaiting() (wasAway bool) {
	if g.expiry == nil {
		return false
	}
	g.expiry.Stop()
	g.expiry = nil
	g.session.host.Env.Metrics.AwaySessions.Dec()
	return true
}

// attach makes c the session's connection, unless the session is ending.
func (g *grace) attach(c *connection, generation, received uint64) (attached bool, _ error) {
	s := g.session
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.ctx.Err() != nil {
		return false, nil
	}
	if generation < g.oldest {
		return false, ending.ResumeFailed.Errorf("the resume token is spent; each Welcome has a new one")
	}
	w, err := s.outbox.rewind(received)
	if err != nil {
		return false, err
	}
	if g.current != nil {
		g.current.end(errSuperseded)
	}
	g.stopWaiting()
	g.current, g.oldest, g.newest = c, generation, g.newest+1
	c.session, c.writer = s, w
	c.generation.Store(g.newest)
	s.member.SetAway(false)
	return true, nil
}

func (g *grace) spendBefore(generation uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.oldest = max(g.oldest, generation)
}

// close is for a session that has ended, or has failed to join. It does nothing if g is nil.
func (g *grace) close(lastSequence uint64) {
	if g == nil {
		return
	}
	defer g.leaveSeat()
	s := g.session
	if s.member == nil {
		g.table.remove(g.number, nil)
		return
	}
	ended := &record{
		holder: g.holder, final: finalOf(s.ctx), world: s.seat.World.Name(), owner: s.member.ID(), requests: s.intake.count(), lastSequence: lastSequence,
	}
	g.table.remove(g.number, ended)
	g.mu.Lock()
	defer g.mu.Unlock()
	if wasAway := g.stopWaiting(); wasAway {
		s.host.Env.Logger.Info("session ended while its client was away",
			"world", ended.world, "owner", ended.owner, "client", s.hello.GetClientName(), "cause", ended.cause())
	}
}
