package chunks

import (
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/fifo"
	"github.com/frametide/frametide/kernel/chunks/internal/places"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
)

// viewState says how far a view has got with its target. A move takes it from any state to
// viewPlanning, by way of viewOutdated if a run is open.
type viewState uint8

const (
	// viewOutdated finishes a run of an older generation, before it plans.
	viewOutdated viewState = iota
	// viewPlanning waits for a worker to plan for the target.
	viewPlanning
	// viewSending sends the plan's places and drops, and updates in between.
	viewSending
	// viewFollowing has sent all of the target, and sends only updates.
	viewFollowing
)

// view is a stream that can move, and that follows edits.
type view struct {
	stream
	inViewers list.Node[view]
	state     viewState
	// targetGeneration becomes the generation when the plan for the target is taken up.
	targetGeneration uint64
	// bounds are those of the plan's shape.
	bounds plan.Box
	moves  moves
	// sender indexes the first of senders to try.
	sender int

	// held has what the client holds, and what has been requested for it.
	held places.Held
	// stale has those of held that an edit has changed since their snapshot.
	stale places.Stale
	// updatable says that stale may have places that an update should bring.
	updatable  bool
	notices    fifo.Queue[*notice]
	placesRead int // of the first notice
	// shown is the revision that the client sees the view at. No later snapshot may be sent
	// but by an update, or it would show its share of an edit that the rest lacks.
	shown uint64
	// outgoingSince is the first edit that the outgoing run is late with, if that is an update, or 0.
	outgoingSince uint64
	outage        outage
}

func (r viewRequest) start(d *Driver, j *job) *kernel.Problem {
	v := &view{stream: newStream(d, j, r.content)}
	if problem := v.moveTo(r.Kind(), r.shape); problem != nil {
		return problem
	}
	d.viewers.add(v)
	j.begin(d.scheduler, v)
	return nil
}

// moveTo begins a new generation.
func (v *view) moveTo(kind string, shape plan.Shape) *kernel.Problem {
	if problem := v.aimAt(kind, shape, v.placesBytes(shape)); problem != nil {
		return problem
	}
	v.targetGeneration++
	v.moves.failAll(kernel.ReasonReplaced, "a later move gave the view a new generation")
	v.state = viewOutdated
	if !v.outgoing.open() {
		v.replan() // At once, so that the workers drop the old shape.
	}
	return nil
}

func (v *view) placesBytes(shape plan.Shape) int {
	return max(places.BytesToHold(shape), v.held.SizeBytes()) + v.stale.SizeBytes()
}

// replan gives up what was requested for the old shape and starts to plan for the target.
// Work that has run is in the cache, so it is kept for a new shape that wants it.
func (v *view) replan() {
	v.withdrawItems()
	v.startPlanning()
	v.state, v.outage = viewPlanning, outage{}
}

// withdrawItems gives up what has been requested and not sent.
func (v *view) withdrawItems() {
	for i := range v.ahead.len() {
		if it := v.ahead.at(i); !it.Drop {
			v.forgetPlace(it.Place)
		}
	}
	v.releaseItems()
}

func (v *view) forgetPlace(place plan.Place) {
	v.held.Delete(place)
	v.stale.Delete(place)
}

func (v *view) Advance() (cost int) {
	switch {
	case v.notices.Len() > 0:
		return v.readNotice()
	case v.outgoing.open():
		cost = steps(v.emit())
	case v.state == viewOutdated:
		v.replan()
		return streamAhead / 8
	case v.state == viewPlanning:
		cost = steps(v.takeUpPlan())
	case v.seesOwnEdits():
		cost = v.deliver()
	}
	if v.state == viewSending && v.plan.Done() && (!v.outgoing.open() || v.outgoingSince != 0) {
		v.state = viewFollowing
	}
	return cost
}

func (v *view) takeUpPlan() bool {
	if !v.finishPlanning() {
		return false
	}
	v.state, v.generation, v.bounds = viewSending, v.targetGeneration, v.plan.Shape.Bounds()
	// Places that went stale outside the old shape may be inside this one.
	v.updatable, v.shown = true, 0
	return true
}

