package variable

import (
	"iter"
	"maps"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Watch follows the variables that have one prefix. The methods that read for a watch return their
// cost, in the work units of package budget.
type Watch struct {
	task       node.Handle
	heldBytes  *int
	group      *group
	since      *epoch
	prev, next *Watch // the other watches of since
	// older has the changes of the epochs before since, while a watch that is far behind catches up.
	older changeSet
	until uint64 // the epoch that was the latest when that flush began
}

// Watch starts a watch that is up to date. The store adds to *heldBytes the memory of the changes
// that it keeps for the watch, and subtracts it again.
func (s *Store) Watch(prefix string, task node.Handle, heldBytes *int) *Watch {
	at := s.watched.insert(prefix)
	if at.group == nil {
		at.group = &group{prefix: prefix, latest: &epoch{}}
	}
	w := &Watch{task: task, heldBytes: heldBytes, group: at.group}
	s.bringUpToDate(w)
	return w
}

// Unwatch ends a watch.
func (s *Store) Unwatch(w *Watch) {
	s.charge(w, -w.older.sizeBytes)
	s.move(w, nil)
	if w.group.latest == nil {
		s.watched.remove(w.group.prefix)
	}
}

func (s *Store) bringUpToDate(w *Watch) {
	g := w.group
	if last := g.latest; len(last.changes.byName) > 0 {
		g.latest = &epoch{number: last.number + 1, prev: last}
		last.next = g.latest
	}
	s.move(w, g.latest)
	s.charge(w, -w.older.sizeBytes)
	w.older = changeSet{}
	s.config.Nodes.Enqueue(&g.upToDate, w.task)
}

// unsent returns the changes since the watch last sent. The caller must not change the map.
func (w *Watch) unsent() (changes map[string]change, work int) {
	all, e := w.older, w.since
	if all.byName == nil {
		all, e = e.changes, e.next
	}
	for shared := true; e != nil; e = e.next {
		if shared && len(e.changes.byName) > 0 {
			all.byName, shared = maps.Clone(all.byName), false
		}
		all.extend(&e.changes)
		work += 1 + 2*len(e.changes.byName)
	}
	return all.byName, work + 4*len(all.byName)
}

// Snapshot calls add, in no order, with one piece of the variables as they were when a watch
// started. The piece begins at the name from, and ends once full, which is told of each variable in
// order of name, has returned true. next is where the next piece begins, or "" after the last.
func (s *Store) Snapshot(w *Watch, from string, full func(string, Value) bool, add func(string, Value)) (next string, work int) {
	changes, work := w.unsent()
	isFull := false
	for name, v := range s.inOrder.From(w.group.prefix, from) {
		if isFull {
			next = name
			break
		}
		if c, changed := changes[name]; !changed || c.forgotten {
			add(name, v.value)
		}
		isFull = full(name, v.value)
	}
	for name, c := range changes {
		if c.before.exists() && name >= from && (next == "" || name < next) {
			add(name, c.before)
		}
	}
	return next, work
}

// BeginFlush fixes how far CatchUp goes, so that new writes cannot keep a flush from ending.
func (w *Watch) BeginFlush() { w.until = w.group.latest.number }

// CatchUp takes in one epoch for a watch that is far behind, so that its owner can be paused
// between epochs. It reports false, having done nothing, once the watch is ready to Flush.
func (s *Store) CatchUp(w *Watch) (work int, tookOne bool) {
	e := w.since
	if w.canTakeShared() {
		return 0, false
	}
	if e.next == nil || e.next.number >= w.until || w.older.byName == nil && e.fewFollow() {
		return 0, false
	}
	s.charge(w, w.older.extend(&e.changes))
	s.move(w, e.next)
	return 2 * len(e.changes.byName), true
}

// fewFollow reports whether the later epochs are few and small enough to take in at once. Each watch
// that starts begins an epoch, and a crowd that caught up with those one by one could share nothing.
func (e *epoch) fewFollow() bool {
	const fewEpochs, fewChanges = 256, 4096
	for epochs, changes := 0, 0; epochs <= fewEpochs && changes <= fewChanges; epochs++ {
		if e = e.next; e == nil {
			return true
		}
		changes += len(e.changes.byName)
	}
	return false
}

// Flush brings a watch up to date. It returns what pack makes of the variables that differ from what
// the watch last sent, which pack gets in no order. The watches of a prefix that last sent together
// share one result, and shared says that it was made for another of them.
func Flush[T any](s *Store, w *Watch, pack func(iter.Seq2[string, Value]) T) (packed T, shared bool, work int) {
	defer s.bringUpToDate(w)
	g := w.group
	if w.canTakeShared() {
		return g.flushed.packed.(T), true, 0
	}
	changes, work := w.unsent()
	packed = pack(func(yield func(string, Value) bool) {
		for name, c := range changes {
			if value := s.Read(name); (value != c.before || c.forgotten) && !yield(name, value) {
				return
			}
		}
	})
	if w.older.byName == nil && w.hasCompany() && len(changes) > 0 {
		g.flushed = flush{w.since, packed}
	}
	return packed, false, work
}

func (w *Watch) canTakeShared() bool {
	return w.older.byName == nil && w.group.flushed.since == w.since
}

// hasCompany reports whether another watch last sent when this one did.
func (w *Watch) hasCompany() bool { return w.prev != nil || w.next != nil }
