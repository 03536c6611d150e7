//go:build !linux

package websocket

import (
	"net"
	"time"
)

// limitUnacknowledged leaves TCP to give up at its usual time: only Linux has the option.
func limitUnacknowledged(net.Conn, time.Duration) {}
