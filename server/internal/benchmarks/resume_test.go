package benchmarks_test

import (
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// work runs batches of a task, one batch at a time. With a grace each request confirms what has arrived,
// as a library's does.
func (p *process) work(hello *pb.Hello, task *pb.TaskSpec, batches, batch int) {
	stream, leave, err := p.greet(p.b.Context(), hello)
	defer leave()
	check(p.b, err)
	request := &pb.SessionRequest{}
	for i := range batch {
		request.Tasks = append(request.Tasks, &pb.TaskSpec{Id: uint64(i + 1), Kind: task.GetKind()})
	}
	for range batches {
		check(p.b, stream.Send(request))
		for ended := 0; ended < batch; {
			response, err := stream.Recv()
			check(p.b, err)
			ended += len(response.GetEvents())
			if hello.GetGrace() != nil {
				request.Received = response.GetSequence()
			}
		}
	}
	check(p.b, stream.Send(&pb.SessionRequest{Leave: true}))
	for err == nil {
		_, err = stream.Recv()
	}
}

// BenchmarkGrace is the server's CPU time for a task over gRPC with a grace, beside that without.
func BenchmarkGrace(b *testing.B) {
	add := &pb.TaskSpec{Kind: &pb.TaskSpec_Add{Add: &pb.AddVariable{Variable: "sum", Amount: 1}}}
	for _, c := range []struct {
		name           string
		batches, batch int
	}{{"singly", 1000, 1}, {"in batches of 500", 100, 500}} {
		b.Run(c.name, func(b *testing.B) {
			const rounds = 20
			p := start(b, "frametide")
			var plain, graced time.Duration
			for b.Loop() {
				for range rounds { // In turns, so that a slow moment of the machine falls on both.
					plain += p.cpuOf(func() { p.work(nil, add, c.batches, c.batch) })
					graced += p.cpuOf(func() { p.work(&pb.Hello{Grace: durationpb.New(time.Minute)}, add, c.batches, c.batch) })
				}
			}
			tasks := float64(b.N * rounds * c.batches * c.batch)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(plain)/tasks, "baseline-ns/task")
			b.ReportMetric(float64(graced)/tasks, "grace-ns/task")
			b.ReportMetric(float64(graced)/float64(plain), "times-baseline")
		})
	}
}

// greetAll has each player connect at once, and wait for a task. It returns when the last has been answered.
func (p *process) greetAll(hellos []*pb.Hello) (took time.Duration, hangUp func()) {
	var all sync.WaitGroup
	began, leaves := time.Now(), make([]func(), len(hellos))
	for i, hello := range hellos {
		all.Go(func() {
			conn, err := p.dial()
			check(p.b, err)
			leaves[i] = func() { conn.Close() }
			stream, err := pb.NewKernelServiceClient(conn).Session(p.b.Context())
			check(p.b, err)
			check(p.b, stream.Send(&pb.SessionRequest{Hello: hello}))
			first, err := stream.Recv()
			check(p.b, err)
			p.submit(stream, `tasks {id: 1 done {}}`)
			answer, err := stream.Recv()
			check(p.b, err)
			hellos[i] = &pb.Hello{Resume: &pb.Resume{Token: first.GetWelcome().GetResumeToken(), Received: answer.GetSequence()}}
		})
	}
	all.Wait()
	return time.Since(began), func() {
		for _, leave := range leaves {
			leave()
		}
	}
}

// BenchmarkThousandResume is what it takes for 1,000 players to resume at once, beside their joining.
func BenchmarkThousandResume(b *testing.B) {
	const players = 1000
	for b.Loop() {
		p, hellos := start(b, "frametide"), make([]*pb.Hello, players)
		for i := range hellos {
			hellos[i] = &pb.Hello{Grace: durationpb.New(time.Minute)}
		}
		var (
			joining, resuming time.Duration
			hangUp            func()
		)
		joiningCPU := p.cpuOf(func() { joining, hangUp = p.greetAll(hellos) })
		// The loss of the old connections is part of the cost.
		resumingCPU := p.cpuOf(func() {
			hangUp()
			resuming, hangUp = p.greetAll(hellos)
		})
		hangUp()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(joining.Seconds()*1000, "join-ms")
		b.ReportMetric(resuming.Seconds()*1000, "resume-ms")
		b.ReportMetric(float64(resuming)/float64(joining), "times-join")
		b.ReportMetric(float64(resumingCPU)/float64(joiningCPU), "times-join-cpu")
	}
}
