package kernel_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

// errands draws saved spawns whose writes and edits can be counted beforehand.
type errands struct {
	*rand.Rand
	disk *disk
	// adds and edits are how often each name is to be counted. A name that both have is in one transaction.
	adds, edits map[string]int
	names       int
}

func (e *errands) draw(depth, times int) k.Task {
	e.names++
	name := fmt.Sprint("n", e.names)
	add, edit := k.Add(name, 1), k.Drive(e.disk, diskEdit{name})
	if depth > 0 {
		rounds := 1 + e.IntN(3)
		switch e.IntN(5) {
		case 0:
			return k.WhenAll(e.draw(depth-1, times), e.draw(depth-1, times), e.draw(depth-1, times))
		case 1:
			return k.RepeatEvery(20*time.Millisecond, uint64(rounds), e.draw(depth-1, times*rounds)).WithMissed(k.Missed(e.IntN(3)))
		case 2:
			return k.Fallback(k.Sequence(e.draw(depth-1, times), k.Fail("next")), e.draw(depth-1, times))
		default:
			return k.Sequence(e.draw(depth-1, times), e.draw(depth-1, times), e.draw(depth-1, times))
		}
	}
	switch e.IntN(8) {
	case 0:
		return k.Delay(time.Duration(e.IntN(50)) * time.Millisecond).On(k.Clock(1 + e.IntN(3)))
	case 1:
		return k.Call("judge", k.Value{})
	case 2:
		return k.WhenAll(k.ListenOnce(name), k.Sequence(k.NextFrame(), k.Emit(name, k.Value{})).At(k.LastPostLateUpdate))
	case 3:
		e.adds[name] += times
		return k.WhenAll(k.WaitChanged(name), k.Sequence(k.NextFrame(), add).At(k.PreLateUpdate))
	case 4:
		e.edits[name] += times
		return edit
	case 5:
		e.adds[name], e.edits[name] = times, times
		return k.Transaction(add, edit)
	case 6:
		e.adds[name] += times
		return k.Transaction(add)
	default:
		e.adds[name] += times
		return add
	}
}

// TestSavedSpawnsActExactlyOnce crashes an overloaded real-time world whose disk is slow and sometimes fails.
func TestSavedSpawnsActExactlyOnce(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runErrands(t, seed) })
	}
}

func runErrands(t *testing.T, seed uint64) {
	var (
		d     = newDisk()
		e     = &errands{Rand: rand.New(rand.NewPCG(seed, 0)), disk: d, adds: map[string]int{}, edits: map[string]int{}}
		tasks sources
		w     *k.World
		c     *client
	)
	open := func() {
		w, c = alone(t, d.configure(t, k.Config{Limits: k.Limits{AtomicWork: 1}, Spawns: k.SpawnConfig{
			Decode: tasks.decode, OnFailure: func(key string, c *k.Completion) { t.Fatalf("%s failed: %s", key, c.Message) },
		}}, time.Duration(e.IntN(100))*time.Millisecond))
		w.SetFrameBudget([]int{0, 40, 400}[seed%3])
		for v := range w.Variables("") {
			if edits := d.counts[v.Name]; e.edits[v.Name] > 0 && float64(edits) != v.Value.Number() {
				t.Fatalf("the disk has %v and %d edits of one transaction", v, edits)
			}
		}
	}
	open()
	for i := range 8 {
		c.Submit(tasks.save(fmt.Sprint(i), e.draw(3, 1)))
	}
	d.flush()
	d.outcome = func() (done, written bool, err error) {
		if e.IntN(40) == 0 {
			return true, e.IntN(2) == 0, errDiskFull
		}
		return e.IntN(2) == 0, true, nil
	}
	var calls []uint64
	for frames := 0; w.Self().LiveTasks() > 0; frames++ {
		switch dice := e.IntN(20); {
		case frames > 20_000:
			t.Fatalf("the spawns do not end: %+v", w.Report().Owners)
		case dice == 0:
			open()
			calls = nil
		case dice < 4:
			c.then = func(e k.Event) {
				if call, ok := e.Body.(*k.IncomingCall); ok {
					calls = append(calls, call.Call)
				}
			}
			c.Submit(k.Serve("judge").WithKey("serve").Replacing())
		case len(calls) > 0:
			c.Submit(k.Reply(calls[0], k.Value{}))
			calls = calls[1:]
		}
		w.RunFrame(1)
	}
	d.flush()
	open()
	adds := map[string]int{}
	for v := range w.Variables("") {
		adds[v.Name] = int(v.Value.Number())
	}
	if !maps.Equal(adds, e.adds) || !maps.Equal(d.counts, e.edits) || len(d.records) != 1+len(adds) {
		t.Errorf("%d records, with adds %v and edits %v; want adds %v and edits %v", len(d.records), adds, d.counts, e.adds, e.edits)
	}
}
