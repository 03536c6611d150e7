package kernel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel/internal/changelog"
	"github.com/frametide/frametide/kernel/internal/node"
)

// Batch is the changes to a world's saved state from one instant to another.
type Batch struct {
	header header
	// merged is in order of key. At first it is what failed batches had, and log the changes since.
	merged  []change
	log     changelog.Log[change]
	waiting node.Queue
}

// change is a record's new content.
type change struct {
	// kind and name make the record's key.
	kind byte
	name string
	// value is no value for a deletion. For any record but a variable's, its text is the payload.
	value Value
}

func byKey(a, b change) int {
	if a.kind != b.kind {
		return cmp.Compare(a.kind, b.kind)
	}
	return strings.Compare(a.name, b.name)
}

// Records returns what to write and delete, in order of key. One goroutine, which need not be the
// world's, may call it between the journal's Take and Done.
func (b *Batch) Records() []Record {
	changes := b.merge()
	records := append(make([]Record, 0, 1+len(changes)), b.header.record()) // Its key is the least.
	for i := range changes {
		records = append(records, changes[i].record())
	}
	return records
}

// merge keeps every deletion, since a commit that failed may have been written all the same.
func (b *Batch) merge() []change {
	if b.log.Len() == 0 {
		return b.merged
	}
	older, newer := b.merged, slices.AppendSeq(make([]change, 0, b.log.Len()), b.log.All())
	// A record that was deleted and made again has two changes, of which the one with a value comes first.
	slices.SortFunc(newer, func(a, b change) int { return cmp.Or(byKey(a, b), cmp.Compare(b.value.kind, a.value.kind)) })
	merged := make([]change, 0, len(older)+len(newer))
	for _, c := range newer {
		for len(older) > 0 && byKey(older[0], c) < 0 {
			merged, older = append(merged, older[0]), older[1:]
		}
		merged = append(merged, c)
	}
	merged = slices.CompactFunc(append(merged, older...), func(a, b change) bool { return byKey(a, b) == 0 })
	b.merged, b.log = merged, changelog.Log[change]{}
	return merged
}
