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

// Lean returns a cheaper way to read and write a TCP connection, or else conn itself.
func Lean(conn net.Conn) io.ReadWriter {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return leanSocket{raw}
		}
	}
	return conn
}

type leanSocket struct{ raw syscall.RawConn }

func (s leanSocket) Read(p []byte) (count int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	closed := s.raw.Read(func(fd uintptr) bool {
		count, err = tryRead(fd, p)
		return count > 0 || err != nil
	})
	return count, cmp.Or(closed, err)
}

func (s leanSocket) Write(p []byte) (count int, err error) {
	closed := s.raw.Write(func(fd uintptr) bool {
		for count < len(p) && err == nil {
			written, refusal := write(fd, p[count:])
			switch {
			case refusal == nil:
				count += written
			case errors.Is(refusal, syscall.EAGAIN):
				return false
			case !errors.Is(refusal, syscall.EINTR):
				err = refusal
			}
		}
		return true
	})
	return count, cmp.Or(closed, err)
}

// tryRead returns 0 and no error if nothing has come.
func tryRead(fd uintptr, p []byte) (int, error) {
	for {
		switch count, err := read(fd, p); {
		case count > 0:
			return count, nil
		case errors.Is(err, syscall.EAGAIN):
			return 0, nil
		case !errors.Is(err, syscall.EINTR):
			return 0, cmp.Or(err, io.EOF)
		}
	}
}

// withLeanReads keeps an optimization that grpc-go has for a bare connection: it takes a read buffer only
// once bytes have come, so an idle connection holds none.
func withLeanReads(c *watchedConn) net.Conn {
	if socket, ok := c.socket.(leanSocket); ok {
		return leanConn{c, socket.raw}
	}
	return c
}

type leanConn struct {
	*watchedConn
	raw syscall.RawConn
}

// ReadOnReady is the method that grpc-go looks for.
func (c leanConn) ReadOnReady(size int, pool mem.BufferPool) (buffer *[]byte, count int, err error) {
	closed := c.raw.Read(func(fd uintptr) bool {
		buffer = pool.Get(size)
		count, err = tryRead(fd, *buffer)
		if count == 0 {
			pool.Put(buffer)
			buffer = nil
		}
		return count > 0 || err != nil
	})
	err = cmp.Or(closed, err)
	c.noteRead(err)
	return buffer, count, err
}
