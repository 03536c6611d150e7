package wheel

import (
	"cmp"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/frametide/frametide/kernel/internal/rapidtest"
)

func TestMain(m *testing.M) { os.Exit(rapidtest.Run(m, 500)) }

// boundaries are the ticks on both sides of each level's slot width and reach.
func boundaries() []uint64 {
	ticks := []uint64{math.MaxUint64 - 1, math.MaxUint64}
	for level := range levelCount {
		for _, slots := range []uint64{1, 2, 3, 63, 64, 65} {
			edge := slots << (level * levelBits)
			ticks = append(ticks, edge-1, edge, edge+1)
		}
	}
	slices.Sort(ticks)
	return slices.Compact(ticks)
}

// user does what a wheel's caller must: it knows the ticks, and adds again what came early.
type user struct {
	Wheel
	ticks map[uint32]uint64
}

func newUser() *user { return &user{new(Pool).NewWheel(), map[uint32]uint64{}} }

func (u *user) add(tick uint64, value uint32) {
	u.ticks[value] = tick
	u.Add(tick, value, uint64(value)+1)
}

// advance goes to a tick in slices, and returns the values that are due, in order.
func (u *user) advance(to uint64, limit int) (due []uint32) {
	from := u.Now()
	var out []Entry
	for handled := limit; handled == limit; {
		out, handled = u.Advance(to, limit, out)
	}
	out, _ = u.Prepare(to-from, limit, out)
	for _, e := range out {
		if e.Note == uint64(e.Value)+1 || e.Note == 0 && u.ticks[e.Value] <= to {
			due = append(due, e.Value)
		} else {
			u.add(u.ticks[e.Value], e.Value)
		}
	}
	slices.Sort(due)
	return due
}

func TestSlotBoundaries(t *testing.T) {
	w := newUser()
	ticks := boundaries()
	for _, from := range ticks {
		for _, ahead := range ticks[1:] {
			tick := from + ahead
			if tick < from {
				break
			}
			w.now = from
			w.add(tick, 7)
			// Following Next must never pass the tick, and must soon get to it.
			for hops := 0; w.Len() > 0; hops++ {
				next, _ := w.Next()
				due := w.advance(next, 2)
				if next > tick || (len(due) == 1) != (next == tick) || hops > levelCount {
					t.Fatalf("added at %d for %d: hop %d went to %d and gave %v", from, tick, hops, next, due)
				}
			}

			w.now = from
			w.add(tick, 7)
			if early, due := w.advance(tick-1, 2), w.advance(tick, 2); len(early) != 0 || len(due) != 1 {
				t.Fatalf("added at %d for %d: got %v a tick early and %v on time", from, tick, early, due)
			}
		}
	}
}

func TestAgainstSortedList(t *testing.T) {
	type held struct {
		tick  uint64
		value uint32
	}
	rapid.Check(t, func(t *rapid.T) {
		w := newUser()
		var list []held
		var added uint32
		w.advance(rapid.Uint64().Draw(t, "start"), 1)
		widest := rapid.IntRange(3, 64).Draw(t, "widest")
		later := func(t *rapid.T) uint64 {
			span := rapid.Uint64().Draw(t, "span") * 0x9e3779b97f4a7c15 >> (64 - rapid.IntRange(0, widest).Draw(t, "bits"))
			return w.Now() + min(span, math.MaxUint64-w.Now())
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for range 5 {
					added++
					tick := later(t)
					w.add(tick, added)
					list = append(list, held{tick, added})
				}
				slices.SortFunc(list, func(a, b held) int { return cmp.Compare(a.tick, b.tick) })
			},
			"remove": func(t *rapid.T) {
				if len(list) == 0 {
					t.Skip()
				}
				n := rapid.IntRange(0, len(list)-1).Draw(t, "which")
				w.pool.Remove(list[n].value)
				list = slices.Delete(list, n, n+1)
			},
			"advance": func(t *rapid.T) {
				to := later(t)
				var want []uint32
				for ; len(list) > 0 && list[0].tick <= to; list = list[1:] {
					want = append(want, list[0].value)
				}
				if crossed := w.Crossed(to); crossed < len(want) {
					t.Fatalf("Crossed(%d) = %d, but %d are due", to, crossed, len(want))
				}
				got := w.advance(to, rapid.IntRange(1, 50).Draw(t, "limit"))
				for _, value := range got {
					w.pool.Remove(value) // Its location is stale.
				}
				slices.Sort(want)
				if !slices.Equal(got, want) {
					t.Fatalf("Advance(%d) = %v, want %v", to, got, want)
				}
			},
			"": func(t *rapid.T) {
				for value := uint32(1); value <= added+1; value++ {
					if want := slices.ContainsFunc(list, func(h held) bool { return h.value == value }); w.pool.Holds(value) != want {
						t.Fatalf("Holds(%d) is not %t", value, want)
					}
				}
				next, waiting := w.Next()
				if w.Len() != len(list) || waiting != (len(list) > 0) || waiting && (next < w.Now() || next > list[0].tick) {
					t.Fatalf("at %d: Len is %d and Next is %d, %t; the list is %v", w.Now(), w.Len(), next, waiting, list)
				}
			},
		})
	})
}

func TestPastTickIsDueAtTheNextAdvance(t *testing.T) {
	w := newUser()
	w.advance(1000, 1)
	w.add(3, 7)
	if due := w.advance(1000, 1); !slices.Equal(due, []uint32{7}) {
		t.Errorf("Advance = %v, want [7]", due)
	}
}

// A plain wheel would move all of a crowded slot in one Advance.
func TestCrowdedSlotMovesDownGradually(t *testing.T) {
	const (
		timers = 1_000_000
		width  = 1 << (3 * levelBits)
		first  = 5 * width
		pace   = 30 // ticks a frame
	)
	w := new(Pool).NewWheel()
	for n := range uint32(timers) {
		w.Add(first+uint64(n%width), n+1, 1)
	}
	if tick, _ := w.NextCrowd(timers - 1); tick != first-width {
		t.Errorf("NextCrowd = %d, want %d", tick, first-width)
	}
	var due []Entry
	expired, most := 0, 0
	for tick := uint64(0); tick <= first+width+pace; tick += pace {
		var advanced, prepared int
		due, advanced = w.Advance(tick, math.MaxInt, due[:0])
		due, prepared = w.Prepare(pace, math.MaxInt, due)
		expired += len(due)
		most = max(most, advanced+prepared)
	}
	if expired != timers || most > timers/100 {
		t.Errorf("%d expired and one frame handled %d, want %d and at most a hundredth", expired, most, timers)
	}
}
