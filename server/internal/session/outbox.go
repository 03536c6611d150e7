package session

import (
	"sync"
	"time"

	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
)

// response is an encoded SessionResponse.
type response struct {
	data     []byte
	sequence uint64
	// bulkBytes is all the bulk of the session, up to and including this response.
	bulkBytes uint64
}

// sizeBytes counts the queue's own memory too, which matters when responses are tiny.
func (r response) sizeBytes() int {
	const overheadBytes = 64
	return len(r.data) + overheadBytes
}

// outbox carries responses from a world's loop to a session's writer. The loop never waits for it, but
// stops feeding one that is full. This file has the loop's side, and outbox_client.go the client's.
type outbox struct {
	limits *limits.Limits
	// account is charged for what is queued or kept.
	account *capacity.Account
	// onRoom is called when the outbox stops being full, or a window that was wanted has room.
	onRoom func()
	// giveUp ends the session, when its client will not read the rest. It must not block.
	giveUp func(final error)
	// keeps says that a response stays until its receipt, so that it can be sent again.
	keeps bool

	mu      sync.Mutex
	changed sync.Cond
	// kept has the responses that wait for a receipt, and queue those that wait to be sent.
	kept, queue []response
	sizeBytes   int
	full        bool
	closed      bool
	final       error
	stall       *time.Timer
	window      window
	// writer is nil while the client is away.
	writer *writer
	// sentUpTo is the highest sequence that a writer has taken, and droppedUpTo that which has left kept.
	sentUpTo, droppedUpTo uint64
	// leaving says that the client has asked to leave, and so will not resume for the last events.
	leaving bool
}

func newOutbox(s *session, acks bool, giveUp func(error)) *outbox {
	wake := s.seat.World.Wake
	o := &outbox{
		limits: s.host.Env.Limits, account: s.account, onRoom: wake, giveUp: giveUp, keeps: s.resumable,
		window: window{acks: acks, onRoom: wake},
	}
	o.changed.L = &o.mu
	o.writer = &writer{outbox: o}
	return o
}

// limitBytes shrinks with the spare memory, since all outboxes at their usual limit could take many times
// what there is, and nothing can be taken back from one.
func (o *outbox) limitBytes() int {
	return min(o.limits.OutboxBytes, max(o.account.BufferBytes(), cutBytes))
}

// congestedBytes leaves most of the outbox for what the owner has asked for itself.
func (o *outbox) congestedBytes() int { return o.limitBytes() / 4 }

func (o *outbox) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sizeBytes
}

func (o *outbox) resize(sizeBytes int) {
	o.account.Charge(sizeBytes - o.sizeBytes)
	o.sizeBytes = sizeBytes
}

// shrink is for responses that have reached the client, or are given up.
func (o *outbox) shrink(byBytes int) {
	o.resize(max(o.sizeBytes-byBytes, 0))
	if o.full && o.sizeBytes <= o.limitBytes()/2 {
		o.full = false
		o.onRoom()
	}
	o.restartStall()
}

// push queues a response, and reports whether the outbox is now full.
func (o *outbox) push(r response) (full bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	o.queue = append(o.queue, r)
	o.resize(o.sizeBytes + r.sizeBytes())
	o.full = o.full || o.sizeBytes >= o.limitBytes()
	if o.stall == nil {
		o.restartStall()
	}
	o.changed.Broadcast()
	return o.full
}

// isFull stays true until half the outbox has been sent, so that an owner is not paused
// and resumed for every response.
func (o *outbox) isFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.full && !o.closed
}

// isCongested counts what is about to be added too.
func (o *outbox) isCongested(pendingBytes int) bool {
	return o.size()+pendingBytes > o.congestedBytes()
}

// isOverfull reports whether the outbox holds twice what it should.
func (o *outbox) isOverfull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sizeBytes >= 2*o.limits.OutboxBytes && !o.closed
}

// close lets the writer finish what is queued, and then gives it final.
func (o *outbox) close(final error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed, o.final = true, final
		o.restartStall()
		o.giveUpIfUnwanted()
		o.changed.Broadcast()
		o.onRoom()
	}
}

// discard closes the outbox of a session that has ended, and returns the last sequence in it.
func (o *outbox) discard() (lastSequence uint64) {
	o.close(nil)
	o.mu.Lock()
	defer o.mu.Unlock()
	lastSequence = o.sentUpTo
	if n := len(o.queue); n > 0 {
		lastSequence = max(lastSequence, o.queue[n-1].sequence)
	}
	o.kept, o.queue, o.writer = nil, nil, nil
	o.shrink(o.sizeBytes)
	o.changed.Broadcast()
	return lastSequence
}

// owesLastEvents reports whether a closed outbox is to wait for receipts, and for a resume. Only a
// session that has half-closed and finished does: any other ending says that events may be missing.
func (o *outbox) owesLastEvents() bool { return o.keeps && o.final == nil && !o.leaving }

func (o *outbox) giveUpIfUnwanted() {
	if o.closed && o.writer == nil && !o.owesLastEvents() {
		o.giveUp(o.final)
	}
}

// awaitsClient reports whether something is held up until the client reads, or sends a receipt.
func (o *outbox) awaitsClient() bool {
	switch {
	case o.sizeBytes == 0:
		return false
	case o.writer == nil:
		return o.full && !o.closed
	default:
		// A client that never sends a receipt would otherwise wait for its calls and signals, and never learn why.
		neverConfirms := o.keeps && o.droppedUpTo == 0 && o.sizeBytes > o.congestedBytes()
		return o.full || o.closed || neverConfirms
	}
}

// restartStall restarts the timeout on the client's reading, or stops it if nothing depends on the client.
func (o *outbox) restartStall() {
	if o.stall != nil {
		o.stall.Stop()
		o.stall = nil
	}
	if o.awaitsClient() {
		o.stall = time.AfterFunc(o.limits.Stall, o.stalled)
	}
}

func (o *outbox) stalled() {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch stall := o.limits.Stall; {
	case o.writer == nil:
		o.giveUp(ending.SlowReader.Errorf(
			"its outbox filled (max-outbox-bytes) while the client was away, and stayed full for %v (max-stall-seconds)", stall))
	case len(o.kept) > 0 && len(o.queue) == 0:
		o.giveUp(ending.SlowReader.Errorf(
			"the client confirmed no response for %v (max-stall-seconds); with a grace it must send received", stall))
	default:
		o.giveUp(ending.SlowReader.Errorf("the client read nothing for %v (max-stall-seconds) while its events waited", stall))
	}
}
