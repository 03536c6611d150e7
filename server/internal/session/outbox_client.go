package session

import (
	"cmp"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// receipts says whether a client's receipts can reach the server.
type receipts uint8

const (
	receiptsCome receipts = iota
	// The server has stopped reading, behind a backlog of requests.
	receiptsWait
	// The client has closed its sending side.
	receiptsEnded
)

// writer is one connection's use of an outbox, whose lock guards it. Once it is no longer the outbox's
// writer, its methods change nothing there.
type writer struct {
	outbox *outbox
	// welcome, and then notice, go before the queue. They have no sequence, and are nil when there is none.
	welcome, notice []byte
	receipts        receipts
}

// rewind returns the writer of a resume, which sends a Welcome and then all that follows a sequence.
func (o *outbox) rewind(received uint64) (*writer, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case received > o.sentUpTo:
		return nil, ending.ResumeFailed.Errorf("hello.resume.received is %d, but the last response sent was %d", received, o.sentUpTo)
	case received < o.droppedUpTo:
		return nil, ending.ResumeFailed.Errorf("hello.resume.received is %d, but the responses up to %d are gone: "+
			"the client had confirmed them, or they filled the outbox (max-outbox-bytes) while it could not", received, o.droppedUpTo)
	}
	o.kept, o.queue, o.writer = append(o.kept, o.queue...), nil, &writer{outbox: o}
	o.drop(received)
	o.kept, o.queue = nil, o.kept
	o.restartStall()
	o.changed.Broadcast()
	return o.writer, nil
}

// drop frees the kept responses up to a sequence.
func (o *outbox) drop(upTo uint64) {
	count, sizeBytes := 0, 0
	for ; count < len(o.kept) && o.kept[count].sequence <= upTo; count++ {
		sizeBytes += o.kept[count].sizeBytes()
		o.droppedUpTo = o.kept[count].sequence
	}
	if count == 0 {
		return
	}
	clear(o.kept[:count])
	o.kept = o.kept[count:]
	o.shrink(sizeBytes)
	if o.closed {
		o.changed.Broadcast()
	}
}

// confirm notes which responses a request says have arrived, and which are handled. It refuses a sequence that
// has not been sent, which would stand for all later responses too, and so turn off flow control or lockstep.
func (o *outbox) confirm(h wire.Header) error {
	after := h.Turn.GetAfter()
	if h.Ack == 0 && h.Received == 0 && after == 0 {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	last := max(o.sentUpTo, 1) // The Welcome counts as sent, so that a first request does not race with it.
	err := cmp.Or(checkSent("ack", h.Ack, last), checkSent("received", h.Received, last), checkSent("turn.after", after, last))
	if err != nil {
		return err
	}
	o.window.ack(h.Ack)
	o.drop(max(h.Received, h.Ack))
	return nil
}

func checkSent(field string, sequence, last uint64) error {
	if sequence <= last {
		return nil
	}
	return ending.BadRequest.Errorf("%s is %d, but the last response sent was %d; give the sequence of a response that has arrived", field, sequence, last)
}

// endRequests is for a client that has made its last request, and so owes no more acks.
func (o *outbox) endRequests(leaving bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.leaving = o.leaving || leaving
	o.window.stopAcks()
	o.giveUpIfUnwanted()
	o.changed.Broadcast()
}

// change runs apply under the lock, unless the writer has been replaced, and then wakes the writer.
func (w *writer) change(apply func()) {
	o := w.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.writer == w {
		apply()
		o.changed.Broadcast()
	}
}

// detach is for a connection that is lost.
func (w *writer) detach() {
	o := w.outbox
	w.change(func() {
		o.writer = nil
		o.restartStall()
		o.giveUpIfUnwanted()
	})
}

// pong has a response sent next, in place of any notice that still waits.
func (w *writer) pong(data []byte) { w.change(func() { w.notice = data }) }

// heartbeat has an empty response sent next, unless a notice waits.
func (w *writer) heartbeat() {
	w.change(func() {
		if w.notice == nil {
			w.notice = []byte{}
		}
	})
}

func (w *writer) expect(r receipts) { w.change(func() { w.receipts = r }) }

// drain sends responses until the outbox is closed and empty, and returns its final error. If the writer
// is replaced first, it returns errSuperseded.
func (w *writer) drain(send func([]byte) error) error {
	for {
		r, open, final := w.next()
		if !open {
			return final
		}
		if err := send(r.data); err != nil {
			return err
		}
		if r.sequence != 0 && !w.outbox.keeps {
			w.outbox.sent(r)
		}
	}
}

func (w *writer) next() (r response, open bool, final error) {
	o := w.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	for ; o.writer == w; o.changed.Wait() {
		w.makeRoom()
		switch {
		case w.welcome != nil:
			r.data, w.welcome = w.welcome, nil
			return r, true, nil
		case w.notice != nil && o.sentUpTo > 0: // The first response is the Welcome.
			r.data, w.notice = w.notice, nil
			return r, true, nil
		case len(o.queue) > 0:
			return o.take(), true, nil
		case o.closed && (len(o.kept) == 0 || !o.owesLastEvents() || w.receipts == receiptsEnded):
			return r, false, o.final
		}
	}
	return r, false, errSuperseded
}

// makeRoom gives up the oldest kept responses when no receipt can come for them, which would stop the
// session for good. They have most likely arrived, and a resume that does need them fails.
func (w *writer) makeRoom() {
	o := w.outbox
	for len(o.kept) > 0 && (w.receipts == receiptsWait && o.full || w.receipts == receiptsEnded && o.sizeBytes > o.congestedBytes()/2) {
		o.drop(o.kept[0].sequence)
	}
}

func (o *outbox) take() (r response) {
	r, o.queue[0] = o.queue[0], response{}
	o.queue = o.queue[1:]
	o.sentUpTo = max(o.sentUpTo, r.sequence)
	if o.keeps {
		o.kept = append(o.kept, r)
		o.window.sent(r)
	}
	return r
}

func (o *outbox) sent(r response) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shrink(r.sizeBytes())
	o.window.sent(r)
}
