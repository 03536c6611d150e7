// Package connection carries one session's requests and responses. With a grace it replaces a
// stream that is lost, so that the server takes each request once and the session gets each
// response once. docs/api.md has the protocol.
package connection

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Config joins a connection to the session above it. No function is called with a lock held.
type Config struct {
	// Given is the target that the user named, before any redirect.
	Given string
	// Dial makes a client of a target, for an attempt to resume.
	Dial func(target string) (*grpc.ClientConn, error)
	// Breaker is nil except under the test kit.
	Breaker *Breaker

	// Take is called after [Connection.Wake]. It returns a new ack or 0 and, if there is
	// room for them, the encoded requests that wait.
	Take func(room bool) (requests [][]byte, ack uint64)
	// Receive gets each numbered response once, and in order.
	Receive func(*pb.SessionResponse)
	// Sample gets each pong whose ping was timed, and reports whether enough of them agree.
	Sample func(pong *pb.SessionResponse, sentAt time.Time) (settled bool)
	// Changed is called when a stream is lost, and again when it has been replaced.
	Changed func()
}

// A Connection is safe for concurrent use.
type Connection struct {
	config Config
	world  string
	grace  time.Duration
	isOld  bool

	ctx  context.Context // ends on Close
	stop context.CancelFunc
	// Closing a gRPC client may wait for a dead network, which must not hold up a resume.
	closing sync.WaitGroup

	requestsDue chan struct{} // tells the writer to call Take
	controlDue  chan struct{} // tells the writer that a ping, receipt or heartbeat is due
	ack         uint64        // the latest; only the writer uses it
	receiving   atomic.Bool   // Receive is running, so nothing can be heard

	mu       sync.Mutex
	kept     kept
	receipts receipts
	pings    pings
}

// New returns the connection of a session that began on first. The caller must call [Connection.Run].
func New(first *Link, config Config) *Connection {
	welcome := first.Greeting.GetWelcome()
	_, isNew := welcome.GetLimits()["max-grace-seconds"]
	c := &Connection{
		config:      config,
		world:       welcome.GetWorld(),
		grace:       welcome.GetGrace().AsDuration(),
		isOld:       !isNew,
		requestsDue: make(chan struct{}, 1),
		controlDue:  make(chan struct{}, 1),
		receipts:    newReceipts(),
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.noteReceived(first.Greeting)
	return c
}

// IsOld reports whether the server predates ping and leave, and so ignores both.
func (c *Connection) IsOld() bool { return c.isOld }

// Wake says that Take has something to send.
func (c *Connection) Wake() { notify(c.requestsDue) }

// Close makes Run return, and sends nothing more.
func (c *Connection) Close() { c.stop() }

func notify(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}

// Wait returns once the gRPC clients of a connection whose Run has returned are closed.
func (c *Connection) Wait() { c.closing.Wait() }

// Run carries the session until it ends, and returns why: io.EOF, a gRPC status or a [*GraceError].
func (c *Connection) Run(link *Link) error {
	defer c.stop()
	var pause backoff
	for {
		before, began := c.progress(), time.Now()
		err := c.carry(link)
		lost := link
		c.closing.Go(lost.close)
		if c.grace == 0 || !isLoss(err) || c.ctx.Err() != nil {
			return err
		}
		// A stream that is accepted and at once lost again must not cause a busy loop.
		if c.progress() != before || time.Since(began) > longestPause {
			pause = backoff{}
		}
		c.config.Changed()
		link, err = c.resume(lost, &pause)
		if err != nil {
			return err
		}
		c.config.Changed()
	}
}

// progress grows whenever a request or a response gets through.
func (c *Connection) progress() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept.confirmed + c.receipts.received
}

// carry uses one link until it ends.
func (c *Connection) carry(link *Link) error {
	defer context.AfterFunc(c.ctx, func() { link.drop(context.Canceled) })()
	c.config.Breaker.attach(link)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() { c.write(link) })
	helpers.Go(func() { c.watch(link) })
	for {
		response, err := link.stream.Recv()
		if err != nil {
			link.drop(err)
			return context.Cause(link.ctx)
		}
		link.heard.Store(true)
		switch {
		case response.Sequence != 0:
			c.noteReceived(response)
			c.receiving.Store(true)
			c.config.Receive(response)
			c.receiving.Store(false)
		case response.Pong != 0:
			c.receivePong(response)
		}
	}
}
