package chunks_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

func TestAViewMovesOnlyPast16CubesFromItsMiddle(t *testing.T) {
	for to, center := range map[chunks.Vec3]pos{
		{X: 24, Y: 8, Z: 8}:                     {},
		{X: math.Nextafter(24, 25), Y: 8, Z: 8}: {X: 1},
		{X: 8, Y: -8, Z: 8}:                     {},
		{X: 8, Y: -8.001, Z: 8}:                 {Y: -1},
		{X: 17.2, Y: 17.2, Z: 17.2}:             {},
		{X: 17.3, Y: 17.3, Z: 17.3}:             {X: 1, Y: 1, Z: 1},
	} {
		withWorld(t, setup{}, func(f *fixture) {
			v := f.join().view(chunks.View{Position: chunks.Vec3{X: 15.9}})
			v.move(chunks.Move{Position: &to})
			sent := v.sent()
			want(f, fmt.Sprint("the centre at ", to), sent[0].Position, center)
			want(f, "a new generation", sent[0].Generation == 2, center != pos{})
		})
	}
}

func TestHowMovesEnd(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, slow := f.join(), f.gateReads()
		v := c.view(chunks.View{Radius: 1})
		first, waiting := v.moveTo(pos{X: 5}), v.move(chunks.Move{})
		f.frames(3)
		want(f, "a move that changes nothing replaces none", first.end == nil, true)
		last := v.move(chunks.Move{Radius: new(uint32(2))})
		first.ends(kernel.ReasonReplaced)
		waiting.ends(kernel.ReasonReplaced)

		v.move(chunks.Move{Radius: new(uint32(33))}).ends(kernel.ReasonLimit)
		v.move(chunks.Move{}).cancel()
		f.join().submit(f.driver.MoveView(chunks.Move{ID: v.id})).ends(kernel.ReasonNotFound)
		slow.open()
		last.succeeds()
		want(f, "progress", v.progress, kernel.Progress{ID: v.id, Done: 125, Total: 125, Generation: 3})

		orphan := v.moveTo(pos{})
		v.cancel()
		orphan.ends(kernel.ReasonNotFound, "the view ended first")
		v.move(chunks.Move{}).ends(kernel.ReasonNotFound, "no running view")
	})
}

func TestAViewThatMovesInEveryFrameIsStillSent(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.load(pos{}, 2, chunks.Cubes).succeeds()
		v := c.view(chunks.View{Radius: 1})
		for i := range int32(5) {
			moved := v.moveTo(pos{X: 1 - i%2})
			f.frames(1)
			want(f, "a move over cached chunks ended in its frame", moved.end != nil && moved.end.Reason == 0, true)
		}
	})
}

func TestAMoveEndsAlthoughEditsGoOn(t *testing.T) {
	for _, window := range []int{1, 2, math.MaxInt} {
		withWorld(t, setup{volatile: true}, func(f *fixture) {
			c, digger := f.join(), f.join()
			v := c.view(chunks.View{Radius: 1})
			v.sent()
			c.window = window
			moved := v.moveTo(pos{X: 1})
			for i := uint32(2); moved.end == nil; i++ {
				want(f, "given up", i > 100, false)
				digger.edit(chunks.Fill{Min: point{X: 15}, Max: point{X: 32}, Cube: i})
				f.frames(1)
			}
			moved.succeeds()
		})
	}
}

func TestAMovingViewShedsWhatItLeftThroughTheSmallestWindow(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.window = 1
		c.load(pos{X: 8}, 0, chunks.Cubes)
		f.join().load(pos{X: 4}, 6, chunks.Cubes).succeeds()
		v := c.view(chunks.View{Radius: 1})
		for x := range int32(9) {
			v.moveTo(pos{X: x})
			f.frames(8)
		}
		if sent, dropped := count(v.chunks); sent-dropped > 27 {
			f.Errorf("it was sent %d chunks, and %d drops", sent, dropped)
		}
	})
}

