// Package session connects a client to a world: over a stream of encoded messages, or for one task.
// It knows nothing of the transport that carries them.
package session

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/registry"
	"github.com/frametide/frametide/server/internal/world"
)

// Host runs the sessions of a server.
type Host struct {
	Env       *world.Environment
	Worlds    *registry.Registry
	Resumable *Resumable
	// Heartbeat is the interval for the streams whose clients offer heartbeats, or 0 for none.
	Heartbeat time.Duration
	// Only, if set, is the one world that sessions may enter. A later world of its name refuses them.
	Only *world.World
}

// session is a client that has a seat in a world. It has an owner once it has joined.
type session struct {
	host  Host
	seat  registry.Seat
	hello *pb.Hello
	// player is the subject of its signed token, or "".
	player string
	admin  bool
	// oneTask says that it is a Run.
	oneTask bool
	// resumable says that it has a grace.
	resumable bool
	account   *capacity.Account
	member    *world.Member
}

// open finds a session its world. The caller must call join, which answers for the seat from then on.
func (h Host) open(ctx context.Context, hello *pb.Hello, oneTask bool) (*session, error) {
	identityOf(ctx).set(hello.GetWorld(), 0, hello.GetClientName())
	seat, err := h.Worlds.Seat(ctx, hello, oneTask)
	if err != nil {
		return nil, err
	}
	if h.Only != nil && seat.World != h.Only {
		seat.Leave()
		return nil, ending.UnknownWorld.Errorf("world %q has gone, and another has its name", h.Only.Name())
	}
	account := seat.World.NewAccount(access.QuotaHolder(ctx), hello.GetClientName())
	return &session{
		host: h, seat: seat, hello: hello, player: access.PlayerOf(ctx), admin: access.RoleOf(ctx) >= access.Admin, oneTask: oneTask, account: account,
	}, nil
}

// join makes the session an owner. Unless it fails, the caller must call abandon.
func (s *session) join(ctx context.Context, output world.Output) (err error) {
	w, name := s.seat.World, s.hello.GetClientName()
	owner := ownerConfig(name, access.RoleOf(ctx), s.seat.Created)
	owner.Player = s.player
	owner.PaceWatches = s.resumable // Or other owners' writes could fill the outbox of a client that is away.
	s.member, err = w.Join(ctx, world.Joiner{
		Owner: owner, OneTask: s.oneTask, Account: s.account, Output: output, OnLeave: s.seat.Leave,
		Alone: w.Config().Manual && s.seat.Created && s.hello.GetWorld() == "", TakesTurns: s.hello.GetTakesTurns(),
	})
	if err != nil {
		s.account.Close()
		return err
	}
	identityOf(ctx).set(w.Name(), s.member.ID(), name)
	s.host.Env.Logger.DebugContext(ctx, "owner joined", "world", w.Name(), "owner", s.member.ID(), "client", name)
	return nil
}

// abandon cancels whatever the session has left.
func (s *session) abandon() {
	s.account.Close() // First, since a manual world may be waiting for this owner's work.
	s.member.Abandon()
}

// ownerConfig gives an owner its rights. A player who did not create the world is a guest there.
func ownerConfig(name string, role access.Role, created bool) kernel.OwnerConfig {
	player := role < access.Admin
	config := kernel.OwnerConfig{Name: name, NotAdmin: player, InspectOwnOnly: player}
	if player && !created {
		config.DenyTimeControl, config.Permit = true, permitGuest
	}
	return config
}

func permitGuest(request kernel.Request) *kernel.Problem {
	if request.Kind() != "load_scene" {
		return nil
	}
	return &kernel.Problem{Reason: kernel.ReasonDenied, Field: request.Kind(), Message: "only an admin, or the session that created the world, may load a scene"}
}

// guard turns a panic into an error. The interceptor that does so for a handler does not cover the
// goroutines that it starts.
func (h Host) guard(f func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Env.Logger.Error("session failed", "panic", cause, "stack", string(debug.Stack()))
			err = ending.Internal.Errorf("the session failed; the server's log has the cause")
		}
	}()
	f()
	return nil
}

// unsendable is the ending of a session that has an event which cannot be encoded.
func (s *session) unsendable(cause error) error {
	s.host.Env.Logger.Error("an event cannot be sent", "world", s.seat.World.Name(), "client", s.hello.GetClientName(), "error", cause)
	return ending.Internal.Errorf("an event cannot be sent: %v", cause)
}
