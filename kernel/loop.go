package kernel

// Tender is a Driver that also has work between frames, such as sending what a worker has just
// read, or giving back memory.
type Tender interface {
	// Attach is called once, by New.
	Attach(loop Loop)
	// Tend is called between frames: after Loop.Wake, when an owner has room for bulk again, and
	// perhaps at other times. It must not block. In a manual world it must not emit or end a job
	// either, since events would then depend on timing.
	Tend()
}

// Loop is a driver's way to the goroutine that runs its world.
type Loop struct {
	world *World
	wake  func()
	await func(ready <-chan struct{}) bool
}

// Wake asks for a call of Tend. Any goroutine may call it, and it never blocks.
func (l Loop) Wake() {
	if l.wake != nil {
		l.wake()
	}
}

// CanWake reports whether Wake has any effect: whether the world has a [Config.Wake].
func (l Loop) CanWake() bool { return l.wake != nil }

// Frame is the frame that is running or, between frames, the last that has passed. Only the world's
// goroutine may call it.
func (l Loop) Frame() uint64 {
	if l.world == nil {
		return 0
	}
	return l.world.clocks.Frame()
}

// NeedFrame keeps a frame from being skipped, or the next if that one has begun. It is for a driver whose
// Pump has reported false, and holds until the next Pump. Only the world's goroutine may call it.
func (l Loop) NeedFrame(frame uint64) {
	w := l.world
	if w == nil || frame >= w.drivers.neededFrame {
		return
	}
	// A real-time world's frames are skipped by its host, whose calls are recorded.
	if w.config.Manual && w.tape.Records() {
		defer w.record(callNeedFrame, frame).End()
	}
	w.drivers.neededFrame = frame
}

// Await is how Pump waits in a manual world. It receives from ready, and reports true. If it reports
// false the world is closing, and Pump should return without waiting for anything else.
func (l Loop) Await(ready <-chan struct{}) bool {
	if l.await != nil {
		return l.await(ready)
	}
	<-ready
	return true
}

// Tend calls the drivers that are Tenders. Call it between frames, after Config.Wake and when an
// owner has room for bulk again.
func (w *World) Tend() {
	if w.tape.Records() {
		defer w.record(callTend, 0).End()
	}
	w.phase.enter()
	w.drivers.tend()
	w.handoffs.runAfterDrivers(w)
	w.phase.exit()
}
