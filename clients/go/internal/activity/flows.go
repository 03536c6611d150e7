package activity

import (
	"context"
	"maps"
)

// maxPlaces bounds the places that one tracker remembers.
const maxPlaces = 1024

type state int

const (
	working   state = iota
	waiting         // in Tracker.Wait
	blocked         // on other goroutines, at the last look; any of them may have woken it since
	abandoned       // it ran or slept for longer than patience, and is ignored until it waits
	ended           // kept for one more look, which finds the goroutines that it started
)

// A flow is one followed goroutine.
type flow struct {
	state state
	wait  *wait // while it is waiting
	busy  int   // how many calls of Tracker.Busy it is in
}

type wait struct {
	ctx           context.Context
	first, second <-chan struct{}
}

func (w *wait) isOver() bool {
	select {
	case <-w.first:
	case <-w.second:
	default:
		return w.ctx.Err() != nil
	}
	return true
}

func (f *flow) addBusy(n int) { f.state, f.busy = working, f.busy+n }

// flows is the followed goroutines. A goroutine that one of them starts is followed too.
//
// A flow reports its own waits for the kernel. That it has finished, has started another or is
// blocked elsewhere shows only in the runtime's list of goroutines. Looking at that list stops the
// world, so flows does it only when it must.
type flows struct {
	byID map[goroutineID]*flow
	// seen has the goroutines of the last look, and created how many the process had started by then.
	seen    map[goroutineID]goroutine
	created uint64
	// places are the stacks at which a goroutine has stayed blocked for longer than patience. The
	// runtime does not say whether a channel is a timer's, so only that shows a wait for other code.
	places map[string]struct{}
	lister lister
}

func newFlows() flows {
	return flows{byID: make(map[goroutineID]*flow), places: make(map[string]struct{})}
}

func (fs *flows) follow(id goroutineID) *flow {
	f := fs.byID[id]
	if f == nil {
		f = &flow{}
		fs.byID[id] = f
	}
	return f
}

// expectGoroutine says that the next goroutine will report itself, and so is no reason to look.
func (fs *flows) expectGoroutine(noneStarting bool) {
	if noneStarting && len(fs.byID) == 0 {
		fs.created = goroutinesCreated()
	}
	fs.created++
}

func (fs *flows) any(test func(*flow) bool) bool {
	for _, f := range fs.byID {
		if test(f) {
			return true
		}
	}
	return false
}

func (fs *flows) anyAtWork() bool {
	return fs.any(func(f *flow) bool { return f.state == working || f.state == waiting && f.wait.isOver() })
}

func (fs *flows) anyBusy() bool {
	return fs.any(func(f *flow) bool { return f.state == working && f.busy > 0 })
}

// refresh looks if a flow may have been woken or started without saying so.
func (fs *flows) refresh() {
	switch {
	case len(fs.byID) == 0:
	case fs.any(func(f *flow) bool { return f.state == blocked }) || goroutinesCreated() != fs.created:
		fs.look(false)
	default:
		maps.DeleteFunc(fs.byID, func(_ goroutineID, f *flow) bool { return f.state == ended })
	}
}

// look brings the flows up to date with the runtime's list. With giveUp it leaves none working, and
// reports whether there was one.
func (fs *flows) look(giveUp bool) (gaveUp bool) {
	fs.created = goroutinesCreated()
	all := fs.lister.list()
	fs.followChildren(all)
	fs.seen = all
	for id, f := range fs.byID {
		g, alive := all[id]
		switch {
		case !alive || f.state == ended:
			delete(fs.byID, id)
		case f.state == waiting || f.state == abandoned:
		case f.busy > 0:
			f.state = working
		case fs.waitsForOthers(g):
			f.state = blocked
		case !giveUp:
			f.state = working
		case g.isBlocked() && len(fs.places) < maxPlaces:
			fs.places[g.place()] = struct{}{}
			f.state, gaveUp = blocked, true
		default:
			f.state, gaveUp = abandoned, true
		}
	}
	return gaveUp
}

func (fs *flows) followChildren(all map[goroutineID]goroutine) {
	for found := true; found; {
		found = false
		for id, g := range all {
			_, old := fs.seen[id]
			parent := fs.byID[g.parent]
			if !old && fs.byID[id] == nil && parent != nil && parent.state != abandoned && !g.isInfrastructure() {
				fs.follow(id)
				found = true
			}
		}
	}
}

func (fs *flows) waitsForOthers(g goroutine) bool {
	if !g.isBlocked() {
		return false
	}
	_, known := fs.places[g.place()]
	return known || g.waitsForGoroutines() || g.waitsInTracker()
}
