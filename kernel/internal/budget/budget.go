// Package budget shares the work of a frame between owners.
//
// Work is counted in units of about 100 ns. Counting instead of timing means that a slow moment of
// the machine pauses nobody, and that a test can say exactly who is paused.
//
// A budget covers one interval, of which there are two to a frame: the frame itself, and the gap
// after it, in which tasks are submitted.
package budget

const (
	// LeastShare is what an owner may do in an interval however many others are busy.
	LeastShare = 64
	// gapBudgets is how many budgets a gap has, so that the largest tree starts in one.
	gapBudgets = 2
	// debtIntervals is how long an overrun is remembered.
	debtIntervals = 1 << 10
)

// Budget counts a world's work in the current interval. Its zero value sets no bound.
type Budget struct {
	perFrame int    // 0 for no bound
	interval uint64 // odd ones are frames
	allowed  int
	spent    int
	// active counts the owners that have worked. activeBefore has that count for the last gap and
	// the last frame, since most of those owners will work again.
	active       int
	activeBefore [2]int
}

// PerFrame is the bound on a frame's work, or 0 if there is none.
func (b *Budget) PerFrame() int { return b.perFrame }

// SetPerFrame changes the bound, from the current interval on.
func (b *Budget) SetPerFrame(units int) {
	b.perFrame = units
	b.allow()
}

// Advance moves on by some intervals.
func (b *Budget) Advance(intervals uint64) {
	b.activeBefore[b.interval%2] = b.active
	b.interval += intervals
	b.spent, b.active = 0, 0
	b.allow()
}

func (b *Budget) allow() {
	b.allowed = b.perFrame
	if b.interval%2 == 0 {
		b.allowed *= gapBudgets
	}
}

// Meter counts one owner's work against a Budget.
type Meter struct {
	budget *Budget
	// spent is the owner's work in the last interval in which it did any.
	spent    int
	interval uint64
}

// NewMeter returns the meter of an owner that has done nothing.
func (b *Budget) NewMeter() Meter { return Meter{budget: b} }

// Charge counts work that the owner has done.
func (m *Meter) Charge(units int) {
	if m.interval != m.budget.interval {
		m.beginInterval()
	}
	m.spent += units
	m.budget.spent += units
}

// Spent is the owner's work in the last interval in which it did any, with the debt that it began with.
func (m *Meter) Spent() int { return m.spent }

func (m *Meter) beginInterval() {
	m.spent, m.interval = m.debt(), m.budget.interval
	m.budget.active++
}

// debt is what the owner overran earlier budgets by. Some work cannot be split, and paying for it
// afterwards keeps an owner from doing such work in every frame.
func (m *Meter) debt() int {
	b := m.budget
	if intervals := b.interval - m.interval; intervals < debtIntervals && b.perFrame > 0 {
		return max(m.spent-int(intervals+1)*b.perFrame, 0)
	}
	return 0
}

// OverShare reports whether the owner has done all that it may in this interval.
func (m *Meter) OverShare() bool { return m.budget.allowed != 0 && m.overShare() }

func (m *Meter) overShare() bool {
	b := m.budget
	switch {
	case m.interval != b.interval:
		return m.debt() >= b.allowed
	case b.spent < b.allowed:
		return m.spent >= b.allowed
	}
	return m.spent >= max(b.allowed/max(b.active, b.activeBefore[b.interval%2], 1), LeastShare)
}
