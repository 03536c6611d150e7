package world

import (
	"sync"
	"sync/atomic"
	"time"
)

// loan is the lock that lets a session's reader do the work of a real-time loop that is asleep. Waking the
// loop costs more than a small request does. The loop offers the loan before it sleeps, and recalls it when
// it wakes. Meanwhile a reader may take it, and must repay it.
type loan struct {
	// The loop holds mu unless it is asleep.
	mu sync.Mutex
	// offered is cleared before the loop asks for mu, so that borrowers cannot keep it waiting.
	offered atomic.Bool
}

func newLoan() *loan {
	l := new(loan)
	l.mu.Lock()
	return l
}

func (l *loan) offer() {
	l.offered.Store(true)
	l.mu.Unlock()
}

func (l *loan) recall() {
	l.offered.Store(false)
	l.mu.Lock()
}

func (l *loan) take() bool { return l.offered.Load() && l.mu.TryLock() }
func (l *loan) repay()     { l.mu.Unlock() }

// TrySubmit starts a batch on the caller's goroutine, if the world has nothing else to do. It never waits.
// If it reports false, the caller must Submit the batch.
func (m *Member) TrySubmit(b *Batch) (started bool) {
	w := m.world
	// The loop may have received an earlier batch of the member's, and not yet recalled the loan. That batch goes first.
	if len(m.slots) > 0 || !w.loan.take() {
		return false
	}
	defer w.loan.repay()
	now := time.Now()
	if w.borrowersCrash != nil || w.pacer.frameDue(now) {
		return false
	}
	b.member = m
	m.slots <- struct{}{}
	w.borrowersCrash = w.guard(func() {
		w.handle(now, nil, b)
		w.pacer.setAlarm(w.members.requestsWait())
	})
	if w.borrowersCrash != nil {
		w.Wake()
	}
	return true
}
