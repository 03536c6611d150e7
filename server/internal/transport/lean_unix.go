//go:build unix

package transport

import (
	"cmp"
	"errors"
	"io"
	"net"
	"syscall"

	"google.golang.org/grpc/mem"
)

// withLeanReads keeps an economy that grpc-go has for a bare connection: it takes a read buffer only
// once bytes have come, so an idle connection holds none.
func withLeanReads(c *watchedConn) net.Conn {
	tcp, ok := c.Conn.(*net.TCPConn)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	lean := &leanConn{watchedConn: c, raw: raw}
	lean.attempt = lean.tryRead
	return lean
}

type leanConn struct {
	*watchedConn
	raw syscall.RawConn
	// attempt is tryRead, bound once so that a read allocates nothing.
	attempt func(fd uintptr) (done bool)

	// The arguments and results of the read under way.
	size   int
	pool   mem.BufferPool
	buffer *[]byte
	count  int
	err    error
}

// ReadOnReady is the method that grpc-go looks for.
func (c *leanConn) ReadOnReady(size int, pool mem.BufferPool) (*[]byte, int, error) {
	c.size, c.pool, c.err = size, pool, nil
	err := c.raw.Read(c.attempt)
	err = cmp.Or(err, c.err)
	c.noteRead(err)
	buffer := c.buffer
	c.buffer = nil
	if err != nil {
		return nil, 0, err
	}
	return buffer, c.count, nil
}

func (c *leanConn) tryRead(fd uintptr) (done bool) {
	buffer := c.pool.Get(c.size)
	count, err := syscall.Read(int(fd), *buffer)
	for errors.Is(err, syscall.EINTR) {
		count, err = syscall.Read(int(fd), *buffer)
	}
	if count > 0 {
		c.buffer, c.count = buffer, count
		return true
	}
	c.pool.Put(buffer)
	if errors.Is(err, syscall.EAGAIN) {
		return false
	}
	c.err = cmp.Or(err, io.EOF)
	return true
}
