package chunks_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// These tests hold what one owner's edits cost the others. They count bytes and slices, not time.

const kiB, miB = 1 << 10, 1 << 20

// huge is one fill of as many chunks as an edit may have.
func huge(value uint32) chunks.Fill {
	return chunks.Fill{Min: point{Y: -128}, Max: point{X: 511, Y: 127, Z: 511}, Cube: value}
}

// heavy is as many fills of the same 64 chunks as an edit may have.
var heavy = slices.Repeat([]chunks.Fill{{Max: point{X: 63, Y: 63, Z: 63}, Cube: 5}}, 2048)

// farAway is in no chunk of those edits.
var farAway = point{X: -1000, Y: -1}

// guest joins without the checks of the model, which would take too long over such edits.
func (f *fixture) guest() *client {
	c := f.join()
	f.clients = f.clients[:len(f.clients)-1]
	return c
}

// withEngine runs a test whose worlds are all made by fixture.another.
func withEngine(t *testing.T, s setup, test func(*fixture)) {
	t.Helper()
	s.volatile = true
	withWorld(t, s, test)
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only moves what sync.Pools hold.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func atMost[T int | time.Duration](f *fixture, what string, got, most T) {
	f.Helper()
	if got > most {
		f.Fatalf("%s: got %v, want at most %v", what, got, most)
	}
}

// pacedWorkers lets the workers do only so many slices between two frames of all the worlds.
type pacedWorkers struct {
	turnstile *gate
	worlds    []*fixture
}

const slicesPerFrame = 32 // 16 ms of one worker's time

func pace(worlds ...*fixture) *pacedWorkers {
	p := &pacedWorkers{worlds[0].newGate(), worlds}
	worlds[0].machine.holdWorkers(p.turnstile.pass)
	return p
}

func (p *pacedWorkers) frames(count int) {
	for range count {
		for range slicesPerFrame {
			synctest.Wait()
			p.turnstile.admit()
		}
		for _, f := range p.worlds {
			f.frames(1)
		}
	}
}

// framesOf counts the frames until a task succeeds.
func (p *pacedWorkers) framesOf(t *task) (frames int) {
	for ; t.end == nil && frames < 100; frames++ {
		p.frames(1)
	}
	want(t.c.f, "it has ended", t.end != nil, true)
	t.succeeds()
	return frames
}

func TestDescribingAnEditCostsWhatItsRequestIsLong(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		shifted := huge(5)
		shifted.Min.X++
		for _, fills := range [][]chunks.Fill{{huge(5)}, {huge(5), shifted, huge(6)}, heavy} {
			atMost(f, fmt.Sprint("bytes for ", len(fills), " fills"), allocatedBy(func() { f.driver.Edit(fills...) }), 2*kiB+64*len(fills))
		}
		// The limit is still checked with the root, so the first of these never starts.
		c, past := f.guest(), set(farAway, 5)
		c.submit(kernel.Sequence(f.driver.Edit(past), f.driver.Edit(huge(5), shifted, past))).ends(kernel.ReasonLimit, "reaches 16385 chunks")
		want(f, "the revision", f.driver.Revision(), 0)
	})
}

func TestAnOwnersLaterEditsWaitWithoutTheirMemory(t *testing.T) {
	withEngine(t, setup{memoryBytes: 64 * miB}, func(engine *fixture) {
		f := engine.another(setup{})
		c, before := f.guest(), liveHeap()
		engine.gateWorkers()
		for i := range int32(600) {
			fill := huge(5)
			fill.Min.X, fill.Max.X = 512*i, 512*i+511
			c.edit(fill)
		}
		f.frames(50)
		want(f, "edits that have not failed", c.owner.LiveTasks(), 600)
		atMost(f, "bytes reserved", c.account.reserved(), 5*miB)
		atMost(f, "bytes on the heap", liveHeap()-before, 6*miB)
		engine.openGates()
		c.tasks[0].succeeds()
		atMost(f, "the peak", f.memory.peak(), 10*miB)
	})
}

