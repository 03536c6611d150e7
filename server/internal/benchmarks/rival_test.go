package benchmarks_test

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// rival is an owner that does its worst. It decodes nothing and encodes each request once, so
// that the machine's processors go to the server.
type rival struct {
	p      *process
	stream grpc.ClientStream
	leave  context.CancelFunc
}

func (p *process) rival(ctx context.Context, hello string) *rival {
	conn, err := p.dial()
	check(p.b, err)
	p.b.Cleanup(func() { conn.Close() })
	ctx, leave := context.WithCancel(ctx)
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	check(p.b, err)
	r := &rival{p: p, stream: stream, leave: leave}
	r.send(1, hello)
	return r
}

// send sends a request some times, or until the session ends.
func (r *rival) send(times int, text string) *rival {
	request, raw := &pb.SessionRequest{}, &emptypb.Empty{}
	if err := prototext.Unmarshal([]byte(text), request); err != nil {
		r.p.b.Error(err)
	}
	encoded, _ := proto.Marshal(request)
	raw.ProtoReflect().SetUnknown(encoded)
	for i := 0; i < times && r.stream.SendMsg(raw) == nil; i++ {
		continue
	}
	return r
}

// submit sends count copies of a task, in requests of 2,000.
func (r *rival) submit(count int, task string) *rival {
	each := min(count, 2000)
	return r.send(count/each, strings.Repeat("tasks {"+task+"} ", each))
}

func (r *rival) reads() *rival {
	go func() {
		var err error
		for err == nil {
			err = r.stream.RecvMsg(&emptypb.Empty{})
		}
		if strings.Contains(err.Error(), "max-request-") {
			r.p.b.Error("the attack was not even decoded: ", err)
		}
	}()
	return r
}

// settle waits until the server has started all that was sent. It fails if any of that failed.
func (r *rival) settle() *rival {
	const lastID = 1 << 40
	r.send(1, fmt.Sprint("tasks {id: ", lastID, " done {}}"))
	for {
		var response pb.SessionResponse
		if r.stream.RecvMsg(&response) != nil {
			return r
		}
		for _, event := range response.GetEvents() {
			if c := event.GetCompletion(); c.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
				r.p.b.Error(c.GetMessage())
				return r
			} else if c.GetId() == lastID {
				return r
			}
		}
	}
}

func numbered(first, count int, format string) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format, first+i)
	}
	return all.String()
}

const longDelay = `delay {seconds: 3600}`
