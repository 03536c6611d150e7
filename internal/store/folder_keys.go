package store

import (
	"bytes"

	"go.etcd.io/bbolt"
)

const keyLen = len(place{}) + checksumLen

// keyOf returns the key of a record. It has a checksum of its own because bbolt has none
// for its pages: a changed key would make an edited chunk look as if it never was.
func keyOf(at place) []byte { return seal(append(make([]byte, 0, keyLen), at[:]...)) }

// placeOfEntry returns where an entry belongs, by its key or else by its record.
func placeOfEntry(key, sealed []byte) (place, bool) {
	if len(key) != keyLen { // Then sealed is displaced too, and may be another entry's.
		return place{}, false
	}
	if data, ok := unseal(key); ok {
		return place(data), true
	}
	at, _, err := unsealRecord(sealed)
	return at, err == nil
}

// A finder looks up records within one transaction.
type finder struct {
	cursor *bbolt.Cursor
	sought place
	// There is no record strictly between low and high. Edits are sparse, so this answers
	// most look-ups without a search.
	low, high place
}

var pastEveryPlace = place(bytes.Repeat([]byte{0xff}, len(place{})))

// find returns the sealed record of a place, or nil if there is none. It believes that only
// of a place that lies between two adjacent entries: a damaged key that hides a record, or
// misleads the search, ends up as one of the two.
func (f *finder) find(at place) ([]byte, error) {
	if f.low.compare(at) < 0 && at.compare(f.high) < 0 {
		return nil, nil
	}
	f.sought = at // Seek would move at to the heap.
	low, high, ok := place{}, pastEveryPlace, true

	key, sealed := f.cursor.Seek(f.sought[:])
	if key == nil {
		key, sealed = f.cursor.Last()
	} else {
		if high, ok = placeOfEntry(key, sealed); !ok {
			return nil, errLostKey
		}
		if high == at {
			return present(key, sealed, at)
		}
		key, sealed = f.cursor.Prev()
	}
	if key != nil {
		low, ok = placeOfEntry(key, sealed)
	}
	if !ok || low.compare(at) >= 0 || at.compare(high) >= 0 {
		return nil, errLostKey
	}
	f.low, f.high = low, high
	return nil, nil
}

var errLostKey = damaged("the keys at its place are not what was written")

// present vets the entry of a place. One under a damaged key must not be used even if its
// record is whole: a commit would add a second entry instead of replacing it.
func present(key, sealed []byte, at place) ([]byte, error) {
	switch {
	case !bytes.Equal(key, keyOf(at)):
		return nil, errLostKey
	case len(sealed) == 0:
		return nil, damaged("it is empty")
	}
	return sealed, nil
}
