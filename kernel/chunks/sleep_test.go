package chunks_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/frametide/frametide/kernel/chunks"
)

// asleep does what a server's loop would between frames, which tends a driver only when it is woken. It
// reports whether the loop would then skip the next frame.
func (f *fixture) asleep() bool {
	if f.woken.Swap(false) {
		f.world.Tend()
	}
	return f.world.IdleFrames(1) == 1
}

// skipIdleFrames makes the fixture run only the frames that a server would. It returns their count.
func (f *fixture) skipIdleFrames() (ran *int) {
	ran = new(int)
	f.runFrame = func() {
		if f.asleep() {
			f.world.SkipFrames(1)
		} else {
			*ran++
			f.world.RunFrame(1)
		}
	}
	return ran
}

func TestAWorldSleepsWhileItOnlyWaitsForWorkers(t *testing.T) {
	for name, start := range map[string]func(*client) *task{
		"load":       func(c *client) *task { return c.load(pos{}, 1, chunks.CubesAndMeshes) },
		"view":       func(c *client) *task { return c.view(chunks.View{Radius: 1, FarRadius: 1}).move(chunks.Move{}) },
		"get_cube":   func(c *client) *task { return c.getCube(point{}) },
		"raycast":    func(c *client) *task { return c.cast(vec3{Y: 20}, vec3{Y: -20}) },
		"dig":        func(c *client) *task { return c.edit(set(point{}, stone)) },
		"large edit": func(c *client) *task { return c.edit(chunks.Fill{Max: point{X: 65 * 16}, Cube: stone}) },
	} {
		t.Run(name, func(t *testing.T) {
			withWorld(t, setup{}, func(f *fixture) {
				ran, workers := f.skipIdleFrames(), f.gateWorkers()
				waiting := start(f.join())
				f.frames(600)
				atMost(f, "frames run in ten seconds of waiting", *ran, 3)
				want(f, "the task has ended", waiting.end != nil, false)
				workers.open()
				waiting.succeeds()
			})
		})
	}
}

func TestASleepingWorldsCacheKeepsItsGrace(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		ran, c := f.skipIdleFrames(), f.join()
		c.getCube(point{}).succeeds()
		f.frames(graceFrames / 2)
		c.getCube(point{X: 100}).succeeds()
		*ran = 0
		for _, resident := range []int{2, 1} {
			f.frames(graceFrames/2 - 10)
			want(f, "chunks just before a grace ends", f.gauge(chunks.ResidentChunks), resident)
			f.frames(12)
			want(f, "chunks just after it", f.gauge(chunks.ResidentChunks), resident-1)
		}
		atMost(f, "frames run meanwhile", *ran, 4)
	})
}

// randomTask starts something near the origin, where tasks get in one another's way.
func randomTask(r *rand.Rand, c *client) {
	at := point{X: r.Int32N(96), Y: r.Int32N(32) - 16}
	views := running[chunks.View](c)
	switch n := r.IntN(8); {
	case n == 0 && len(views) == 0:
		c.view(chunks.View{Radius: 1, Content: chunks.Meshes})
	case n <= 1 && len(views) > 0:
		views[0].moveTo(at.Chunk())
	case n == 2:
		c.load(at.Chunk(), 1, chunks.CubesAndMeshes)
	case n == 3:
		c.getCube(at)
	case n == 4:
		c.cast(vec3{X: float64(at.X), Y: 40}, vec3{Y: -40})
	case n == 5 && len(c.tasks) > 0:
		c.tasks[len(c.tasks)-1-r.IntN(min(len(c.tasks), 3))].cancel()
	case n == 6:
		c.edit(chunks.Fill{Min: at, Max: point{X: at.X + 65*16, Y: at.Y}, Cube: r.Uint32N(3)})
	default:
		c.edit(set(at, r.Uint32N(3)))
	}
}

func unfinished(c *client) bool {
	return slices.ContainsFunc(c.tasks, func(t *task) bool {
		_, isView := t.request.(chunks.View)
		return t.end == nil && (!isView || t.progress.Done < t.progress.Total || t.progress.Total == 0)
	})
}

func TestAFrameThatMayBeSkippedHasNoEvent(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		withEngine(t, setup{}, func(f *fixture) {
			w, r := f.another(setup{}), rand.New(rand.NewPCG(seed, 3))
			workers, clients, slept := f.gateWorkers(), []*client{w.guest(), w.guest()}, 0
			for frame := range 1500 {
				c := oneOf(r, clients...)
				if r.IntN(25) == 0 {
					c.window = oneOf(r, 1, 20, math.MaxInt)
					randomTask(r, c)
				}
				for range oneOf(r, 0, 0, 0, 0, 0, 1, 30) {
					synctest.Wait()
					workers.admit()
				}
				synctest.Wait()
				asleep, events := w.asleep(), len(clients[0].log)+len(clients[1].log)
				w.world.RunFrame(1)
				if asleep && len(clients[0].log)+len(clients[1].log) > events {
					t.Fatalf("frame %d would have been skipped", frame)
				}
				if asleep && slices.ContainsFunc(clients, unfinished) {
					slept++
				}
			}
			want(f, "some frames of waiting could be skipped", slept > 0, true)
		})
	})
}

// Here the workers race with the frames, so that work ends just as the world falls asleep.
func TestASleepingWorldMissesNoWakeUp(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, seed uint64) {
		withEngine(t, setup{}, func(f *fixture) {
			w, r := f.another(setup{hills: true}), rand.New(rand.NewPCG(seed, 4))
			clients := []*client{w.guest(), w.guest()}
			for range 60 {
				for range 1 + r.IntN(3) {
					randomTask(r, oneOf(r, clients...))
				}
				for slices.ContainsFunc(clients, unfinished) {
					if !w.asleep() {
						w.world.RunFrame(1)
						continue
					}
					synctest.Wait()
					if !w.woken.Load() {
						t.Fatalf("the workers are done, and the world sleeps on: %v", w.driver.Leftovers())
					}
				}
			}
		})
	})
}
