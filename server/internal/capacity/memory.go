package capacity

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel"
)

// Cache is memory that can be had back, so that it never causes a refusal.
type Cache interface {
	Bytes() int
	// SetRoom says how much the cache may keep. It must not block.
	SetRoom(sizeBytes int)
}

// Memory holds the process to its limit. What is in use is the sum of two parts:
//
//   - what accounts have reserved, which is known before it is allocated;
//   - whatever else the runtime found at its last collection, but for the cache. That comes late,
//     but leaves out nothing that a client can grow.
//
// As use grows, first the cache shrinks. Then players are refused, from the one that holds the most to
// those that hold little, and last admins.
type Memory struct {
	limitBytes int64
	cache      Cache
	heap       *heap
	accounts   accounts

	reservedBytes, otherBytes atomic.Int64
	// playersBytes is the part of reservedBytes that is charged to players.
	playersBytes atomic.Int64
	// doubtfulBytes is the part of otherBytes for which those who hold little are not refused.
	doubtfulBytes atomic.Int64
	refusals      atomic.Uint64
	// overdraft has an element while a request that there was no room for is in memory.
	overdraft chan struct{}
}

// Shares of the limit, in 256ths.
const (
	// The cache has what others leave of cacheShare, and leastCacheShare in any case.
	cacheShare, leastCacheShare = 192, 8
	// Past heavyShare, memory goes only to owners that stay within lightShare.
	heavyShare, lightShare = 224, 1
	// Past playersShare, it goes only to admins.
	playersShare = 240
	// mostDoubtfulShare bounds what is taken for garbage, or a flood of it could hide any growth.
	mostDoubtfulShare = 64
)

// NewMemory makes a Memory. Close it after its last use.
func NewMemory(limitBytes int, cache Cache) *Memory {
	m := &Memory{limitBytes: int64(limitBytes), cache: cache, overdraft: make(chan struct{}, 1)}
	m.heap = newHeap(m.share(heavyShare), m.known, m.setOther)
	m.sizeCache()
	return m
}

func (m *Memory) share(parts int64) int64 { return m.limitBytes / 256 * parts }

func (m *Memory) known() (reservedBytes, cacheBytes int64) {
	return m.reservedBytes.Load(), int64(m.cache.Bytes())
}

func (m *Memory) setOther(sizeBytes, doubtfulBytes int64) {
	m.doubtfulBytes.Store(min(doubtfulBytes, m.share(mostDoubtfulShare)))
	m.otherBytes.Store(sizeBytes)
	m.sizeCache()
}

func (m *Memory) sizeCache() {
	m.cache.SetRoom(int(max(m.share(cacheShare)-m.usedBytes(), m.share(leastCacheShare))))
}

func (m *Memory) usedBytes() int64 { return m.reservedBytes.Load() + m.otherBytes.Load() }

// Look measures the process again, unless that was done a moment ago. It never waits.
func (m *Memory) Look(now time.Time) { m.heap.look(now) }

// Short reports whether owners that hold much are being refused.
func (m *Memory) Short() bool { return m.usedBytes() > m.share(heavyShare) }

// Full reports whether everyone is.
func (m *Memory) Full() bool { return m.usedBytes()-m.doubtfulBytes.Load() > m.limitBytes }

// closedTo reports whether a player is refused however little it holds.
func (m *Memory) closedTo(player Player) bool {
	return m.Full() || player != Admin && m.usedBytes()-m.doubtfulBytes.Load() > m.share(playersShare)
}

func (m *Memory) fullProblem() *kernel.Problem {
	return &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf("the server holds too much memory; the limit is %d (max-memory-bytes)", m.limitBytes)}
}

// fitsAdmin reports whether an admin's owner that holds some memory may have more. What players hold
// counts against it only at the limit itself, by when they have all been refused.
func (m *Memory) fitsAdmin(heldBytes, moreBytes int64) bool {
	used := m.usedBytes() + moreBytes
	return used <= m.share(heavyShare) || used-m.doubtfulBytes.Load() <= m.limitBytes &&
		(heldBytes+moreBytes <= m.share(lightShare) || used-m.playersBytes.Load() <= m.share(heavyShare))
}

// fitsPlayer reports whether a player that holds some memory may have more. It may hold twice what it
// leaves free, so the more it holds the sooner it is refused, and it always leaves room for others.
func (m *Memory) fitsPlayer(heldBytes, moreBytes int64) bool {
	used, held := m.usedBytes()+moreBytes, heldBytes+moreBytes
	return held/2 <= m.share(heavyShare)-used || held <= m.share(lightShare) && used-m.doubtfulBytes.Load() <= m.share(playersShare)
}

// MemoryStats is how a Memory is doing.
type MemoryStats struct {
	// UsedBytes includes ReservedBytes, and not the cache.
	LimitBytes, UsedBytes, ReservedBytes int64
	// Refusals counts the times that an owner was refused memory.
	Refusals uint64
}

// Stats returns the present figures.
func (m *Memory) Stats() MemoryStats {
	return MemoryStats{m.limitBytes, m.usedBytes(), m.reservedBytes.Load(), m.refusals.Load()}
}

// Close waits for a collection that is under way.
func (m *Memory) Close() { m.heap.close() }
