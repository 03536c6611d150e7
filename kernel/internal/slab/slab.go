// Package slab pools values in pages and names them by small integers.
//
// Integers instead of pointers let a pooled type link to its neighbours and
// still be invisible to the garbage collector. The lowest free place is always
// used first, so the pages of a peak drain and can be given back.
package slab

import "math/bits"

// Index names a value in a Slab. It is never 0, which is left to mean "none".
type Index = uint32

const (
	pageBits = 6
	pageSize = 1 << pageBits
	fullPage = ^uint64(0)
)

// Slab is a pool of T. Its zero value is ready to use. Values never move.
type Slab[T any] struct {
	pages     []*[pageSize]T // nil where Trim gave one back
	taken     []uint64       // a bit for each value of each page
	open      []uint64       // a bit for each page that has room
	firstOpen int            // no word of open before this one has a bit set
	live      int
	capacity  int
	peak      int // the most that were live since the last Trim
}

// New takes a zero value from the pool.
func (s *Slab[T]) New() (Index, *T) {
	page := s.openPage()
	if s.pages[page] == nil {
		s.pages[page] = new([pageSize]T)
		s.capacity += pageSize - bits.OnesCount64(s.taken[page])
	}
	place := bits.TrailingZeros64(^s.taken[page]) % pageSize
	s.taken[page] |= 1 << place
	if s.taken[page] == fullPage {
		s.open[page/64] &^= 1 << (page % 64)
	}
	s.live++
	s.peak = max(s.peak, s.live)
	return Index(page<<pageBits) | Index(place), &s.pages[page][place]
}

func (s *Slab[T]) openPage() uint {
	for ; s.firstOpen < len(s.open); s.firstOpen++ {
		if word := s.open[s.firstOpen]; word != 0 {
			return uint(s.firstOpen*64 + bits.TrailingZeros64(word))
		}
	}
	page := uint(len(s.pages))
	s.pages = append(s.pages, nil)
	s.taken = append(s.taken, 0)
	if page == 0 {
		s.taken[0] = 1 // Index 0
	}
	if page%64 == 0 {
		s.open = append(s.open, 0)
	}
	s.markOpen(page)
	return page
}

func (s *Slab[T]) markOpen(page uint) {
	s.open[page/64] |= 1 << (page % 64)
	s.firstOpen = min(s.firstOpen, int(page/64))
}

// At returns the live value at i.
func (s *Slab[T]) At(i Index) *T {
	page := s.pages[i>>pageBits]
	// The compiler's own check would read the page's first byte: a second cache miss.
	if page == nil {
		panic("slab: no value at this index")
	}
	return &page[i%pageSize]
}

// Peek is At for an index that may have been freed. It then returns nil, a zero
// value, or the value that reuses the place.
func (s *Slab[T]) Peek(i Index) *T {
	page := s.pages[i>>pageBits]
	if page == nil {
		return nil
	}
	return &page[i%pageSize]
}

// Free zeroes the value at i and returns it to the pool.
func (s *Slab[T]) Free(i Index) {
	page, bit := uint(i>>pageBits), uint64(1)<<(i%pageSize)
	if s.taken[page]&bit == 0 {
		panic("slab: value freed twice")
	}
	var zero T
	*s.At(i) = zero
	s.taken[page] &^= bit
	s.markOpen(page)
	s.live--
}

// End is above every index that has been in use.
func (s *Slab[T]) End() Index { return Index(len(s.pages) << pageBits) }

// Live is how many values are in use.
func (s *Slab[T]) Live() int { return s.live }

// Pooled is how many values wait to be used again.
func (s *Slab[T]) Pooled() int { return s.capacity - s.live }

// Trim gives back the empty pages that were not needed since the last Trim, so
// a load that comes and goes between two calls keeps its pages.
func (s *Slab[T]) Trim() {
	for page := len(s.pages) - 1; page > 0 && s.capacity-pageSize >= s.peak; page-- {
		if s.pages[page] != nil && s.taken[page] == 0 {
			s.pages[page] = nil
			s.capacity -= pageSize
		}
	}
	s.peak = s.live
}
