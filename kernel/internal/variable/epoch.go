package variable

import "github.com/frametide/frametide/kernel/internal/node"

// group is what the watches of one prefix share. A write costs a step for each prefix that it
// matches, however many watch that prefix: the rest is done when each watch sends.
type group struct {
	prefix string
	latest *epoch
	// upToDate are the watches that have sent every change, and so are not due.
	upToDate node.Queue
	flushed  flush
}

// flush caches what one watch has just sent, for the others of its epoch. It is dropped when they have all
// left the epoch, and at the group's next change, so it never keeps an old value in memory.
type flush struct {
	since  *epoch
	packed any
}

// epoch is the time from one moment at which some watches sent to the next. An epoch that has no
// watch left joins the one before it, so a watch that lags costs at most a copy of the variables.
type epoch struct {
	changes changeSet
	// payer heads the list of the watches that last sent when the epoch began. Its owner is charged
	// for the changes.
	payer      *Watch
	number     uint64
	prev, next *epoch
}

// change is what happened to one variable over a span of time.
type change struct {
	before Value
	// forgotten says that there was a value before, too large to keep. The variable is then sent even
	// if that value has come back.
	forgotten bool
	existsNow bool // at the end of the span
}

const (
	// changeOverheadBytes is about what an entry takes in a changeSet's map.
	changeOverheadBytes = 96
	// smallValueBytes is the size up to which an old value is never forgotten.
	smallValueBytes = 256
)

func (c change) sizeBytes(name string) int {
	return changeOverheadBytes + len(name) + len(c.before.Text)
}

// changeSet has the variables that changed over a span of time. Its zero value is empty.
type changeSet struct {
	byName    map[string]change
	sizeBytes int
}

// add appends a later change. A variable that came and went leaves no entry, or a watch that lags
// would keep every name that was ever used.
func (set *changeSet) add(name string, later change) {
	first, known := set.byName[name]
	switch {
	case !known:
		if set.byName == nil {
			set.byName = map[string]change{}
		}
		set.byName[name] = later
		set.sizeBytes += later.sizeBytes(name)
	case first.existsNow == later.existsNow:
	case !later.existsNow && !first.before.exists() && !first.forgotten:
		delete(set.byName, name)
		set.sizeBytes -= first.sizeBytes(name)
	default:
		first.existsNow = later.existsNow
		set.byName[name] = first
	}
}

// extend appends the changes of the span that follows, and returns by how much the set grew.
func (set *changeSet) extend(later *changeSet) (growthBytes int) {
	before := set.sizeBytes
	for name, c := range later.byName {
		set.add(name, c)
	}
	return set.sizeBytes - before
}

// record tells a group that v is about to get a new value.
func (s *Store) record(g *group, v *Variable, value Value) {
	c := change{before: v.value, existsNow: value.exists()}
	if size := len(v.value.Text); size > smallValueBytes && s.changeBytes+size > s.config.MaxBytes {
		c.before, c.forgotten = Value{}, true
	}
	e := g.latest
	g.flushed = flush{}
	before := e.changes.sizeBytes
	e.changes.add(v.name, c)
	s.charge(e.payer, e.changes.sizeBytes-before)
	for _, task := range g.upToDate {
		s.config.WatchDue(task)
	}
	g.upToDate = g.upToDate[:0]
}

func (s *Store) charge(w *Watch, sizeBytes int) {
	*w.heldBytes += sizeBytes
	s.changeBytes += sizeBytes
}

// move takes a watch from its epoch, if it has one, to another, if that is not nil.
func (s *Store) move(w *Watch, to *epoch) {
	from := w.since
	if from == to {
		return
	}
	if from != nil {
		s.leave(w, from)
	}
	w.since, w.prev, w.next = to, nil, nil
	if to != nil {
		s.enter(w, to)
	}
	if from != nil && from.payer == nil {
		s.retire(w.group, from)
	}
}

func (s *Store) enter(w *Watch, e *epoch) {
	if e.payer == nil {
		e.payer = w
		s.charge(w, e.changes.sizeBytes)
		return
	}
	w.prev, w.next, e.payer.next = e.payer, e.payer.next, w
	if w.next != nil {
		w.next.prev = w
	}
}

func (s *Store) leave(w *Watch, e *epoch) {
	if w.next != nil {
		w.next.prev = w.prev
	}
	if w.prev != nil {
		w.prev.next = w.next
		return
	}
	s.charge(w, -e.changes.sizeBytes)
	e.payer = w.next
	if e.payer != nil {
		s.charge(e.payer, e.changes.sizeBytes)
	}
}

// retire removes an epoch that has no watch. The watches of earlier epochs still need its changes.
func (s *Store) retire(g *group, e *epoch) {
	if g.flushed.since == e {
		g.flushed = flush{}
	}
	if e.next != nil {
		e.next.prev = e.prev
	} else {
		g.latest = e.prev
	}
	if e.prev != nil {
		e.prev.next = e.next
		s.charge(e.prev.payer, e.prev.changes.extend(&e.changes))
	}
}
