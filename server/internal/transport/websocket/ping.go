package websocket

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/frametide/frametide/server/internal/transport"
)

// keepAlive sends pings, and heartbeats when there is nothing else to send.
func (s *socket) keepAlive() {
	pings, quiet := time.NewTicker(transport.PingAfter), time.NewTimer(heartbeatAfter)
	defer pings.Stop()
	defer quiet.Stop()
	for err := error(nil); err == nil; {
		select {
		case <-s.link.ctx.Done():
			return
		case <-pings.C:
			err = s.alone(func() error {
				s.ping()
				return nil
			})
		case <-quiet.C:
			err = s.alone(func() (err error) {
				if time.Since(s.lastSent) >= heartbeatAfter {
					err = s.write(nil)
				}
				quiet.Reset(heartbeatAfter - time.Since(s.lastSent))
				return err
			})
		}
	}
}

// ping writes the frame itself: the library's Ping waits for the pong, and closes a connection
// whose buffers stay full for 5 s. The caller is the only writer.
func (s *socket) ping() {
	const finalPingFrame, payloadBytes = 0x89, 4
	s.unpingedBytes = 0
	if _, err := s.link.Write(binary.BigEndian.AppendUint32([]byte{finalPingFrame, payloadBytes}, s.pinged.Add(1))); err != nil {
		s.link.cut(errDisconnected)
	}
}

func (s *socket) onPong(_ context.Context, payload []byte) {
	if len(payload) != 4 {
		return // Some clients send pongs unasked.
	}
	s.ponged.Store(binary.BigEndian.Uint32(payload))
	select {
	case s.pongs <- struct{}{}:
	default:
	}
}

// lastPongTimeout keeps a client that answers no pings from holding up a close for long.
const lastPongTimeout = 2 * time.Second

// awaitEndRead waits until the client has read the end. Closing sooner could reset the connection, and lose
// what the client has yet to read. And Godot drops the messages that arrive together with a close.
func (s *socket) awaitEndRead() {
	s.awaitPongs(nil)
	s.writing <- struct{}{}
	s.ping()
	<-s.writing
	s.awaitPongs(time.After(lastPongTimeout))
}

func (s *socket) awaitPongs(timeout <-chan time.Time) {
	for s.ponged.Load() != s.pinged.Load() {
		select {
		case <-s.pongs:
		case <-timeout:
			return
		case <-s.link.ctx.Done():
			return
		}
	}
}
