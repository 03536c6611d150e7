package chunks

import (
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// notice says which places some edits, applied together, have changed. Views read it in their
// owners' time, so an edit costs its frame little however large they are.
type notice struct {
	first, last uint64 // revisions
	bounds      plan.Box
	places      []changedPlace

	// author is the owner of the first edit.
	author *owner
	// readers counts the views that have yet to read it.
	readers   int
	sizeBytes int
}

type changedPlace struct {
	plan.Place
	// onlyMesh says that the change was in a neighbour.
	onlyMesh bool
}

// changedPlaces lists the places that show some changes. It runs on a worker.
func changedPlaces(changes []edits.Change, proceed edits.Proceed) (places []changedPlace, bounds plan.Box) {
	const changesPerCall = 256
	listed := map[plan.Place]bool{}
	list := func(chunk Pos, onlyMesh bool) {
		for _, place := range [...]plan.Place{{Pos: chunk}, plan.MergedAt(chunk)} {
			if !listed[place] {
				listed[place] = true
				places = append(places, changedPlace{place, onlyMesh && !place.Merged})
			}
		}
		bounds = bounds.Union(plan.Around(chunk, 0))
	}
	// The changed chunks come first, since a place is listed for the first reason that it has.
	for _, neighbours := range [...]bool{false, true} {
		for i, change := range changes {
			if i%changesPerCall == changesPerCall-1 && !proceed(0) {
				return nil, plan.Box{}
			}
			if !neighbours {
				list(change.Pos, false)
				continue
			}
			for side, changed := range change.Borders {
				if changed {
					list(change.Pos.Add(edits.Sides[side]), true)
				}
			}
		}
	}
	return places, bounds
}

// viewers are a world's open views, and the notices that they have yet to read.
type viewers struct {
	views       list.List[view] // oldest first
	unreadBytes int
}

// An owner's edits are held back while the unread notices of its earlier ones take this much
// memory, and everybody's while those of the whole world do.
const mostUnreadBytesOfOwner, mostUnreadBytes = 1 << 20, 32 << 20

func (vs *viewers) add(v *view) {
	streams := &v.owner.streams
	if streams.views == nil {
		streams.views = map[uint64]*view{}
	}
	streams.views[v.ID()] = v
	vs.views.PushBack(&v.inViewers, v)
}

func (vs *viewers) remove(v *view) {
	for v.notices.Len() > 0 {
		vs.dropNotice(v)
	}
	delete(v.owner.streams.views, v.ID())
	vs.views.Remove(&v.inViewers)
}

// behind reports whether the views must read some notices before an owner gives them more.
func (vs *viewers) behind(author *owner) bool {
	return author.unreadBytes > mostUnreadBytesOfOwner || vs.unreadBytes > mostUnreadBytes
}

// catchUp has every view read its notices, for a manual frame, which can hold no edit back.
func (vs *viewers) catchUp() {
	for v := range vs.views.All() {
		for v.notices.Len() > 0 {
			v.readNotice()
		}
	}
}

// publishCost is what publish takes, in steps of a budget.
func (vs *viewers) publishCost() int { return vs.views.Len() / 16 }

// publish gives a notice to the views that it may concern.
func (vs *viewers) publish(n *notice) {
	const noticeBytes, placeBytes, readerBytes = 96, 20, 16
	for v := range vs.views.All() {
		// Until its plan is done a view may hold places outside its shape, and move back to them.
		if (!v.plan.Done() || v.bounds.Overlaps(n.bounds)) && !v.held.Empty() {
			v.notices.Push(n)
			v.entry.Wake()
			n.readers++
		}
	}
	if n.readers > 0 {
		n.sizeBytes = noticeBytes + placeBytes*cap(n.places) + readerBytes*n.readers
		n.author.retain()
		n.author.unreadBytes += n.sizeBytes
		vs.unreadBytes += n.sizeBytes
	}
}

func (vs *viewers) dropNotice(v *view) {
	n := v.notices.Pop()
	v.placesRead = 0
	n.readers--
	if n.readers == 0 {
		vs.unreadBytes -= n.sizeBytes
		n.author.unreadBytes -= n.sizeBytes
		n.author.release()
	}
}

// readNotice marks as stale the next few of the view's places that edits have changed.
func (v *view) readNotice() (cost int) {
	const placesPerStep = 64
	n := *v.notices.At(0)
	places := n.places[v.placesRead:min(v.placesRead+placesPerStep, len(n.places))]
	for _, changed := range places {
		held, has := v.held.Get(changed.Place)
		if has && held.AsOf < n.last && (!changed.onlyMesh || v.content.meshes()) {
			v.stale.Mark(changed.Place, n.first, n.last)
			v.updatable = true
		}
	}
	v.placesRead += len(places)
	if v.placesRead == len(n.places) {
		v.driver.viewers.dropNotice(v)
	}
	return 1 + len(places)/4
}
