package connection

import (
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A receipt rides on the next request, or goes by itself after this long or this many bytes.
const (
	receiptDelay = 50 * time.Millisecond
	receiptBytes = 256 << 10
)

// receipts tells a server that keeps responses for a resume which of them have arrived.
type receipts struct {
	received uint64 // the sequence of the latest response
	bytes    int    // of the responses since the last receipt
	timer    *time.Timer
	armed    bool
}

func newReceipts() receipts {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return receipts{timer: timer}
}

func (c *Connection) noteReceived(response *pb.SessionResponse) {
	if c.grace == 0 {
		return
	}
	size := proto.Size(response)
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.receipts
	r.received, r.bytes = response.Sequence, r.bytes+size
	if r.bytes >= receiptBytes {
		notify(c.controlDue)
	}
	if !r.armed {
		r.armed = true
		r.timer.Reset(receiptDelay)
	}
}

// receiptIsDue is called when the timer has fired.
func (c *Connection) receiptIsDue() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receipts.armed = false
	return c.receipts.bytes > 0
}

// takeReceipt returns SessionRequest.received for a request that is being sent.
func (c *Connection) takeReceipt() uint64 {
	if c.grace == 0 {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receipts.bytes = 0
	return c.receipts.received
}