func TestALargeViewDoesNotKeepTheWindowFromASmallLoad(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.window = 1
		v := c.view(chunks.View{Radius: 4})
		f.frames(5)
		c.load(pos{X: 50}, 1, chunks.Cubes).succeeds()
		if len(v.chunks) < 27 || len(v.chunks) > 40 {
			f.Errorf("the view was sent %d chunks while the load was sent 27", len(v.chunks))
		}
	})
}

func runs(events []chunks.Chunk) (all [][]chunks.Chunk) {
	for len(events) > 0 {
		end := slices.IndexFunc(events, func(e chunks.Chunk) bool { return !e.More }) + 1
		all, events = append(all, events[:end]), events[end:]
	}
	return all
}

func TestACoreSwitchesInOneRun(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		v := c.view(chunks.View{FarRadius: 1})
		want(f, "places", len(v.sent()), 27+26)
		c.window = 5
		v.moveTo(pos{X: 3})
		tally := map[[2]int]int{}
		for _, run := range runs(v.sent()) {
			sent, dropped := count(run)
			tally[[2]int{sent, dropped}]++
		}
		want(f, "runs by places sent and dropped", fmt.Sprint(tally), "map[[0 1]:9 [1 0]:9 [1 27]:1 [27 1]:1]")
	})
}

func TestARunIsFinishedBeforeANewGeneration(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		v := c.view(chunks.View{Radius: 1})
		v.sent()
		c.window = 1
		c.edit(chunks.Fill{Min: point{X: -1, Z: -1}, Cube: stone})
		f.until("the run begins", func() bool { return len(v.chunks) > 0 })
		v.moveTo(pos{X: 9})
		c.edit(chunks.Fill{Min: point{X: -1, Z: -1}, Cube: 2})
		run := runs(v.sent())[0]
		want(f, "its length", len(run), 4)
		want(f, "its last generation and revision", [2]uint64{run[3].Generation, run[3].Revision}, [2]uint64{1, 1})
	})
}

func TestAnEditIsNotShownInPartWhileAViewIsBeingSent(t *testing.T) {
	for held := 1; held < 7; held++ {
		withWorld(t, setup{}, func(f *fixture) {
			c := f.join()
			c.window = 1
			v := c.view(chunks.View{Radius: 1})
			f.until("some chunks are held", func() bool { return len(v.chunks) == held })
			c.window = 0
			f.join().edit(chunks.Fill{Min: point{X: -1, Y: -1, Z: -1}, Max: point{X: 16, Y: 16, Z: 16}, Cube: 5}).succeeds()
			c.window = 1
			for _, e := range v.sent()[held:] {
				want(f, fmt.Sprint("the revision of ", e.Position), e.Revision, 1)
			}
		})
	}
}

func TestALargeMeshIsContinued(t *testing.T) {
	withWorld(t, setup{volatile: true}, func(f *fixture) {
		var rods []chunks.Fill
		for i := range int32(48 * 48) {
			if x, z := i%48, i/48; (x+z)%2 == 0 {
				rods = append(rods, chunks.Fill{Min: point{X: 48 + x, Z: z}, Max: point{X: 48 + x, Y: 47, Z: z}, Cube: stone})
			}
		}
		for y := int32(1); y < 16; y += 2 {
			rods = append(rods, chunks.Fill{Min: point{X: 48, Y: y}, Max: point{X: 95, Y: y, Z: 47}})
		}
		c := f.join()
		c.edit(rods...).succeeds()
		c.window = 1
		sent := c.view(chunks.View{FarRadius: 1, Content: chunks.Meshes}).sent()
		pieces := slices.DeleteFunc(sent, func(e chunks.Chunk) bool { return e.Position != pos{X: 3} })
		want(f, "pieces", len(pieces), 2)
		want(f, "the first piece's size", len(pieces[0].Mesh), chunks.PieceBytes)
		want(f, "continued and more", [4]bool{pieces[0].Continued, pieces[0].More, pieces[1].Continued, pieces[1].More}, [4]bool{true, true})
	})
}

