package benchmarks_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// BenchmarkLockstep times frames that wake participants who do not think. The baseline is a round trip
// to each of three, one after another, on a stock server that only echoes.
func BenchmarkLockstep(b *testing.B) {
	const frames = 2000
	for b.Loop() {
		p := start(b, "frametide")
		trip := roundTrip(start(b, "echo"), 3*frames)
		three := p.timeStep("three", 3, `next_frame {}`, frames) / frames
		thirty := p.timeStep("thirty", 30, `next_frame {}`, frames/10) / (frames / 10)
		const hours, hourFrames = 400, 216_000
		hour := p.timeStep("idle", 3, `delay {seconds: 3600}`, hours*hourFrames) / hours
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(three.Microseconds()), "frame-µs")
		b.ReportMetric(float64(three)/float64(trip), "frame/round-trip")
		b.ReportMetric(float64(hour)/float64(three), "idle-hour/frame")
		b.ReportMetric(float64(thirty)/float64(three), "thirty/three")
	}
}

func roundTrip(p *process, count int) time.Duration {
	stream, request := p.connect(p.b.Context()), &pb.SessionRequest{Tasks: []*pb.TaskSpec{{Id: 1}}}
	began := time.Now()
	for range count {
		check(p.b, stream.Send(request))
		_, err := stream.Recv()
		check(p.b, err)
	}
	return time.Since(began) / time.Duration(count)
}

// timeStep times one step of a new world, whose participants each await a task again and again.
func (p *process) timeStep(world string, participants int, task string, frames int) time.Duration {
	b, wait := p.b, &pb.TaskSpec{}
	check(b, prototext.Unmarshal([]byte(task), wait))
	stepper, leave, err := p.greet(b.Context(), &pb.Hello{World: world, Create: &pb.WorldConfig{Manual: true, Lockstep: &pb.Lockstep{}}})
	check(b, err)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer leave()
	for i := range participants {
		stream, leave, err := p.greet(b.Context(), &pb.Hello{World: world, ClientName: fmt.Sprint(i), TakesTurns: true})
		check(b, err)
		defer leave()
		playing.Go(func() {
			response := &pb.SessionResponse{Sequence: 1}
			for err := error(nil); err == nil; response, err = stream.Recv() {
				_ = stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{wait}, Turn: &pb.Turn{After: response.GetSequence()}}) // Recv fails too.
			}
		})
	}
	began := time.Now()
	p.submit(stepper, fmt.Sprintf(`tasks {step {frames: %d}}`, frames))
	response, err := stepper.Recv()
	check(b, err)
	if end := response.GetEvents()[0].GetCompletion(); end.GetReason() != 0 {
		b.Fatalf("the step ended as {%v}", end)
	}
	return time.Since(began)
}
