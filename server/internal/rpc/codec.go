// Package rpc has the server's gRPC services. In a cluster they answer for the other servers too.
// Each method checks its caller's role itself, so a new way of reaching one cannot skip that.
package rpc

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/session"
)

// Register adds the services to a server that has the option [Codec].
func Register(server *grpc.Server, host session.Host) {
	server.RegisterService(Kernel{host}.describe(), nil)
	pb.RegisterWorldServiceServer(server, NewWorlds(host))
	pb.RegisterInspectorServiceServer(server, newTracer(host))
}

// Codec lets sessions keep their messages encoded.
func Codec() grpc.ServerOption {
	return grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(protocodec.Name)})
}

// encoded is a message that stays in its wire form, for package wire to read or write.
type encoded struct {
	data []byte
	// onSent, if set, is called once a response is on the wire or has been dropped.
	onSent func()
}

// codec passes encoded messages through, and leaves the rest to the standard codec.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if message, ok := v.(*encoded); ok {
		return mem.BufferSlice{mem.NewBuffer(&message.data, recycler{onSent: message.onSent})}, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	if message, ok := v.(*encoded); ok {
		message.data = data.Materialize()
		return nil
	}
	return c.CodecV2.Unmarshal(data, v)
}

// recycler is the pool that grpc-go returns a response to once it is on the wire.
type recycler struct {
	mem.NopBufferPool
	onSent func()
}

func (r recycler) Put(response *[]byte) {
	session.Recycle(response)
	if r.onSent != nil {
		r.onSent()
	}
}
