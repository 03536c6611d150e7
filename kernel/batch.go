package kernel

import (
	"bytes"
	"maps"
	"slices"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Batch is the changes to a world's saved state from one instant to another.
type Batch struct {
	header header
	// older is what failed batches had.
	older, newer changeSet
	waiting      node.Queue
}

// Records returns what to write and delete, in order of key. One goroutine, which need not be the
// world's, may call it between the journal's Take and Done.
func (b *Batch) Records() []Record {
	changes := b.merged()
	records := make([]Record, 0, 1+len(changes))
	records = append(records, b.header.record())
	for key, c := range changes {
		records = append(records, key.record(c.value))
	}
	slices.SortFunc(records, func(a, b Record) int { return bytes.Compare(a.Key, b.Key) })
	return records
}

// merged keeps every deletion, since a commit that failed may have been written all the same.
func (b *Batch) merged() changeSet {
	if b.older != nil {
		maps.Copy(b.older, b.newer)
		b.older, b.newer = nil, b.older
	}
	return b.newer
}

// changeSet has the latest content of some records. A record that came and went leaves no entry, so a
// set holds at most what there was before it and what there is now.
type changeSet map[recordKey]change

type change struct {
	// value is no value for a deletion. For any record but a variable's, its text is the payload.
	value Value
	// created says that the record did not exist before this set.
	created bool
}

func (set changeSet) put(key recordKey, existed bool, value Value) {
	c, known := set[key]
	c.value, c.created = value, c.created || !known && !existed
	if c.created && value.kind == NoValue {
		delete(set, key)
	} else {
		set[key] = c
	}
}
