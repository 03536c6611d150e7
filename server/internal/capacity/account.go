package capacity

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/limits"
)

// Group is the sum of one world's accounts. Closing it writes off what they still hold, so that a
// world that has failed leaks no reservation.
type Group struct {
	memory     *Memory
	world      string
	workerTime atomic.Int64

	mu        sync.Mutex
	heldBytes int64
	shares    map[Player]*share
	closed    bool
}

// NewGroup makes the Group of a world.
func (m *Memory) NewGroup(world string) *Group {
	return &Group{memory: m, world: world, shares: map[Player]*share{}}
}

// add counts memory, also in a player's share unless that is nil.
func (g *Group) add(sizeBytes int64, s *share) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addLocked(sizeBytes)
	if s != nil {
		s.addMemory(sizeBytes)
	}
}

func (g *Group) addLocked(sizeBytes int64) {
	if !g.closed {
		g.heldBytes += sizeBytes
		g.memory.reservedBytes.Add(sizeBytes)
	}
}

// Usage returns what the accounts hold, and the time that workers have spent for them, ever.
func (g *Group) Usage() (heldBytes int, workerTime time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int(g.heldBytes), time.Duration(g.workerTime.Load())
}

// Close gives back all that the accounts hold and that players have left in the world, and ignores
// them from then on.
func (g *Group) Close() {
	g.mu.Lock()
	g.addLocked(-g.heldBytes)
	g.closed = true
	shares := slices.Collect(maps.Values(g.shares))
	g.mu.Unlock()
	for _, s := range shares {
		s.end()
	}
}

// Account is the kernel.Account of one owner. Any goroutine may call it.
type Account struct {
	group  *Group
	share  *share // nil unless the owner is a player's
	client string
	owner  atomic.Uint64
	done   chan struct{}

	heldBytes, workerTime atomic.Int64
}

// NewAccount opens the account of a client that has no quotas. The caller must close it.
func (g *Group) NewAccount(client string) *Account { return g.newAccount(client, nil) }

func (g *Group) newAccount(client string, s *share) *Account {
	a := &Account{group: g, share: s, client: client, done: make(chan struct{})}
	g.memory.accounts.add(a)
	return a
}

// SetOwner gives the account its owner's id, for the log.
func (a *Account) SetOwner(id uint64) { a.owner.Store(id) }

// Quota returns the kernel.Quota of a player's owner, or nil.
func (a *Account) Quota() kernel.Quota {
	if a.share == nil {
		return nil
	}
	return a.share
}

// CheckTasks returns why the owner's player may not have more tasks than have been counted, or nil.
func (a *Account) CheckTasks(more int) *kernel.Problem {
	if a.share == nil {
		return nil
	}
	return a.share.quotas.check(a.share.usage, limits.PlayerTasks, more)
}

// CountTasks records a change in the number of the owner's tasks.
func (a *Account) CountTasks(change int) {
	if a.share != nil {
		a.share.addTasks(change)
	}
}

func (a *Account) fits(moreBytes int) bool {
	if a.share != nil {
		return a.group.memory.fitsPlayer(a.share.usage.memoryBytes.Load(), int64(moreBytes))
	}
	return a.group.memory.fitsAdmin(a.heldBytes.Load(), int64(moreBytes))
}

// Check returns why the owner may not have more memory, or nil. It claims nothing.
func (a *Account) Check(moreBytes int) *kernel.Problem {
	if a.fits(moreBytes) {
		return nil
	}
	m := a.group.memory
	m.refusals.Add(1)
	m.heap.doubted.Store(true)
	if m.Full() {
		return m.fullProblem()
	}
	holder, held := "this owner", a.heldBytes.Load()
	if a.share != nil {
		holder, held = string(a.share.usage.player), a.share.usage.memoryBytes.Load()
	}
	return &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
		"the server is short of memory, and %s would hold %d bytes of it; the limit for all is %d (max-memory-bytes)",
		holder, held+int64(moreBytes), m.limitBytes)}
}

// Reserve implements kernel.Account.
func (a *Account) Reserve(sizeBytes int) *kernel.Problem {
	problem := a.Check(sizeBytes)
	if problem == nil {
		a.Charge(sizeBytes)
	}
	return problem
}

// Charge counts memory that cannot be refused, since it is bounded otherwise or is allocated already.
func (a *Account) Charge(sizeBytes int) {
	const largeBytes = 1 << 20
	a.heldBytes.Add(int64(sizeBytes))
	a.group.add(int64(sizeBytes), a.share)
	if sizeBytes >= largeBytes {
		a.group.memory.sizeCache()
	}
}

// Release implements kernel.Account.
func (a *Account) Release(sizeBytes int) { a.Charge(-sizeBytes) }

// Await is Reserve for a request, which must not be refused: it may hold the cancel that makes room.
// It waits until the memory fits, or else until no other request in the process is overdrawn, and
// fails only if ctx ends. Once the memory has been released, call settle.
func (a *Account) Await(ctx context.Context, sizeBytes int) (settle func(), err error) {
	m := a.group.memory
	for settle == nil && !a.fits(sizeBytes) {
		select {
		case m.overdraft <- struct{}{}:
			repay := func() { <-m.overdraft }
			forget := context.AfterFunc(ctx, repay)
			settle = func() {
				if forget() {
					repay()
				}
			}
		case now := <-time.After(lookEvery):
			m.Look(now)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	a.Charge(sizeBytes)
	if settle == nil {
		settle = func() {}
	}
	return settle, nil
}

// BufferBytes is how much the owner should queue at most, of what it could as well produce later. It is
// a small part of the spare memory, so that however many owners fill their queues, some stays spare.
func (a *Account) BufferBytes() int {
	const parts = 256
	m := a.group.memory
	return int(max(m.share(heavyShare)-m.usedBytes(), 0) / parts)
}

// Spend implements kernel.Account.
func (a *Account) Spend(took time.Duration) {
	a.workerTime.Add(int64(took))
	a.group.workerTime.Add(int64(took))
}

// Usage returns what the owner holds, and the time that workers have spent for it.
func (a *Account) Usage() (heldBytes int, workerTime time.Duration) {
	return int(a.heldBytes.Load()), time.Duration(a.workerTime.Load())
}

// Done implements kernel.Account.
func (a *Account) Done() <-chan struct{} { return a.done }

// Close says that the client has gone. What the account holds is released as the tasks are freed.
func (a *Account) Close() {
	wasOpen := a.group.memory.accounts.remove(a)
	if !wasOpen {
		return
	}
	close(a.done)
	if a.share != nil {
		a.share.quotas.closeShare(a.share)
	}
}
