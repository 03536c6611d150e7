package chunks

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Items are requested this far ahead of their delivery. It keeps the workers busy between
// two frames, and bounds what a slow client holds on to.
const (
	streamAhead = 512
	ownerAhead  = 4 * streamAhead
)

// ownerStreams is what an owner's loads and views have in common.
type ownerStreams struct {
	views  map[uint64]*view
	places int
	ahead  int // items that they have requested and not delivered
}

// stream delivers the places of a shape in order. It is the base of a load and of a view.
type stream struct {
	*job
	driver  *Driver
	content Content
	// queues are where the plan's work waits. Their Compute is either shared or inLine.
	queues         work.Queues
	shared, inLine *workers.Queue

	// target is the shape asked for. The plan is for another until planning is done.
	target     plan.Shape
	plan       plan.Plan
	planning   *planning
	generation uint64

	// ahead has an item for each of the plan's first steps, in whole runs.
	ahead itemQueue
	// update is a view's snapshot of the one run that brings stale places up to date.
	update   itemQueue
	outgoing outgoingRun
	reported kernel.Progress
	cost     streamCost
}

// planning is a worker's making of a plan.
type planning struct {
	request    *work.Request
	superseded atomic.Bool
	// The worker writes these.
	plan    plan.Plan
	problem *kernel.Problem
}

func (p *planning) cancel() {
	if p != nil {
		p.superseded.Store(true)
		p.request.Cancel()
	}
}

// outgoingRun is the rest of a run that has begun.
type outgoingRun struct {
	events, buffer []Chunk
	sizeBytes      int
}

func (r *outgoingRun) open() bool { return len(r.events) > 0 }

func newStream(d *Driver, j *job, content Content) stream {
	queues := j.owner.queues.NewQueues()
	return stream{job: j, driver: d, content: content, queues: queues, shared: queues.Compute}
}

// aimAt changes the target, unless that gives the owner too many places, or takes more memory than
// it may have. A view also needs placesBytes.
func (s *stream) aimAt(kind string, shape plan.Shape, placesBytes int) *kernel.Problem {
	places := s.owner.streams.places - s.target.Count() + shape.Count()
	if limit := s.driver.engine.limits.OwnerPlaces; places > limit {
		return overLimit(kind, fmt.Sprint("the owner's loads and views would have ", places, " places"), limit, "max-owner-places")
	}
	problem := s.reserveForShape(shape, placesBytes)
	if problem == nil {
		s.owner.streams.places, s.target = places, shape
	}
	return problem
}

func (s *stream) startPlanning() {
	s.planning.cancel()
	s.chooseQueue()
	p, from, to, memory := new(planning), s.plan, s.target, &s.memory
	s.planning = p
	p.request = s.driver.tracker.Launch(work.Spec{Kind: "plan", Compute: func(w *workers.Worker) {
		pace := pacer{worker: w, memory: memory}
		p.plan = from.Toward(to, func() bool { return pace.proceed(0) && !p.superseded.Load() })
		p.problem = pace.problem
	}}).Request(s.queues)
}

// finishPlanning reports whether the new plan was ready, and has been taken up.
func (s *stream) finishPlanning() bool {
	p := s.planning
	if !p.request.Ready() {
		return false
	}
	if p.problem != nil {
		s.refuse(p.problem)
		return false
	}
	s.plan, s.planning = p.plan, nil
	s.cost.planBytes, s.cost.planningBytes = s.plan.SizeBytes(), 0
	return true
}

func steps(took bool) int {
	if took {
		return 1
	}
	return 0
}

// requestRun takes the snapshot of the plan's next run, if there is room ahead.
func (s *stream) requestRun() (cost int) {
	requested := s.ahead.len()
	if requested == len(s.plan.Steps) || requested >= streamAhead || requested > 0 && s.owner.streams.ahead >= ownerAhead {
		return 0
	}
	run, sizeBytes := s.plan.Run(requested), 0
	for _, step := range run {
		sizeBytes += estimateBytes(step, s.content)
	}
	if requested > 0 && !s.mayReadAhead(sizeBytes) || !s.reserveItems(sizeBytes) {
		return 0
	}
	for _, step := range run {
		it := s.driver.requestItem(step, s.content, s.queues)
		s.ahead.push(it)
		cost += it.cost()
	}
	s.owner.streams.ahead += len(run)
	return cost
}

