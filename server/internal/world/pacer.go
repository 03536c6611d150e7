package world

import (
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/alarm"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/metrics"
)

// longestSleep bounds the idle frames that a pacer sleeps through. Frames slept through
// count as run, so this is also the most of a stall that can go unnoticed.
const longestSleep = 250 * time.Millisecond

// wakeTogether is the grid on which idle worlds wake. Waking a thread costs far more than
// what each then does.
const wakeTogether = 50 * time.Millisecond

// pacer keeps a real-time world's frames on a fixed grid of wall time, within their budget.
type pacer struct {
	world   *kernel.World
	rate    uint64
	start   time.Time
	alarm   *alarm.Alarm
	budget  *capacity.Budget
	metrics *metrics.Metrics

	periods uint64 // of the grid, that the world has covered
	idle    uint64 // frames after those that are certain to do nothing
	next    uint64 // the point of the grid that the alarm is set for, or 0 if it is set roughly
	// lastAwake is when the loop last woke, since start. Any goroutine may read it.
	lastAwake atomic.Int64
}

func newPacer(env *Environment, world *kernel.World, rate int) *pacer {
	world.SetFrameBudget(env.Capacity.Budget.PerFrame(rate))
	return &pacer{world: world, rate: uint64(rate), start: time.Now(), alarm: alarm.New(longestSleep), budget: env.Capacity.Budget, metrics: env.Metrics}
}

// setAlarm is called before the loop sleeps. It sets the alarm for the next frame in which something can
// happen, or for the very next if requests are waiting for its budget.
func (p *pacer) setAlarm(requestsWait bool) {
	now := time.Now()
	elapsed := now.Sub(p.start)
	p.budget.Spend(elapsed-time.Duration(p.lastAwake.Load()), now)
	longest := p.periodsIn(longestSleep)
	p.idle = 0
	if !requestsWait {
		p.idle = p.world.IdleFrames(longest)
	}
	next := p.periods + p.idle + 1
	if p.budget.Exhausted() {
		// The frames themselves are the load now, so the fastest worlds get fewer and longer ones.
		next = max(next, p.periods+p.rate/60)
	}
	switch after := p.timeOf(next) - elapsed; {
	case p.idle == longest && longest > 0:
		p.next = 0
		p.alarm.SetRoughly(after - time.Duration(now.Add(after).UnixNano())%wakeTogether)
	case next != p.next:
		p.next = next
		p.alarm.Set(after)
	}
}

// catchUp brings the world to the present, and reports whether that took a frame.
// After a stall it runs one long frame, not the missed ones.
func (p *pacer) catchUp(now time.Time) (ran bool) {
	elapsed := now.Sub(p.start)
	p.lastAwake.Store(int64(elapsed))
	p.world.SetWallTime(elapsed)
	due := p.periodsIn(elapsed) - p.periods
	skipped := min(due, p.idle)
	wanted := p.periods + skipped + 1
	p.periods += due
	if skipped > 0 {
		p.world.SkipFrames(skipped)
	}
	// The frame that ends the longest sleep may have nothing in it either.
	ran = due > skipped
	if ran {
		empty := p.world.IdleFrames(1) == 1
		p.world.SetFrameBudget(p.budget.PerFrame(int(p.rate)))
		p.world.RunFrame(due - skipped)
		ended := time.Since(p.start)
		p.world.SetWallTime(ended)
		if !empty {
			p.metrics.Frame(elapsed-p.timeOf(wanted), ended-elapsed)
		}
	}
	return ran
}

// frameDue reports whether catchUp would run a frame.
func (p *pacer) frameDue(now time.Time) bool { return p.periodsIn(now.Sub(p.start))-p.periods > p.idle }

// frameNearlyDue returns the time to the next frame if that leaves no room for a look, and else 0.
func (p *pacer) frameNearlyDue() time.Duration {
	const lookRoom = 2 * time.Millisecond
	if left := p.timeOf(p.periods+1) - time.Since(p.start); left < min(lookRoom, p.timeOf(1)/2) {
		return max(left, 1)
	}
	return 0
}

// frameAge is how long ago the world's last frame was due.
func (p *pacer) frameAge() time.Duration { return time.Since(p.start) - p.timeOf(p.periods) }

// silentFor is how long ago the loop last woke. Any goroutine may call it.
func (p *pacer) silentFor() time.Duration {
	return time.Since(p.start) - time.Duration(p.lastAwake.Load())
}

// Whole seconds are kept apart below so that no uptime overflows.

func (p *pacer) periodsIn(d time.Duration) uint64 {
	return uint64(d/time.Second)*p.rate + uint64(d%time.Second)*p.rate/uint64(time.Second)
}

func (p *pacer) timeOf(period uint64) time.Duration {
	return time.Duration(period/p.rate)*time.Second + time.Duration((period%p.rate*uint64(time.Second)+p.rate-1)/p.rate)
}
