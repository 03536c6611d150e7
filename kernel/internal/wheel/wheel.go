// Package wheel is a hierarchical timer wheel. Time is an argument, in ticks.
//
// Each level has 64 slots, and its slots are 32 times as wide as those below:
//
//	level  slot, in ticks  reach, in ticks  reach, at 0.56 ms a tick
//	0      1               64               36 ms
//	1      32              2,048            1.1 s
//	2      1,024           65,536           37 s
//	3      32,768          2,097,152        20 min
//	...
//	12     2^60            all of uint64
//
// So a level reaches across two slots of the one above it. That overlap is what
// lets the next slot of a level be moved down a little at a time before time reaches
// it, where a plain wheel would stop to move all of it at once.
package wheel

import (
	"iter"
	"math"
	"math/bits"

	"github.com/frametide/frametide/kernel/internal/slab"
)

const (
	levelBits  = 5
	levelCount = 13
	slotCount  = 64
	// preparedLevel is the lowest that Prepare moves down. Time crosses a slot below it in about one frame.
	preparedLevel = 2
	// farLevel is the lowest whose entries are too far ahead for 32 bits to tell their ticks.
	farLevel = 6
)

// Entry is a value in a wheel.
type Entry struct {
	// Note is the caller's. A wheel returns it only if the entry's tick is past, and otherwise returns 0:
	// the caller then finds out whether the value is due, and adds it again if not.
	Note  uint64
	Value uint32 // never 0
	tick  uint32 // the low bits
}

// A slot is a stack of blocks, all full but the top one. Emptying it reads memory in
// order, where a linked list of entries would wait for one cache miss after another.
type slot struct {
	top   slab.Index
	count uint32
}

// Wheel holds values until their ticks. It must not be copied once it holds any.
type Wheel struct {
	pool     *Pool
	now      uint64 // no entry's tick is earlier
	length   int
	inUse    uint               // a bit for each level that holds something
	occupied [levelCount]uint64 // a bit for each slot that holds something
	levels   [levelCount]*[slotCount]slot
}

// NewWheel returns an empty wheel at tick 0.
func (p *Pool) NewWheel() Wheel { return Wheel{pool: p} }

// Now is the tick that Advance has got to.
func (w *Wheel) Now() uint64 { return w.now }

// Len is how many values the wheel holds.
func (w *Wheel) Len() int { return w.length }

// Add holds a value until tick, or until the next Advance if that is past.
func (w *Wheel) Add(tick uint64, value uint32, note uint64) {
	tick = max(tick, w.now)
	w.pool.hold(value)
	w.length++
	w.push(tick, Entry{note, value, uint32(tick)})
}

// Advance moves to a tick that is not past. It removes the entries held until then, and perhaps some
// far ones, and appends them to out in no particular order. It handles at most limit entries, and has
// got to the tick if it handled fewer.
func (w *Wheel) Advance(to uint64, limit int, out []Entry) (_ []Entry, handled int) {
	for handled < limit {
		level, start := w.first()
		if w.length == 0 || start > to {
			w.now = to
			break
		}
		w.now = max(w.now, start)
		index := uint(start >> (level * levelBits) % slotCount)
		count := min(int(w.levels[level][index].count), limit-handled)
		out = w.take(level, index, count, to, out)
		handled += count
	}
	return out, handled
}

// Crossed counts the entries in the slots that an Advance to a tick must empty.
func (w *Wheel) Crossed(to uint64) (entries int) {
	for levels := w.inUse; levels != 0; levels &= levels - 1 {
		level := uint(bits.TrailingZeros(levels))
		for start, s := range w.slots(level) {
			if start > to {
				break
			}
			entries += int(s.count)
		}
	}
	return entries
}

// Prepare moves down a share of each level's next slot, sized so that the slot is empty when time
// reaches it, if each call comes this many ticks after the last. It handles at most limit entries, and
// appends the far ones to out.
func (w *Wheel) Prepare(elapsed uint64, limit int, out []Entry) (_ []Entry, handled int) {
	for levels := w.inUse &^ (1<<preparedLevel - 1); levels != 0 && elapsed > 0; levels &= levels - 1 {
		level := uint(bits.TrailingZeros(levels))
		next := w.now>>(level*levelBits) + 1
		index := uint(next % slotCount)
		if count := uint64(w.levels[level][index].count); count > 0 {
			callsLeft := (next<<(level*levelBits)-w.now)/elapsed + 1
			share := min(int((count-1)/callsLeft+1), limit-handled)
			out = w.take(level, index, share, w.now, out)
			handled += share
		}
	}
	return out, handled
}

