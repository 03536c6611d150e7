package capacity

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel"
)

// Group is the sum of one world's accounts. Closing it writes off what they still hold, so that a
// world that has failed leaks no reservation.
type Group struct {
	memory     *Memory
	world      string
	workerTime atomic.Int64

	mu        sync.Mutex
	heldBytes int64
	closed    bool
}

// NewGroup makes the Group of a world.
func (m *Memory) NewGroup(world string) *Group { return &Group{memory: m, world: world} }

func (g *Group) add(sizeBytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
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

// Close gives back all that the accounts hold, and ignores them from then on.
func (g *Group) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.memory.reservedBytes.Add(-g.heldBytes)
	g.heldBytes, g.closed = 0, true
}

// Account is the kernel.Account of one owner. Any goroutine may call it.
type Account struct {
	group  *Group
	client string
	owner  atomic.Uint64
	done   chan struct{}

	heldBytes, workerTime atomic.Int64
}

// NewAccount opens the account of a client. The caller must close it.
func (g *Group) NewAccount(client string) *Account {
	a := &Account{group: g, client: client, done: make(chan struct{})}
	g.memory.accounts.add(a)
	return a
}

// SetOwner gives the account its owner's id, for the log.
func (a *Account) SetOwner(id uint64) { a.owner.Store(id) }

// Check returns why the owner may not have more memory, or nil. It claims nothing.
func (a *Account) Check(moreBytes int) *kernel.Problem {
	m, held := a.group.memory, a.heldBytes.Load()
	if m.fits(held, int64(moreBytes)) {
		return nil
	}
	m.refusals.Add(1)
	m.heap.doubted.Store(true)
	if m.Full() {
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: m.FullMessage()}
	}
	return &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
		"the server is short of memory, and this owner would hold %d bytes of it; the limit for all is %d (max-memory-bytes)",
		held+int64(moreBytes), m.limitBytes)}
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
	a.group.add(int64(sizeBytes))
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
	for settle == nil && !m.fits(a.heldBytes.Load(), int64(sizeBytes)) {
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
	if a.group.memory.accounts.remove(a) {
		close(a.done)
	}
}
