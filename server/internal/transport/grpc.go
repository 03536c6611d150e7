package transport

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/frametide/frametide/internal/liveness"
)

// WatchGRPC wraps a server's credentials so that [LossOf] works. grpc-go tells a handler only that its
// call was cancelled. A listener cannot do the wrapping, since grpc-go tunes only a bare *net.TCPConn.
func WatchGRPC(inner credentials.TransportCredentials) credentials.TransportCredentials {
	return watching{inner}
}

// LossOf returns the Loss of a gRPC call's connection.
func LossOf(ctx context.Context) *Loss {
	if p, ok := peer.FromContext(ctx); ok {
		if info, ok := p.AuthInfo.(watchedInfo); ok {
			return info.loss
		}
	}
	return new(Loss)
}

type watching struct {
	credentials.TransportCredentials
}

type watchedInfo struct {
	credentials.AuthInfo
	loss *Loss
}

func (w watching) Clone() credentials.TransportCredentials {
	return watching{w.TransportCredentials.Clone()}
}

func (w watching) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	watched := &watchedConn{Conn: raw, socket: Lean(raw), opened: time.Now()}
	conn, info, err := w.TransportCredentials.ServerHandshake(withLeanReads(watched))
	watched.untuned.Store(true)
	return conn, watchedInfo{info, &watched.loss}, err
}

type watchedConn struct {
	net.Conn
	socket io.ReadWriter
	loss   Loss
	opened time.Time
	// heardAt is when the last bytes came, since opened.
	heardAt atomic.Int64
	// untuned is set from the handshake to the next read. In between grpc-go sets TCP_USER_TIMEOUT to
	// PingTimeout, which is too short for a retransmission after 8 s of loss.
	untuned atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.socket.Read(p)
	c.noteRead(err)
	return n, err
}

func (c *watchedConn) noteRead(err error) {
	if c.untuned.Load() {
		c.untuned.Store(false)
		liveness.RetransmitOften(c.Conn)
		liveness.LimitUnacknowledged(c.Conn, liveness.Patience)
	}
	if err != nil {
		c.loss.Note(err)
	} else {
		c.heardAt.Store(int64(time.Since(c.opened)))
	}
}

func (c *watchedConn) Write(p []byte) (int, error) {
	n, err := c.socket.Write(p)
	if err != nil {
		c.loss.Note(err)
	}
	return n, err
}

// Close is also how grpc-go drops a peer that has not answered a ping.
func (c *watchedConn) Close() error {
	if silence := time.Since(c.opened) - time.Duration(c.heardAt.Load()); silence >= PingTimeout {
		c.loss.Set(TimedOut)
	}
	return c.Conn.Close()
}
