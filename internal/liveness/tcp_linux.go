package liveness

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// LimitUnacknowledged makes TCP give up on data that the peer has not taken for so long, or
// with 0 at its usual time.
func LimitUnacknowledged(conn net.Conn, limit time.Duration) {
	setOption(conn, unix.TCP_USER_TIMEOUT, limit)
}

// RetransmitOften caps TCP's wait between retransmissions, from Linux 6.15 on.
func RetransmitOften(conn net.Conn) {
	const rtoMaxMilliseconds = 44 // TCP_RTO_MAX_MS
	setOption(conn, rtoMaxMilliseconds, longestRetransmission)
}

func setOption(conn net.Conn, option int, value time.Duration) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		// It fails only on a connection that is closed, or on a kernel without the option.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, option, int(value.Milliseconds()))
		})
	}
}