// deliverRun begins to send the plan's first run, if it is ready and the owner has room.
func (s *stream) deliverRun(shows func(*item) bool, sent func(item), failed func(error)) (cost int) {
	if s.ahead.len() == 0 {
		return 0
	}
	count := len(s.plan.Run(0))
	if !s.send(count, s.ahead.at, shows, failed) {
		return 0
	}
	for range count {
		it := s.ahead.pop()
		sent(it)
		if !it.Drop {
			s.plan.Missing--
		}
	}
	s.owner.streams.ahead -= count
	s.plan.Steps = s.plan.Steps[count:]
	return count
}

// send begins a run of the items that show, and reports whether it could. The rest of the
// run then goes out before anything else of the task's. If an item could not be had, it calls failed instead.
func (s *stream) send(count int, at func(int) *item, shows func(*item) bool, failed func(error)) bool {
	if !s.entry.HasRoom() {
		return false
	}
	// From the back, where an item that is not ready is likeliest to be.
	for i := count - 1; i >= 0; i-- {
		if !at(i).Ready() {
			return false
		}
	}
	events, sizeBytes := s.outgoing.buffer[:0], 0
	for i := range count {
		it := at(i)
		if err := it.Err(); err != nil {
			clear(events)
			failed(err)
			return false
		}
		if shows(it) {
			events = it.appendEvents(events)
		}
	}
	if len(events) == 0 {
		return s.takeRoom(0)
	}
	for i := range events {
		events[i].ID, events[i].Generation = s.ID(), s.generation
		sizeBytes += events[i].sizeBytes()
	}
	events[len(events)-1].More = false
	s.outgoing = outgoingRun{events, events, sizeBytes}
	if !s.emit() {
		clear(events)
		s.outgoing = outgoingRun{buffer: events}
		return false
	}
	return true
}

func (s *stream) emit() bool {
	run := &s.outgoing
	event := &run.events[0]
	sizeBytes := event.sizeBytes()
	if !s.takeRoom(sizeBytes) {
		return false
	}
	s.Emit(event)
	*event, run.events = Chunk{}, run.events[1:]
	run.sizeBytes -= sizeBytes
	return true
}

func (s *stream) takeRoom(sizeBytes int) bool {
	return s.entry.TakeRoom(!s.owner.deliveries.Full() && s.HasRoom(sizeBytes))
}

// need is what a stream that can take no more steps in this frame waits for. Its items must have been measured.
func (s *stream) need() schedule.Need {
	working := s.planning != nil && !s.planning.request.Done() || s.ahead.loading() || s.update.loading()
	// Nothing wakes the world when the window opens or memory is freed.
	return schedule.WorkerIf(working && !s.owner.deliveries.Full() && !s.cost.refused)
}

func (s *stream) report(done, total int) {
	// Others' edits set a view back in every frame, which must not grow a paused owner's outbox.
	if done < total && !s.owner.deliveries.Served() && !s.Owner().Ready() {
		return
	}
	progress := kernel.Progress{Done: uint64(done), Total: uint64(total), Generation: s.generation}
	if progress != s.reported {
		s.reported = progress
		s.Progress(progress)
	}
}

// releaseItems gives up those that have been requested and not sent.
func (s *stream) releaseItems() {
	s.owner.streams.ahead -= s.ahead.len()
	s.ahead.clear()
	s.update.clear()
}

func (s *stream) release() {
	s.releaseItems()
	s.planning.cancel()
	s.owner.streams.places -= s.target.Count()
	s.plan, s.planning, s.outgoing = plan.Plan{}, nil, outgoingRun{}
}

func (s *stream) waitingFor() string {
	total := s.target.Count()
	places := func(missing int) string { return fmt.Sprintf("%d of its %d places", missing, total) }
	switch {
	case !s.seesOwnEdits():
		return waitingForEdits
	case s.planning != nil:
		return withCause(places(total), s.planning.request.WaitingFor())
	case s.plan.Shape != s.target:
		return places(total)
	case s.owner.deliveries.Full() && !s.driver.config.Manual:
		return places(s.plan.Missing) + "; the owner's window is full"
	}
	return withCause(places(s.plan.Missing), s.heldUpBy())
}

// heldUpBy names the resource that the stream waits for, if any.
func (s *stream) heldUpBy() string {
	resource := cmp.Or(s.update.waitingFor(), s.ahead.waitingFor())
	if resource == "" && s.cost.refused {
		return waitingForMemory
	}
	return resource
}
