package assets

import (
	"container/list"
	"slices"

	"github.com/frametide/frametide/kernel"
)

// piecesAhead is how many pieces an owner may have at once, being read or waiting for room. It
// bounds the memory, goroutines and open files of its loads, however many and large they are.
const piecesAhead = 4

// owner is the loads of one kernel.Owner, which are served round-robin, a piece at a time.
type owner struct {
	driver *Driver
	of     *kernel.Owner
	// waiting are the loads that have no piece, and pieces those of the others, both in order.
	waiting list.List
	pieces  []*piece
	// abandoned are pieces of cancelled loads whose reads have not ended. They count towards
	// piecesAhead, or cancelling and starting again would pile up reads on a hung disk.
	abandoned []*piece
	// windowFull says that a piece found no room in the last delivery.
	windowFull bool

	// The owner's places in the Driver's lists of the same names. Driver.mu guards woken.
	polled *list.Element
	woken  bool
}

func (o *owner) hasLoads() bool { return len(o.pieces)+o.waiting.Len() > 0 }
func (o *owner) idle() bool     { return !o.hasLoads() && len(o.abandoned) == 0 }

func (o *owner) enqueue(l *load) { l.queued = o.waiting.PushBack(l) }

func (o *owner) cancel(l *load) {
	o.waiting.Remove(l.queued)
	if i := slices.IndexFunc(o.pieces, func(p *piece) bool { return p.load == l }); i >= 0 {
		o.pieces[i].discard()
		o.abandoned = append(o.abandoned, o.pieces[i])
		o.pieces = slices.Delete(o.pieces, i, i+1)
	}
}

func (o *owner) readAhead() {
	o.abandoned = slices.DeleteFunc(o.abandoned, (*piece).isRead)
	for len(o.pieces)+len(o.abandoned) < piecesAhead && o.waiting.Len() > 0 {
		o.pieces = append(o.pieces, startPiece(o.waiting.Remove(o.waiting.Front()).(*load)))
	}
}

// deliver sends up to a number of pieces.
func (o *owner) deliver(pieces int) {
	if o.waiting.Len() > 0 {
		// In a manual frame, how long a cancelled read takes must not decide which loads are served.
		o.abandoned = slices.DeleteFunc(o.abandoned, o.driver.awaitRead)
		o.readAhead()
	}
	for n := 0; n < pieces && o.deliverPiece(); n++ {
		o.readAhead()
	}
}

// deliverPiece reports whether it has finished with one of the owner's pieces. Bytes go in order,
// and what needs no room in the window, such as a failure or a file's size, passes them.
func (o *owner) deliverPiece() bool {
	const headerBytes = 64
	o.windowFull = false
	for i, p := range o.pieces {
		if !o.driver.awaitRead(p) {
			break
		}
		l := p.load
		if len(p.data) > 0 && (o.windowFull || !l.job.HasRoom(len(p.data)+headerBytes)) {
			o.windowFull = true
			if l.info == nil {
				l.info = p.info
				o.driver.noteChanged(l)
			}
			continue
		}
		l.take(p)
		p.discard()
		o.pieces = slices.Delete(o.pieces, i, i+1)
		if !l.finished() {
			o.enqueue(l)
		}
		o.driver.noteChanged(l)
		return true
	}
	return false
}
