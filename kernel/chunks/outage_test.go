package chunks_test

import (
	"context"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

func TestARayNeedsItsGeneratorOnlyUpToItsHit(t *testing.T) {
	for _, s := range []setup{{}, {manual: true, volatile: true}} {
		withGenerator(t, s, func(f *fixture, g *imitator) {
			c := f.join()
			c.edit(set(point{X: 90, Y: 5}, stone)).succeeds()
			g.set(lacking(func(p pos) bool { return p.X == 3 }))
			c.castEast().ends(kernel.ReasonUnavailable, "its chunk (3, 0, 0) is invalid")
			g.set(lacking(func(p pos) bool { return p.X == 6 }))
			c.castEast().hitsFromWest(90)

			g.set(lacking(func(p pos) bool { return p.Y == -2 }))
			hit := c.cast(vec3{X: 0.5, Y: 40, Z: 0.5}, vec3{X: 0.5, Y: -60, Z: 0.5}).succeeds().Detail
			ground := chunks.Hit{Position: point{Y: -1}, Material: stone, Point: vec3{X: 0.5, Z: 0.5}, Normal: vec3{Y: 1}}
			want[kernel.Detail](f, "the hit above a chunk that failed", hit, ground)
		})
	}
}

func TestARayThatIsCancelledWhileItsGeneratorHangsKeepsNothing(t *testing.T) {
	withGenerator(t, setup{}, func(f *fixture, g *imitator) {
		released := make(chan struct{})
		g.set(func(_ context.Context, _ []pos, right []chunks.Generated) ([]chunks.Generated, error) {
			<-released
			return right, nil
		})
		c := f.join()
		before := c.account.reserved()
		ray := c.castEast()
		c.waitsFor(`generator "imitator"`)
		ray.cancel()
		f.frames(1)
		want(f, "the outcome", ray.end.Outcome, kernel.Cancelled)
		want(f, "bytes reserved", c.account.reserved(), before)
		again := c.castEast()
		f.frames(1)
		close(released)
		want(f, "the hit in clear air", again.succeeds().Detail, nil)
	})
}

func TestASceneAndABoxFailForOneMissingChunk(t *testing.T) {
	withGenerator(t, setup{manual: true}, func(f *fixture, g *imitator) {
		g.set(lacking(func(p pos) bool { return p.X == 1 }))
		c := f.join()
		file := f.sceneFile([]uint32{red}, vox.Cell{Y: -1, Color: 1}, vox.Cell{X: 20, Y: -1, Color: 1})
		c.scene(file, point{}).ends(kernel.ReasonUnavailable, "is invalid")
		want(f, "the revision", f.driver.Revision(), 0)

		read, _ := f.driver.ReadBox(c.owner, point{}, point{X: 20})
		defer read.Close()
		if _, problem := read.Result(); problem == nil || problem.Reason != kernel.ReasonUnavailable {
			f.Errorf("the box's problem is %v", problem)
		}
	})
}

func TestAMergedCoreWaitsForOneMissingChunk(t *testing.T) {
	withGenerator(t, setup{volatile: true}, func(f *fixture, g *imitator) {
		g.set(lacking(func(p pos) bool { return p == pos{X: 4, Y: -1} }))
		c := f.join()
		view := c.view(chunks.View{Position: middleOf(pos{X: 1, Y: 1, Z: 1}), Radius: 1, FarRadius: 1, Content: chunks.Meshes})
		c.waitsFor("its chunk (4, -1, 0) is invalid")
		g.set(nil)
		view.sent()
	})
}

func TestACubeShowsInAGeneratedSea(t *testing.T) {
	const gold = 9
	sea := []chunks.Material{{ID: stone, Name: "sea", Color: 0x4689c4a0, Transparent: true, Passable: true}}
	withGenerator(t, setup{volatile: true, materials: sea}, func(f *fixture, _ *imitator) {
		c := f.join()
		view := c.view(chunks.View{Position: middleOf(pos{Y: -5}), Radius: 1, Content: chunks.Meshes})
		want(f, "meshes in the open sea", len(view.sent()), 0)
		c.edit(chunks.Fill{Min: point{Y: -80}, Max: point{X: 15, Y: -65, Z: 15}, Cube: gold}).succeeds()
		want(f, "meshes with a whole chunk of gold", len(view.sent()), 1)
		hit := c.cast(vec3{X: 0.5, Y: 5, Z: 0.5}, vec3{X: 0.5, Y: -123, Z: 0.5}).succeeds().Detail
		top := chunks.Hit{Position: point{Y: -65}, Material: gold, Point: vec3{X: 0.5, Y: -64, Z: 0.5}, Normal: vec3{Y: 1}}
		want[kernel.Detail](f, "the hit through the sea", hit, top)
	})
}

func TestAGeneratorMayReuseItsBuffers(t *testing.T) {
	withGenerator(t, setup{volatile: true}, func(f *fixture, g *imitator) {
		var cubes [cube.Volume]uint32
		cubes[0] = stone
		palette, indices := []uint32{air, stone}, make([]byte, cube.Volume/8)
		indices[0] = 1
		made := []chunks.Generated{chunks.GeneratedCubes(&cubes), chunks.GeneratedPalette(palette, indices)}
		clear(cubes[:])
		clear(palette)
		clear(indices)
		for i, generated := range made {
			g.set(allAre(generated))
			x := int32(32*i + 8*cube.Side)
			hit := f.join().cast(vec3{X: float64(x) + 0.5, Y: 8, Z: 0.5}, vec3{X: float64(x) + 0.5, Y: 0.5, Z: 0.5}).succeeds().Detail
			first := chunks.Hit{Position: point{X: x}, Material: stone, Point: vec3{X: float64(x) + 0.5, Y: 1, Z: 0.5}, Normal: vec3{Y: 1}}
			want[kernel.Detail](f, "the hit", hit, first)
		}
	})
}
