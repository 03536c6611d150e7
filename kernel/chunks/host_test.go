package chunks_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// host is what a server gives all its worlds.
type host struct {
	engine  *chunks.Engine
	machine *machine
	memory  *memory
}

func (h *host) cachedBytes() int { return int(h.engine.Stats().CacheBytes) }

// machine is an engine's workers, as a test controls them. Their clock counts work: it advances each
// time that it is read, which long work does after every small step.
type machine struct {
	ticks                 atomic.Int64
	beforeJob, beforeRead atomic.Pointer[func() error]
}

// tick is about what a small step takes on a real machine.
const tick = 25 * time.Microsecond

func (m *machine) install(e *chunks.Engine) {
	now := func() time.Duration { return time.Duration(m.ticks.Add(1)) * tick }
	call := func(hook *atomic.Pointer[func() error]) func() {
		return func() {
			if f := hook.Load(); f != nil {
				_ = (*f)()
			}
		}
	}
	e.SetWorkers(workerCount, now, call(&m.beforeJob), call(&m.beforeRead))
}

func (m *machine) holdWorkers(wait func() error) { m.beforeJob.Store(&wait) }
func (m *machine) holdReaders(wait func() error) { m.beforeRead.Store(&wait) }

// memory is what all accounts reserve from.
type memory struct {
	mu                                   sync.Mutex
	limitBytes, reservedBytes, peakBytes int
}

func (m *memory) reserved() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reservedBytes
}

func (m *memory) peak() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peakBytes
}

// setLimit changes the limit, where 0 is none.
func (m *memory) setLimit(limitBytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limitBytes = limitBytes
}

// account is a kernel.Account.
type account struct {
	memory        *memory
	reservedBytes int
	spent         atomic.Int64
	done          chan struct{}
}

func (m *memory) newAccount() *account { return &account{memory: m, done: make(chan struct{})} }

func (a *account) reserved() int {
	a.memory.mu.Lock()
	defer a.memory.mu.Unlock()
	return a.reservedBytes
}

func (a *account) Reserve(sizeBytes int) *kernel.Problem {
	m := a.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.limitBytes > 0 && m.reservedBytes+sizeBytes > m.limitBytes {
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: "max-memory-bytes"}
	}
	a.reservedBytes += sizeBytes
	m.reservedBytes += sizeBytes
	m.peakBytes = max(m.peakBytes, m.reservedBytes)
	return nil
}

func (a *account) Release(sizeBytes int) {
	a.memory.mu.Lock()
	defer a.memory.mu.Unlock()
	if sizeBytes > a.reservedBytes {
		panic(fmt.Sprint(sizeBytes, " bytes were released, and ", a.reservedBytes, " reserved"))
	}
	a.reservedBytes -= sizeBytes
	a.memory.reservedBytes -= sizeBytes
}

func (a *account) Spend(took time.Duration)  { a.spent.Add(int64(took)) }
func (a *account) Done() <-chan struct{}     { return a.done }
func (a *account) workerTime() time.Duration { return time.Duration(a.spent.Load()) }
