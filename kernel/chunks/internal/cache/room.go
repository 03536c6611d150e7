package cache

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Room holds the caches of all worlds to one size. It is safe for concurrent use.
//
// When they are over it, idle caches give way first, the least recently used before the others.
// If that is not enough, the largest give way until they are level. Only a world's loop can evict,
// so the Room gives each cache a quota, and wakes those that are over theirs.
type Room struct {
	mu                   sync.Mutex
	sizeBytes, usedBytes int
	tenants              []*tenant // those that hold anything
}

const (
	// idleAfter is how long a cache must go unused to give way first.
	idleAfter = time.Second
	// answerWithin is how long a woken world has to evict, before the others make up for it.
	answerWithin = time.Second
)

const noQuota = math.MaxInt

// tenant is one cache, as its Room knows it.
type tenant struct {
	room *Room
	wake func()
	// quotaBytes and reportedBytes change under the Room's lock. The loop, which alone changes
	// reportedBytes, also reads them without it.
	quotaBytes    atomic.Int64
	reportedBytes int

	lastUsed time.Time
	// wokenAt is zero unless the world has been woken, and has not reported since.
	wokenAt time.Time
	left    bool
}

func (r *Room) newTenant(wake func()) *tenant {
	t := &tenant{room: r, wake: wake}
	t.quotaBytes.Store(noQuota)
	return t
}

// Resize sets how much all caches may hold together.
func (r *Room) Resize(sizeBytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sizeBytes = max(sizeBytes, 0)
	r.setQuotas(nil)
}

// Usage returns what the caches hold that could be evicted, and how much they may.
func (r *Room) Usage() (usedBytes, sizeBytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.usedBytes, r.sizeBytes
}

// report tells the Room what a cache holds, and whether it is in use. It returns what it may hold.
func (t *tenant) report(sizeBytes int, used bool) (quotaBytes int) {
	if t.left || !used && sizeBytes == t.reportedBytes && t.quotaBytes.Load() == noQuota {
		return noQuota
	}
	r := t.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if used {
		t.lastUsed = time.Now()
	}
	switch {
	case t.reportedBytes == 0 && sizeBytes > 0:
		r.tenants = append(r.tenants, t)
	case t.reportedBytes > 0 && sizeBytes == 0:
		r.tenants = slices.DeleteFunc(r.tenants, func(other *tenant) bool { return other == t })
	}
	r.usedBytes += sizeBytes - t.reportedBytes
	t.reportedBytes, t.wokenAt = sizeBytes, time.Time{}
	t.quotaBytes.Store(noQuota)
	r.setQuotas(t)
	return int(t.quotaBytes.Load())
}

func (t *tenant) leave() {
	t.report(0, false)
	t.left = true
}

// setQuotas shares out the excess, if there is any. The tenant that is awake need not be woken.
func (r *Room) setQuotas(awake *tenant) {
	excess := r.usedBytes - r.sizeBytes
	if excess <= 0 {
		return
	}
	now := time.Now()
	limit := func(t *tenant, quotaBytes int) {
		t.quotaBytes.Store(int64(quotaBytes))
		if t != awake && t.wokenAt.IsZero() {
			t.wokenAt = now
			t.wake()
		}
	}
	var idle, busy []*tenant
	for _, t := range r.tenants {
		switch {
		case !t.wokenAt.IsZero() && now.Sub(t.wokenAt) >= answerWithin:
		case now.Sub(t.lastUsed) >= idleAfter:
			idle = append(idle, t)
		default:
			busy = append(busy, t)
		}
	}
	slices.SortFunc(idle, func(a, b *tenant) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, t := range idle {
		limit(t, max(t.reportedBytes-excess, 0))
		excess -= t.reportedBytes
		if excess <= 0 {
			return
		}
	}
	slices.SortFunc(busy, func(a, b *tenant) int { return cmp.Compare(b.reportedBytes, a.reportedBytes) })
	level := levelThatFrees(busy, excess)
	for _, t := range busy {
		if t.reportedBytes > level {
			limit(t, level)
		}
	}
}

// levelThatFrees returns the size to cut the largest of some tenants, sorted largest first, down to.
func levelThatFrees(tenants []*tenant, excess int) (level int) {
	total := 0
	for i, t := range tenants {
		total += t.reportedBytes
		level = max(total-excess, 0) / (i + 1)
		if i+1 < len(tenants) && level >= tenants[i+1].reportedBytes {
			break
		}
	}
	return level
}
