package benchmarks_test

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type session = grpc.BidiStreamingClient[pb.SessionRequest, pb.SessionResponse]

// greet returns a welcomed session on a connection of its own, which leave closes.
func (p *process) greet(ctx context.Context, hello *pb.Hello) (stream session, leave func(), err error) {
	conn, err := p.dial()
	if err != nil {
		return nil, func() {}, err
	}
	stream, err = pb.NewKernelServiceClient(conn).Session(ctx)
	if err == nil {
		_ = stream.Send(&pb.SessionRequest{Hello: hello}) // A refusal may come first, and Recv has it.
		_, err = stream.Recv()
	}
	return stream, func() { conn.Close() }, err
}

// connect returns a session in the default world.
func (p *process) connect(ctx context.Context) session {
	stream, leave, err := p.greet(ctx, nil)
	p.b.Cleanup(leave)
	check(p.b, err)
	return stream
}

func (p *process) submit(stream session, tasks string) {
	request := &pb.SessionRequest{}
	check(p.b, prototext.Unmarshal([]byte(tasks), request))
	check(p.b, stream.Send(request))
}

// gaps is the times between the frames that an owner heard of.
type gaps []time.Duration

func (g gaps) milliseconds(quantile float64) float64 {
	slices.Sort(g)
	return g[int(quantile*float64(len(g)-1))].Seconds() * 1000
}

// gapsDuring is how evenly another owner's frames arrive while f runs.
func (p *process) gapsDuring(f func()) gaps {
	ctx, stop := context.WithCancel(p.b.Context())
	defer stop()
	stream := p.connect(ctx)
	p.submit(stream, `tasks {id: 1 repeat {task {next_frame {}}}}`)
	_, err := stream.Recv()
	check(p.b, err)
	heard := make(chan gaps)
	go func() {
		var all gaps
		for last := time.Now(); ; last = time.Now() {
			if _, err := stream.Recv(); err != nil {
				heard <- all
				return
			}
			all = append(all, time.Since(last))
		}
	}()
	f()
	time.Sleep(50 * time.Millisecond) // A late frame is heard of after its cause.
	stop()
	return <-heard
}
