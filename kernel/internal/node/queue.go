package node

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/frametide/frametide/kernel/internal/spare"
)

// Queue lists nodes by handle. A node that ends stays listed and is skipped, which makes
// cancelling O(1) wherever a task waits.
type Queue []Handle

// Enqueue appends h. Before q grows it sheds the nodes that have ended, so it never holds more
// than a few times those that live.
func (p *Pool) Enqueue(q *Queue, h Handle) {
	if len(*q) == cap(*q) {
		p.compact(q)
		*q = slices.Grow(*q, len(*q))
	}
	*q = append(*q, h)
}

func (p *Pool) compact(q *Queue) {
	*q = slices.DeleteFunc(*q, func(h Handle) bool { return p.Find(h) == nil })
}

// Shrink refits a large queue to the nodes in it that still live.
func (p *Pool) Shrink(q *Queue) {
	if cap(*q) > spare.Kept {
		p.compact(q)
		*q = slices.Clone(*q)
	}
}

// FIFO is a first-in, first-out list of handles. It grows a block at a time, since copying a long
// list to new memory would make a frame late. Its zero value is empty.
type FIFO struct {
	blocks []Queue
	length int
}

const blockHandles = 1024

// Len counts the handles, whether or not their nodes live.
func (f *FIFO) Len() int { return f.length }

// Push adds a handle at the end.
func (f *FIFO) Push(h Handle) {
	if last := len(f.blocks) - 1; last < 0 {
		f.blocks = append(f.blocks, nil)
	} else if len(f.blocks[last]) == blockHandles {
		f.blocks = append(f.blocks, make(Queue, 0, blockHandles))
	}
	last := &f.blocks[len(f.blocks)-1]
	*last = append(*last, h)
	f.length++
}

// Oldest returns some of the oldest handles of a list that is not empty, up to limit.
func (f *FIFO) Oldest(limit int) Queue { return f.blocks[0][:min(limit, len(f.blocks[0]))] }

// Pop takes the oldest handle of a list that is not empty.
func (f *FIFO) Pop() Handle {
	h := f.blocks[0][0]
	f.blocks[0] = f.blocks[0][1:]
	if len(f.blocks[0]) == 0 {
		f.blocks[0], f.blocks = nil, f.blocks[1:]
	}
	f.length--
	return h
}

// Compact sheds the nodes that have ended.
func (f *FIFO) Compact(nodes *Pool) {
	for range f.length {
		h := f.Pop()
		if nodes.Find(h) != nil {
			f.Push(h)
		}
	}
}

func byStart(a, b Handle) int { return cmp.Compare(a.serial, b.serial) }

// SortByStart puts q in start order. It returns the result and a buffer for the
// next call, either of which may be the one it was given as buffer.
func SortByStart(q, buffer Queue) (sorted, nextBuffer Queue) {
	const (
		digitBits = 8
		radixFrom = 64 // below this, clearing the counts costs more than comparing
	)
	if len(q) < radixFrom {
		slices.SortFunc(q, byStart)
		return q, buffer
	}
	least, most, inOrder := q[0].serial, q[0].serial, true
	for _, h := range q {
		inOrder = inOrder && h.serial >= most
		least, most = min(least, h.serial), max(most, h.serial)
	}
	if inOrder {
		return q, buffer
	}
	buffer = slices.Grow(buffer[:0], len(q))[:len(q)]
	for shift := 0; shift < bits.Len64(most-least); shift += digitBits {
		var starts [1 << digitBits]uint32
		for _, h := range q {
			starts[uint8((h.serial-least)>>shift)]++
		}
		var total uint32
		for digit, count := range &starts {
			starts[digit], total = total, total+count
		}
		for _, h := range q {
			digit := uint8((h.serial - least) >> shift)
			buffer[starts[digit]] = h
			starts[digit]++
		}
		q, buffer = buffer, q
	}
	return q, buffer[:0]
}
