//go:build !unix

package transport

import (
	"io"
	"net"
)

// Lean returns conn.
func Lean(conn net.Conn) io.ReadWriter { return conn }

func withLeanReads(c *watchedConn) net.Conn { return c }
