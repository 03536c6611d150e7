package chunks_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

// fault spoils a generator's answer.
type fault func(ctx context.Context, positions []pos, right []chunks.Generated) ([]chunks.Generated, error)

// imitator generates a built-in terrain, so that the model can check its worlds.
type imitator struct {
	kind chunks.Terrain

	mu            sync.Mutex
	fault         fault
	calls, chunks int
}

func (g *imitator) set(f fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fault = f
}

func (g *imitator) generate(ctx context.Context, seed uint64, positions []pos) ([]chunks.Generated, error) {
	g.mu.Lock()
	g.calls, g.chunks = g.calls+1, g.chunks+len(positions)
	spoil := g.fault
	g.mu.Unlock()
	right, _ := chunks.BuiltIn(terrain.New(g.kind, seed))(ctx, seed, positions)
	if spoil != nil {
		return spoil(ctx, positions, right)
	}
	return right, nil
}

func dead(context.Context, []pos, []chunks.Generated) ([]chunks.Generated, error) {
	return nil, errors.New("the power is off")
}

func allAre(wrong chunks.Generated) fault {
	return func(_ context.Context, positions []pos, _ []chunks.Generated) ([]chunks.Generated, error) {
		return slices.Repeat([]chunks.Generated{wrong}, len(positions)), nil
	}
}

// lacking spoils the chunks that wrong selects.
func lacking(wrong func(pos) bool) fault {
	return func(_ context.Context, positions []pos, right []chunks.Generated) ([]chunks.Generated, error) {
		for i, p := range positions {
			if wrong(p) {
				right[i] = chunks.Generated{}
			}
		}
		return right, nil
	}
}

// withGenerator is withWorld, with frames that take their time on the fake clock.
func withGenerator(t *testing.T, s setup, test func(*fixture, *imitator)) {
	g := &imitator{kind: chunks.Flat}
	if s.hills {
		g.kind = chunks.Hills
	}
	s.generator = g.generate
	withWorld(t, s, func(f *fixture) {
		f.runFrame = func() {
			time.Sleep(time.Second / 60)
			synctest.Wait()
			f.world.RunFrame(1)
		}
		test(f, g)
		g.set(nil)
	})
}

func (c *client) waitsFor(text string) {
	c.f.Helper()
	c.f.until("a task waits for "+text, func() bool { return strings.Contains(strings.Join(c.waitingFor(), ";"), text) })
}

func TestAFailingGeneratorIsNamedAndSurvived(t *testing.T) {
	var invalid [cube.Volume]uint32
	invalid[9] = 1 << 30
	for text, spoil := range map[string]fault{
		"the power is off": dead,
		"it did not answer within 10s": func(ctx context.Context, _ []pos, _ []chunks.Generated) ([]chunks.Generated, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		},
		"it panicked": func(context.Context, []pos, []chunks.Generated) ([]chunks.Generated, error) { panic("a secret") },
		"chunks for": func(_ context.Context, _ []pos, right []chunks.Generated) ([]chunks.Generated, error) {
			return right[1:], nil
		},
		"is invalid: it has no cubes":      allAre(chunks.Generated{}),
		"is invalid: palette has 0 values": allAre(chunks.GeneratedPalette(nil, nil)),
		"is invalid: indices has 3 bytes":  allAre(chunks.GeneratedPalette([]uint32{0, 1}, make([]byte, 3))),
		"refers to palette[3]":             allAre(chunks.GeneratedPalette([]uint32{0, 1, 2}, slices.Repeat([]byte{3}, 1024))),
		"is invalid: cubes[9]":             allAre(chunks.GeneratedCubes(&invalid)),
		"is invalid":                       allAre(chunks.GeneratedUniform(invalid[9])),
	} {
		for _, s := range []setup{{}, {manual: true, volatile: true}} {
			t.Run(fmt.Sprint(text, ", manual: ", s.manual), func(t *testing.T) {
				withGenerator(t, s, func(f *fixture, g *imitator) {
					g.set(spoil)
					c, below := f.join(), point{Y: -1}
					c.getCube(below).ends(kernel.ReasonUnavailable, `generator "imitator" failed`, text)
					c.edit(set(below, 5)).ends(kernel.ReasonUnavailable, text)
					c.cast(vec3{X: 0.5, Y: 5}, vec3{X: 0.5, Y: -5}).ends(kernel.ReasonUnavailable, text)
					c.load(pos{}, 1, chunks.Meshes).ends(kernel.ReasonUnavailable, text)
					view := c.view(chunks.View{Radius: 1, Content: chunks.Meshes})
					c.waitsFor(text)
					want(f, "places sent", len(view.chunks), 0)
					want(f, "failures are counted", f.engine.GeneratorStats("imitator").FailedBatches >= 4, true)

					g.set(nil)
					want(f, "meshes of the ground", len(view.sent()), 9)
					want(f, "the view still blames it", strings.Contains(fmt.Sprint(c.waitingFor()), "generator"), false)
					c.wantCube(below, stone)
					want(f, "the revision", f.driver.Revision(), 0)
				})
			})
		}
	}
}

