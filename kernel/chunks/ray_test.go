package chunks_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

type vec3 = chunks.Vec3

func (c *client) cast(from, to vec3) *task { return c.submit(c.f.driver.Raycast(from, to)) }

// castEast casts through the air above the flat ground, from x = 0 to 100.
func (c *client) castEast() *task {
	return c.cast(vec3{X: 0.5, Y: 5.5, Z: 0.5}, vec3{X: 100, Y: 5.5, Z: 0.5})
}

func (t *task) hitsFromWest(x int32) {
	t.c.f.Helper()
	hit := chunks.Hit{Position: point{X: x, Y: 5}, Material: stone, Point: vec3{X: float64(x), Y: 5.5, Z: 0.5}, Normal: vec3{X: -1}}
	want[kernel.Detail](t.c.f, "the hit", t.succeeds().Detail, hit)
}

func TestARayIsInOrderWithItsOwnersEdits(t *testing.T) {
	for _, manual := range []bool{false, true} {
		withWorld(t, setup{manual: manual}, func(f *fixture) {
			c := f.join()
			want(f, "the hit in clear air", c.castEast().succeeds().Detail, nil)
			c.edit(set(point{X: 90, Y: 5}, stone))
			c.castEast().hitsFromWest(90)
		})
	}
}

func TestARaySeesOneStateOfTheWorld(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, builder := f.join(), f.join()
		near, far := point{X: 8, Y: 5}, point{X: 90, Y: 5}
		builder.edit(set(near, air), set(far, stone)).succeeds()
		builder.wantCube(near, air)
		reads := f.gateReads()
		ray := c.castEast()
		f.frames(3)
		want(f, "the wait", fmt.Sprint(c.waitingFor()), "[chunk (1, 0, 0) (waiting for the store)]")
		// A ray that mixed the two states would pass both cubes.
		builder.edit(set(near, stone), set(far, air)).succeeds()
		reads.open()
		ray.hitsFromWest(90)
		c.castEast().hitsFromWest(8)
	})
}

func TestARayFailsOnlyForAChunkThatItReaches(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.edit(set(point{X: 8, Y: 5}, stone)).succeeds()
		f.disk.beforeReads(broken)
		misses := f.engine.Stats().CacheMisses
		c.castEast().hitsFromWest(8)
		want(f, "chunks loaded behind a cached hit", f.engine.Stats().CacheMisses, misses)
		c.cast(vec3{X: 9.5, Y: 5.5}, vec3{X: 100, Y: 5.5}).ends(kernel.ReasonStorage, errDisk.Error())
		f.disk.beforeReads(nil)
		want(f, "the hit", c.cast(vec3{X: 9.5, Y: 5.5}, vec3{X: 100, Y: 5.5}).succeeds().Detail, nil)
	})
}

func TestAManualWorldEndsARayInOneFrame(t *testing.T) {
	withWorld(t, setup{manual: true, hills: true}, func(f *fixture) {
		c := f.join()
		cold := c.cast(vec3{X: -200, Y: 150, Z: 200}, vec3{X: 50, Y: -150, Z: -50})
		f.frames(1)
		warm := c.cast(vec3{X: -200, Y: 150, Z: 200}, vec3{X: 50, Y: -150, Z: -50})
		f.frames(1)
		if cold.end == nil || warm.end == nil || cold.end.Detail == nil || cold.end.Detail != warm.end.Detail {
			f.Errorf("got %+v, and from the cache %+v", cold.end, warm.end)
		}
	})
}

func TestARayIsChargedUntilItEnds(t *testing.T) {
	withWorld(t, setup{memoryBytes: 20 << 10}, func(f *fixture) {
		c := f.join()
		c.cast(vec3{Y: 5}, vec3{X: 500, Y: 5}).ends(kernel.ReasonLimit)
		before := c.account.reserved()
		f.gateWorkers()
		ray := c.castEast()
		f.frames(2)
		if held := c.account.reserved() - before; held < 7*768 {
			f.Errorf("a ray through 7 chunks holds %d bytes", held)
		}
		ray.cancel()
		f.frames(1)
		want(f, "the outcome", ray.end.Outcome, kernel.Cancelled)
		want(f, "bytes reserved", c.account.reserved(), before)
	})
}

func TestBadRaysAreRefused(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.cast(vec3{X: math.NaN()}, vec3{}).ends(kernel.ReasonInvalid, "raycast.from", "NaN")
		c.cast(vec3{}, vec3{Y: math.Inf(1)}).ends(kernel.ReasonInvalid, "raycast.to", "goes past the world")
		c.cast(vec3{}, vec3{X: 1e9}).ends(kernel.ReasonLimit, "is 1000000000 cubes long; the limit is 512 (max-ray-length)")
	})
}

func TestRaysOfNoLengthAndAtTheWorldsEdge(t *testing.T) {
	const edge = 1 << 30
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		above, within := vec3{X: 0.5, Y: 0.5, Z: 0.5}, vec3{X: 0.5, Y: -0.5, Z: 0.5}
		want(f, "a point in the air", c.cast(above, above).succeeds().Detail, nil)
		inside := chunks.Hit{Position: point{Y: -1}, Material: stone, Point: within}
		want[kernel.Detail](f, "a point in the ground", c.cast(within, within).succeeds().Detail, inside)

		corner, near := vec3{X: edge, Y: edge, Z: -edge}, vec3{X: edge - 40.1, Y: edge - 0.3, Z: 17 - edge}
		for _, ends := range [][2]vec3{{corner, near}, {near, corner}, {corner, corner}} {
			want(f, "the hit in a top corner", c.cast(ends[0], ends[1]).succeeds().Detail, nil)
		}
		last := chunks.Hit{Position: point{X: edge - 1, Y: -1, Z: -edge}, Material: stone, Point: vec3{X: edge, Z: -edge}, Normal: vec3{Y: 1}}
		down := c.cast(vec3{X: edge, Y: 8, Z: -edge}, vec3{X: edge, Y: -8, Z: -edge})
		want[kernel.Detail](f, "the hit along an edge", down.succeeds().Detail, last)
	})
}

func TestABoxCastsWithinItself(t *testing.T) {
	withWorld(t, setup{manual: true}, func(f *fixture) {
		read, _ := f.driver.ReadBox(f.join().owner, point{X: -20, Y: -20, Z: -20}, point{X: 20, Y: 20, Z: 20})
		defer read.Close()
		box, _ := read.Result()
		hit, err := box.Raycast(vec3{X: -18, Y: 18, Z: 0.5}, vec3{X: 19, Y: -18, Z: 0.5})
		f.must(err)
		want(f, "the hit", *hit, chunks.Hit{Position: point{Y: -1}, Material: stone, Point: vec3{X: 0.5, Z: 0.5}, Normal: vec3{Y: 1}})
		hit, err = box.Raycast(vec3{Y: 1}, vec3{Y: 20})
		f.must(err)
		want(f, "the hit in clear air", hit, nil)
		_, err = box.Raycast(vec3{Y: 1}, vec3{Y: 100})
		if err == nil || !strings.Contains(err.Error(), "cube (0, 32, 0), which is outside the box") {
			f.Errorf("a ray out of the box gave %v", err)
		}
	})
}
