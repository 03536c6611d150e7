package rpc

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/trace"
	"github.com/frametide/frametide/server/internal/world"
)

const (
	defaultTraceLength = 5 * time.Second
	longestTrace       = 5 * time.Minute
	traceBytes         = 64 << 20
	tracesAtOnce       = 2
)

// tracer is the InspectorService.
type tracer struct {
	pb.UnimplementedInspectorServiceServer
	host session.Host
	// traces has an element for each recording that is in memory.
	traces chan struct{}
}

func newTracer(host session.Host) *tracer {
	return &tracer{host: host, traces: make(chan struct{}, tracesAtOnce)}
}

type traceCall = grpc.BidiStreamingServer[pb.TraceWorldRequest, pb.TraceWorldResponse]

// TraceWorld records a world, and then sends the file.
func (t *tracer) TraceWorld(call traceCall) error {
	if err := access.Require(call.Context(), access.Admin); err != nil {
		return err
	}
	var request *pb.TraceWorldRequest
	err := unlessStalled(call.Context(), t.host.Env.Limits.Stall, func() (err error) { request, err = call.Recv(); return err })
	if errors.Is(err, io.EOF) {
		return ending.BadRequest.Errorf("the call ended without a request; send one, which may be empty")
	} else if err != nil {
		return err
	}
	length, err := traceLength(request.GetDuration())
	if err != nil {
		return err
	}
	return forward.Stream(call.Context(), t.host.Worlds.Closing(), func() error { return t.record(call, request, length) },
		func(ctx context.Context, peer *grpc.ClientConn) error { return forwardTrace(ctx, peer, request, call) })
}

func (t *tracer) record(call traceCall, request *pb.TraceWorldRequest, length time.Duration) error {
	w, err := t.host.Worlds.Find(call.Context(), request.GetWorld())
	if err != nil {
		return err
	}
	select {
	case t.traces <- struct{}{}:
		defer func() { <-t.traces }()
	default:
		return ending.OverLimit.Errorf("the server is taking %d traces, which is the limit; wait for one to end", tracesAtOnce)
	}

	recorder, err := w.BeginTrace(call.Context(), traceBytes, !request.GetOmitTasks())
	if err != nil {
		return err
	}
	driver, _ := world.DriverOf[*chunks.Driver](w)
	driver.TraceWorkers(recorder.Job)
	end, err := t.awaitEnd(call, w, recorder, length)
	recorder.Stop()
	driver.TraceWorkers(nil)
	w.EndTrace()
	if err != nil {
		return err
	}
	summary, err := recorder.Write(messageWriter(func(data []byte) error {
		return t.send(call, &pb.TraceWorldResponse{Kind: &pb.TraceWorldResponse_Data{Data: data}})
	}))
	if err != nil {
		return err
	}
	return t.send(call, &pb.TraceWorldResponse{Kind: &pb.TraceWorldResponse_Summary{Summary: &pb.TraceSummary{
		Duration: durationpb.New(summary.Length), End: end, Frames: summary.Frames, Tasks: summary.Tasks, WorkerJobs: summary.Jobs,
		OmittedTasks: summary.OmittedTasks,
	}}})
}

func traceLength(d *durationpb.Duration) (time.Duration, error) {
	switch length := d.AsDuration(); {
	case d == nil:
		return defaultTraceLength, nil
	case !d.IsValid() || length <= 0 || length > longestTrace:
		return 0, ending.BadRequest.Errorf("duration is %v; it must be more than 0, and at most %v", length, longestTrace)
	default:
		return length, nil
	}
}

func (t *tracer) awaitEnd(call traceCall, w *world.World, recorder *trace.Recorder, length time.Duration) (pb.TraceEnd, error) {
	elapsed, requested := time.After(length), make(chan struct{})
	if err := t.send(call, &pb.TraceWorldResponse{Kind: &pb.TraceWorldResponse_Began{Began: &pb.TraceBegan{}}}); err != nil {
		return 0, err
	}
	go func() { // The end of the call frees it.
		if _, err := call.Recv(); err == nil {
			close(requested)
		}
	}()
	select {
	case <-elapsed:
		return pb.TraceEnd_TRACE_END_ELAPSED, nil
	case <-requested:
		return pb.TraceEnd_TRACE_END_REQUESTED, nil
	case <-recorder.Full():
		return pb.TraceEnd_TRACE_END_FULL, nil
	case <-w.Stopped():
		return pb.TraceEnd_TRACE_END_WORLD_CLOSED, nil
	case <-call.Context().Done():
		return 0, ending.OfContext(call.Context())
	}
}

func (t *tracer) send(call traceCall, response *pb.TraceWorldResponse) error {
	return unlessStalled(call.Context(), t.host.Env.Limits.Stall, func() error { return call.Send(response) })
}

// forwardTrace passes a trace's requests on to the server of its world, and the answers back.
func forwardTrace(ctx context.Context, peer *grpc.ClientConn, first *pb.TraceWorldRequest, call traceCall) error {
	onward, err := pb.NewInspectorServiceClient(peer).TraceWorld(ctx)
	if err != nil {
		return err
	}
	_ = onward.Send(first) // If sending fails, receiving says why.
	return forward.Relay(onward.Recv, func(response *pb.TraceWorldResponse) error {
		// Only now, when the call can no longer go to a third server.
		if response.GetBegan() != nil {
			go func() { // The end of the call frees it.
				if stop, err := call.Recv(); err == nil {
					_ = onward.Send(stop)
				}
			}()
		}
		return call.Send(response)
	})
}