// Next returns a tick before which nothing is due, and false if the wheel is empty.
func (w *Wheel) Next() (uint64, bool) {
	_, start := w.first()
	return start, w.length > 0
}

// NextCrowd returns the tick from which Prepare has a slot of more than this many entries to move
// down, and false if there is no such slot.
func (w *Wheel) NextCrowd(entries int) (tick uint64, found bool) {
	tick = math.MaxUint64
	for levels := w.inUse &^ (1<<preparedLevel - 1); levels != 0; levels &= levels - 1 {
		level := uint(bits.TrailingZeros(levels))
		for start, s := range w.slots(level) {
			if int(s.count) > entries {
				tick, found = min(tick, start-min(start, 1<<(level*levelBits))), true
				break
			}
		}
	}
	return tick, found
}

// slots yields the slots of a level that hold something, earliest first, each with its first tick.
func (w *Wheel) slots(level uint) iter.Seq2[uint64, slot] {
	return func(yield func(uint64, slot) bool) {
		current := w.now >> (level * levelBits)
		for ahead := bits.RotateLeft64(w.occupied[level], -int(current%slotCount)); ahead != 0; ahead &= ahead - 1 {
			number := current + uint64(bits.TrailingZeros64(ahead))
			if !yield(number<<(level*levelBits), w.levels[level][number%slotCount]) {
				return
			}
		}
	}
}

// first returns the level and the first tick of the earliest slot that holds something.
func (w *Wheel) first() (firstLevel uint, firstStart uint64) {
	firstStart = math.MaxUint64
	for levels := w.inUse; levels != 0; levels &= levels - 1 {
		level := uint(bits.TrailingZeros(levels))
		for start := range w.slots(level) {
			if start <= firstStart {
				firstLevel, firstStart = level, start
			}
			break
		}
	}
	return firstLevel, firstStart
}

// tickOf returns the tick of an entry below farLevel.
func (w *Wheel) tickOf(e Entry) uint64 { return w.now + uint64(e.tick-uint32(w.now)) }

// take removes count entries from the top of a slot. It moves down those whose ticks are known to be
// after to, and appends the others to out.
func (w *Wheel) take(level, index uint, count int, to uint64, out []Entry) []Entry {
	for count > 0 {
		top := w.top(level, index)
		taken := top[max(len(top)-count, 0):]
		for _, e := range taken {
			tick := w.tickOf(e)
			if level >= farLevel || tick == to {
				e.Note = 0
			} else if tick > to {
				w.push(tick, e)
				continue
			}
			out = append(out, e)
			w.forget(e.Value)
		}
		w.pop(level, index, len(taken))
		count -= len(taken)
	}
	return out
}

// forget counts a value as gone.
func (w *Wheel) forget(value uint32) {
	w.pool.pages[value/pageSize].held--
	w.length--
}

// push adds an entry to the lowest level that reaches it.
func (w *Wheel) push(tick uint64, e Entry) {
	level := uint(max(bits.Len64(tick-w.now)-2, 0)) / levelBits
	if tick>>(level*levelBits)-w.now>>(level*levelBits) >= slotCount {
		level++
	}
	if w.levels[level] == nil {
		w.levels[level] = new([slotCount]slot)
	}
	index := tick >> (level * levelBits) % slotCount
	s := &w.levels[level][index]
	place := s.count % blockSize
	if place == 0 {
		top, b := w.pool.blocks.New()
		b.wheel, b.below, b.level, b.slot, s.top = w, s.top, uint8(level), uint8(index), top
		w.occupied[level] |= 1 << index
		w.inUse |= 1 << level
	}
	w.pool.blocks.At(s.top).entries[place] = e
	*w.pool.locationOf(e.Value) = location(s.top*blockSize + place)
	s.count++
}

// top returns the entries of the top block of a slot that is not empty.
func (w *Wheel) top(level, index uint) []Entry {
	s := w.levels[level][index]
	return w.pool.blocks.At(s.top).entries[:(s.count-1)%blockSize+1]
}

// pop drops count entries, all from the top block of a slot.
func (w *Wheel) pop(level, index uint, count int) {
	s := &w.levels[level][index]
	emptied, b := s.top, w.pool.blocks.At(s.top)
	s.count -= uint32(count)
	if left := s.count % blockSize; left != 0 {
		clear(b.entries[left:][:count])
		return
	}
	s.top = b.below
	w.pool.blocks.Free(emptied)
	if s.count == 0 {
		w.occupied[level] &^= 1 << index
	}
	if w.occupied[level] == 0 {
		w.inUse &^= 1 << level
	}
}
