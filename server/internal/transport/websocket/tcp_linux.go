package websocket

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged makes TCP give up on data that the peer has not taken for so long, or
// with 0 at its usual time.
func limitUnacknowledged(conn net.Conn, limit time.Duration) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		// It fails only on a connection that is closed.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
		})
	}
}