func TestAnErrorIsRetriedTwice(t *testing.T) {
	withGenerator(t, setup{}, func(f *fixture, g *imitator) {
		g.set(dead)
		f.join().getCube(point{}).ends(kernel.ReasonUnavailable)
		want(f, "calls", g.calls, 3)
		time.AfterFunc(100*time.Millisecond, func() { g.set(nil) })
		f.join().wantCube(point{Y: -1}, stone)
	})
}

func TestAMissingNeighbourIsNotTakenForAir(t *testing.T) {
	withGenerator(t, setup{}, func(f *fixture, g *imitator) {
		g.set(lacking(func(p pos) bool { return p == pos{X: 1, Y: -2} }))
		c := f.join()
		c.load(pos{Y: -2}, 0, chunks.Meshes).ends(kernel.ReasonUnavailable, "its chunk (1, -2, 0) is invalid")
		c.load(pos{Y: -2}, 0, chunks.Cubes).succeeds()
	})
}

func TestOnlyEditedChunksAreStored(t *testing.T) {
	withGenerator(t, setup{dataDir: t.TempDir()}, func(f *fixture, g *imitator) {
		f.join().load(pos{}, 1, chunks.Cubes).succeeds()
		f.join().edit(set(point{Y: -1}, 5)).succeeds()
		f.restart()
		g.set(dead)
		f.join().wantCube(point{Y: -1}, 5)
		f.join().wantCube(point{Y: -2}, stone)
		f.join().getCube(point{}).ends(kernel.ReasonUnavailable)
	})
}

func TestSmallRequestsShareCalls(t *testing.T) {
	withGenerator(t, setup{volatile: true}, func(f *fixture, g *imitator) {
		g.set(func(_ context.Context, positions []pos, right []chunks.Generated) ([]chunks.Generated, error) {
			if len(positions) > 64 {
				t.Errorf("a call has %d positions", len(positions))
			}
			time.Sleep(5 * time.Millisecond)
			return right, nil
		})
		f.join().load(pos{}, 4, chunks.Cubes).succeeds()
		want(f, "chunks generated", g.chunks, 9*9*9)
		if g.calls > 30 {
			t.Errorf("%d chunks took %d calls", g.chunks, g.calls)
		}
	})
}

func TestAHungGeneratorIsBoundedAndHoldsUpNoOtherWorld(t *testing.T) {
	withGenerator(t, setup{}, func(f *fixture, g *imitator) {
		released := make(chan struct{})
		g.set(func(_ context.Context, _ []pos, right []chunks.Generated) ([]chunks.Generated, error) {
			<-released
			return right, nil
		})
		c, began := f.join(), time.Now()
		var reads []*task
		for x := range int32(500) {
			reads = append(reads, c.getCube(point{X: 16 * x}))
		}
		c.waitsFor(`generator "imitator"`)
		synctest.Wait()
		firstCalls := uint64(g.calls)
		if firstCalls == 0 || firstCalls > workerCount {
			t.Errorf("the world has %d calls at once", firstCalls)
		}

		f.another(setup{}).join().wantCube(point{Y: -1}, stone)
		f.another(setup{generator: (&imitator{kind: chunks.Flat}).generate}).join().wantCube(point{Y: -1}, stone)
		for _, read := range reads {
			read.ends(kernel.ReasonUnavailable, "did not answer")
		}
		want(f, "they all fail at the first deadline", time.Since(began) < 11*time.Second, true)

		most := uint64(f.engine.CallsPerGenerator())
		for range min(most, 10) {
			c.getCube(point{}).ends(kernel.ReasonUnavailable, "did not answer")
		}
		want(f, "calls left behind", f.engine.GeneratorStats("imitator").RunningCalls, min(most, 10+firstCalls))
		close(released)
		c.wantCube(point{Y: -1}, stone)
	})
}

