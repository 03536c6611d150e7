// Command replay plays a short real-time match whose referee has a bug, for a server to record.
// README.md goes from that recording to a failing test, and on to the fix.
//
//	go run ./examples/replay -addr 127.0.0.1:7700
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	ft "github.com/frametide/frametide/clients/go"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:7700", "the server's `HOST:PORT`")
	flag.Parse()
	log.SetFlags(0)
	hp, err := playMatch(context.Background(), *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the hero has", hp, "hp")
}

// playMatch has three traps hit a hero, and returns what is left of the hero's hp.
func playMatch(ctx context.Context, addr string, opts ...ft.Option) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	opts = append(opts, ft.WithWorld("dungeon"), ft.WithCreate(ft.WorldConfig{}), ft.WithClientName("referee"))
	session, err := ft.Connect(ctx, addr, opts...)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	_, err = serveHits(ctx, session, hitRacily)
	if err != nil {
		return 0, err
	}
	hp, err := session.Run(ctx, ft.Sequence(
		ft.Set("hp", 25),
		ft.Set("hits", 0),
		trap("pit", 20),
		trap("spikes", 120),
		trap("darts", 120),
		ft.WaitUntil(ft.Var("hits").AtLeast(3)),
		ft.Get("hp"),
	))
	return hp.Value.Number(), err
}

// trap is spawned, so it is part of the world, and of any frame that is cut from its recording.
func trap(name string, frame uint64) ft.Task {
	return ft.Spawn(ft.Sequence(ft.AtFrame(frame), ft.Call("hit", 10)).Named(name), ft.SpawnConfig{Key: name})
}
