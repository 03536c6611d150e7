// Package loadgen puts a bounded load of delays on a server, and measures how it copes.
package loadgen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Load describes a run. Every count must be at least 1.
type Load struct {
	Clients int
	// Batch is how many delays a request holds.
	Batch int
	// Pending is how many delays each client keeps running, rounded up to whole batches.
	Pending int
	// Tasks is how many delays each client submits, rounded up likewise, unless Duration
	// passes first.
	Tasks    int
	Duration time.Duration
	Delay    time.Duration
	// Spread makes each delay longer by a random time below it. Lateness is then not measured.
	Spread time.Duration
	// World is joined by every client. It is made, as a real-time world, if it is missing.
	World string
}

// Result is what a run measured.
type Result struct {
	Tasks   int
	Elapsed time.Duration
	// lateness has, for each batch, how long after its delay was over its last completion
	// arrived.
	lateness []time.Duration
}

// Lateness returns a quantile, from 0 to 1, of how late the batches ended.
func (r *Result) Lateness(quantile float64) time.Duration {
	if len(r.lateness) == 0 {
		return 0
	}
	return r.lateness[int(quantile*float64(len(r.lateness)-1))]
}

// Run runs a load. Each client has its own connection, from dial.
func Run(ctx context.Context, load Load, dial func() (*grpc.ClientConn, error)) (*Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	clients := make([]client, load.Clients)
	start := time.Now()
	var running sync.WaitGroup
	for i := range clients {
		c := &clients[i]
		c.Load, c.end = load, start.Add(load.Duration)
		running.Go(func() {
			if err := c.run(ctx, dial); err != nil {
				stop(err)
			}
		})
	}
	running.Wait()

	result := &Result{Elapsed: time.Since(start)}
	for _, c := range clients {
		result.Tasks += c.ended
		result.lateness = append(result.lateness, c.lateness...)
	}
	slices.Sort(result.lateness)
	return result, context.Cause(ctx)
}

type client struct {
	Load
	end      time.Time
	ended    int
	lateness []time.Duration
	// Each has an element for every batch that is running.
	slots  chan struct{}
	sentAt chan time.Time
}

type session = grpc.BidiStreamingClient[pb.SessionRequest, pb.SessionResponse]

func (c *client) run(ctx context.Context, dial func() (*grpc.ClientConn, error)) error {
	conn, err := dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	if err != nil {
		return err
	}
	batches := (c.Pending + c.Batch - 1) / c.Batch
	c.slots, c.sentAt = make(chan struct{}, batches), make(chan time.Time, batches)
	sender.Go(func() { c.send(ctx, stream) })
	return c.receive(stream)
}

// delays returns the lengths that a client goes through, again and again. They are made once, since
// the client may share its processors with the server.
func (l Load) delays() []*pb.TaskSpec_Delay {
	if l.Spread == 0 {
		return []*pb.TaskSpec_Delay{{Delay: durationpb.New(l.Delay)}}
	}
	delays := make([]*pb.TaskSpec_Delay, min(l.Pending, 1<<16))
	for i := range delays {
		delays[i] = &pb.TaskSpec_Delay{Delay: durationpb.New(l.Delay + rand.N(l.Spread))}
	}
	return delays
}

// send leaves errors to receive, where gRPC reports their cause.
func (c *client) send(ctx context.Context, stream session) {
	hello := &pb.Hello{World: c.World, Create: &pb.WorldConfig{Linger: durationpb.New(0)}, ClientName: "bench"}
	delays := c.delays()
	for sent := 0; sent < c.Tasks && time.Now().Before(c.end); hello = nil {
		specs := make([]pb.TaskSpec, c.Batch)
		request := &pb.SessionRequest{Hello: hello, Tasks: make([]*pb.TaskSpec, c.Batch)}
		for i := range specs {
			sent++
			specs[i].Id, specs[i].Kind, specs[i].Clock = uint64(sent), delays[sent%len(delays)], pb.Clock_CLOCK_REAL
			request.Tasks[i] = &specs[i]
		}
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		c.sentAt <- time.Now()
		if stream.Send(request) != nil {
			return
		}
	}
	_ = stream.CloseSend() // It never fails.
}

func (c *client) receive(stream session) error {
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, event := range response.GetEvents() {
			if completion := event.GetCompletion(); completion.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
				return fmt.Errorf("a delay did not succeed: %s", completion.GetMessage())
			}
			if c.ended++; c.ended%c.Batch == 0 {
				c.endBatch()
			}
		}
	}
}

// endBatch makes room for another batch.
func (c *client) endBatch() {
	sentAt := <-c.sentAt
	// Only delays of one length end in the order in which they started.
	if c.Spread == 0 {
		c.lateness = append(c.lateness, time.Since(sentAt)-c.Delay)
	}
	<-c.slots
}
