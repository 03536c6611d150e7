// Package game plays a game against a server, so that the server can be sized. Its players decode
// only what they count, since they often share the server's processors.
package game

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Game describes a run. Players join, and start to play as they do. Once all have joined, the
// play goes on for Duration, over which rates are measured.
type Game struct {
	// Players join the Worlds in order, the same number each. Both must be at least 1.
	Players, Worlds int
	// JoinAtOnce is how many players may be joining at a time, or 0 for all.
	JoinAtOnce int
	// JoinTimeout is how long all of them have to join. It must be more than 0.
	JoinTimeout time.Duration
	Duration    time.Duration
	Activities
	// Seed decides where players walk and dig.
	Seed uint64

	// Prefix begins the name of each world. A world goes with its last player, unless it is persistent.
	Prefix string
	// Config is that of each world, but for its linger. It may be nil.
	Config *pb.WorldConfig
	// Admin deletes the worlds if they are persistent. Without it they stay.
	Admin pb.WorldServiceClient

	Dial Dialer
	// Meter may be nil, and then the result has nothing about the server.
	Meter Meter
}

// Activities are what each player does. The zero value of each turns it off.
type Activities struct {
	// WriteEvery is the time between writes of its position, which has 12 bytes.
	WriteEvery time.Duration
	// Watch makes it watch the positions of all in its world.
	Watch bool
	// View gives it a view of meshes. It has joined only once it has all of that.
	View              bool
	Radius, FarRadius uint32
	// Spread is how far from the origin it may start, in cubes along x and along z.
	Spread float64
	// Speed is how fast it walks, in cubes a second. Its view follows.
	Speed float64
	// CallEvery is the time between calls of its world's referee, and DigEvery between edits of one
	// cube. A call or dig is left out if the last has not ended.
	CallEvery, DigEvery time.Duration
}

// leaveTimeout is how long the server gets to end the sessions, and again to delete the worlds.
const leaveTimeout = 20 * time.Second

// match is a game in progress.
type match struct {
	Game
	tally tally
	// sessions counts the goroutines of players and referees.
	sessions sync.WaitGroup
	// abort ends the match with an error.
	abort context.CancelCauseFunc
	// over is closed when the sessions should leave.
	over chan struct{}
}

// Run plays the game. Its error is why it could not, such as a player who was refused. What went
// wrong during play is in the result.
func (g Game) Run(ctx context.Context) (_ *Result, err error) {
	server, err := watchServer(ctx, g.Meter)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	m := &match{Game: g, abort: abort, over: make(chan struct{})}
	defer func() {
		m.leave()
		err = errors.Join(err, m.deleteWorlds(context.WithoutCancel(ctx)))
	}()

	result := &Result{Players: g.Players, Worlds: g.Worlds}
	began := time.Now()
	players, joined := m.startPlayers(ctx)
	server.joining(ctx, joined, g.JoinTimeout)
	result.JoinSeconds = time.Since(began).Seconds()

	began = time.Now()
	for _, p := range players {
		p.beginMeasuring(began)
	}
	server.playing(ctx, g.Duration)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	m.finish(result, players, began)
	result.Server, err = server.result(g.Players)
	if err != nil {
		m.tally.fail("the server's metrics could not be read", err.Error())
	}
	m.tally.fill(result)
	return result, nil
}

// startPlayers lets the referees in, and then the players. The channel is closed once all have joined.
func (m *match) startPlayers(ctx context.Context) ([]*player, <-chan struct{}) {
	players := make([]*player, m.Players)
	for i := range players {
		players[i] = newPlayer(m, i)
	}
	joined := make(chan struct{})
	m.sessions.Go(func() {
		if m.CallEvery > 0 {
			m.admit(ctx, m.Worlds, func(world int, joined func()) { m.referee(ctx, world, joined) })
		}
		m.admit(ctx, m.Players, func(i int, joined func()) { players[i].run(ctx, joined) })
		close(joined)
	})
	return players, joined
}

// admit runs sessions, of which JoinAtOnce may be joining, and returns when all have joined or ended.
func (m *match) admit(ctx context.Context, count int, run func(i int, joined func())) {
	door := make(chan struct{}, count)
	if m.JoinAtOnce > 0 {
		door = make(chan struct{}, min(m.JoinAtOnce, count))
	}
	var joining sync.WaitGroup
	for i := 0; i < count && ctx.Err() == nil; i++ {
		door <- struct{}{}
		if m.isOver() {
			break
		}
		joining.Add(1)
		joined := sync.OnceFunc(func() {
			<-door
			joining.Done()
		})
		m.sessions.Go(func() {
			defer joined()
			run(i, joined)
		})
	}
	joining.Wait()
}

func (m *match) isOver() bool {
	select {
	case <-m.over:
		return true
	default:
		return false
	}
}

func (m *match) worldName(world int) string { return fmt.Sprint(m.Prefix, "-", world) }

func (m *match) hello(world int, clientName string) *pb.Hello {
	config := new(pb.WorldConfig)
	proto.Merge(config, m.Config)
	config.Linger = durationpb.New(0)
	return &pb.Hello{World: m.worldName(world), Create: config, ClientName: clientName}
}

// finish adds up what the players have received since the play began.
func (m *match) finish(result *Result, players []*player, began time.Time) {
	now := time.Now()
	result.PlaySeconds = now.Sub(began).Seconds()
	perSecond := func(count int64) float64 { return float64(count) / max(result.PlaySeconds, 1e-9) }
	var all received
	fewest := int64(-1)
	for _, p := range players {
		got := p.finish(now)
		all.add(got)
		if fewest < 0 || got.updates < fewest {
			fewest = got.updates
		}
	}
	count := float64(len(players))
	result.BytesPerSecond, result.PlacesPerSecond = perSecond(all.bytes)/count, perSecond(all.places)/count
	if m.Watch && m.WriteEvery > 0 && m.Duration > 0 {
		result.Updates = &Updates{
			PerSecond: perSecond(all.updates) / count, LeastPerSecond: perSecond(fewest),
			PositionsPerSecond: perSecond(all.positions) / count, LongestGapMs: milliseconds(all.longestGap),
		}
	}
}

// leave ends the sessions, and hangs up on a server that does not let them go.
func (m *match) leave() {
	close(m.over)
	hangUp := time.AfterFunc(leaveTimeout, func() { m.abort(nil) })
	defer hangUp.Stop()
	m.sessions.Wait()
	m.abort(nil)
}

func (m *match) deleteWorlds(ctx context.Context) error {
	if !m.Config.GetPersistent() || m.Admin == nil {
		return nil
	}
	for world := range m.Worlds {
		ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
		_, err := m.Admin.DeleteWorld(ctx, &pb.DeleteWorldRequest{World: m.worldName(world), Erase: true})
		cancel()
		if err != nil && status.Code(err) != codes.NotFound {
			return fmt.Errorf("worlds whose names begin with %s may be left: %s", m.Prefix, status.Convert(err).Message())
		}
	}
	return nil
}
