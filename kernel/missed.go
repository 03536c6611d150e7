package kernel

// Missed says what a repeat with a period does about rounds whose deadlines have passed. The zero
// value makes them up, one a frame.
type Missed uint8

const (
	// MissedSkip runs one round for them all. The next is at the first deadline still to come.
	MissedSkip Missed = iota + 1
	// MissedBurst makes them up at once, as far as the rounds themselves do not wait.
	MissedBurst
)

// WithMissed sets what a RepeatEvery or a Ticker does about missed rounds. It makes any other task
// invalid, unless missed is 0.
func (t Task) WithMissed(missed Missed) Task {
	switch {
	case t.kind == kindRepeat:
		args := *t.operands
		args.missed = missed
		t.operands = &args
	case missed != 0 && t.kind != kindRefused:
		refused := Refuse(Problem{ReasonInvalid, "missed", "is only for a repeat with a period"})
		t.kind, t.operands, t.children = refused.kind, refused.operands, nil
	}
	return t
}

func checkMissed(c *checker, args *operands) {
	switch {
	case args.missed > MissedBurst:
		c.refuse(ReasonInvalid, "repeat.missed", "is not MISSED_SKIP or MISSED_BURST")
	case args.missed != 0 && !args.present:
		c.refuse(ReasonInvalid, "repeat.missed", "needs every, since only a repeat with a period can miss a round")
	}
}

// skipMissed makes the round that is starting that of the latest deadline that has been reached.
func skipMissed(r running) {
	clocks := &r.world().clocks
	overdue := clocks.Overdue(r.Node, r.ownClock())
	sinceLatest := overdue.Mod(clocks.Rate().Of(r.detail().operands.duration))
	r.Deadline = r.Deadline.Add(overdue.Sub(sinceLatest))
}

// burstGoesOn reports whether a repeat's next round starts at once. If not, it waits like any other.
// So a burst gives way to a pause, and does not hold up the owner's requests until it has caught up.
func burstGoesOn(r running) bool {
	o, w, d := r.owner, r.world(), r.detail()
	if d.started == 0 || o.work.halted() || !w.clocks.Reached(w.clocks.Present(), r.Node, r.ownClock()) {
		return false
	}
	return o.bursts.take(d.roundTasks, o.work.pass, w.config.Limits.BurstTasks)
}

// burstMeter counts the tasks of the rounds that an owner's bursts have made up in one pass. It is
// what bounds a frame in a world that has no budget.
type burstMeter struct {
	pass  uint64
	tasks int
}

// take counts a round, unless it would pass the limit.
func (m *burstMeter) take(tasks int, pass uint64, limit int) bool {
	if m.pass != pass {
		*m = burstMeter{pass: pass}
	}
	if tasks > limit-m.tasks {
		return false
	}
	m.tasks += tasks
	return true
}

func countTasks(tasks []Task) int {
	count := len(tasks)
	for i := range tasks {
		count += countTasks(tasks[i].children)
	}
	return count
}
