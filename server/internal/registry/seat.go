package registry

import (
	"context"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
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
	if err := r.admit(ctx, hello); err != nil {
		return Seat{}, err
	}
	seat, err := r.enter(ctx, hello)
	seat.Leave = func() { r.table.closeSession(seat.World) }
	if err != nil {
		seat.Leave()
	}
	return seat, err
}

// mostPlayerLinger keeps a player from filling max-worlds for good, long after its token has gone.
const mostPlayerLinger = time.Hour

// admit counts a session, or says why there may be none.
func (r *Registry) admit(ctx context.Context, hello *pb.Hello) error {
	if err := access.Require(ctx, access.Player); err != nil {
		return err
	}
	if access.RoleOf(ctx) < access.Admin && hello.GetCreate().GetLinger().AsDuration() > mostPlayerLinger {
		return ending.Denied.Errorf("only an admin may ask for a linger of more than an hour; shorten hello.create.linger")
	}
	if err := r.CheckName("hello.client_name", hello.GetClientName()); err != nil {
		return err
	}
	memory, limit := r.env.Capacity.Memory, r.env.Limits.Sessions
	memory.Look(time.Now())
	if memory.Full() {
		return ending.OverLimit.Errorf("%s", memory.FullMessage())
	}
	if counted := r.table.openSession(limit); !counted {
		return ending.OverLimit.Errorf("the server has too many sessions; the limit is %d (max-sessions)", limit)
	}
	return nil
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
