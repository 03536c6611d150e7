package chunks_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// These are faults that players of other voxel servers have reported.

func TestNegativeCubesRoundDownToTheirChunks(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		v := c.view(chunks.View{Radius: 2})
		v.sent()
		for i, x := range []int32{-17, -16, -1, 0} {
			c.edit(set(point{X: x}, stone)).succeeds()
			sent := v.sent()
			want(f, "chunks sent", len(sent), 1)
			want(f, fmt.Sprint("the chunk of cube ", x), sent[0].Position, pos{X: []int32{-2, -1, -1, 0}[i]})
			c.wantCube(point{X: x}, stone)
		}
	})
}

func TestTheSameShapeFarApartIsDistinctChunksWithEqualMeshes(t *testing.T) {
	withWorld(t, setup{dataDir: t.TempDir()}, func(f *fixture) {
		places := []pos{{Y: 4}, {X: 256, Y: 4}, {X: 1 << 20, Y: 4}, {X: voxel.MinCoord, Y: 4}, {X: voxel.MaxCoord, Y: voxel.MaxCoord, Z: voxel.MaxCoord}}
		c := f.join()
		for _, p := range places {
			x, y, z := p.Origin()
			c.edit(chunks.Fill{Min: point{X: x, Y: y + 3, Z: z}, Max: point{X: x + 15, Y: y + 15, Z: z + 15}, Cube: stone},
				set(point{X: x, Y: y, Z: z}, cube.Make(cube.XPlusY, 2, air))).succeeds()
		}
		f.restart()
		c = f.join()
		var first []byte
		for i, p := range places {
			l := c.load(p, 0, chunks.Meshes)
			l.succeeds()
			if i == 0 {
				first = l.chunks[0].Mesh
			}
			want(f, fmt.Sprint("the revision of ", p), l.chunks[0].Revision, uint64(i+1))
			want(f, fmt.Sprint("an equal mesh at ", p), len(first) > 0 && bytes.Equal(l.chunks[0].Mesh, first), true)
		}
	})
}

func TestATeleportOnASlowStoreComesFirstAndHoldsUpNobody(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		slow, player, other := f.gateReads(), f.join(), f.join()
		v := player.view(chunks.View{Radius: 5})
		f.frames(3)
		synctest.Wait()
		begun := len(f.disk.state().reads)
		reads := func(until func() bool) (count int) {
			for ; !until() && count < 100; count++ {
				slow.admit()
				f.frames(1)
			}
			return count
		}

		there := pos{X: 1000}
		moved := v.moveTo(there)
		f.frames(1)
		reads(func() bool { return len(v.chunks) > 0 })
		want(f, "the first chunk", v.chunks[0].Position, there)

		one := other.load(pos{Z: -1000}, 0, chunks.Cubes)
		if waited := reads(func() bool { return one.end != nil }); waited > 2*workerCount+4 {
			f.Errorf("the other owner waited for %d reads", waited)
		}
		slow.open()
		moved.succeeds()
		want(f, "chunks read", len(f.disk.state().reads), begun+11*11*11+1)
		want(f, "old loads begun, at most one a worker", begun > 0 && begun <= workerCount, true)
	})
}

func TestMovingThereAndBackWithLoadsPendingLeavesNoHole(t *testing.T) {
	for pause := range 4 {
		withWorld(t, setup{}, func(f *fixture) {
			slow := f.gateReads()
			v := f.join().view(chunks.View{Radius: 2})
			for _, to := range []pos{{X: 3}, {}} {
				for range 10 * pause {
					slow.admit()
					f.frames(1)
				}
				v.moveTo(to)
			}
			slow.open()
			sent, dropped := count(v.sent())
			want(f, "chunks held", sent-dropped, 125)
			want(f, "the generation", v.progress.Generation, 3)
		})
	}
}

func TestCrossingABorder100TimesReadsEachChunkOnce(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		v := f.join().view(chunks.View{Radius: 1, Content: chunks.CubesAndMeshes})
		for i := range int32(100) {
			v.moveTo(pos{X: 1 - i%2}).succeeds()
		}
		want(f, "the generation", v.progress.Generation, 101)
		for p, reads := range f.disk.state().reads {
			want(f, fmt.Sprint("reads of ", p), reads, 1)
		}
	})
}

func TestARadiusOf2MovesByOneChunk(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		v := f.join().view(chunks.View{Radius: 2})
		v.sent()
		v.moveTo(pos{X: 1})
		sent, dropped := count(v.sent())
		want(f, "chunks sent and dropped", [2]int{sent, dropped}, [2]int{25, 25})
	})
}