func TestAnEditThatLacksMemoryWaitsForItsOwnersEarlierOnesOrElseFails(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		c, busy := f.join(), f.gateWorkers()
		first, second := c.edit(rod(0, 5)), c.edit(rod(16, 5))
		f.memory.setLimit(f.memory.reserved() + 24*kiB)
		f.frames(2)
		f.memory.setLimit(0)
		want(f, "what they wait for", fmt.Sprintf("%q", c.waitingFor()),
			`["a worker to build its chunks" "the owner's earlier edits (waiting for memory)"]`)
		busy.open()
		first.succeeds()
		second.succeeds()

		// Too little to list the chunks, and then too little for the cubes that are built.
		for _, limitBytes := range []int{4 * kiB, 32 * kiB} {
			f.memory.setLimit(limitBytes)
			want(f, "its revision", c.edit(rod(32, 5)).ends(kernel.ReasonLimit, "max-memory-bytes").Revision, 0)
		}
	})
}

func TestEndedTasksHoldNothingInAManualWorldThatIsNotStepped(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		f := engine.another(setup{manual: true})
		d, account := f.driver, f.memory.newAccount()
		owner := f.world.Join(kernel.OwnerConfig{Account: account})
		owner.Submit(d.View(chunks.View{}).WithID(1))
		heavyEdit := d.Edit(heavy...)
		round := func() {
			for range 200 {
				for _, task := range []kernel.Task{
					d.Edit(huge(5)), heavyEdit, d.LoadScene(make(chunks.SceneData, 8*kiB), point{}), d.Load(pos{}, 3, 0),
					d.GetCube(point{}), d.GetMaterials(), d.MoveView(chunks.Move{ID: 1}),
				} {
					owner.Submit(task.InScope("all"))
				}
			}
			owner.Submit(d.View(chunks.View{Radius: 16}).WithID(2).InScope("all"))
			f.tend()
			owner.Submit(kernel.CancelScope("all"))
			f.tend()
		}
		round() // The kernel's own pools grow.
		before := liveHeap()
		for range 4 {
			round()
		}
		atMost(f, "bytes that the heap has grown by", liveHeap()-before, 256*kiB)
		owner.Submit(kernel.Cancel(1))
		want(f, "bytes reserved", account.reserved(), 0)
		f.must(d.Leftovers())
	})
}

func TestCancelledWorkLeavesItsQueue(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		c := f.join()
		f.gateWorkers()
		v := c.view(chunks.View{Radius: 1})
		c.getCube(point{})
		for x := range int32(100) {
			read, e := c.getCube(point{}), c.edit(set(point{}, 5))
			v.moveTo(pos{X: 2 * x})
			e.cancel()
			f.frames(1)
			read.cancel()
		}
		want(f, "jobs queued: the plan and the first read", f.engine.Stats().QueuedJobs, 2)
	})
}

// bomb is a scene of a million cells.
var bomb = sync.OnceValue(func() chunks.SceneData {
	cells := make([]vox.Cell, 0, 100*100*100)
	for i := range int32(cap(cells)) {
		cells = append(cells, vox.Cell{X: i % 100, Y: i / 100 % 100, Z: i / 10_000, Color: 1})
	}
	var file bytes.Buffer
	if err := vox.Write(&file, &[256]uint32{1: red}, slices.Values(cells)); err != nil {
		panic(err)
	}
	return file.Bytes()
})

// hogs are ways for one owner to ask for seconds of the workers' time.
var hogs = map[string]func(c *client){
	"heavy edits": func(c *client) {
		for range 32 {
			c.edit(heavy...)
		}
	},
	"huge edits": func(c *client) {
		for i := range uint32(32) {
			c.edit(huge(i))
		}
	},
	"small edits": func(c *client) {
		for i := range uint32(20_000) {
			c.edit(set(point{X: 16 * int32(i%7)}, i%100))
		}
	},
	"scenes": func(c *client) {
		file := bomb()
		for range 3 {
			c.scene(file, point{})
		}
	},
	"plans": func(c *client) {
		for range 3 {
			c.view(chunks.View{Radius: 32})
		}
	},
}

