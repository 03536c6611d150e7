package websocket

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ws "github.com/coder/websocket"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/session"
)

const (
	// heartbeatAfter is for browsers, which hide pings from their pages.
	heartbeatAfter = 5 * time.Second
	// A ping waits behind all that was sent before it. One after every so many bytes lets a
	// client that is far behind show that it lives.
	pingEveryBytes = 64 << 10
	// firstCloseCode plus a status code is a close code, in the range left to applications.
	firstCloseCode = 4000
)

// socket is a session.Stream over a WebSocket.
type socket struct {
	conn   *ws.Conn
	link   *link
	limits *limits.Limits
	host   session.Host
	// kind is text for JSON, and binary for protobuf.
	kind    ws.MessageType
	running sync.WaitGroup

	// reading has an element while someone reads, and guards unread.
	reading chan struct{}
	unread  io.Reader
	// listening is clear while the session is busy, and so nothing is read.
	listening atomic.Bool
	// deafen is called when the session wants no more requests.
	unwanted context.Context
	deafen   context.CancelFunc

	// writing has an element while someone writes, and guards the fields below it.
	writing       chan struct{}
	ended         bool
	lastSent      time.Time
	unpingedBytes int

	// pinged and ponged are the numbers of the last ping and the last that was answered.
	pinged, ponged atomic.Uint32
	pongs          chan struct{}
}

type message struct {
	kind ws.MessageType
	data []byte
}

// accept answers the request even if it fails. Otherwise the caller must call finish.
func accept(w http.ResponseWriter, r *http.Request, subprotocol string, host session.Host) (_ *socket, err error) {
	s := &socket{
		link: &link{opened: time.Now()}, limits: host.Env.Limits, host: host, kind: ws.MessageBinary, lastSent: time.Now(),
		reading: make(chan struct{}, 1), writing: make(chan struct{}, 1), pongs: make(chan struct{}, 1),
	}
	if subprotocol == jsonSubprotocol {
		s.kind = ws.MessageText
	}
	s.conn, err = ws.Accept(linker{w, s.link}, r, &ws.AcceptOptions{
		Subprotocols:       []string{subprotocol},
		InsecureSkipVerify: true, // The origin has been checked.
		OnPongReceived:     s.onPong,
	})
	if err != nil {
		return nil, err
	}
	s.conn.SetReadLimit(-1) // The library's refusal would name no limit.
	s.link.ctx, s.link.cancel = context.WithCancelCause(r.Context())
	s.unwanted, s.deafen = context.WithCancel(s.link.ctx)
	s.running.Go(s.discardRest)
	s.running.Go(s.keepAlive)
	s.running.Go(func() { s.link.watch(s.isDeaf) })
	return s, nil
}

// Recv implements session.Stream.
func (s *socket) Recv() ([]byte, error) {
	if s.unwanted.Err() != nil {
		return nil, errDisconnected
	}
	m, err := s.read(s.limits.RequestBytes + 1)
	if err != nil || s.unwanted.Err() != nil {
		return nil, errDisconnected
	}
	request, err := s.decode(m)
	if err != nil {
		s.deafen()
	}
	return request, err
}

// read returns the start of the next message, and takes the pongs and the close that come before it.
// The rest of a longer message is skipped by the next read.
func (s *socket) read(mostBytes int) (m message, err error) {
	s.reading <- struct{}{}
	s.listening.Store(true)
	defer func() {
		s.listening.Store(false)
		<-s.reading
	}()
	if s.unread != nil {
		_, err = io.Copy(io.Discard, s.unread)
	}
	var body io.Reader
	if err == nil {
		m.kind, body, err = s.conn.Reader(context.Background())
	}
	if err == nil {
		m.data, err = io.ReadAll(io.LimitReader(body, int64(mostBytes)))
	}
	s.unread = nil
	if err != nil {
		s.link.cut(errDisconnected)
	} else if len(m.data) == mostBytes {
		s.unread = body
	}
	return m, err
}

func (s *socket) isDeaf() bool { return !s.listening.Load() }

// discardRest reads on after the last request, since pongs and the close come the same way.
func (s *socket) discardRest() {
	<-s.unwanted.Done()
	for err := error(nil); err == nil; {
		_, err = s.read(0)
	}
}

func (s *socket) decode(m message) (request []byte, err error) {
	switch {
	case len(m.data) > s.limits.RequestBytes:
		return nil, ending.OverLimit.Errorf("the request is too large; the limit is %d bytes (max-request-bytes)", s.limits.RequestBytes)
	case s.kind == ws.MessageText: // Godot sends text as binary unless told otherwise.
		s.host.Convert(s.unwanted, len(m.data), func() { request, err = requestFromJSON(m.data, s.limits) })
		return request, err
	case m.kind == ws.MessageText:
		return nil, ending.BadRequest.Errorf("%s takes binary messages; for JSON ask for %s", protoSubprotocol, jsonSubprotocol)
	}
	return m.data, nil
}

// Send implements session.Stream.
func (s *socket) Send(response []byte) error {
	defer session.Recycle(&response)
	return s.alone(func() error { return s.write(response) })
}

// alone lets one writer go at a time, and none after the end. Cutting the link frees them all.
func (s *socket) alone(write func() error) error {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	if s.ended {
		return errDisconnected
	}
	return write()
}

func (s *socket) write(response []byte) (err error) {
	if s.kind == ws.MessageText {
		s.host.Convert(s.link.ctx, len(response), func() { response, err = responseToJSON(response) })
		if err != nil {
			return ending.Internal.Errorf("a response cannot be put in JSON: %v", err)
		}
	}
	if s.conn.Write(context.Background(), s.kind, response) != nil {
		s.link.cut(errDisconnected)
		return errDisconnected
	}
	s.lastSent = time.Now()
	if s.unpingedBytes += len(response); s.unpingedBytes >= pingEveryBytes {
		s.ping()
	}
	return nil
}

// finish sends the final status, and closes the WebSocket when the client has read it.
func (s *socket) finish(err error) {
	s.deafen()
	defer time.AfterFunc(s.limits.Stall, func() { s.link.cut(errDisconnected) }).Stop()
	final, info := status.Convert(err), errorinfo.Of(err)
	last, err := proto.Marshal(&pb.SessionResponse{End: &pb.SessionEnd{
		Code: int32(final.Code()), Message: strings.ToValidUTF8(final.Message(), "\ufffd"), Reason: info.GetReason(), Metadata: info.GetMetadata(),
	}})
	if err == nil {
		err = s.alone(func() error {
			s.ended = true
			return s.write(last)
		})
	}
	if err == nil {
		s.awaitEndRead()
		code := ws.StatusNormalClosure
		if final.Code() != codes.OK {
			code = firstCloseCode + ws.StatusCode(final.Code())
		}
		_ = s.conn.Close(code, info.GetReason()) // Nothing is left to do about a client that does not answer.
	}
	s.link.cut(errDisconnected)
	s.running.Wait()
	_ = s.conn.CloseNow() // It frees the library's buffers, if Close has not.
}
