package world

import "github.com/frametide/frametide/kernel"

// Output takes one owner's events towards its client. The loop calls it, so nothing in it may block.
type Output interface {
	// Begin comes first.
	Begin(ownerID uint64) error
	// Add takes an event, whose body is reused afterwards. It reports whether so much has gathered
	// that Flush should come now. An error ends the session.
	Add(event kernel.Event) (flushNow bool, err error)
	// Flush passes on what has been added, with the world's time, and reports IsFull.
	Flush(now kernel.Now) (full bool)
	// Sequence is the number of the last response that Flush made.
	Sequence() uint64
	// HasRoom reports whether the client's window has room for so much bulk.
	HasRoom(sizeBytes int) bool
	// IsCongested reports whether other owners' calls and signals should wait, so that they never fill it.
	IsCongested() bool
	// IsFull reports whether the owner should get no more events for now. When that ends, or the window
	// has room again, the Output calls World.Wake.
	IsFull() bool
	// IsOverfull reports whether it holds twice what it should.
	IsOverfull() bool
	// SizeBytes is how much waits to be sent.
	SizeBytes() int
	// Close comes last, with the session's final status.
	Close(final error)
}

// Wake has the loop look at its outputs again. It never blocks.
func (w *World) Wake() { w.mailbox.wake() }
