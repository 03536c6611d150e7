//go:build linux

package benchmarks_test

import (
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func init() { servers["broadcast"] = serveBroadcast }

// serveBroadcast is what gRPC alone costs a room: a stock server that drops every request, and sends
// everyone the same prepared bytes in each frame.
func serveBroadcast(listener net.Listener) error {
	s, service := grpc.NewServer(grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(1<<20)), &broadcastService{}
	pb.RegisterKernelServiceServer(s, service)
	go func() {
		for range time.Tick(time.Second / roomRate) {
			service.broadcast()
		}
	}()
	return s.Serve(listener)
}

type broadcastService struct {
	pb.UnimplementedKernelServiceServer

	mu      sync.Mutex
	streams []relayStream
	update  proto.Message
}

func (s *broadcastService) Session(stream relayStream) error {
	s.mu.Lock()
	s.streams = append(s.streams, stream)
	s.update = rawMessage(roomUpdate(len(s.streams)))
	s.mu.Unlock()
	for request := new(emptypb.Empty); ; {
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
	}
}

func (s *broadcastService) broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stream := range s.streams {
		_ = stream.SendMsg(s.update) // The player has gone.
	}
}
