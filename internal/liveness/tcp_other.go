//go:build !linux

package liveness

import (
	"net"
	"time"
)

// LimitUnacknowledged leaves TCP to give up at its usual time: only Linux has the option.
func LimitUnacknowledged(net.Conn, time.Duration) {}

// RetransmitOften does nothing, for the same reason.
func RetransmitOften(net.Conn) {}