func TestALargeEditIsChargedForTheChunksThatItGenerates(t *testing.T) {
	withGenerator(t, setup{hills: true, volatile: true, memoryBytes: 700 << 10}, func(f *fixture, g *imitator) {
		const chunkCount = 32 * 2 * 32
		f.join().edit(chunks.Fill{Min: point{Y: -16}, Max: point{X: 511, Y: 15, Z: 511}, Cube: 5}).ends(kernel.ReasonLimit)
		if g.chunks == 0 || g.chunks > chunkCount/2 {
			t.Errorf("%d of its %d chunks were generated", g.chunks, chunkCount)
		}
	})
}

func TestAViewShowsEditsWhileItWaitsForNewPlaces(t *testing.T) {
	withGenerator(t, setup{}, func(f *fixture, g *imitator) {
		c := f.join()
		view := c.view(chunks.View{Radius: 1, Content: chunks.Cubes})
		view.sent()
		g.set(dead)
		move := view.moveTo(pos{X: 1})
		c.waitsFor("the power is off")
		view.chunks = nil
		c.edit(set(point{}, 5)).succeeds()
		f.frames(3)
		want(f, "updates", len(view.chunks), 1)
		g.set(nil)
		move.succeeds()
	})
}

// The model checks that the views end up exact, and never show part of an edit.
func TestViewsStayExactThroughOutages(t *testing.T) {
	for seed := range uint64(6) {
		withGenerator(t, setup{manual: seed%2 == 0, limits: chunks.Limits{CacheBytes: 1}}, func(f *fixture, g *imitator) {
			random, c := rand.New(rand.NewPCG(seed, 0)), f.join()
			view := c.view(chunks.View{Radius: 1, FarRadius: uint32(seed / 4), Content: chunks.CubesAndMeshes})
			for range 40 {
				switch x := random.Int32N(5) - 2; random.IntN(5) {
				case 0:
					g.set(lacking(func(p pos) bool { return p.X == x }))
				case 1:
					g.set(nil)
				case 2:
					view.moveTo(pos{X: x})
				default:
					f.join().edit(chunks.Fill{Min: point{X: 16*x - 1, Y: -1}, Max: point{X: 16 * x}, Cube: random.Uint32N(9)})
				}
				f.frames(random.IntN(40))
			}
			g.set(nil)
			view.sent()
		})
	}
}

func TestAManualWorldsEventsDoNotDependOnItsGeneratorsPace(t *testing.T) {
	run := func(spoil fault) (log []string) {
		withGenerator(t, setup{manual: true, hills: true}, func(f *fixture, g *imitator) {
			g.set(spoil)
			c := f.join()
			c.onEvent = func(e kernel.Event) { log = append(log, fmt.Sprint(e.Frame, e.Timing, e.Body)) }
			view := c.view(chunks.View{Radius: 3, Content: chunks.Cubes})
			c.edit(set(point{Y: -40}, 5))
			view.sent()
		})
		return log
	}
	prompt := run(nil)
	slow := run(func(_ context.Context, positions []pos, right []chunks.Generated) ([]chunks.Generated, error) {
		time.Sleep(time.Duration(positions[0].X&3) * time.Second)
		return right, nil
	})
	if len(prompt) < 7*7*7 || !slices.Equal(prompt, slow) {
		t.Errorf("with a prompt generator:\n%v\nwith a slow one:\n%v", prompt, slow)
	}
}

func TestGeneratedCubesAreMadeCanonical(t *testing.T) {
	const cutStone = uint32(cube.XLessY)<<24 | stone<<12 | stone
	var cubes [cube.Volume]uint32
	for i := range cubes {
		cubes[i] = []uint32{stone, cutStone}[i%2]
	}
	for _, generated := range []chunks.Generated{
		chunks.GeneratedUniform(cutStone), chunks.GeneratedCubes(&cubes), chunks.GeneratedPalette([]uint32{cutStone, 9}, make([]byte, 512)),
	} {
		if generated != chunks.GeneratedUniform(stone) {
			t.Errorf("got %v, want stone throughout", generated)
		}
	}
}
