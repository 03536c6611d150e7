package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/frametide/frametide/internal/loadgen/game"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type gameOptions struct {
	game        game.Game
	remote      connection
	httpAddress string
	transport   string
	writeRate   float64
	json        bool
	// Each of these turns an activity on.
	walk, write, call, dig bool
}

func newGameCommand() *cobra.Command {
	o := gameOptions{game: game.Game{Config: new(pb.WorldConfig)}}
	command := &cobra.Command{
		Use:   "game",
		Short: "Measure what a game's players cost a server, and how it serves them",
		Long: `Measure what a game's players cost a server, and how it serves them.

Each player has its own connection. It joins a new world, opens a view and walks, writes its
position and watches everyone's, calls a referee, and digs. Turn any of that off as in --dig=false.

Without --addr and --http the players use a server that this command starts, in a process of its
own. For another server's CPU and memory give --http, and an admin's token if it has tokens.`,
		Example: `  frametide bench game --players 200 --worlds 4
  frametide bench game --players 200 --view=false --call=false --dig=false --transport websocket`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			return o.run(command.Context(), command.OutOrStdout())
		},
	}
	g, flags := &o.game, command.Flags()
	flags.SortFlags = false
	flags.IntVar(&g.Players, "players", 50, "players in all, each with its own connection")
	flags.IntVar(&g.Worlds, "worlds", 1, "worlds that they are spread over")
	flags.DurationVar(&g.Duration, "duration", 10*time.Second, "how long they play once all have joined")
	flags.StringVar(&o.transport, "transport", "grpc", "`name` of the players' transport: grpc or websocket")
	flags.IntVar(&g.JoinAtOnce, "join-at-once", 0, "players that may be joining at a time, or 0 for all")
	flags.DurationVar(&g.JoinTimeout, "join-timeout", 2*time.Minute, "how long all of them have to join")
	flags.Uint32Var(&g.Config.FrameRate, "frame-rate", 20, "frames a second in each world")
	flags.BoolVar(&g.Config.Persistent, "persistent", false, "save the worlds, so that a dig waits for the disk")
	flags.BoolVar(&g.View, "view", true, "each player has a view of meshes")
	flags.Uint32Var(&g.Radius, "radius", 2, "radius of a view, in chunks")
	flags.Uint32Var(&g.FarRadius, "far-radius", 2, "far radius of a view, in cores")
	flags.Float64Var(&g.Spread, "spread", 64, "how far from the origin a player may start, in cubes")
	flags.BoolVar(&o.walk, "walk", true, "each player walks, and its view follows")
	flags.Float64Var(&g.Speed, "speed", 8, "cubes that a player walks in a second")
	flags.BoolVar(&o.write, "write", true, "each player writes its position")
	flags.Float64Var(&o.writeRate, "write-rate", 20, "times a second that it does")
	flags.BoolVar(&g.Watch, "watch", true, "each player watches all positions in its world")
	flags.BoolVar(&o.call, "call", true, "each player calls its world's referee")
	flags.DurationVar(&g.CallEvery, "call-every", time.Second, "time between a player's calls")
	flags.BoolVar(&o.dig, "dig", true, "each player digs cubes")
	flags.DurationVar(&g.DigEvery, "dig-every", time.Second, "time between a player's digs")
	flags.Uint64Var(&g.Seed, "seed", 1, "seed of the terrain and of the players' choices")
	flags.BoolVar(&o.json, "json", false, "print the result as a line of JSON")
	flags.StringVar(&o.httpAddress, "http", "", "`address` of the server's metrics and WebSockets")
	o.remote.addFlags(command, "")
	completeFlag(command, "transport", cobra.FixedCompletions([]string{"grpc", "websocket"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (o *gameOptions) check() error {
	const maxPlayers, maxDuration = 100_000, 24 * time.Hour
	g := &o.game
	return cmp.Or(
		checkRange("players", g.Players, 1, maxPlayers),
		checkRange("worlds", g.Worlds, 1, g.Players),
		checkRange("duration", g.Duration, 0, maxDuration),
		checkRange("join-at-once", g.JoinAtOnce, 0, maxPlayers),
		checkRange("join-timeout", g.JoinTimeout, time.Millisecond, maxDuration),
		checkRange("frame-rate", g.Config.GetFrameRate(), 1, 1000),
		checkRange("spread", g.Spread, 0, 1e8),
		checkRange("speed", g.Speed, 0, 1000),
		checkRange("write-rate", o.writeRate, 0.01, 1000),
		checkRange("call-every", g.CallEvery, time.Millisecond, maxDuration),
		checkRange("dig-every", g.DigEvery, time.Millisecond, maxDuration),
		o.checkAddresses(),
	)
}

func checkRange[T cmp.Ordered](flag string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("--%s is %v; it must be from %v to %v", flag, value, least, most)
}

func (o *gameOptions) checkAddresses() error {
	switch {
	case o.transport != "grpc" && o.transport != "websocket":
		return fmt.Errorf("--transport is %q; it must be grpc or websocket", o.transport)
	case o.remote.address == "" && o.httpAddress == "":
		return nil
	case o.transport == "websocket" && o.httpAddress == "":
		return errors.New("--transport websocket needs --http, the address of the server's WebSockets")
	case o.remote.address == "" && (o.transport == "grpc" || o.game.Config.GetPersistent()):
		return errors.New("give --addr as well as --http; only WebSocket players in worlds that are not persistent can do without")
	}
	return nil
}

// chosenGame applies the flags that turn activities off.
func (o *gameOptions) chosenGame() game.Game {
	g := o.game
	g.Prefix, g.Config.Seed = benchName("game"), g.Seed
	if o.write {
		g.WriteEvery = time.Duration(float64(time.Second) / o.writeRate)
	}
	if !o.walk {
		g.Speed = 0
	}
	if !o.call {
		g.CallEvery = 0
	}
	if !o.dig {
		g.DigEvery = 0
	}
	return g
}

func (o *gameOptions) run(ctx context.Context, out io.Writer) error {
	if o.remote.address != "" || o.httpAddress != "" {
		return o.play(ctx, out, &o.remote, o.httpAddress)
	}
	// All sessions come from one address, at once.
	sessions := uint64(o.game.Players + o.game.Worlds + 1)
	room := map[string]uint64{
		"max-worlds": uint64(o.game.Worlds + 1), "max-sessions": sessions, "max-session-rate": sessions,
		"max-address-calls": sessions, "max-connections": 4 * sessions,
	}
	return withServerProcess(ctx, room, func(own *connection, httpAddress string) error { return o.play(ctx, out, own, httpAddress) })
}

func (o *gameOptions) play(ctx context.Context, out io.Writer, remote *connection, httpAddress string) error {
	g := o.chosenGame()
	if remote.address != "" {
		options, err := remote.dialOptions()
		if err != nil {
			return err
		}
		conn, err := grpc.NewClient(remote.address, options...)
		if err != nil {
			return err
		}
		defer conn.Close()
		g.Admin, g.Dial = pb.NewWorldServiceClient(conn), game.OverGRPC(remote.address, options...)
	}
	if httpAddress != "" {
		probe, err := newProbe(remote, httpAddress)
		if err != nil {
			return err
		}
		g.Meter = game.MeterOf(probe)
		if o.transport == "websocket" {
			g.Dial = game.OverWebSocket(probe.Client, probe.URL, probe.Token)
		}
	}
	result, err := g.Run(ctx)
	if err != nil {
		return fmt.Errorf("game on %s: %s", cmp.Or(remote.address, httpAddress), remote.explain(err))
	}
	if o.json {
		return errors.Join(json.NewEncoder(out).Encode(result), result.Err())
	}
	fmt.Fprintf(out, "%s in %s at %d Hz, over %s\n", counted(g.Players, "player"), counted(g.Worlds, "world"), g.Config.GetFrameRate(), o.transport)
	printGame(out, result)
	return result.Err()
}
