package registry

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/rules"
	"github.com/frametide/frametide/server/internal/world"
)

// Seat is a session's place in a world. It counts against max-sessions, and keeps the world running.
type Seat struct {
	World *world.World
	// Created says that the session made the world.
	Created bool
	// Leave gives the seat up. Call it once.
	Leave func()
}

// Seat finds or makes the world that a Hello asks for, which may be nil, and counts a session in it.
// oneTask says that it is a Run, which replaces no session.
func (r *Registry) Seat(ctx context.Context, hello *pb.Hello, oneTask bool) (Seat, error) {
	if err := r.checkHello(ctx, hello); err != nil {
		return Seat{}, err
	}
	var at place
	if player := access.PlayerOf(ctx); player != "" && !oneTask {
		at = place{world: cmp.Or(hello.GetWorld(), DefaultWorld), player: player}
	}
	leave, err := r.admit(access.QuotaHolder(ctx), at)
	if err != nil {
		return Seat{}, err
	}
	seat, err := r.enter(ctx, hello)
	seat.Leave = func() { leave(seat.World) }
	if err != nil {
		seat.Leave()
	}
	return seat, err
}

// mostPlayerLinger keeps a player from filling max-worlds for good, long after its token has gone.
const mostPlayerLinger = time.Hour

func (r *Registry) checkHello(ctx context.Context, hello *pb.Hello) error {
	if err := access.Require(ctx, access.Player); err != nil {
		return err
	}
	if access.RoleOf(ctx) < access.Admin && hello.GetCreate().GetLinger().AsDuration() > mostPlayerLinger {
		return ending.Denied.Errorf("only an admin may ask for a linger of more than an hour; shorten hello.create.linger")
	}
	return r.CheckName("hello.client_name", hello.GetClientName())
}

// place is where a signed player has one session at most. The zero place stands for every other session.
type place struct{ world, player string }

// places counts the seats of each place but the zero one. A session keeps its seat for a while after it is replaced.
type places struct {
	// mu is held while a session is counted or given up, and is taken before the table's and the quotas' locks.
	mu    sync.Mutex
	seats map[place]int
}

// admit counts a session, or says why there may be none. Call leave once, with the world that it has entered or nil.
//
// One that replaces its player's session may pass the limits. Only one at a time may do so for a place, or
// sessions that are slow to end could pile up.
func (r *Registry) admit(holder capacity.Player, at place) (leave func(*world.World), _ error) {
	p := &r.places
	p.mu.Lock()
	defer p.mu.Unlock()
	limit, hasQuota := kernel.SharedLimit(r.env.Limits.Sessions), holder != capacity.Admin
	most, replaced := limit.For(hasQuota), 0
	if p.seats[at] == 1 {
		most, replaced = math.MaxInt, 1
	}
	release, err := r.take(holder, limits.PlayerSessions, replaced)
	if err != nil {
		return nil, err
	}
	counted := r.table.openSession(most)
	if !counted {
		release()
		return nil, ending.OverLimit.Errorf("%s", limit.Refusal("the server has too many sessions", "max-sessions", hasQuota))
	}
	p.count(at, 1)
	return func(w *world.World) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.count(at, -1)
		release()
		r.table.closeSession(w)
	}, nil
}

// count is called with mu held.
func (p *places) count(at place, change int) {
	if at == (place{}) {
		return
	}
	p.seats[at] += change
	if p.seats[at] == 0 {
		delete(p.seats, at)
	}
}

// take counts a new session or world against a player's quota, unless there is no memory for one.
func (r *Registry) take(player capacity.Player, quota limits.Quota, replaced int) (release func(), _ error) {
	r.env.Capacity.Memory.Look(time.Now())
	release, problem := r.env.Capacity.Quotas.Take(player, quota, replaced)
	if problem != nil {
		return nil, ending.OverLimit.Errorf("%s", problem.Message)
	}
	return release, nil
}

func (r *Registry) enter(ctx context.Context, hello *pb.Hello) (seat Seat, err error) {
	// A world may be retired between being found and being entered. The next attempt then finds its
	// successor, or none.
	const attempts = 8
	for range attempts {
		if order := (Order{hello.GetWorld(), hello.GetCreate(), hello.GetFrom(), hello.GetFromRecording()}); order.Config != nil || order.isCopy() {
			seat.World, seat.Created, err = r.create(ctx, order, false)
		} else {
			seat.World, err = r.Find(ctx, hello.GetWorld())
			err = cmp.Or(err, mayJoin(ctx, seat.World))
		}
		if err != nil {
			break
		}
		if entered := r.table.enter(seat.World); entered {
			return seat, nil
		}
		err = seat.World.Err()
	}
	return Seat{}, err
}

// mayJoin refuses a caller that a world's rules keep out, before it can learn the world's config or keep the
// world running. The world, which may be nil, asks again as the caller joins.
func mayJoin(ctx context.Context, w *world.World) error {
	if w == nil {
		return nil
	}
	return cmp.Or(w.Config().Players.Admit(w.Name(), rules.Caller{Admin: access.RoleOf(ctx) >= access.Admin, Player: access.PlayerOf(ctx)}), w.CheckLive())
}
