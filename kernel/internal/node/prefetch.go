package node

import "github.com/frametide/frametide/kernel/internal/wheel"

// With a million tasks pending, those that end together lie all over memory, and a cache miss
// costs more than everything else that is done to end one. But the processor has dozens of misses
// under way at once in a loop that only reads. So a large pass works in groups, and reads what a
// group will touch before it touches any of it.

// FetchedTogether is the most nodes that one prefetch takes.
const FetchedTogether = 64

// prefetch brings some nodes into the processor's cache.
func (p *Pool) prefetch(nodes []Index) {
	var sum uint64
	for _, i := range nodes {
		if n := p.slab.Peek(i); n != nil {
			sum += n.serial + uint64(n.Kind) // its first and its last cache line
		}
	}
	p.fetched = sum
}

// PrefetchExpired fetches the nodes of some timers.
func (p *Pool) PrefetchExpired(expired []wheel.Entry) {
	var nodes [FetchedTogether]Index
	for i, e := range expired {
		nodes[i] = e.Value
	}
	p.prefetch(nodes[:len(expired)])
}

// PrefetchQueue fetches the nodes of some handles.
func (p *Pool) PrefetchQueue(q Queue) {
	var nodes [FetchedTogether]Index
	for i, h := range q {
		nodes[i] = h.index
	}
	p.prefetch(nodes[:len(q)])
}

// PrefetchEnds fetches what freeing some nodes will touch: the nodes, their siblings, and their
// buckets in the tables that tableOf gives for their scopes.
func (p *Pool) PrefetchEnds(due Queue, tableOf func(scope Index) *IDTable) {
	var (
		neighbours [FetchedTogether]links
		buckets    [FetchedTogether]*Index
		table      *IDTable
		scope      Index
	)
	p.PrefetchQueue(due)
	live := 0
	for _, h := range due {
		n := p.Find(h)
		if n == nil {
			continue
		}
		if n.Scope != scope {
			scope, table = n.Scope, tableOf(n.Scope)
		}
		neighbours[live], buckets[live] = n.links[Siblings], table.bucket(n.ID)
		live++
	}
	var sum Index
	for i := range live {
		sum += p.At(neighbours[i].prev).links[Siblings].next + p.At(neighbours[i].next).links[Siblings].prev + *buckets[i]
	}
	for _, bucket := range buckets[:live] {
		sum += p.At(*bucket).nextByID // Another node may come first in the bucket.
	}
	p.fetched = uint64(sum)
}
