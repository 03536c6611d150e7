package node

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// IDTable finds nodes by ID. It chains through the nodes themselves, which costs 12 bytes a node
// where a map takes about 40. It grows and shrinks a bucket at a time (linear hashing), so that no
// submit stops to rehash.
type IDTable struct {
	nodes   *Pool
	buckets []Index
	count   int
	secret  uint64
}

const minBuckets = 16

// NewIDTable returns an empty table for the nodes of a pool.
func NewIDTable(nodes *Pool) IDTable {
	return IDTable{nodes: nodes, buckets: make([]Index, minBuckets), secret: rand.Uint64()}
}

// bucket gives consecutive ids neighbouring buckets: most clients count upwards, and then never
// collide and seldom miss the cache. The high bits are mixed with a secret, so that a client cannot
// aim many ids at one bucket.
func (t *IDTable) bucket(id uint64) *Index {
	hi, lo := bits.Mul64(id>>20^t.secret, 0x9e3779b97f4a7c15)
	hash := id + id>>10 + (hi ^ lo)
	mask := uint64(1)<<bits.Len(uint(len(t.buckets)-1)) - 1
	if hash&mask >= uint64(len(t.buckets)) {
		mask >>= 1
	}
	return &t.buckets[hash&mask]
}

// Len is how many nodes the table holds.
func (t *IDTable) Len() int { return t.count }

// Find returns the node with this id, or 0.
func (t *IDTable) Find(id uint64) Index {
	for i := *t.bucket(id); i != 0; {
		n := t.nodes.At(i)
		if n.ID == id {
			return i
		}
		i = n.nextByID
	}
	return 0
}

// Add lists n, the node at i, whose ID must not be in the table.
func (t *IDTable) Add(i Index, n *Node) {
	t.count++
	for len(t.buckets) < 2*t.count {
		// The new bucket takes its share from the one that lacks its highest bit.
		added := uint(len(t.buckets))
		t.buckets = append(t.buckets, 0)
		split := &t.buckets[added&^(1<<(bits.Len(added)-1))]
		first := *split
		*split = 0
		t.rehash(first)
	}
	bucket := t.bucket(n.ID)
	n.nextByID, *bucket = *bucket, i
}

// Remove takes n, the node at i, out of the table.
func (t *IDTable) Remove(i Index, n *Node) {
	link := t.bucket(n.ID)
	for *link != i {
		link = &t.nodes.At(*link).nextByID
	}
	*link = n.nextByID
	t.count--
}

func (t *IDTable) rehash(first Index) {
	for i := first; i != 0; {
		n := t.nodes.At(i)
		next, bucket := n.nextByID, t.bucket(n.ID)
		n.nextByID, *bucket = *bucket, i
		i = next
	}
}

// Trim shrinks a table that is mostly empty.
func (t *IDTable) Trim() {
	wanted := max(4*t.count, minBuckets)
	if len(t.buckets) < 4*wanted {
		return
	}
	for len(t.buckets) > wanted {
		last := t.buckets[len(t.buckets)-1]
		t.buckets = t.buckets[:len(t.buckets)-1]
		t.rehash(last)
	}
	t.buckets = slices.Clone(t.buckets)
}