func TestADigDoesNotWaitForAnotherOwnersWork(t *testing.T) {
	for name, hog := range hogs {
		t.Run(name, func(t *testing.T) {
			withEngine(t, setup{}, func(engine *fixture) {
				crowded, alsoCrowded, quiet := engine.another(setup{}), engine.another(setup{}), engine.another(setup{})
				workers := pace(engine, crowded, alsoCrowded, quiet)
				hogger := crowded.guest()
				hog(hogger)
				hog(alsoCrowded.guest())
				workers.frames(5)
				for _, f := range []*fixture{quiet, crowded} {
					c := f.guest()
					atMost(f, "frames for a dig", workers.framesOf(c.edit(set(farAway, air))), 2)
					atMost(f, "frames for a load", workers.framesOf(c.load(farAway.Chunk(), 0, chunks.Meshes)), 2)
					atMost(f, "the bystander's time", c.account.workerTime(), time.Millisecond)
				}
				want(engine, "the hog still has work", hogger.owner.LiveTasks() > 0 && engine.engine.Stats().QueuedJobs > 0, true)
				want(engine, "the hog is charged", hogger.account.workerTime() > 10*time.Millisecond, true)
			})
		})
	}
}

func TestLongWorkStopsOnceNobodyWaitsForIt(t *testing.T) {
	for name, hog := range hogs {
		for how, stop := range map[string]func(*client){
			"cancel":      func(c *client) { c.owner.Leave() },
			"client gone": func(c *client) { close(c.account.done) },
			"close":       func(c *client) { c.f.must(c.f.driver.Close()) },
		} {
			t.Run(name+", "+how, func(t *testing.T) {
				withEngine(t, setup{}, func(engine *fixture) {
					f := engine.another(setup{})
					workers, c := pace(engine, f), f.guest()
					hog(c)
					for workers.frames(1); f.engine.Stats().QueuedJobs == 0; {
						workers.frames(1)
					}
					stop(c)
					spent := f.engine.Stats().WorkerTime
					workers.turnstile.open()
					synctest.Wait()
					atMost(f, "time spent afterwards", f.engine.Stats().WorkerTime-spent, 3*time.Millisecond)
				})
			})
		}
	}
}

func TestADigInAContendedChunkWaitsOnlyForTheEditsBeforeIt(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		hog, c := f.join(), f.join()
		for i := range uint32(5) {
			hog.edit(rod(0, 2+i))
		}
		dig := c.edit(swap(point{}, 6, air))
		for i := range uint32(50) {
			hog.edit(rod(0, 2+i))
		}
		want(f, "its revision", dig.succeeds().Revision, 6)
	})
}

func TestOwnersWhoDigOneChunkShareABatch(t *testing.T) {
	withEngine(t, setup{}, func(f *fixture) {
		owners := []*client{f.join(), f.join(), f.join()}
		var last *task
		for i := range uint32(1000) {
			last = owners[i*i%7%3].edit(swap(point{}, i, i+1))
		}
		f.frames(2)
		want(f, "the last has ended", last.end != nil, true)
		want(f, "its revision", last.succeeds().Revision, 1000)
	})
}

func TestViewsThatLagHoldBackOnlyTheEditsThatTheyLagOn(t *testing.T) {
	withEngine(t, setup{}, func(engine *fixture) {
		f := engine.another(setup{})
		hog := f.guest()
		for range 2000 {
			hog.view(chunks.View{})
		}
		f.frames(10)
		for i := range uint32(6) {
			hog.edit(huge(2 + i))
		}
		f.frames(30)
		atMost(f, "large edits applied", int(f.driver.Revision()), 4)
		dig := f.guest().edit(set(farAway, air))
		f.frames(2)
		want(f, "the dig has succeeded", dig.end != nil && dig.end.Reason == 0, true)
	})
}
