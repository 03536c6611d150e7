package game

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/status"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// The ids of a player's tasks. It has one of each at a time.
const (
	watchID = iota + 1
	viewID
	viewedID
	callID
	digID
	idCount
)

// A player is one session, and what it has measured.
type player struct {
	match *match
	index int

	mu sync.Mutex
	// sentAt is when each timed task was sent, by id, or zero if it is not running.
	sentAt [idCount]time.Time
	// welcomed is set once the server has let it in.
	welcomed bool
	// got is what has arrived since the play began, or before that since it joined.
	got        received
	lastUpdate time.Time
}

// received counts what has arrived.
type received struct {
	bytes, places, updates, positions int64
	longestGap                        time.Duration
}

func (r *received) add(other received) {
	r.bytes += other.bytes
	r.places += other.places
	r.updates += other.updates
	r.positions += other.positions
	r.longestGap = max(r.longestGap, other.longestGap)
}

func newPlayer(m *match, index int) *player { return &player{match: m, index: index} }

// run plays until the session ends. It calls joined once the player is in, and has its view.
func (p *player) run(ctx context.Context, joined func()) {
	m, began := p.match, time.Now()
	if m.View {
		p.begin(viewedID, began)
	}
	stream, err := m.Dial(ctx)
	if err != nil {
		m.abort(err)
		return
	}
	script := newScript(m.Activities, m.Seed, p.index)
	send(stream, &pb.SessionRequest{Hello: m.hello(p.index*m.Worlds/m.Players, fmt.Sprint("player-", p.index)), Tasks: script.opening()})

	var sender sync.WaitGroup
	defer sender.Wait()
	defer stream.Close()
	ended := make(chan struct{})
	defer close(ended)
	for welcomed := false; ; {
		s, err := receiveSummary(stream)
		if err != nil {
			m.lose(welcomed, err)
			return
		}
		if s.welcome && !welcomed {
			welcomed = true
			m.tally.time(joinLatency, time.Since(began))
			sender.Go(func() { p.act(stream, script, ended) })
		}
		if p.note(s) {
			joined()
		}
	}
}

func receiveSummary(stream Stream) (summary, error) {
	response, err := stream.Receive()
	if err != nil {
		return summary{}, err
	}
	return summarize(response)
}

// lose deals with the end of a session. One that was never let in shows that the game cannot be played.
func (m *match) lose(wasIn bool, err error) {
	switch {
	case m.isOver():
	case wasIn:
		m.tally.fail("a session ended", status.Convert(err).Message())
	default:
		m.abort(err)
	}
}

// act sends what the script has due, until the match is over or the session has ended.
func (p *player) act(stream Stream, script *script, ended <-chan struct{}) {
	began := time.Now()
	timer := time.NewTimer(script.nextDue())
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-p.match.over:
			send(stream, &pb.SessionRequest{Leave: true})
			return
		case <-ended:
			return
		}
		now := time.Now()
		tasks := script.due(now.Sub(began), p.isIn(), func(id int) bool { return p.begin(id, now) })
		if len(tasks) > 0 {
			send(stream, &pb.SessionRequest{Tasks: tasks})
		}
		timer.Reset(script.nextDue() - time.Since(began))
	}
}

// begin starts timing a task, unless one with its id is running.
func (p *player) begin(id int, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.sentAt[id].IsZero() {
		return false
	}
	p.sentAt[id] = now
	return true
}

var latencyOf = map[uint64]latency{viewedID: viewLatency, callID: callLatency, digID: digLatency}

// note counts a response, and reports whether the player has joined.
func (p *player) note(s summary) (joined bool) {
	now := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.welcomed = p.welcomed || s.welcome
	if s.updates > 0 {
		s.longestGap = now.Sub(p.lastUpdate)
		p.lastUpdate = now
	}
	p.got.add(s.received)
	for _, c := range s.completions {
		if c.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			p.match.tally.fail("a task failed with "+c.GetReason().String(), c.GetMessage())
		}
		kind, timed := latencyOf[c.GetId()]
		if !timed {
			continue
		}
		if c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED {
			p.match.tally.time(kind, now.Sub(p.sentAt[c.GetId()]))
		}
		p.sentAt[c.GetId()] = time.Time{}
	}
	return p.hasJoined()
}

func (p *player) isIn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hasJoined()
}

// hasJoined needs p.mu.
func (p *player) hasJoined() bool { return p.welcomed && p.sentAt[viewedID].IsZero() }

// beginMeasuring forgets what arrived while the players were joining.
func (p *player) beginMeasuring(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.got, p.lastUpdate = received{}, now
	if !p.hasJoined() {
		p.match.tally.fail("a player did not join in time", fmt.Sprint("the timeout is ", p.match.JoinTimeout))
	}
}

// finish returns what has arrived. So that a server that hangs does not look quick, the wait for
// an update and for each running task counts with its time so far.
func (p *player) finish(now time.Time) received {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, kind := range latencyOf {
		if !p.sentAt[id].IsZero() {
			p.match.tally.stillRunning(kind, now.Sub(p.sentAt[id]))
		}
	}
	p.got.add(received{longestGap: now.Sub(p.lastUpdate)})
	return p.got
}
