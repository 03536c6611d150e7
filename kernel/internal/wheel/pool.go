package wheel

import "github.com/frametide/frametide/kernel/internal/slab"

const blockSize = 32

// block is a part of a slot. Its unused entries are zero.
type block struct {
	wheel       *Wheel
	below       slab.Index
	level, slot uint8
	entries     [blockSize]Entry
}

// location is where an entry is: its block times blockSize, plus its place.
type location uint32

const pageSize = 256

// page has the locations of consecutive values. Expiring an entry leaves its location stale, since
// clearing that would cost a cache miss.
type page struct {
	locations *[pageSize]location
	held      int32 // how many of the values are in a wheel
	used      bool  // since the last Trim
}

// Pool is the memory that some wheels share. A value is in at most one of them, and should be small,
// since it is an index. The zero Pool is ready to use.
type Pool struct {
	blocks slab.Slab[block]
	pages  []page
}

// Len is how many values the pool's wheels hold. It costs a step for each page.
func (p *Pool) Len() (values int) {
	for i := range p.pages {
		values += int(p.pages[i].held)
	}
	return values
}

// Holds reports whether a value is in a wheel.
func (p *Pool) Holds(value uint32) bool {
	b, _ := p.find(value)
	return b != nil
}

// HoldsBefore reports whether a value is known to be in a wheel for a tick before this one.
func (p *Pool) HoldsBefore(value uint32, tick uint64) bool {
	b, at := p.find(value)
	return b != nil && b.level < farLevel && b.wheel.tickOf(b.entries[at%blockSize]) < tick
}

// Remove takes a value out of its wheel, if it is in one.
func (p *Pool) Remove(value uint32) {
	b, at := p.find(value)
	if b == nil {
		return
	}
	w, level, index := b.wheel, uint(b.level), uint(b.slot)
	top := w.top(level, index)
	last := top[len(top)-1]
	b.entries[at%blockSize], *p.locationOf(last.Value) = last, at
	w.pop(level, index, 1)
	w.forget(value)
}

// Trim gives back memory that was not needed since the last Trim.
func (p *Pool) Trim() {
	p.blocks.Trim()
	for i := range p.pages {
		page := &p.pages[i]
		if !page.used && i > 0 {
			page.locations = nil
		}
		page.used = page.held > 0
	}
}

// find returns the block and the location of a value's entry, or nil if it has none.
func (p *Pool) find(value uint32) (*block, location) {
	if i := int(value / pageSize); i >= len(p.pages) || p.pages[i].held == 0 {
		return nil, 0
	}
	at := *p.locationOf(value)
	if b := p.blocks.Peek(slab.Index(at / blockSize)); b != nil && b.entries[at%blockSize].Value == value {
		return b, at
	}
	return nil, 0
}

func (p *Pool) locationOf(value uint32) *location {
	locations := p.pages[value/pageSize].locations
	// The compiler's own check would read the page's first byte: a second cache miss.
	if locations == nil {
		panic("wheel: the value is not held")
	}
	return &locations[value%pageSize]
}

// hold makes room for a value's location.
func (p *Pool) hold(value uint32) {
	for int(value/pageSize) >= len(p.pages) {
		p.pages = append(p.pages, page{})
	}
	page := &p.pages[value/pageSize]
	if page.locations == nil {
		page.locations = new([pageSize]location)
	}
	page.held++
	page.used = true
}
