// Package pipetest lets tests serve HTTP and WebSockets on an in-memory listener of package bufconn.
package pipetest

import (
	"net"
	"os"
	"sync"
	"time"
)

// LikeTCP gives a listener's connections the read deadlines of TCP, which a hijack relies on. In bufconn a deadline's
// timer can take effect after the deadline has been lifted, and TLS takes its timeouts to be for good.
func LikeTCP(listener net.Listener) net.Listener { return likeTCP{listener} }

type likeTCP struct{ net.Listener }

func (l likeTCP) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: accepted}, nil
}

type conn struct {
	net.Conn
	mu       sync.Mutex
	deadline time.Time
}

func (c *conn) SetDeadline(deadline time.Time) error {
	err := c.SetReadDeadline(deadline)
	if err != nil {
		return err
	}
	return c.SetWriteDeadline(deadline)
}

func (c *conn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = deadline
	return c.Conn.SetReadDeadline(deadline)
}

func (c *conn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if !os.IsTimeout(err) {
			return n, err
		}
		if c.confirmTimeout() {
			return n, os.ErrDeadlineExceeded
		}
	}
}

// confirmTimeout reports whether the deadline has passed. If not, it sets it again, which clears the stale timeout.
func (c *conn) confirmTimeout() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	passed := !c.deadline.IsZero() && !time.Now().Before(c.deadline)
	return passed || c.Conn.SetReadDeadline(c.deadline) != nil
}
