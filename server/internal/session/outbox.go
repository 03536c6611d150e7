package session

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/limits"
)

// response is an encoded SessionResponse.
type response struct {
	data     []byte
	sequence uint64
	// bulkBytes is all the bulk of the session, up to and including this response.
	bulkBytes uint64
}

// responseOverheadBytes counts the queue's own memory, which matters when responses are
// tiny.
const responseOverheadBytes = 64

// outbox carries responses from a world's loop to a session's writer. The loop never
// waits for it, but stops feeding one that is full.
type outbox struct {
	limits *limits.Limits
	// account is charged for what is queued.
	account *capacity.Account
	// onRoom is called when the outbox stops being full, or a window that was wanted has room.
	onRoom func()
	// bulkDelivered is how much of the session's bulk has left its window.
	bulkDelivered atomic.Uint64
	windowWanted  atomic.Bool
	// stalled is closed when a client has left a full or closed outbox unread too long.
	stalled chan struct{}

	mu        sync.Mutex
	changed   sync.Cond
	queue     []response
	sizeBytes int
	full      bool
	closed    bool
	final     error
	stall     *time.Timer

	// With acks, bulk leaves the window when it is acknowledged instead of when it is sent.
	acks     bool
	acked    uint64
	unacked  []response // without their data
	bulkSent uint64
}

func newOutbox(limits *limits.Limits, account *capacity.Account, acks bool, onRoom func()) *outbox {
	o := &outbox{limits: limits, account: account, acks: acks, onRoom: onRoom, stalled: make(chan struct{})}
	o.changed.L = &o.mu
	return o
}

// limitBytes shrinks with the spare memory, since all outboxes at their usual limit could take many times
// what there is, and nothing can be taken back from one.
func (o *outbox) limitBytes() int {
	return min(o.limits.OutboxBytes, max(o.account.BufferBytes(), cutBytes))
}

func (o *outbox) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sizeBytes
}

func (o *outbox) resize(sizeBytes int) {
	o.account.Charge(sizeBytes - o.sizeBytes)
	o.sizeBytes = sizeBytes
}

// push queues a response, and reports whether the outbox is now full.
func (o *outbox) push(r response) (full bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	o.queue = append(o.queue, r)
	o.resize(o.sizeBytes + len(r.data) + responseOverheadBytes)
	if !o.full && o.sizeBytes >= o.limitBytes() {
		o.full = true
		o.watchStall()
	}
	o.changed.Signal()
	return o.full
}

// isFull stays true until half the outbox has been sent, so that an owner is not paused
// and resumed for every response.
func (o *outbox) isFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.full && !o.closed
}

// isCongested reports whether the outbox, with what is about to be added, holds a quarter of what it may.
// The rest is kept for what the owner has asked for itself.
func (o *outbox) isCongested(pendingBytes int) bool {
	return o.size()+pendingBytes > o.limitBytes()/4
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
		o.watchStall()
		o.changed.Signal()
		o.onRoom()
	}
}

// discard closes the outbox of a client that has gone.
func (o *outbox) discard() {
	o.close(nil)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = nil
	o.resize(0)
	o.watchStall()
}

// watchStall restarts the timeout on the client's reading, or stops it if nothing depends on the client.
func (o *outbox) watchStall() {
	if o.stall != nil && !o.stall.Stop() {
		return // It has fired.
	}
	o.stall = nil
	if (o.full || o.closed) && o.sizeBytes > 0 {
		o.stall = time.AfterFunc(o.limits.Stall, func() { close(o.stalled) })
	}
}

// drain sends responses until the outbox is closed and empty, and returns its final error.
func (o *outbox) drain(send func([]byte) error) error {
	for {
		r, open := o.next()
		if !open {
			return o.final
		}
		if err := send(r.data); err != nil {
			return err
		}
		o.sent(r)
	}
}

func (o *outbox) next() (r response, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) == 0 {
		if o.closed {
			return response{}, false
		}
		o.changed.Wait()
	}
	r, o.queue[0] = o.queue[0], response{}
	o.queue = o.queue[1:]
	return r, true
}

func (o *outbox) sent(r response) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.resize(max(o.sizeBytes-len(r.data)-responseOverheadBytes, 0))
	if o.full && o.sizeBytes <= o.limitBytes()/2 {
		o.full = false
		o.onRoom()
	}
	o.watchStall()
	if r.bulkBytes > o.bulkSent {
		o.bulkSent = r.bulkBytes
		o.unacked = append(o.unacked, response{sequence: r.sequence, bulkBytes: r.bulkBytes})
		o.releaseWindow()
	}
}

// ack notes that the client has handled the responses up to a sequence number.
func (o *outbox) ack(sequence uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.acked = max(o.acked, sequence)
	o.releaseWindow()
}

// stopAcks is for a client that has half-closed, and so can send none.
func (o *outbox) stopAcks() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.acks = false
	o.releaseWindow()
}

func (o *outbox) releaseWindow() {
	for len(o.unacked) > 0 && (!o.acks || o.unacked[0].sequence <= o.acked) {
		o.bulkDelivered.Store(o.unacked[0].bulkBytes)
		o.unacked = o.unacked[1:]
		if o.windowWanted.Swap(false) {
			o.onRoom()
		}
	}
}
