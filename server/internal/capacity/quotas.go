package capacity

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/limits"
)

// Player says whose quotas a call uses, in words that an error can quote. Sessions with equal Players
// share their quotas.
type Player string

// Admin stands for every admin. They have no quotas.
const Admin Player = ""

// usage is what one player has of each quota, in all worlds.
type usage struct {
	player Player
	counts [limits.QuotaCount]atomic.Int64
	// memoryBytes is what the player's accounts hold, and what it has left in worlds' memory.
	memoryBytes atomic.Int64
	// users counts the shares, sessions and worlds that keep it in the table, under the table's lock.
	users int
}

// Quotas holds each player to its quotas, across its sessions and worlds. Any goroutine may call it.
//
// Its table has a player while that has a session, a world, or a share of a world. The server's limits
// bound the first two, and mostIdleShares the shares that have no session.
type Quotas struct {
	limits   limits.Quotas
	memory   *Memory
	refusals [limits.QuotaCount]atomic.Uint64

	// mu is taken before any Group's.
	mu      sync.Mutex
	players map[Player]*usage
	// idle has the shares without an open account, longest idle first.
	idle list.List[share]
}

// mostIdleShares keeps the shares of players who have left to about 16 MiB.
const mostIdleShares = 32_768

// newQuotas makes a table without players.
func newQuotas(inForce limits.Quotas, memory *Memory) *Quotas {
	return &Quotas{limits: inForce, memory: memory, players: map[Player]*usage{}}
}

// retain finds or makes a player's entry. The caller holds mu.
func (q *Quotas) retain(player Player) *usage {
	u := q.players[player]
	if u == nil {
		u = &usage{player: player}
		q.players[player] = u
	}
	u.users++
	return u
}

// release undoes a retain. The caller holds mu.
func (q *Quotas) release(u *usage) {
	u.users--
	if u.users == 0 {
		delete(q.players, u.player)
	}
}

// check returns why a player may not have more of a quota, or nil.
func (q *Quotas) check(u *usage, quota limits.Quota, more int) *kernel.Problem {
	limit := q.limits[quota]
	if more <= 0 || u.counts[quota].Load()+int64(more) <= int64(limit) {
		return nil
	}
	q.refusals[quota].Add(1)
	return &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
		"%s would have too many %s; the limit is %d (%s)", u.player, quota.Counts(), limit, quota.Name())}
}

// Take counts a new session or world of a player, or returns why it may not have one. The caller must
// call release once, when that has ended. The player's ones that it is about to replace do not count against it.
func (q *Quotas) Take(player Player, quota limits.Quota, replaced int) (release func(), _ *kernel.Problem) {
	if q.memory.closedTo(player) {
		return nil, q.memory.fullProblem()
	}
	if player == Admin {
		return func() {}, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.retain(player)
	if problem := q.check(u, quota, 1-replaced); problem != nil {
		q.release(u)
		return nil, problem
	}
	u.counts[quota].Add(1)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		u.counts[quota].Add(-1)
		q.release(u)
	}, nil
}

// NewAccount opens an account in a group, which is also charged to a player. The caller must close it.
func (q *Quotas) NewAccount(g *Group, player Player, client string) *Account {
	if player == Admin {
		return g.newAccount(client, nil)
	}
	return g.newAccount(client, q.openShare(g, player))
}

func (q *Quotas) openShare(g *Group, player Player) *share {
	q.mu.Lock()
	defer q.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.shares[player]
	switch {
	case g.closed:
		s = &share{quotas: q, group: g, usage: &usage{player: player}, forgotten: true}
	case s == nil:
		s = &share{quotas: q, group: g, usage: q.retain(player)}
		g.shares[player] = s
	}
	s.accounts++
	q.idle.Remove(&s.inIdle)
	return s
}

// closeShare undoes an openShare. The share stays even if it is empty, since its world has yet to
// cancel the tasks of the client that has gone.
func (q *Quotas) closeShare(s *share) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.accounts--
	if s.accounts > 0 || s.forgotten {
		return
	}
	if q.idle.Len() >= mostIdleShares {
		q.sweep()
	}
	q.idle.PushBack(&s.inIdle, s)
}

// sweep forgets the idle shares that are empty, and then the oldest until a quarter of the room is free.
// Visitors who leave nothing behind thus push out nobody. The caller holds mu.
func (q *Quotas) sweep() {
	for s := range q.idle.All() {
		if s.empty() {
			q.forget(s)
		}
	}
	for q.idle.Len() > mostIdleShares*3/4 {
		q.forget(q.idle.Front())
	}
}

// forget gives a player back all that a share counts. The caller holds mu.
func (q *Quotas) forget(s *share) {
	if s.forgotten {
		return
	}
	s.writeOff()
	q.idle.Remove(&s.inIdle)
	q.release(s.usage)
}

// Players is how many players the table has.
func (q *Quotas) Players() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.players)
}

// Refusals counts the times that a quota has refused a player.
func (q *Quotas) Refusals(quota limits.Quota) uint64 { return q.refusals[quota].Load() }
