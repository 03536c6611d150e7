package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	carrier "github.com/frametide/frametide/internal/connection"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// leaveTimeout is how long a command that ends early waits for the server to take its leave.
const leaveTimeout = 2 * time.Second

func addGraceFlag(command *cobra.Command, grace *time.Duration) {
	command.Flags().DurationVar(grace, "grace", 0, "how long the session outlasts a lost connection, while the command tries to resume it")
}

// askedGrace returns Hello.grace for the value of --grace.
func askedGrace(grace time.Duration) *durationpb.Duration {
	if grace == 0 {
		return nil
	}
	return durationpb.New(grace)
}

// resumingStream is a session with a grace, which replaces its gRPC stream whenever that is lost.
type resumingStream struct {
	ctx       context.Context // ends when nobody reads the responses any more
	stop      context.CancelFunc
	carrier   *carrier.Connection
	requests  chan []byte
	responses chan *pb.SessionResponse
	ended     chan struct{}
	err       error // set before ended is closed
}

// openResuming takes over client. given is the address that the user named, before any redirect.
func (c *connection) openResuming(ctx context.Context, client *grpc.ClientConn, given string, first *pb.SessionRequest) (*resumingStream, error) {
	first.Hello.Heartbeats = true
	link, err := carrier.Open(ctx, client, c.address, first.GetHello())
	if err != nil {
		return nil, err
	}
	s := &resumingStream{requests: make(chan []byte, 1), responses: make(chan *pb.SessionResponse, 1), ended: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.responses <- link.Greeting
	s.carrier = carrier.New(link, carrier.Config{
		Given: given,
		// Each dial reads the token file again, so a token that has been renewed is used.
		Dial: func(target string) (*grpc.ClientConn, error) {
			c.address = target
			return c.dialContract()
		},
		Take:    s.take,
		Receive: s.receive,
		Sample:  func(*pb.SessionResponse, time.Time) bool { return true },
		Changed: noteChanges(c.notes, link.Greeting.GetWelcome().GetGrace().AsDuration()),
	})
	go func() {
		defer close(s.ended)
		s.err = s.carrier.Run(link)
		if errors.As(s.err, new(*carrier.GraceError)) {
			s.err = fmt.Errorf("the connection was lost, and %s", s.err.Error())
		}
	}()
	err = s.Send(&pb.SessionRequest{Tasks: first.GetTasks()})
	if err != nil && !errors.Is(err, io.EOF) {
		s.close()
		return nil, err
	}
	return s, nil
}

// noteChanges returns the function to call when a connection is lost, and again when it is back.
func noteChanges(notes io.Writer, grace time.Duration) func() {
	lost := false
	return func() {
		lost = !lost
		if lost {
			fmt.Fprintf(notes, "note: the connection is lost; trying to resume for up to %v\n", grace)
		} else {
			fmt.Fprintln(notes, "note: resumed")
		}
	}
}

func (s *resumingStream) take(room bool) (requests [][]byte, ack uint64) {
	if !room {
		return nil, 0
	}
	select {
	case request := <-s.requests:
		return [][]byte{request}, 0
	default:
		return nil, 0
	}
}

func (s *resumingStream) receive(response *pb.SessionResponse) {
	select {
	case s.responses <- response:
	case <-s.ctx.Done():
	}
}

// Send takes a request that the server counts. As in gRPC, it returns io.EOF once the session has ended.
func (s *resumingStream) Send(request *pb.SessionRequest) error { return s.send(s.ctx, request) }

func (s *resumingStream) send(ctx context.Context, request *pb.SessionRequest) error {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	select {
	case s.requests <- encoded:
		s.carrier.Wake()
		return nil
	case <-s.ended:
		return io.EOF
	case <-ctx.Done():
		return ctx.Err()
	}
}

// CloseSend keeps the stream's sending side open, for receipts.
func (s *resumingStream) CloseSend() error {
	err := s.Send(&pb.SessionRequest{HalfClose: true})
	if errors.Is(err, io.EOF) {
		return nil // Recv has the reason.
	}
	return err
}

func (s *resumingStream) Recv() (*pb.SessionResponse, error) {
	select {
	case response := <-s.responses:
		return response, nil
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	case <-s.ended:
	}
	select {
	case response := <-s.responses:
		return response, nil
	default:
		return nil, s.err
	}
}

// close leaves the world, since the server would keep the tasks of a client that only hung up.
func (s *resumingStream) close() {
	s.stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), leaveTimeout)
	defer cancel()
	_ = s.send(ctx, &pb.SessionRequest{Leave: true}) // If it does not arrive, the grace runs out.
	select {
	case <-s.ended:
	case <-ctx.Done():
	}
	s.carrier.Close()
	<-s.ended
}
