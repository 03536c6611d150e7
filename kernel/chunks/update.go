package chunks

import (
	"github.com/frametide/frametide/kernel/chunks/internal/places"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// requestUpdate snapshots every stale place at once, so that no edit is ever shown in part.
// That includes those that are not delivered yet, whose snapshots would otherwise arrive
// without an edit that the client already shows.
func (v *view) requestUpdate() (cost int) {
	if v.update.len() > 0 || v.owner.deliveries.Full() {
		return 0
	}
	var stale []plan.Place
	if v.updatable {
		if v.stale.Len() > 0 && !v.reserveItems(v.stale.Len()*estimateBytes(plan.Step{}, v.content)) {
			return 0
		}
		v.updatable = false
		for place := range v.stale.All() {
			if v.plan.Shape.Has(place) {
				stale = append(stale, place)
			}
		}
	}
	if len(stale) == 0 {
		v.shown = v.driver.editor.revision
		return 0
	}
	plan.Sort(stale, v.plan.Shape.Center)
	for _, place := range stale {
		it := v.driver.requestItem(plan.Step{Place: place}, v.content, v.owner.prompt)
		v.update.push(it)
		cost += it.cost()
	}
	return cost
}

// sendUpdate sends, as one run, the places of the update that have been delivered before.
func (v *view) sendUpdate() (cost int) {
	cost = v.update.len()
	shows := func(it *item) bool { return v.holding(it.Place).Delivered && v.shows(it) }
	if cost == 0 || !v.send(cost, v.update.at, shows, func(err error) { v.failOrWait(err, true) }) {
		return 0
	}
	v.shown, v.outgoingSince = v.update.at(0).asOf, v.staleSince()
	early := map[plan.Place]item{}
	for v.update.len() > 0 {
		it := v.update.pop()
		if v.holding(it.Place).Delivered {
			v.noteSent(it)
		} else {
			early[it.Place] = it
		}
	}
	v.update.clear()
	v.refreshAhead(early)
	return cost
}

// refreshAhead swaps items that wait to be delivered for later snapshots of their places.
func (v *view) refreshAhead(fresh map[plan.Place]item) {
	if len(fresh) == 0 {
		return
	}
	for i := range v.ahead.len() {
		it := v.ahead.at(i)
		if later, found := fresh[it.Place]; found {
			v.ahead.replace(it, later)
			v.held.Set(it.Place, places.Holding{AsOf: it.asOf})
			v.noteSnapshot(it)
		}
	}
}

// noteSnapshot leaves a place stale only by the edits that came after an item's snapshot.
func (v *view) noteSnapshot(it *item) {
	stillStale := v.stale.Refresh(it.Place, it.asOf)
	v.updatable = v.updatable || stillStale
}

// staleSince is the first edit that the view has yet to send, or the largest uint64.
func (v *view) staleSince() uint64 {
	since := v.stale.Since()
	if v.outgoing.open() && v.outgoingSince != 0 {
		since = min(since, v.outgoingSince)
	}
	if v.notices.Len() > 0 {
		since = min(since, (*v.notices.At(0)).first)
	}
	return since
}
