package chunks_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// These tests hold what waiting for a store, or in a manual frame, costs the others.

func TestAFrozenStoreHoldsUpOnlyWhatNeedsIt(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.load(pos{}, 1, chunks.Cubes).succeeds()
		f.gateReads()
		f.gateCommits()
		for x := range int32(20) {
			f.join().load(pos{X: 99 + x}, 2, chunks.Meshes)
		}
		c.edit(set(point{}, 5))
		c.load(pos{Z: 99}, 0, chunks.Cubes)
		f.frames(5)
		time.Sleep(time.Second)

		f.another(setup{}).guest().load(pos{}, 2, chunks.Meshes).succeeds()
		c.load(pos{}, 0, chunks.Meshes).succeeds() // Its chunks are in memory.
		want(f, "what waits", fmt.Sprintf("%q", c.waitingFor()), `["1 of its 1 places (waiting for the store)" "the disk; it has been applied"]`)
		stats := f.engine.Stats()
		want(f, "running reads, queued commits and queued jobs", [3]uint64{stats.RunningReads, stats.QueuedCommits, stats.QueuedJobs}, [3]uint64{workerCount, 1, 0})
		want(f, "reads are queued", stats.QueuedReads > 0, true)
		want(f, "the oldest read", stats.OldestRead, time.Second)
	})
}

func TestOneWorldsReadsDoNotHoldUpAnothers(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		f.gateReads()
		f.join().load(pos{}, 5, chunks.Cubes)
		f.frames(3)
		f.disk.beforeReads(nil) // Those that have begun stay stuck.

		driver, err := f.engine.NewDriver(chunks.Config{Manual: true, SavedAs: "other"})
		f.must(err)
		world, err := kernel.New(kernel.Config{Manual: true, Drivers: []kernel.Driver{driver}})
		f.must(err)
		owner := world.Join(kernel.OwnerConfig{})
		owner.Submit(driver.Load(pos{}, 1, chunks.Cubes))
		world.RunFrame(1)
		want(f, "the other world's tasks", owner.LiveTasks(), 0)
		world.Close()
		f.must(driver.Close())
	})
}

// interrupt runs a manual frame that must get stuck, and then says that the world is closing.
func (f *fixture) interrupt() {
	ended := make(chan struct{})
	go func() {
		f.world.RunFrame(1)
		close(ended)
	}()
	synctest.Wait()
	select {
	case <-ended:
		f.Fatal("the frame did not wait")
	default:
	}
	close(f.closing)
	<-ended // If the driver waited in any other way, synctest would find a deadlock.
	f.world.Close()
}

func TestAManualWorldGivesUpWaitingWhenItCloses(t *testing.T) {
	for name, start := range map[string]func(c *client){
		"a plan":    func(c *client) { c.f.gateWorkers(); c.view(chunks.View{}) },
		"a read":    func(c *client) { c.f.gateReads(); c.getCube(point{}) },
		"a mesh":    func(c *client) { c.f.gateReads(); c.load(pos{}, 1, chunks.Meshes) },
		"a listing": func(c *client) { c.f.gateWorkers(); c.edit(heavy...) },
		"a build":   func(c *client) { c.f.gateWorkers(); c.edit(rod(0, 5)); c.edit(rod(0, 6)) },
		"a scene":   func(c *client) { c.scene(slowFile{c.f.sceneFile(nil), c.f.newGate()}, point{}) },
	} {
		t.Run(name, func(t *testing.T) {
			withClosingWorld(t, func(f *fixture) {
				start(f.join())
				f.interrupt()
				want(f, "bytes reserved", f.memory.reserved(), 0)
				f.must(f.driver.Close())
			})
		})
	}
}

func TestClosingSavesWhatAnInterruptedFrameApplied(t *testing.T) {
	for name, stall := range map[string]func(c *client){
		"a commit":     func(c *client) { c.f.gateCommits() },
		"a later edit": func(c *client) { c.scene(slowFile{c.f.sceneFile(nil), c.f.newGate()}, point{}) },
	} {
		t.Run(name, func(t *testing.T) {
			withClosingWorld(t, func(f *fixture) {
				c := f.join()
				e := c.edit(set(point{}, 5))
				c.scene(f.sceneFile(nil), point{})
				stall(c)
				f.interrupt()
				want(f, "its revision", e.end.Revision, 1)
				f.openGates()
				f.must(f.driver.Close())
				want(f, "the revision on disk", f.disk.saved(), 2)
			})
		})
	}
}

// withClosingWorld runs a test that closes its manual world itself.
func withClosingWorld(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, setup{manual: true})
		defer func() { f.must(f.close()) }()
		test(f)
	})
}

func TestAManualWorldEvictsWhileItWaits(t *testing.T) {
	withWorld(t, setup{manual: true}, func(f *fixture) {
		f.fillCache(pos{}, 3)
		slow := f.gateCommits()
		e := f.join().edit(set(point{}, 5))
		go func() {
			time.Sleep(time.Second)
			f.engine.SetCacheRoom(0)
			time.Sleep(time.Second)
			if cached := f.cachedBytes(); cached > 0 {
				f.Errorf("%d bytes are cached", cached)
			}
			slow.open()
		}()
		e.succeeds()
	})
}
