package capacity

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/kernel"
)

type fakeCache struct{ size, room atomic.Int64 }

func (c *fakeCache) Bytes() int       { return int(c.size.Load()) }
func (c *fakeCache) SetRoom(size int) { c.room.Store(int64(size)) }

func TestMemoryCountsWhatIsHeldAndNeitherGarbageNorTheCache(t *testing.T) {
	const limit = 32 << 20
	cache := new(fakeCache)
	m, now := NewMemory(limit, cache), time.Now()
	defer m.Close()
	full := func() bool {
		for range 2 {
			now = now.Add(time.Hour)
			m.Look(now)
			m.heap.collectors.Wait()
			runtime.GC()
		}
		return m.Full()
	}
	if full() {
		t.Error("full at the start")
	}
	held := make([]byte, limit)
	if !full() || cache.room.Load() != limit/32 {
		t.Errorf("with the limit held, Full is %v and the cache has room for %d", m.Full(), cache.room.Load())
	}
	cache.size.Store(limit)
	if full() {
		t.Error("full because of the cache")
	}
	cache.size.Store(0)
	runtime.KeepAlive(held)
	if full() || cache.room.Load() < limit/2 {
		t.Errorf("after letting go, Full is %v and the cache has room for %d", m.Full(), cache.room.Load())
	}
}

const mib = 1 << 20

func TestTheCacheGivesWayAndThenOwnersThatHoldMuch(t *testing.T) {
	cache := new(fakeCache)
	m := NewMemory(256*mib, cache)
	world := m.NewGroup("w")
	heavy, light := world.NewAccount("heavy"), world.NewAccount("light")
	if problem := heavy.Reserve(100 * mib); problem != nil || cache.room.Load() != 92*mib {
		t.Fatalf("got %v, with room for %d in the cache", problem, cache.room.Load())
	}
	if heavy.Reserve(124*mib) != nil {
		t.Fatal("refused within seven eighths")
	}
	if problem := heavy.Reserve(1); problem == nil || problem.Reason != kernel.ReasonLimit || !strings.Contains(problem.Message, "max-memory-bytes") {
		t.Errorf("past seven eighths it got %v", problem)
	}
	if light.Reserve(mib) != nil || light.Reserve(1) == nil {
		t.Error("an owner that holds little should get a 256th, and no more")
	}
	if most, _ := m.Survey(); most.Client != "heavy" || most.World != "w" || most.HeldBytes != 224*mib {
		t.Errorf("the survey names %+v", most)
	}
	heavy.Charge(32 * mib)
	if !m.Full() || world.NewAccount("new").Reserve(1) == nil || m.Stats().Refusals != 3 {
		t.Errorf("past the limit, the figures are %+v", m.Stats())
	}
	world.Close()
	heavy.Release(mib)
	if held := m.Stats().ReservedBytes; held != 0 {
		t.Errorf("a closed world holds %d", held)
	}
}

func TestASurveyNamesWhoHadTheWorkersSinceTheLast(t *testing.T) {
	m := NewMemory(256*mib, new(fakeCache))
	world := m.NewGroup("w")
	early, late := world.NewAccount("early"), world.NewAccount("late")
	early.Spend(time.Hour)
	m.Survey()
	late.Spend(time.Second)
	if _, most := m.Survey(); most.Client != "late" || most.WorkerTime != time.Second {
		t.Errorf("got %+v", most)
	}
	if _, total := world.Usage(); total != time.Hour+time.Second {
		t.Errorf("the world has had %v", total)
	}
}

func TestRequestsThatDoNotFitGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(1<<40, new(fakeCache))
		defer m.Close()
		world := m.NewGroup("w")
		world.NewAccount("other").Charge(1 << 40)
		var admitted atomic.Int32
		request := func(ctx context.Context) func() {
			settle, err := world.NewAccount("a").Await(ctx, mib)
			if err == nil {
				admitted.Add(1)
			}
			return settle
		}
		want := func(count int32) {
			t.Helper()
			time.Sleep(time.Second)
			if got := admitted.Load(); got != count {
				t.Fatalf("%d were admitted, want %d", got, count)
			}
		}
		settle := request(t.Context())
		second, leave := context.WithCancel(t.Context())
		go request(second)
		want(1)
		settle()
		want(2)
		go request(t.Context())
		want(2)
		leave() // Its world may never come to settle it.
		want(3)
	})
}
