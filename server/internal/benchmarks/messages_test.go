//go:build linux

package benchmarks_test

import (
	"bytes"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/frametide/frametide/internal/usage"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const payload = "thirty-two bytes, like a command"

// broker is a server that carries calls and signals. Each of its clients has a connection of its own.
type broker interface {
	cpuOf(f func()) time.Duration
	// referee starts a client that answers each call with its value.
	referee()
	// caller returns a function that makes one call, and reports whether the answer was right.
	caller(number int) func() bool
	// chatter starts a client that hears every signal.
	chatter(heard func(count int)) (emit func())
}

func eachBroker(b *testing.B, run func(*testing.B, broker)) {
	binary := findBinary(b)
	b.Run("nats", func(b *testing.B) { run(b, startNATS(b)) })
	b.Run("frametide", func(b *testing.B) { run(b, tideBroker{serve(b, binary).process}) })
}

// BenchmarkCallRoundTrip makes one call at a time.
func BenchmarkCallRoundTrip(b *testing.B) {
	eachBroker(b, func(b *testing.B, s broker) { benchmarkCalls(b, s, 1) })
	b.Run("relay", func(b *testing.B) { benchmarkCalls(b, tideBroker{start(b, "relay")}, 1) })
}

// BenchmarkFiftyCallers has each of 50 clients make one call at a time, all to one referee.
func BenchmarkFiftyCallers(b *testing.B) {
	eachBroker(b, func(b *testing.B, s broker) { benchmarkCalls(b, s, 50) })
	b.Run("relay", func(b *testing.B) { benchmarkCalls(b, tideBroker{start(b, "relay")}, 50) })
}

func benchmarkCalls(b *testing.B, s broker, callers int) {
	s.referee()
	calls := make([]func() bool, callers)
	for i := range calls {
		calls[i] = s.caller(i)
	}
	var (
		begun atomic.Int64
		all   sync.WaitGroup
	)
	clientsBefore, _ := usage.Process()
	b.ResetTimer()
	cpu := s.cpuOf(func() {
		for _, call := range calls {
			all.Go(func() {
				for begun.Add(1) <= int64(b.N) {
					if !call() {
						b.Error("a call was not answered with its value")
						return
					}
				}
			})
		}
		all.Wait()
	})
	b.StopTimer()
	clientsAfter, _ := usage.Process()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(float64(cpu.Microseconds())/float64(b.N), "server-µs/call")
	b.ReportMetric(float64((clientsAfter-clientsBefore).Microseconds())/float64(b.N), "clients-µs/call")
}

// BenchmarkChatter has 200 clients each emit 20 signals a second, evenly spread, and hear all. An
// iteration is a second.
func BenchmarkChatter(b *testing.B) {
	const owners, rate = 200, 20
	eachBroker(b, func(b *testing.B, s broker) {
		var heard atomic.Int64
		emits := make([]func(), owners)
		for i := range emits {
			emits[i] = s.chatter(func(count int) { heard.Add(int64(count)) })
		}
		signals := b.N * owners * rate
		b.ResetTimer()
		cpu := s.cpuOf(func() {
			start := time.Now()
			for i := range signals {
				time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / (owners * rate))))
				emits[i%owners]()
			}
			for deadline := time.Now().Add(30 * time.Second); heard.Load() < int64(signals*owners) && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
		})
		if got := heard.Load(); got != int64(signals*owners) {
			b.Fatalf("%d signals were heard, want %d", got, signals*owners)
		}
		b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "server-ms/op")
	})
}

// tideBroker is this server, with clients that use the generated code.
type tideBroker struct{ *process }

var payloadValue = &pb.Value{Kind: &pb.Value_Text{Text: payload}}

// connect opens a session with fixed flow-control windows. Otherwise grpc-go pings after each response.
func (t tideBroker) connect() session {
	conn, err := grpc.NewClient(t.address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(1<<20))
	check(t.b, err)
	t.b.Cleanup(func() { conn.Close() })
	stream, err := pb.NewKernelServiceClient(conn).Session(t.b.Context())
	check(t.b, err)
	t.submit(stream, "")
	_, err = stream.Recv()
	check(t.b, err)
	return stream
}

// started returns a session once it has started a task.
func (t tideBroker) started(task string) session {
	stream := t.connect()
	t.submit(stream, `tasks {id: 1 `+task+`} tasks {id: 2 done {}}`)
	_, err := stream.Recv()
	check(t.b, err)
	return stream
}

func (t tideBroker) referee() {
	stream := t.started(`serve {method: "m"}`)
	go func() {
		for {
			response, err := stream.Recv()
			if err != nil {
				return
			}
			request := &pb.SessionRequest{}
			for _, event := range response.GetEvents() {
				reply := &pb.Reply{Call: event.GetCall().GetCall(), Result: &pb.Reply_Value{Value: event.GetCall().GetValue()}}
				request.Tasks = append(request.Tasks, &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Reply{Reply: reply}})
			}
			_ = stream.Send(request) // Recv has the cause.
		}
	}()
}

func (t tideBroker) caller(int) func() bool {
	stream := t.connect()
	request := &pb.SessionRequest{Tasks: []*pb.TaskSpec{{Id: 1, Kind: &pb.TaskSpec_Call{Call: &pb.Call{Method: "m", Value: payloadValue}}}}}
	return func() bool {
		_ = stream.Send(request) // Recv has the cause.
		response, err := stream.Recv()
		return err == nil && response.GetEvents()[0].GetCompletion().GetValue().GetText() == payload
	}
}

func (t tideBroker) chatter(heard func(count int)) (emit func()) {
	stream := t.started(`listen {topic: "t"}`)
	go func() {
		// Counting the payloads without decoding leaves the processors to the server.
		for raw := new(emptypb.Empty); stream.RecvMsg(raw) == nil; {
			heard(bytes.Count(raw.ProtoReflect().GetUnknown(), []byte(payload)))
		}
	}()
	request := &pb.SessionRequest{Tasks: []*pb.TaskSpec{{Forget: true, Kind: &pb.TaskSpec_Emit{Emit: &pb.Emit{Topic: "t", Value: payloadValue}}}}}
	return func() { check(t.b, stream.Send(request)) }
}
