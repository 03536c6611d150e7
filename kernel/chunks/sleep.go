package chunks

// A real-time world skips the frames in which its driver would only wait: for workers, or for its cache
// to age. Otherwise hundreds of worlds that poll take the processors from the workers.

// maySleep reports whether the world is real-time, and a worker can wake it.
func (d *Driver) maySleep() bool { return !d.config.Manual && d.loop.CanWake() }

// catchUp tells the cache of the frames that have passed, skipped ones included. Each method of kernel.Driver
// that uses the cache calls it first.
func (d *Driver) catchUp() { d.cache.SetFrame(d.loop.Frame()) }

// endSleep asks for the next frame, after a change that some task may have waited for.
func (d *Driver) endSleep() {
	if d.maySleep() {
		d.loop.NeedFrame(d.loop.Frame() + 1)
	}
}

// needsNextFrame is what Pump reports. If that is false, the world is woken when a worker finishes.
func (d *Driver) needsNextFrame() bool {
	evictionFrame, cached := d.cache.NextEviction()
	if !d.maySleep() {
		return cached || d.scheduler.Busy() || d.tracker.InFlight() > 0 || d.editor.busy()
	}
	if cached {
		d.loop.NeedFrame(evictionFrame)
	}
	return !d.editor.onlyWaitsForWorkers() || !d.scheduler.OnlyWaits() || !d.tracker.Sleep()
}
