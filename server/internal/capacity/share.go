package capacity

import (
	"cmp"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/limits"
)

// variableBytes is the memory of a variable, beside its name and its text.
const variableBytes = 200

// share is what one player has in one world, and the kernel.Quota of its owners there. It outlasts their
// sessions, and ends with the world.
type share struct {
	quotas *Quotas
	group  *Group
	usage  *usage

	// The lock of quotas guards these.
	accounts int
	inIdle   list.Node[share]

	// The group's lock guards these.
	counts [limits.QuotaCount]int
	// memoryBytes is the share's part of its player's. Of that, keptBytes is in no account.
	memoryBytes, keptBytes int64

	// forgotten is set under both locks. From then on the share counts nothing.
	forgotten bool
}

// Check implements kernel.Quota.
func (s *share) Check(growth kernel.Footprint) *kernel.Problem {
	check := func(quota limits.Quota, more int) *kernel.Problem { return s.quotas.check(s.usage, quota, more) }
	return cmp.Or(
		check(limits.PlayerVariables, growth.Variables), check(limits.PlayerVariableBytes, growth.VariableBytes),
		check(limits.PlayerUnsavedBytes, growth.UnsavedBytes), check(limits.PlayerStoredBytes, growth.StoredBytes))
}

// Add implements kernel.Quota.
func (s *share) Add(change kernel.Footprint) {
	g := s.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.forgotten || g.closed {
		return
	}
	s.count(limits.PlayerStoredBytes, change.StoredBytes)
	keptBytes := int64(variableBytes*s.count(limits.PlayerVariables, change.Variables) +
		s.count(limits.PlayerVariableBytes, change.VariableBytes) + s.count(limits.PlayerUnsavedBytes, change.UnsavedBytes))
	s.keptBytes += keptBytes
	s.addMemory(keptBytes)
	g.addLocked(keptBytes)
}

func (s *share) addTasks(change int) {
	s.group.mu.Lock()
	defer s.group.mu.Unlock()
	if !s.forgotten {
		s.count(limits.PlayerTasks, change)
	}
}

// count changes one figure, and returns by how much. It stops at 0, so that shrinking what others have
// made earns nothing. The caller holds the group's lock.
func (s *share) count(quota limits.Quota, change int) int {
	change = max(change, -s.counts[quota])
	if change != 0 {
		s.counts[quota] += change
		s.usage.counts[quota].Add(int64(change))
	}
	return change
}

// addMemory is called with the group's lock held.
func (s *share) addMemory(sizeBytes int64) {
	if !s.forgotten {
		s.memoryBytes += sizeBytes
		s.usage.memoryBytes.Add(sizeBytes)
		s.group.memory.playersBytes.Add(sizeBytes)
	}
}

func (s *share) empty() bool {
	s.group.mu.Lock()
	defer s.group.mu.Unlock()
	return s.memoryBytes == 0 && s.counts == [limits.QuotaCount]int{}
}

// writeOff empties the share for good, and takes it out of its group.
func (s *share) writeOff() {
	g := s.group
	g.mu.Lock()
	defer g.mu.Unlock()
	for quota := range limits.QuotaCount {
		s.count(quota, -s.counts[quota])
	}
	s.addMemory(-s.memoryBytes)
	g.addLocked(-s.keptBytes)
	s.forgotten = true
	delete(g.shares, s.usage.player)
}

// end is for the share of a world that has closed.
func (s *share) end() {
	s.quotas.mu.Lock()
	defer s.quotas.mu.Unlock()
	s.quotas.forget(s)
}