func (v *view) deliver() (cost int) {
	v.outgoingSince = 0
	waiting := v.driver.frame < v.outage.retryFrame
	if !waiting || !v.outage.ofUpdate {
		cost = v.requestUpdate()
	}
	if cost == 0 && !waiting {
		cost = v.requestPlanned()
	}
	if cost > 0 {
		return cost
	}
	cost = v.sendNext()
	if cost > 0 && v.driver.frame >= v.outage.retryFrame {
		v.outage.cause = nil
	}
	return cost
}

// senders go round-robin, across frames too, so that even with the smallest window a view is
// completed while edits go on, and sheds what it has left while it keeps moving.
var senders = [...]func(*view) (cost int){(*view).sendUpdate, (*view).sendPlanned, (*view).sendDrop}

func (v *view) sendNext() (cost int) {
	for i := range senders {
		sender := (v.sender + i) % len(senders)
		cost = senders[sender](v)
		if cost > 0 || v.ended {
			v.sender = sender + 1
			break
		}
	}
	return cost
}

func (v *view) sendPlanned() (cost int) {
	if v.ahead.len() == 0 || v.ahead.at(0).asOf > v.shown {
		return 0
	}
	return v.deliverRun(v.shows, v.noteSent, func(err error) { v.failOrWait(err, false) })
}

func (v *view) requestPlanned() (cost int) {
	from := v.ahead.len()
	cost = v.requestRun()
	for i := from; i < v.ahead.len(); i++ {
		if it := v.ahead.at(i); !it.Drop {
			v.held.Set(it.Place, places.Holding{AsOf: it.asOf})
		}
	}
	return cost
}

func (v *view) holding(place plan.Place) places.Holding {
	h, _ := v.held.Get(place)
	return h
}

// shows reports whether an item that is ready is worth an event.
func (v *view) shows(it *item) bool {
	if it.Drop {
		return v.holding(it.Place).Sent
	}
	return v.content != Meshes || it.hasFaces() || v.holding(it.Place).Visible
}

func (v *view) noteSent(it item) {
	if it.Drop {
		v.forgetPlace(it.Place)
		return
	}
	v.held.Set(it.Place, places.Holding{
		AsOf: it.asOf, Delivered: true, Sent: v.shows(&it) || v.holding(it.Place).Sent, Visible: it.hasFaces(),
	})
	v.noteSnapshot(&it)
}

func (v *view) sendDrop() (cost int) {
	if len(v.plan.Drops) == 0 {
		return 0
	}
	it := item{Step: plan.Step{Place: v.plan.Drops[0], Drop: true}}
	if !v.send(1, func(int) *item { return &it }, v.shows, v.failToRead) {
		return 0
	}
	v.noteSent(it)
	v.plan.Drops = v.plan.Drops[1:]
	return 1
}

func (v *view) Conclude() schedule.Need {
	total := v.target.Count()
	current := v.state == viewFollowing && !v.outgoing.open() && v.stale.Len()+v.notices.Len() == 0
	if current {
		v.report(total, total)
		// What is left of these would keep all the memory of their peaks.
		v.plan.Steps, v.plan.Drops, v.cost.planBytes = nil, nil, 0
		v.ahead, v.outgoing, v.stale, v.notices = itemQueue{}, outgoingRun{}, places.Stale{}, fifo.Queue[*notice]{}
	} else if v.state >= viewSending {
		v.report(min(max(total-v.plan.Missing-v.stale.Len(), 0), total-1), total)
	}
	v.concludeMoves()
	v.cost.placesBytes = v.placesBytes(v.target)
	switch {
	case !v.settleCost() || current && v.moves.waiting.Len() == 0:
		return schedule.Nothing
	case v.outage.cause != nil: // It counts frames until it asks again.
		return schedule.Frame
	}
	return v.need()
}

func (v *view) release() {
	v.stream.release()
	v.moves.failAll(kernel.ReasonNotFound, "move_view.id: the view ended first")
	v.driver.viewers.remove(v)
	v.held, v.stale = places.Held{}, places.Stale{}
}

func (v *view) waitingFor() string {
	if v.outage.cause != nil {
		return "its generator, which it asks again every second: " + validText(v.outage.cause)
	}
	if v.state == viewFollowing {
		return withCause("a cancel; the view has been sent", v.heldUpBy())
	}
	return v.stream.waitingFor() + ", and then a cancel"
}
