package connection

import (
	"math"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	longestTick = time.Second
	// probeAfter is the silence after which a ping asks for a sign of life.
	probeAfter = 4 * time.Second
	// patienceWithGrace is the silence that counts as a loss. Without a grace a loss is
	// final, so it is left to gRPC's keepalive, which outlasts TCP's retransmissions.
	patienceWithGrace = 8 * time.Second
)

// watch drops a link that has gone silent, and asks for its heartbeats and periodic pings. It counts
// ticks and reads no clock, so a process that was frozen does not blame the server.
func (c *Connection) watch(link *Link) {
	tick, patience := longestTick, time.Duration(math.MaxInt64)
	if c.grace > 0 {
		patience = patienceWithGrace
	}
	heartbeat := link.Greeting.GetWelcome().GetHeartbeat().AsDuration()
	if heartbeat > 0 {
		tick, patience = min(tick, max(heartbeat/3, time.Millisecond)), min(patience, 3*heartbeat)
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	var silence, sinceSample time.Duration
	var probed, unanswered bool
	for {
		select {
		case <-ticker.C:
		case <-link.ctx.Done():
			return
		}
		heard, sent := link.heard.Swap(false), link.sent.Swap(false)
		silence += tick
		if heard || c.receiving.Load() {
			silence, probed, unanswered = 0, false, false
		}
		if silence >= patience {
			link.drop(status.Errorf(codes.Unavailable, "the server has been silent for %v", patience))
			return
		}
		// The server's keepalive pings an idle client, but not one that only sends. That one would
		// hear nothing, and gRPC's keepalive could then give up after only 5 s of packet loss.
		unanswered = unanswered || sent
		needsProbe := !probed && silence+tick >= probeAfter && (c.grace > 0 || unanswered)
		if needsProbe || !c.hasRoom() {
			probed = true
			c.askForPing()
		}
		if heartbeat > 0 && !sent {
			notify(c.controlDue)
		}
		sinceSample += tick
		if sinceSample >= samplePeriod {
			sinceSample = 0
			c.sampleAgain()
		}
	}
}