func TestAViewOfMeshesLeavesOutEmptyOnesUnlessTheyReplaceOne(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, sky := f.join(), point{X: 8, Y: 24, Z: 8}
		v := c.view(chunks.View{Radius: 1, Content: chunks.Meshes})
		want(f, "meshes of the ground", len(v.sent()), 9)
		c.edit(set(sky, stone))
		want(f, "bytes of a lone cube", len(v.sent()[0].Mesh), 6*8)
		c.edit(set(sky, air))
		empty := v.sent()[0]
		want(f, "an empty mesh", empty.HasMesh && len(empty.Mesh) == 0, true)
		v.moveTo(pos{Y: 9})
		want(f, "drops", len(v.sent()), 10)
	})
}

func TestANeighbourIsSentAgainOnlyIfItsBorderChanged(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		meshes := c.view(chunks.View{Radius: 1, Content: chunks.CubesAndMeshes})
		cubes := c.view(chunks.View{Radius: 1})
		meshes.sent()
		cubes.sent()
		for i, test := range []struct {
			at            point
			meshes, cubes int
		}{
			{point{X: 1, Y: 14, Z: 1}, 1, 1}, {point{X: 15, Y: 1, Z: 1}, 2, 1}, {point{}, 4, 1},
			{point{}, 0, 0}, {point{X: 32, Y: 1, Z: 1}, 1, 0},
		} {
			revision := c.edit(set(test.at, 5)).succeeds().Revision
			want(f, "the edit's revision", revision, uint64(i+1))
			sent := meshes.sent()
			want(f, fmt.Sprint("meshes, runs and cubes for ", test.at),
				[3]int{len(sent), len(runs(sent)), len(cubes.sent())}, [3]int{test.meshes, min(test.meshes, 1), test.cubes})
		}
	})
}

func TestOwnersShareOneLoadAndOneMesh(t *testing.T) {
	withWorld(t, setup{hills: true}, func(f *fixture) {
		var loads []*task
		for range 3 {
			loads = append(loads, f.join().load(pos{}, 1, chunks.Meshes))
		}
		meshes := map[*byte]int{}
		for _, l := range loads {
			want(f, "its value", l.succeeds().Value.String(), "27")
			for _, e := range l.chunks {
				if len(e.Mesh) > 0 {
					meshes[&e.Mesh[0]]++
				}
			}
		}
		want(f, "there are meshes", len(meshes) > 0, true)
		for _, owners := range meshes {
			want(f, "owners of a mesh", owners, 3)
		}
		for p, reads := range f.disk.state().reads {
			want(f, fmt.Sprint("reads of ", p), reads, 1)
		}
	})
}

func TestAManualFrameDeliversAFixedNumberOfPlacesToEachOwner(t *testing.T) {
	withWorld(t, setup{manual: true}, func(f *fixture) {
		a, b := f.join(), f.join()
		first, second, other := a.load(pos{}, 3, chunks.Cubes), a.load(pos{}, 3, chunks.Meshes), b.load(pos{}, 3, chunks.Cubes)
		a.submit(kernel.Step(1)).succeeds()
		want(f, "places", [2]int{len(first.chunks) + len(second.chunks), len(other.chunks)}, [2]int{chunks.ItemsPerManualFrame, chunks.ItemsPerManualFrame})
	})
}

func TestReportsSayWhatTasksWaitFor(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.view(chunks.View{}).sent()
		f.gateCommits()
		c.edit(set(point{}, 5))
		f.frames(2)
		f.gateWorkers()
		c.view(chunks.View{Radius: 1}).move(chunks.Move{})
		c.getCube(point{X: 99})
		c.edit(set(point{}, 6))
		c.edit(set(point{}, 7))
		c.load(pos{}, 0, chunks.Cubes)
		f.frames(2)
		want(f, "the reasons", fmt.Sprintf("%q", c.waitingFor()), fmt.Sprintf("%q", []string{
			"27 of its 27 places (waiting for a worker), and then a cancel", "a cancel; the view has been sent",
			"a worker to build its chunks", "chunk (6, 0, 0) (waiting for the store)", "earlier edits", "the disk; it has been applied",
			"the owner's earlier edits", "view 4: 27 of its 27 places (waiting for a worker)",
		}))
	})
}
