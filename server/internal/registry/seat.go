package registry

import (
	"cmp"
	"context"
	"time"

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
func (r *Registry) Seat(ctx context.Context, hello *pb.Hello) (Seat, error) {
	release, err := r.admit(ctx, hello)
	if err != nil {
		return Seat{}, err
	}
	seat, err := r.enter(ctx, hello)
	seat.Leave = func() {
		release()
		r.table.closeSession(seat.World)
	}
	if err != nil {
		seat.Leave()
	}
	return seat, err
}

// mostPlayerLinger keeps a player from filling max-worlds for good, long after its token has gone.
const mostPlayerLinger = time.Hour

// admit counts a session, or says why there may be none. Calling release gives its player's quota back.
func (r *Registry) admit(ctx context.Context, hello *pb.Hello) (release func(), err error) {
	if err := access.Require(ctx, access.Player); err != nil {
		return nil, err
	}
	if access.RoleOf(ctx) < access.Admin && hello.GetCreate().GetLinger().AsDuration() > mostPlayerLinger {
		return nil, ending.Denied.Errorf("only an admin may ask for a linger of more than an hour; shorten hello.create.linger")
	}
	if err := r.CheckName("hello.client_name", hello.GetClientName()); err != nil {
		return nil, err
	}
	release, err = r.take(access.QuotaHolder(ctx), limits.PlayerSessions)
	if err != nil {
		return nil, err
	}
	limit := r.env.Limits.Sessions
	counted := r.table.openSession(limit)
	if !counted {
		release()
		return nil, ending.OverLimit.Errorf("the server has too many sessions; the limit is %d (max-sessions)", limit)
	}
	return release, nil
}

// take counts a new session or world against a player's quota, unless there is no memory for one.
func (r *Registry) take(player capacity.Player, quota limits.Quota) (release func(), _ error) {
	r.env.Capacity.Memory.Look(time.Now())
	release, problem := r.env.Capacity.Quotas.Take(player, quota)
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
		if hello.GetCreate() != nil || hello.GetFrom() != "" {
			seat.World, seat.Created, err = r.create(ctx, Order{hello.GetWorld(), hello.GetCreate(), hello.GetFrom()}, false)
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
	return w.Config().Players.Admit(w.Name(), rules.Caller{Admin: access.RoleOf(ctx) >= access.Admin, Player: access.PlayerOf(ctx)})
}