func TestShrinkingAndDisconnectingLeavesNothingPinned(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		v := c.view(chunks.View{Radius: 8})
		f.frames(4)
		v.move(chunks.Move{Radius: new(uint32(5))})
		v.sent()
		f.gateReads()
		v.moveTo(pos{X: 20})
		f.until("chunks are pinned", func() bool { return f.gauge(chunks.PinnedChunks) > workerCount })
		c.owner.Drop()
		f.openGates()
		f.frames(1)
		want(f, "pinned chunks", f.gauge(chunks.PinnedChunks), 0)
		f.frames(graceFrames + 10)
		want(f, "resident chunks", f.gauge(chunks.ResidentChunks), 0)
	})
}

func TestClosingOneOfTwoOverlappingViewsLeavesTheOverlap(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, slow := f.join(), f.gateReads()
		closed, kept := c.view(chunks.View{Radius: 2}), c.view(chunks.View{Position: middleOf(pos{X: 1}), Radius: 2})
		f.frames(3)
		closed.cancel()
		slow.open()
		sent, dropped := count(kept.sent())
		want(f, "chunks sent and dropped", [2]int{sent, dropped}, [2]int{125, 0})
		want(f, "pinned chunks", f.gauge(chunks.PinnedChunks), 0)
		c.edit(set(point{}, stone))
		want(f, "chunks sent for an edit in the overlap", len(kept.sent()), 1)
	})
}

func TestFlyingThrough10000ChunksStaysUnderTheCap(t *testing.T) {
	const limit = 64 << 10
	withWorld(t, setup{volatile: true, limits: chunks.Limits{CacheBytes: limit}}, func(f *fixture) {
		v := f.join().view(chunks.View{})
		for x := range int32(10_000) {
			resident := f.gauge(chunks.ResidentChunks)
			v.moveTo(pos{X: x + 1})
			f.frames(1 + int(x%2))
			if cached := f.cachedBytes(); cached > limit {
				f.Fatalf("at chunk %d the cache has %d bytes", x, cached)
			}
			if evicted := resident - f.gauge(chunks.ResidentChunks); evicted > 8 {
				f.Fatalf("at chunk %d, %d chunks were evicted at once", x, evicted)
			}
		}
		sent, dropped := count(v.sent())
		want(f, "chunks held", sent-dropped, 1)
		want(f, "the cache filled", f.cachedBytes() > limit/2, true)
	})
}

func TestDiggingABorderWhileTheNeighbourIsMeshed(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, neighbour := f.join(), pos{X: 1, Y: -1}
		c.wantCube(point{X: 15, Y: -5}, stone)
		slow := f.gateReads()
		v := c.view(chunks.View{Position: middleOf(neighbour), Content: chunks.Meshes})
		f.frames(3)
		c.edit(set(point{X: 15, Y: -5}, air)).succeeds()
		want(f, "meshes sent meanwhile", len(v.chunks), 0)
		slow.open()
		sent, fresh := v.sent(), c.load(neighbour, 0, chunks.Meshes)
		fresh.succeeds()
		last := sent[len(sent)-1]
		want(f, "its revision", last.Revision, 1)
		want(f, "equal to a fresh mesh", slices.Equal(last.Mesh, fresh.chunks[0].Mesh), true)
	})
}

func TestAnEditOutlivesEvictionDuringASlowSave(t *testing.T) {
	withWorld(t, setup{limits: chunks.Limits{CacheBytes: 1}}, func(f *fixture) {
		c, slow := f.join(), f.gateCommits()
		e := c.edit(set(point{}, 5))
		f.frames(graceFrames + 10)
		want(f, "resident chunks", f.gauge(chunks.ResidentChunks), 1)
		f.join().wantCube(point{}, 5)
		want(f, "the edit is waiting", e.end == nil, true)

		slow.open()
		e.succeeds()
		want(f, "resident chunks", f.gauge(chunks.ResidentChunks), 0)
		c.wantCube(point{}, 5)
	})
}

func TestOthersEditsSendAPausedOwnerNothing(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		paused, editor := f.join(), f.join()
		v := paused.view(chunks.View{Radius: 2})
		v.sent()
		paused.owner.Pause()
		heard := len(paused.log)
		for x := range int32(5) {
			editor.edit(set(point{X: 16 * (x - 2)}, stone)).succeeds()
		}
		want(f, "events while it is paused", len(paused.log)-heard, 0)
		paused.owner.Resume()
		want(f, "chunks sent afterwards", len(v.sent()), 5)
	})
}
