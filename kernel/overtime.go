package kernel

import "slices"

// pauseRule says how a continuation stands to a run: the actions of one root that follow one another
// with no wait between them. Other owners must not see the state in the middle of a run.
type pauseRule uint8

const (
	// neverPause is for the next step of a run.
	neverPause pauseRule = iota
	// pauseIfLarge is for a step of an action that works through other roots, in the middle of a run.
	pauseIfLarge
	// mayPause is for work that is no part of a run. One may still be under way lower on the agenda.
	mayPause
)

// pauseRule returns inRun for an action below a root. An action that is a root has none to follow it.
func (r running) pauseRule(inRun pauseRule) pauseRule {
	if r.Parent() == 0 {
		return mayPause
	}
	return inRun
}

// fanOutShare is the part of Limits.AtomicWork, as a divisor, that may go to work which fans out
// from a run: a cancel's roots, the refs to a root, or the parts of a watch's first delivery.
const fanOutShare = 16

// overtime is the work that an owner does after it should have been paused, so as to finish its runs.
// The owner is charged as usual, and so pays for it in later frames.
type overtime struct {
	begun bool
	// lowestRun is the lowest place on the agenda that may hold a step of a run.
	lowestRun int
	// fanOutDepth is the length that the agenda had at the outermost fan-out that is under way, or 0.
	fanOutDepth       int
	reading           int // of the owner's meter, at the last call of over
	spent, fanOutWork int
}

// over reports whether the owner is to be paused before the continuation on top of its agenda.
func (t *overtime) over(q *workQueue) bool {
	limit, depth := q.owner.world.config.Limits.AtomicWork, len(q.agenda)
	if q.owner.isWorld {
		// The state in the middle of a run could not be saved. Nothing fans out from a spawned tree, so its size bounds the run.
		return q.agenda[depth-1].pause != neverPause
	}
	if !t.begun {
		// A run that lies deeper has fanned out by more than its share already.
		*t = overtime{begun: true, lowestRun: max(depth-1-limit/fanOutShare, 0)}
		q.charge(0) // The meter may still be on an earlier interval.
		t.reading = q.meter.Spent()
	}
	t.count(q.meter.Spent())
	if q.agenda[depth-1].pause == neverPause {
		t.lowestRun = min(t.lowestRun, depth-1)
		if depth <= t.fanOutDepth {
			t.fanOutDepth = 0
		}
		return t.spent >= limit
	}
	if t.fanOutDepth == 0 || depth < t.fanOutDepth {
		t.fanOutDepth = depth
	}
	return t.spent >= limit || t.fanOutWork >= limit/fanOutShare || !t.runUnderWay(q.agenda)
}

func (t *overtime) count(reading int) {
	work := reading - t.reading
	t.reading, t.spent = reading, t.spent+work
	if t.fanOutDepth != 0 {
		t.fanOutWork += work
	}
}

func (t *overtime) runUnderWay(agenda []continuation) bool {
	from := min(t.lowestRun, len(agenda))
	found := slices.IndexFunc(agenda[from:], func(c continuation) bool { return c.pause != mayPause })
	t.lowestRun = from + found
	return found >= 0
}
