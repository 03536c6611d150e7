package game

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Dialer opens a session's stream, on a connection of its own. The stream ends with ctx.
type Dialer func(ctx context.Context) (Stream, error)

// A Stream carries the encoded messages of one session.
type Stream interface {
	// Send may keep the request. Its errors are left to Receive, which knows their cause.
	Send(request []byte)
	// Receive returns a response, which is valid until the next call.
	Receive() ([]byte, error)
	Close()
}

const (
	// windowBytes is fixed, which spares both ends the pings with which gRPC would size it.
	windowBytes      = 1 << 20
	maxResponseBytes = 64 << 20
)

// OverGRPC dials a gRPC target. The options must give its credentials.
func OverGRPC(target string, options ...grpc.DialOption) Dialer {
	options = append([]grpc.DialOption{grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes)}, options...)
	return func(ctx context.Context) (Stream, error) {
		conn, err := grpc.NewClient(target, options...)
		if err != nil {
			return nil, err
		}
		call, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, pb.KernelService_Session_FullMethodName,
			grpc.ForceCodecV2(rawCodec{}), grpc.MaxCallRecvMsgSize(maxResponseBytes))
		if err != nil {
			conn.Close()
			return nil, err
		}
		return &grpcStream{conn: conn, call: call}, nil
	}
}

type grpcStream struct {
	conn     *grpc.ClientConn
	call     grpc.ClientStream
	response []byte
}

func (s *grpcStream) Send(request []byte) { _ = s.call.SendMsg(request) }
func (s *grpcStream) Close()              { s.conn.Close() }

func (s *grpcStream) Receive() ([]byte, error) {
	err := s.call.RecvMsg(&s.response)
	return s.response, err
}

// rawCodec sends a []byte, and receives into a *[]byte.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(message any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(message.([]byte))}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, message any) error {
	into := message.(*[]byte)
	*into = (*into)[:0]
	for _, buffer := range data {
		*into = append(*into, buffer.ReadOnlyData()...)
	}
	return nil
}

// OverWebSocket dials the HTTP port at a URL that has no path. The token may be empty.
func OverWebSocket(client *http.Client, url, token string) Dialer {
	return func(ctx context.Context) (Stream, error) {
		options := &websocket.DialOptions{HTTPClient: client, Subprotocols: []string{"frametide.v1.proto"}}
		if token != "" {
			options.HTTPHeader = http.Header{"Authorization": {"Bearer " + token}}
		}
		conn, _, err := websocket.Dial(ctx, url+"/v1/session", options) //nolint:bodyclose // The library closes it.
		if err != nil {
			return nil, err
		}
		conn.SetReadLimit(maxResponseBytes)
		return &socketStream{conn: conn, release: context.AfterFunc(ctx, func() { _ = conn.CloseNow() })}, nil
	}
}

// A socketStream is closed when its context ends, which costs less than a context for each message.
type socketStream struct {
	conn     *websocket.Conn
	release  func() bool
	response bytes.Buffer
}

func (s *socketStream) Send(request []byte) {
	_ = s.conn.Write(context.Background(), websocket.MessageBinary, request)
}

func (s *socketStream) Receive() ([]byte, error) {
	_, message, err := s.conn.Reader(context.Background())
	if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
		return nil, io.EOF
	} else if err != nil {
		return nil, err
	}
	s.response.Reset()
	_, err = s.response.ReadFrom(message)
	return s.response.Bytes(), err
}

func (s *socketStream) Close() {
	s.release()
	_ = s.conn.CloseNow() // Usually it is closed already.
}
