// Package changelog keeps the latest change of each of some records.
//
// It has no map, since a large one rehashes all its entries within a few frames as it grows. Instead
// whatever a record is about remembers its place in the log.
package changelog

import "iter"

// Place is where a record's change is. The zero value is in no log.
type Place struct {
	log   uint64
	index int
}

// Log holds changes of type C. A record that came and went leaves none, so a log has at most as many as
// there were records before it and are now. Its zero value is empty.
type Log[C any] struct {
	number uint64 // one less than that in its Places
	blocks [][]entry[C]
	free   []int
	length int
}

type entry[C any] struct {
	change C
	used   bool
	// created says that the record did not exist before the log began.
	created bool
}

const blockEntries = 256

// Len counts the changes.
func (l *Log[C]) Len() int { return l.length }

// Next returns an empty log, in which the places of this one and of those before mean nothing.
func (l *Log[C]) Next() Log[C] { return Log[C]{number: l.number + 1} }

// Put notes a change of the record that has a place, which existed or not before it, and exists or not after
// it. If a record is deleted and made again under another Place, the log has both changes, in any order.
func (l *Log[C]) Put(place *Place, change C, existed, exists bool) {
	if place.log != l.number+1 {
		*place = Place{l.number + 1, l.add()}
		l.at(place.index).created = !existed
	}
	e := l.at(place.index)
	e.change, e.used = change, true
	if e.created && !exists {
		l.free = append(l.free, place.index)
		l.length--
		*e, *place = entry[C]{}, Place{}
	}
}

func (l *Log[C]) at(index int) *entry[C] { return &l.blocks[index/blockEntries][index%blockEntries] }

func (l *Log[C]) add() (index int) {
	l.length++
	if last := len(l.free) - 1; last >= 0 {
		index, l.free = l.free[last], l.free[:last]
		return index
	}
	index = l.length - 1
	switch {
	case index == 0:
		l.blocks = make([][]entry[C], 1) // The first block grows as needed, since most logs are short.
	case index%blockEntries == 0:
		l.blocks = append(l.blocks, make([]entry[C], 0, blockEntries))
	}
	block := &l.blocks[index/blockEntries]
	*block = append(*block, entry[C]{})
	return index
}

// All yields the changes, in no order.
func (l *Log[C]) All() iter.Seq[C] {
	return func(yield func(C) bool) {
		for _, block := range l.blocks {
			for i := range block {
				if block[i].used && !yield(block[i].change) {
					return
				}
			}
		}
	}
}
