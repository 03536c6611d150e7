package kernel

import (
	"slices"

	"github.com/frametide/frametide/kernel/internal/roster"
)

// member is an owner's entry in its world's ownerSet.
type member struct {
	id   uint64
	seat roster.Seat
	left bool
}

// ownerSet lists a world's owners, and those that need frames although no task of theirs is due.
type ownerSet struct {
	present roster.Roster[*Owner]
	behind  roster.Roster[*Owner] // those with work that a pause put off
	dropped []*Owner              // those whose tasks are still being freed
	lastID  uint64
	// treeTasks is the sum of the owners' usage.treeTasks.
	treeTasks int
}

func (s *ownerSet) all() []*Owner { return s.present.All() }

func (s *ownerSet) add(o *Owner) {
	o.member.id = o.config.ID
	if o.member.id == 0 {
		s.lastID++
		o.member.id = s.lastID
	}
	s.present.Add(o, &o.member.seat)
}

func (s *ownerSet) remove(o *Owner) {
	o.member.left = true
	s.present.Remove(&o.member.seat)
}

// countTree adds the tasks of a tree to an owner's and the world's totals. A negative count takes
// them off again.
func (s *ownerSet) countTree(o *Owner, tasks int) {
	o.usage.treeTasks += tasks
	s.treeTasks += tasks
}

// needFrame reports whether the next frame would catch up or free an owner.
func (s *ownerSet) needFrame() bool {
	return s.freeing() || slices.ContainsFunc(s.behind.All(), func(o *Owner) bool { return !o.work.paused || o.work.searching() })
}

// catchUp lets the owners that are behind do what a pause put off.
func (s *ownerSet) catchUp(frame uint64) {
	if s.behind.Len() == 0 {
		return
	}
	// The first owner gets a whole budget and the others a share, so the first place rotates.
	owners := slices.Clone(s.behind.All())
	for i := range owners {
		owners[(i+int(frame%uint64(len(owners))))%len(owners)].work.catchUp(untilPaused)
	}
}

// freedPerFrame keeps the freeing of dropped owners to about half a millisecond.
const freedPerFrame = 8192

func (s *ownerSet) freeLater(o *Owner) { s.dropped = append(s.dropped, o) }

func (s *ownerSet) freeing() bool { return len(s.dropped) > 0 }

func (s *ownerSet) freeDropped() {
	for left := freedPerFrame; left > 0 && s.freeing(); {
		o := s.dropped[0]
		if o.roots.oldest() == 0 {
			o.scopes.close()
			s.dropped = slices.Delete(s.dropped, 0, 1)
			continue
		}
		before := o.LiveTasks()
		o.task(o.roots.oldest()).discard(ReasonOwnerLeft)
		left -= before - o.LiveTasks()
	}
}
