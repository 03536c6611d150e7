package websocket

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/liveness"
	"github.com/frametide/frametide/server/internal/transport"
)

// Why a link is cut. No client is left to hear these, so they are only logged.
var (
	errDisconnected = status.Error(codes.Canceled, "the connection was closed")
	errSilent       = status.Errorf(codes.Canceled, "the client sent nothing for %v, not even a pong", liveness.Patience)
)

// link is the connection under a WebSocket. It notes any sign of the peer's life.
type link struct {
	net.Conn
	socket io.ReadWriter
	// ctx ends when the link is cut, with the cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	opened time.Time
	// heardAt is when the last bytes came, since opened.
	heardAt atomic.Int64
	loss    transport.Loss
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.socket.Read(p)
	if n > 0 {
		l.noteLife()
	}
	l.loss.Note(err)
	if errors.Is(err, io.EOF) {
		err = errDisconnected // The library would take EOF for the end of a message, and deliver part of one.
	}
	return n, err
}

func (l *link) noteLife() { l.heardAt.Store(int64(time.Since(l.opened))) }

func (l *link) Write(p []byte) (int, error) {
	n, err := l.socket.Write(p)
	l.loss.Note(err)
	return n, err
}

// Close is called by the library, after a close frame or one that breaks the protocol.
func (l *link) Close() error {
	l.loss.Set(transport.Closed)
	l.cut(errDisconnected)
	return nil
}

// cut closes the connection without TLS's farewell, which waits for a peer that does not read.
func (l *link) cut(cause error) {
	l.cancel(cause)
	_ = l.tcp().Close() // It may be closed already.
}

func (l *link) tcp() net.Conn {
	if secure, ok := l.Conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return l.Conn
}

// watch cuts the link of a silent peer. While deaf reports that the server is not reading,
// silence proves nothing, and TCP has to tell.
func (l *link) watch(deaf func() bool) {
	const period = time.Second
	liveness.RetransmitOften(l.tcp())
	timer := time.NewTimer(period)
	defer timer.Stop()
	for wasDeaf := false; ; {
		select {
		case <-l.ctx.Done():
			return
		case <-timer.C:
		}
		isDeaf := deaf()
		if isDeaf {
			l.noteLife()
		}
		if isDeaf && !wasDeaf {
			liveness.LimitUnacknowledged(l.tcp(), transport.PingTimeout)
		} else if wasDeaf && !isDeaf {
			liveness.LimitUnacknowledged(l.tcp(), 0)
		}
		wasDeaf = isDeaf
		left := liveness.Patience - (time.Since(l.opened) - time.Duration(l.heardAt.Load()))
		if left <= 0 {
			break
		}
		timer.Reset(min(left, period))
	}
	l.loss.Set(transport.TimedOut)
	l.cut(errSilent)
}

// linker puts a link under the WebSocket that is accepted on it.
type linker struct {
	http.ResponseWriter
	link *link
}

func (l linker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(l.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	l.link.Conn, l.link.socket = conn, transport.Lean(conn)
	// The library writes through this buffer. With net/http's, a message of over 4 KiB takes two system calls.
	const writeBufferBytes = 16 << 10
	return l.link, bufio.NewReadWriter(buffers.Reader, bufio.NewWriterSize(l.link, writeBufferBytes)), buffers.Flush()
}
