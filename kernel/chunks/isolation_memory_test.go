package chunks_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// These tests hold the memory of loads, views and the cache to what the driver says it is.

// silent joins an owner that keeps none of its events, and takes bulk only while hasRoom.
func (f *fixture) silent(hasRoom bool) (*kernel.Owner, *account) {
	account := f.memory.newAccount()
	return f.world.Join(kernel.OwnerConfig{Account: account, HasRoom: func(int) bool { return hasRoom }}), account
}

// fillCache loads a box of meshes.
func (f *fixture) fillCache(center pos, radius uint32) {
	owner, _ := f.silent(true)
	owner.Submit(f.driver.Load(center, radius, chunks.Meshes))
	f.until("the load ends", func() bool { return owner.LiveTasks() == 0 })
	owner.Leave()
}

func near(f *fixture, what string, got, onHeap int, tolerance float64) {
	f.Helper()
	f.Logf("%s: %d, and the heap has %d", what, got, onHeap)
	if ratio := float64(got) / float64(onHeap); ratio > tolerance || ratio < 1/tolerance {
		f.Errorf("%s: %d, and the heap has %d", what, got, onHeap)
	}
}

func TestLargeViewsAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	const limit = 256 * miB
	withEngine(t, setup{memoryBytes: limit}, func(engine *fixture) {
		f, before, refused := engine.another(setup{}), liveHeap(), 0
		for range 200 {
			c := f.guest()
			c.window = 0
			if v := c.view(chunks.View{Radius: 32}); v.end != nil {
				v.ends(kernel.ReasonLimit, "max-memory-bytes")
				refused++
			}
		}
		want(f, fmt.Sprint("most are refused: ", refused), refused > 150 && refused < 195, true)
		f.frames(20)
		level := f.memory.reserved()
		f.frames(20)
		want(f, "bytes reserved, later", f.memory.reserved(), level)
		atMost(f, "bytes on the heap", liveHeap()-before, level)
	})
}

func TestAMoveThatLacksMemoryLeavesItsViewAsItWas(t *testing.T) {
	withWorld(t, setup{memoryBytes: miB}, func(f *fixture) {
		v := f.join().view(chunks.View{Radius: 1})
		v.move(chunks.Move{Radius: new(uint32(32))}).ends(kernel.ReasonLimit, "max-memory-bytes")
		want(f, "chunks sent", len(v.sent()), 27)
		want(f, "the generation", v.progress.Generation, 1)
	})
}

func TestAViewThatLacksMemoryIsSlowedAndSaysSo(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		v := c.view(chunks.View{Radius: 4})
		f.memory.setLimit(f.memory.reserved())
		f.until("it is sent on what it began with", func() bool { return len(v.chunks) == 9*9*9 })

		f.memory.setLimit(0)
		v.sent()
		c.window = 0
		f.join().edit(chunks.Fill{Min: point{X: -64, Y: -64, Z: -64}, Max: point{X: 63, Y: -1, Z: 63}, Cube: 5})
		f.frames(1)
		synctest.Wait() // The edit is built.
		f.memory.setLimit(1)
		f.frames(3)
		want(f, "what it waits for", fmt.Sprint(c.waitingFor()), "[a cancel; the view has been sent (waiting for memory)]")
		f.memory.setLimit(0)
		c.window = math.MaxInt
		want(f, "chunks of the update", len(v.sent()), 8*4*8)
	})
}

func TestAStalledClientCannotHoldLargeMeshesUncharged(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		f := engine.another(setup{})
		var rods []chunks.Fill
		for i := range int32(144 * 144 / 2) {
			x, z := 2*(i%72)+i/72%2, i/72
			rods = append(rods, chunks.Fill{Min: point{X: x, Z: z}, Max: point{X: x, Y: 143, Z: z}, Cube: stone})
		}
		c := f.guest()
		c.edit(rods...).succeeds()
		c.window = 0
		f.memory.setLimit(miB)
		c.load(pos{X: 4, Y: 4, Z: 4}, 4, chunks.Meshes).ends(kernel.ReasonLimit, "max-memory-bytes")
	})
}

