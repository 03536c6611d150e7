package benchmarks_test

import (
	"net"
	"sync"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func init() { servers["relay"] = serveRelay }

// serveRelay is what gRPC alone costs a call: a stock server that passes it to the one referee and
// the reply back, with no kernel, order or bounds.
func serveRelay(listener net.Listener) error {
	s := grpc.NewServer(grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(1<<20))
	pb.RegisterKernelServiceServer(s, &relayService{})
	return s.Serve(listener)
}

type relayStream = grpc.BidiStreamingServer[pb.SessionRequest, pb.SessionResponse]

type relayService struct {
	pb.UnimplementedKernelServiceServer

	mu      sync.Mutex
	referee relayStream
	// streams are numbered as they come, and a call has its stream's number.
	streams []relayStream
}

func (s *relayService) Session(stream relayStream) error {
	s.mu.Lock()
	number := uint64(len(s.streams))
	s.streams = append(s.streams, stream)
	s.mu.Unlock()
	for {
		request, err := stream.Recv()
		if err == nil {
			err = s.pass(stream, number, request)
		}
		if err != nil {
			return err
		}
	}
}

func (s *relayService) pass(from relayStream, number uint64, request *pb.SessionRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	to, event := from, &pb.TaskEvent{}
	if tasks := request.GetTasks(); len(tasks) > 0 {
		switch task := tasks[0].GetKind().(type) {
		case *pb.TaskSpec_Serve:
			s.referee = from
		case *pb.TaskSpec_Call:
			to, event.Kind = s.referee, &pb.TaskEvent_Call{Call: &pb.IncomingCall{Call: number, Value: task.Call.GetValue()}}
		case *pb.TaskSpec_Reply:
			to, event.Kind = s.streams[task.Reply.GetCall()], &pb.TaskEvent_Completion{Completion: &pb.Completion{Value: task.Reply.GetValue()}}
		}
	}
	return to.Send(&pb.SessionResponse{Events: []*pb.TaskEvent{event}})
}
