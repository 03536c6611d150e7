package chunks_test

import (
	"testing"
	"testing/synctest"

	"github.com/frametide/frametide/kernel/chunks"
)

func TestViewsThatOpenAllAtOnceFinishInTurnAndHoldUpNoDig(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		const worlds = 8
		workers := f.gateWorkers()
		var all []*fixture
		var views []*task
		for range worlds {
			w := f.another(setup{})
			all = append(all, w)
			views = append(views, w.guest().view(chunks.View{Radius: 1, FarRadius: 1, Content: chunks.Meshes}).move(chunks.Move{}))
		}
		digger, dig := all[worlds-1].guest(), (*task)(nil)
		var finishedIn []int
		for frame := 0; len(finishedIn) < worlds; frame++ {
			atMost(f, "frames", frame, 5000)
			if frame == 5 {
				dig = digger.edit(set(point{}, stone))
			}
			for range 8 {
				synctest.Wait()
				workers.admit()
			}
			synctest.Wait()
			for _, w := range all {
				w.world.RunFrame(1)
			}
			if frame == 6 {
				want(f, "the last world's dig has ended in two frames", dig.end != nil, true)
			}
			for len(finishedIn) < worlds && views[len(finishedIn)].end != nil {
				finishedIn = append(finishedIn, frame)
			}
		}
		for i, frame := range finishedIn {
			atMost(f, "the frame in which a view finished", frame, finishedIn[worlds-1]*(i+2)/worlds)
		}
	})
}

func TestABurstOfSavedEditsEndsOverFramesAndHoldsUpNoOtherOwners(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		const count = 1500
		flooder, digger, commits := f.join(), f.join(), f.gateCommits()
		for i := range uint32(count) {
			flooder.edit(set(point{}, 1+i%2))
		}
		f.until("the flood is applied", func() bool { return f.driver.Revision() == count })
		dig := digger.edit(set(farAway, air))
		f.until("the dig is applied", func() bool { return f.driver.Revision() == count+1 })
		commits.open()
		f.skipIdleFrames()
		dig.succeeds()
		want(f, "the flood's last edit has ended with the dig", flooder.tasks[count-1].end != nil, false)
		want(f, "its revision", flooder.tasks[count-1].succeeds().Revision, count)
		want(f, "the revision on disk", f.disk.saved(), count+1)
	})
}

func TestWalkersKeepOnlyWhatTheyHaveDug(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		const stride, framesPerStride = 16, 60
		w, x := f.another(setup{hills: true}), int32(0)
		w.skipIdleFrames()
		c := w.guest()
		view := c.view(chunks.View{Radius: 2, FarRadius: 2, Content: chunks.Meshes})
		walk := func(seconds int) (heapBytes, dugBytes, cachedBytes int) {
			for range seconds {
				x += stride
				view.moveTo(point{X: x}.Chunk())
				c.edit(set(point{X: x, Y: -30}, air))
				w.frames(framesPerStride)
				c.log, view.chunks = nil, nil
			}
			return liveHeap(), w.gauge(chunks.UnsavedBytes), w.gauge(chunks.CacheBytes)
		}
		heap, dug, cached := walk(2 * chunks.GraceSeconds)
		laterHeap, laterDug, laterCached := walk(4 * chunks.GraceSeconds)
		atMost(f, "bytes cached after three minutes", laterCached, cached*3/2)
		atMost(f, "the heap's growth beside the digs and the cache", laterHeap-heap-(laterDug-dug)-(laterCached-cached), cached/4)
	})
}