func TestWhatAViewReservesIsWhatItHolds(t *testing.T) {
	for name, test := range map[string]struct {
		view    chunks.View
		hasRoom bool
	}{
		"sent":            {chunks.View{Radius: 16}, true},
		"sent, merged":    {chunks.View{Radius: 8, FarRadius: 6, Content: chunks.Meshes, Position: chunks.Vec3{Y: 999}}, true},
		"stalled":         {chunks.View{Radius: 16}, false},
		"stalled, meshes": {chunks.View{Radius: 5, Content: chunks.CubesAndMeshes}, false},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, setup{limits: chunks.Limits{CacheBytes: 1}}, func(engine *fixture) {
				f := engine.another(setup{hills: !test.hasRoom})
				owner, account := f.silent(test.hasRoom)
				owner.Submit(f.driver.View(test.view).WithID(1))
				f.frames(150)
				reserved, held := account.reserved(), liveHeap()
				owner.Leave()
				f.frames(1)
				near(f, "bytes reserved", reserved, held-liveHeap(), 1.75)
			})
		})
	}
}

func TestCacheBytesIsWhatEvictionFrees(t *testing.T) {
	for _, hills := range []bool{true, false} {
		withEngine(t, setup{}, func(engine *fixture) {
			f := engine.another(setup{hills: hills})
			f.guest().edit(chunks.Fill{Min: point{X: -99, Y: 3, Z: -99}, Max: point{X: 99, Y: 3, Z: 99}, Cube: 5}).succeeds()
			f.fillCache(pos{}, 9)
			cached, unsaved, held := f.cachedBytes(), f.gauge(chunks.UnsavedBytes), liveHeap()
			want(f, "the world's gauge", f.gauge(chunks.CacheBytes), cached)
			f.engine.SetCacheRoom(0)
			f.tend()
			want(f, "bytes cached", f.cachedBytes(), 0)
			want(f, "unsaved bytes are kept", unsaved > 0 && f.gauge(chunks.UnsavedBytes) == unsaved, true)
			near(f, "bytes cached", cached, held-liveHeap(), 1.1)
		})
	}
}

func TestIdleManualWorldsGiveTheCacheToALiveOne(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		var idle []*fixture
		for range 8 {
			f := engine.another(setup{manual: true})
			f.fillCache(pos{}, 3)
			idle = append(idle, f)
			time.Sleep(time.Minute)
		}
		each := idle[0].gauge(chunks.CacheBytes)
		engine.engine.SetCacheRoom(8 * each)
		live := engine.another(setup{})
		for x := range int32(3) {
			live.fillCache(pos{X: 99 * x}, 3)
		}
		var sizes []int
		for _, f := range idle {
			f.tend()
			sizes = append(sizes, f.gauge(chunks.CacheBytes)/each)
		}
		want(live, "the live world's bytes", live.gauge(chunks.CacheBytes), 3*each)
		want(live, "the idle worlds' shares, oldest first", fmt.Sprint(sizes), "[0 0 0 1 1 1 1 1]")
	})
}

func TestTheLargestCachesGiveWayFirst(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		small, large, larger := engine.another(setup{}), engine.another(setup{}), engine.another(setup{})
		small.fillCache(pos{}, 1)
		large.fillCache(pos{}, 5)
		larger.fillCache(pos{}, 7)
		kept, level := small.gauge(chunks.CacheBytes), large.gauge(chunks.CacheBytes)/2
		engine.engine.SetCacheRoom(kept + 2*level)
		for _, f := range []*fixture{small, large, larger} {
			f.tend()
		}
		want(small, "the small cache", small.gauge(chunks.CacheBytes), kept)
		for _, f := range []*fixture{large, larger} {
			got := f.gauge(chunks.CacheBytes)
			want(f, fmt.Sprint(got, " is about ", level), got > level*9/10 && got < level*11/10, true) // One may use what the other leaves.
		}
		atMost(engine, "bytes cached", engine.cachedBytes(), kept+2*level)
		want(engine, "the room", int(engine.engine.Stats().CacheRoomBytes), kept+2*level)
	})
}

func TestOthersMakeUpForAWorldThatIsNeverTended(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		deaf, live := engine.another(setup{manual: true}), engine.another(setup{})
		deaf.fillCache(pos{}, 3)
		room := 3 * deaf.gauge(chunks.CacheBytes) / 2
		engine.engine.SetCacheRoom(room)
		for x := range int32(2) {
			time.Sleep(time.Minute)
			live.fillCache(pos{X: 99 * x}, 3)
		}
		atMost(live, "bytes cached", live.cachedBytes(), room)
	})
}
