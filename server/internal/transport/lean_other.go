//go:build !unix

package transport

import "net"

func withLeanReads(c *watchedConn) net.Conn { return c }
