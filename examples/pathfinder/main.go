// Pathfinder is a Frametide server with one method of its own: "path" finds a
// shortest walk between two cubes, on a worker. Any client reaches it with a call.
// docs/embedding.md shows one.
package main

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server"
)

func main() {
	grpcAddr := flag.String("listen", "127.0.0.1:7700", "the address for gRPC")
	httpAddr := flag.String("http", "127.0.0.1:7701", "the address for WebSockets and the inspector")
	flag.Parse()
	err := serve(*grpcAddr, *httpAddr)
	if err != nil {
		log.Fatal(err)
	}
}

func serve(grpcAddr, httpAddr string) error {
	grpcListener, grpcErr := net.Listen("tcp", grpcAddr)
	httpListener, httpErr := net.Listen("tcp", httpAddr)
	if grpcErr != nil || httpErr != nil {
		return errors.Join(grpcErr, httpErr)
	}
	srv, err := server.New(server.Config{
		Logger:    slog.New(slog.NewTextHandler(os.Stderr, nil)),
		Functions: map[string]server.Function{"path": findPath},
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { _ = srv.Shutdown(context.Background()) }) // The call below reports its error.
	err = srv.Serve(grpcListener, httpListener)
	return errors.Join(err, srv.Shutdown(context.Background()))
}

// A place is the x, y and z of the cube that a walker's feet are in.
type place [3]int32

func (p place) plus(x, y, z int32) place { return place{p[0] + x, p[1] + y, p[2] + z} }

func (p place) point() chunks.Point { return chunks.Point{X: p[0], Y: p[1], Z: p[2]} }

// The bounds of a search.
const (
	maxCoordinate = 1 << 29
	detour        = 24 // cubes by which a walk may stray from the box around its ends
	maxPlaces     = 50_000
	placeBytes    = 160 // in the map and the heap
)

// findPath takes {"from": [x, y, z], "to": [x, y, z]}, and returns the places of
// a shortest walk, with both of its ends.
func findPath(_ context.Context, call *server.Call) (any, error) {
	var ends struct{ From, To *place }
	err := call.Decode(&ends)
	if err != nil {
		return nil, err
	}
	if ends.From == nil || ends.To == nil {
		return nil, errors.New(`give {"from": [x, y, z], "to": [x, y, z]}`)
	}
	from, to := *ends.From, *ends.To
	var low, high place
	for axis := range from {
		low[axis], high[axis] = min(from[axis], to[axis]), max(from[axis], to[axis])
		if low[axis] < -maxCoordinate || high[axis] > maxCoordinate {
			return nil, fmt.Errorf("a coordinate must be within ±%d", maxCoordinate)
		}
	}
	// A box that is too large fails the call with LIMIT.
	box, err := call.Cubes(low.plus(-detour, -detour, -detour).point(), high.plus(detour, detour, detour).point())
	if err != nil {
		return nil, err
	}
	land := terrain{box}
	for _, end := range []place{from, to} {
		if !land.standable(end) {
			return nil, fmt.Errorf("nobody can stand at %v: it needs two cubes of air above a solid one", end)
		}
	}
	return search(call, land, from, to)
}

// terrain knows where a walker can go who is two cubes tall. A slope counts as solid.
type terrain struct{ box *chunks.Box }

func (t terrain) air(p place) bool {
	cube, inside := t.box.At(p.point())
	return inside && cube == 0
}

func (t terrain) standable(p place) bool {
	ground, _ := t.box.At(p.plus(0, -1, 0).point())
	return ground != 0 && t.air(p) && t.air(p.plus(0, 1, 0))
}

// step returns where one step along x or z leads: level, or one cube up or down.
func (t terrain) step(p place, x, z int32) (place, bool) {
	switch level, up, down := p.plus(x, 0, z), p.plus(x, 1, z), p.plus(x, -1, z); {
	case t.standable(level):
		return level, true
	case t.standable(up):
		return up, t.air(p.plus(0, 2, 0))
	default:
		return down, t.standable(down) && t.air(level.plus(0, 1, 0))
	}
}

// search is A*.
func search(call *server.Call, land terrain, from, to place) ([]place, error) {
	type visit struct {
		previous place
		steps    int32
	}
	leastSteps := func(p place) int32 { return max(p[0]-to[0], to[0]-p[0]) + max(p[2]-to[2], to[2]-p[2]) }
	visits := map[place]visit{from: {}}
	open := &frontier{{from, 0, leastSteps(from)}}
	for reserved := 0; open.Len() > 0; {
		// Yield shares the worker with other players, and reports a cancellation.
		err := call.Yield()
		if err == nil && len(visits) >= reserved {
			reserved += 1000
			err = call.Reserve(1000 * placeBytes)
		}
		if err != nil {
			return nil, err
		}
		if len(visits) > maxPlaces {
			return nil, fmt.Errorf("found no path among the nearest %d places", maxPlaces)
		}
		here := heap.Pop(open).(candidate)
		if here.place == to {
			path := []place{to}
			for p := to; p != from; p = visits[p].previous {
				path = append(path, visits[p].previous)
			}
			slices.Reverse(path)
			return path, nil
		}
		for _, way := range [][2]int32{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			next, possible := land.step(here.place, way[0], way[1])
			if known, seen := visits[next]; possible && (!seen || here.steps+1 < known.steps) {
				visits[next] = visit{here.place, here.steps + 1}
				heap.Push(open, candidate{next, here.steps + 1, leastSteps(next)})
			}
		}
	}
	return nil, fmt.Errorf("there is no path within %d cubes of the box around its ends", detour)
}

type candidate struct {
	place            place
	steps, remaining int32
}

// frontier is a heap of candidates: the shortest estimate first, and then the nearest to the goal.
type frontier []candidate

func (f frontier) Len() int      { return len(f) }
func (f frontier) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(c any)   { *f = append(*f, c.(candidate)) }

func (f frontier) Less(i, j int) bool {
	a, b := f[i], f[j]
	return cmp.Or(a.steps+a.remaining-b.steps-b.remaining, a.remaining-b.remaining) < 0
}

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}
