// Package wheel is a hierarchical timer wheel. Time is an argument, in ticks.
//
// Each level has 64 slots, and its slots are 32 times as wide as those below:
//
//	level  slot, in ticks  reach, in ticks  reach, at 9 ms a tick
//	0      1               64               0.6 s
//	1      32              2,048            18 s
//	2      1,024           65,536           10 min
//	3      32,768          2,097,152        5 h
//	...
//	12     2^60            all of uint64
//
// So a level reaches across two slots of the one above it. That overlap is what
// lets the next slot of a level be moved down a little at a time before time reaches
// it, where a plain wheel would stop to move all of it at once.
package wheel

import (
	"math/bits"

	"github.com/frametide/frametide/kernel/internal/slab"
)

const (
	levelBits  = 5
	levelCount = 13
	slotCount  = 64
)

// Timer names an entry of a Wheel. It is never 0.
type Timer = slab.Index

type entry struct {
	tick  uint64
	value uint32
	timer Timer
}

// A slot is a stack of blocks, all full but the top one. Emptying it reads memory in
// order, where a linked list of entries would wait for one cache miss after another.
type slot struct {
	top   slab.Index
	count uint32
}

const blockSize = 32

type block struct {
	entries     [blockSize]entry
	below       slab.Index
	level, slot uint8
}

// location is where a timer's entry is now: its block times blockSize, plus its place.
type location uint32

// Wheel holds values until their ticks. Its zero value is empty, at tick 0.
type Wheel struct {
	now      uint64
	timers   slab.Slab[location]
	blocks   slab.Slab[block]
	occupied [levelCount]uint64 // a bit for each slot that holds something
	levels   [levelCount]*[slotCount]slot
}

// Now is the tick of the last Advance.
func (w *Wheel) Now() uint64 { return w.now }

// Len is how many values the wheel holds.
func (w *Wheel) Len() int { return w.timers.Live() }

// Trim gives back memory that was not needed since the last Trim.
func (w *Wheel) Trim() {
	w.timers.Trim()
	w.blocks.Trim()
}

// Add holds value until tick, or until the next Advance if that is past.
func (w *Wheel) Add(tick uint64, value uint32) Timer {
	timer, _ := w.timers.New()
	w.push(entry{max(tick, w.now), value, timer})
	return timer
}

// Remove drops a timer that Advance has not returned.
func (w *Wheel) Remove(timer Timer) {
	at := *w.timers.At(timer)
	b := w.blocks.At(slab.Index(at / blockSize))
	level, index := uint(b.level), uint(b.slot)
	top := w.top(level, index)
	last := top[len(top)-1]
	b.entries[at%blockSize], *w.timers.At(last.timer) = last, at
	w.pop(level, index, 1)
	w.timers.Free(timer)
}

// Advance moves to a tick that is not past, removes the values held until then,
// and appends them to due in no particular order.
func (w *Wheel) Advance(to uint64, due []uint32) []uint32 {
	from := w.now
	w.now = to
	if w.timers.Live() == 0 {
		return due
	}
	// Upwards, so that what moves down lands in levels that are up to date.
	for level := range uint(levelCount) {
		if w.occupied[level] == 0 {
			continue
		}
		first, last := from>>(level*levelBits), to>>(level*levelBits)
		passed := ^uint64(0)
		if last-first < slotCount-1 {
			passed = bits.RotateLeft64(1<<(last-first+1)-1, int(first%slotCount))
		}
		for slots := w.occupied[level] & passed; slots != 0; slots &= slots - 1 {
			index := uint(bits.TrailingZeros64(slots))
			due = w.take(level, index, int(w.levels[level][index].count), due)
		}
		if level > 0 {
			w.prepare(level, to-from)
		}
	}
	return due
}

// Next returns a tick before which nothing is due, and false if the wheel is
// empty.
func (w *Wheel) Next() (uint64, bool) {
	if w.timers.Live() == 0 {
		return 0, false
	}
	next := ^uint64(0)
	for level := range uint(levelCount) {
		if w.occupied[level] != 0 {
			current := w.now >> (level * levelBits)
			ahead := bits.TrailingZeros64(bits.RotateLeft64(w.occupied[level], -int(current%slotCount)))
			next = min(next, (current+uint64(ahead))<<(level*levelBits))
		}
	}
	return next, true
}

// take removes count entries from the top of a slot. It appends those that have expired
// to due, and moves the others down.
func (w *Wheel) take(level, index uint, count int, due []uint32) []uint32 {
	var buffer [blockSize]entry
	for count > 0 {
		// The copy and the loop after it each have many cache misses under way at once,
		// where the loop that does the work would wait for them one by one.
		top := w.top(level, index)
		taken := buffer[:copy(buffer[:], top[max(len(top)-count, 0):])]
		for _, e := range taken {
			*w.timers.At(e.timer) = 0
		}
		for _, e := range taken {
			if e.tick > w.now {
				w.push(e)
			} else {
				due = append(due, e.value)
				w.timers.Free(e.timer)
			}
		}
		w.pop(level, index, len(taken))
		count -= len(taken)
	}
	return due
}

// prepare moves down a share of a level's next slot, sized so that at this pace
// the slot is empty when time reaches it.
func (w *Wheel) prepare(level uint, elapsed uint64) {
	next := w.now>>(level*levelBits) + 1
	index := uint(next % slotCount)
	count := uint64(w.levels[level][index].count)
	if count == 0 || elapsed == 0 {
		return
	}
	advancesLeft := (next<<(level*levelBits)-w.now)/elapsed + 1
	w.take(level, index, int((count-1)/advancesLeft+1), nil)
}

// push adds an entry to the lowest level that reaches it.
func (w *Wheel) push(e entry) {
	level := uint(max(bits.Len64(e.tick-w.now)-2, 0)) / levelBits
	if e.tick>>(level*levelBits)-w.now>>(level*levelBits) >= slotCount {
		level++
	}
	if w.levels[level] == nil {
		w.levels[level] = new([slotCount]slot)
	}
	index := e.tick >> (level * levelBits) % slotCount
	s := &w.levels[level][index]
	place := s.count % blockSize
	if place == 0 {
		top, b := w.blocks.New()
		b.below, b.level, b.slot, s.top = s.top, uint8(level), uint8(index), top
		w.occupied[level] |= 1 << index
	}
	w.blocks.At(s.top).entries[place] = e
	*w.timers.At(e.timer) = location(s.top*blockSize + place)
	s.count++
}

// top returns the entries of the top block of a slot that is not empty.
func (w *Wheel) top(level, index uint) []entry {
	s := w.levels[level][index]
	return w.blocks.At(s.top).entries[:(s.count-1)%blockSize+1]
}

// pop drops count entries, all from the top block of a slot.
func (w *Wheel) pop(level, index uint, count int) {
	s := &w.levels[level][index]
	if s.count -= uint32(count); s.count%blockSize != 0 {
		return
	}
	emptied := s.top
	s.top = w.blocks.At(emptied).below
	w.blocks.Free(emptied)
	if s.count == 0 {
		w.occupied[level] &^= 1 << index
	}
}
