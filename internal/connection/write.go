package connection

import (
	"errors"
	"io"
	"slices"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// With a grace, a ping follows this much. Its pong releases the kept requests, and shows
// that a long upload is being read.
const (
	pingBytes    = 256 << 10
	pingRequests = 256
)

// A writer is the only sender on one link.
type writer struct {
	*Connection
	link *Link
	// What has been sent since the last ping.
	bytes, requests int
}

func (c *Connection) write(link *Link) {
	w := writer{Connection: c, link: link}
	err := w.run()
	// After EOF the reader gets the stream's status, which says more.
	if err != nil && !errors.Is(err, io.EOF) {
		link.drop(err)
	}
}

func (w *writer) run() (err error) {
	if w.link.Greeting.GetSequence() == 0 {
		err = w.catchUp()
	}
	for err == nil {
		select {
		case <-w.requestsDue:
			err = w.sendNew()
		case <-w.controlDue:
			err = w.sendControl(0)
		case <-w.receipts.timer.C:
			if w.receiptIsDue() {
				err = w.sendControl(0)
			}
		case <-w.link.ctx.Done():
			return nil
		}
	}
	return err
}

// catchUp sends what the server lacks after a resume. Its first request spends the old token.
func (w *writer) catchUp() error {
	w.mu.Lock()
	w.pings.restart()
	requests := slices.Clone(w.kept.requests)
	w.mu.Unlock()
	err := w.sendControl(w.ack)
	if err != nil {
		return err
	}
	return w.sendRequests(requests, 0)
}

func (w *writer) sendNew() error {
	requests, ack := w.config.Take(w.hasRoom())
	w.ack = max(w.ack, ack)
	if len(requests) == 0 && ack != 0 {
		return w.sendControl(ack)
	}
	w.keep(requests)
	return w.sendRequests(requests, ack)
}

func (w *writer) sendRequests(requests [][]byte, ack uint64) error {
	for _, fields := range requests {
		request := &pb.SessionRequest{Ack: ack}
		// Unknown fields are written out as they are.
		request.ProtoReflect().SetUnknown(fields)
		err := w.send(request)
		if err != nil {
			return err
		}
		ack = 0
		w.bytes, w.requests = w.bytes+len(fields), w.requests+1
		if w.grace > 0 && (w.bytes >= pingBytes || w.requests >= pingRequests) {
			w.askForPing()
		}
		select {
		case <-w.controlDue:
			err = w.sendControl(0)
		default:
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sendControl sends a request that the server does not count. An empty one is a heartbeat.
func (w *writer) sendControl(ack uint64) error {
	w.mu.Lock()
	ping := w.pings.take()
	w.mu.Unlock()
	if ping != 0 {
		w.bytes, w.requests = 0, 0
	}
	return w.send(&pb.SessionRequest{Ack: ack, Ping: ping})
}

func (w *writer) send(request *pb.SessionRequest) error {
	request.Received = w.takeReceipt()
	w.link.sent.Store(true)
	return w.link.stream.Send(request)
}
