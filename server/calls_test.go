package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// start submits tasks, and waits until they have started.
func (p *peer) start(tasks ...string) *peer {
	p.Helper()
	for _, task := range tasks {
		p.submit(spec(task))
	}
	synctest.Wait()
	return p
}

// eventsSoFar reads all that the session has been sent.
func (p *peer) eventsSoFar() (events []*pb.TaskEvent) {
	p.Helper()
	p.submit(specf(`id: %d done {}`, lastID))
	for event := p.event(); event.GetCompletion().GetId() != lastID; event = p.event() {
		events = append(events, event)
	}
	return events
}

func replySpec(call *pb.IncomingCall) *pb.TaskSpec {
	return &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Reply{Reply: &pb.Reply{Call: call.GetCall()}}}
}

// inBackground gives each of the session's responses to handle, until the test ends.
func (p *peer) inBackground(handle func(*pb.SessionResponse)) {
	done := make(chan struct{})
	p.Cleanup(func() {
		p.disconnect()
		<-done
	})
	go func() {
		defer close(done)
		for {
			response, err := p.stream.Recv()
			if err != nil {
				return
			}
			handle(response)
		}
	}()
}

// referee answers the calls of "m", and takes some time over each.
func (f *fixture) referee(each time.Duration) *peer {
	p := f.joinOver(f.dial(), nil).start(`id: 1 serve {method: "m"}`)
	p.inBackground(func(response *pb.SessionResponse) {
		request := &pb.SessionRequest{}
		for _, event := range response.GetEvents() {
			if call := event.GetCall(); call != nil && !call.GetCancelled() {
				time.Sleep(each)
				request.Tasks = append(request.Tasks, replySpec(call))
			}
		}
		_ = p.stream.Send(request) // It fails as the test ends.
	})
	return p
}

// loops starts an owner that runs some copies of a task without end.
func (f *fixture) loops(count int, task string) {
	p := f.joinOver(f.dial(), nil)
	p.inBackground(func(*pb.SessionResponse) {})
	for range count {
		p.submit(specf(`forget: true repeat {task {%s}}`, task))
	}
}

func (f *fixture) wantNotPaused(p *peer) {
	f.Helper()
	for _, o := range f.inspect("").GetOwners() {
		if o.GetOwnerId() == p.welcome.GetOwnerId() {
			if o.GetWaitingFor() != "" {
				f.Fatalf("the owner waits for %q", o.GetWaitingFor())
			}
			return
		}
	}
	f.Fatal("the owner has gone")
}

var largeValue = `value {text: "` + strings.Repeat("x", 60<<10) + `"}`

func TestARunWaitsForItsCall(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		call := spec(`call {method: "m"}`)
		_, err := f.run("", call)
		if status.Code(err) != codes.Unavailable || detail[*pb.Completion](err).GetReason() != pb.Reason_REASON_UNAVAILABLE {
			f.Errorf("a call that nobody serves ended with %v", err)
		}
		f.referee(time.Millisecond)
		start := time.Now()
		_, err = f.run("", call)
		f.must(err)
		if took := time.Since(start); took != time.Millisecond {
			f.Errorf("it took %v, of which the referee took 1ms", took)
		}
	})
}

// The loop ends the referee's session after it has flushed, and a manual world does not wake again.
func TestAHalfClosedCallerHearsThatItsRefereeHasGone(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		referee := f.join(manualWorld("w")).start(`id: 1 serve {method: "m"}`)
		caller := f.join(manualWorld("w")).start(`id: 1 call {method: "m"}`, `id: 2 call {method: "m"}`)
		f.must(caller.stream.CloseSend())
		referee.submit(replySpec(referee.event().GetCall()))
		caller.wantSuccess(1)
		referee.disconnect()
		caller.wantEnd(2, pb.Reason_REASON_UNAVAILABLE)
		f.must(caller.finish())
	})
}

func TestAHalfClosedRefereeServesOnlyWhileItCanReply(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		referee := f.join(nil).start(`id: 1 serve {method: "m"}`)
		caller := f.join(nil).start(`id: 1 call {method: "m"}`, `id: 2 timeout {seconds: 9} call {method: "m"}`)
		referee.start(`forget: true sequence {tasks {delay {seconds: 1}} tasks {reply {call: 1}}}`)
		f.must(referee.stream.CloseSend())
		caller.wantSuccess(1)
		caller.wantEnd(2, pb.Reason_REASON_UNAVAILABLE)

		idle := f.join(nil).start(`id: 1 serve {method: "m"}`)
		f.must(idle.stream.CloseSend())
		idle.wantEnd(1, pb.Reason_REASON_UNAVAILABLE)
		f.must(idle.finish())
	})
}

func TestAFloodOfCallsStarvesNobody(t *testing.T) {
	for name, flood := range map[string]struct {
		owners, loops int
		task          string
		each, within  time.Duration
	}{
		// The honest call waits behind those that the referee has been given, which are at most 16.
		"to a slow referee": {1, 2000, `call {method: "m"}`, time.Millisecond, 20 * time.Millisecond},
		"that are given up": {2, 100, `when_any {tasks {call {method: "m" ` + largeValue + `}} tasks {next_frame {}}}`, time.Millisecond, 50 * time.Millisecond},
		"from many owners":  {20, 60, `when_any {tasks {call {method: "m"}} tasks {next_turn {}}}`, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			config := server.Config{Limits: map[string]uint64{"max-serve-calls": 32, "max-outbox-bytes": 1 << 20}}
			withServer(t, config, func(f *fixture) {
				referee, honest := f.referee(flood.each), f.joinOver(f.dial(), nil)
				for range flood.owners {
					f.loops(flood.loops, flood.task)
				}
				for range 4 {
					time.Sleep(21 * time.Millisecond)
					start := time.Now()
					honest.submit(spec(`id: 1 call {method: "m"}`))
					honest.wantSuccess(1)
					if took := time.Since(start); took > flood.within {
						f.Fatalf("an honest call took %v, want at most %v", took, flood.within)
					}
					f.wantNotPaused(referee)
				}
			})
		})
	}
}

func TestAFloodOfCallsDoesNotGetARefereeDisconnected(t *testing.T) {
	withServer(t, server.Config{Limits: map[string]uint64{"max-outbox-bytes": 1 << 20, "max-stall-seconds": 1}}, func(f *fixture) {
		referee := f.joinOver(f.dial(), nil).start(`id: 1 serve {method: "m"}`)
		f.loops(10, `when_any {tasks {call {method: "m" `+largeValue+`}} tasks {next_frame {}}}`)
		honest := f.join(nil)
		time.Sleep(time.Second)
		honest.submit(spec(`id: 1 call {method: "m"}`))
		time.Sleep(2 * time.Second)
		f.wantNotPaused(referee)

		call := referee.event().GetCall()
		for call.GetSender().GetOwnerId() != honest.welcome.GetOwnerId() {
			call = referee.event().GetCall()
		}
		referee.submit(replySpec(call))
		honest.wantSuccess(1)
	})
}

func TestASlowListenerFailsAndNeverSkips(t *testing.T) {
	config := server.Config{Limits: map[string]uint64{"max-outbox-bytes": 1 << 20, "max-unheard-bytes": 1 << 20, "max-stall-seconds": 1}}
	withServer(t, config, func(f *fixture) {
		const signals = 100
		slow := f.joinOver(f.dial(), nil).start(`id: 1 listen {topic: "t/"}`)
		quick := f.joinOver(f.dial(), nil).start(`id: 1 listen {topic: "t/"}`)
		emitter := f.join(nil)
		for i := range signals {
			emitter.submit(specf(`forget: true emit {topic: "t/%d" %s}`, i, largeValue))
			quick.wantSignal(i)
		}
		time.Sleep(2 * time.Second)
		f.wantNotPaused(slow)

		events := slow.eventsSoFar()
		slow.unread = events
		for i := range len(events) - 1 {
			slow.wantSignal(i)
		}
		slow.wantEnd(1, pb.Reason_REASON_LIMIT)
	})
}

func (p *peer) wantSignal(number int) {
	p.Helper()
	if got := p.event().GetSignals().GetSignals(); len(got) != 1 || got[0].GetTopic() != fmt.Sprint("t/", number) {
		p.Fatalf("got {%.100v}, want signal %d", got, number)
	}
}

func TestAFloodOfSignalsSlowsOnlyItsEmitter(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		listener, honest := f.joinOver(f.dial(), nil), f.join(nil)
		f.loops(200, `emit {topic: "t/flood" `+largeValue+`}`) // 12 MB a frame, were it not paused
		listener.start(`id: 1 listen {topic: "t/"}`)
		for range 20 {
			start := time.Now()
			honest.submit(spec(`forget: true emit {topic: "t/honest"}`))
			for heard := false; !heard; {
				event := listener.event()
				if event.GetSignals() == nil {
					f.Fatalf("the listener got {%v}", event)
				}
				heard = slices.ContainsFunc(event.GetSignals().GetSignals(), func(s *pb.Signal) bool { return s.GetTopic() == "t/honest" })
			}
			if took := time.Since(start); took > 35*time.Millisecond {
				f.Fatalf("an honest signal took %v, which is over two frames", took)
			}
			f.wantNotPaused(listener)
		}
	})
}

// Such a transaction takes effect even while its owner is paused.
func TestAFloodOfSignalsWithEditsFailsNoListener(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		const transactions, signalsInEach = 16, 15
		listener, emitter := f.joinOver(f.dial(), nil).start(`id: 1 listen {topic: "t"}`), f.join(nil)
		emits := strings.Repeat(`tasks {emit {topic: "t" `+largeValue+`}}`, signalsInEach)
		go func() { // The listener must keep reading while a pause holds these up.
			for i := range transactions {
				task := specf(`forget: true transaction {tasks {edit {fills {cube: %d}}} %s}`, i+1, emits)
				_ = emitter.stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{task}}) // It fails only if the test has.
			}
		}()
		for heard := 0; heard < transactions*signalsInEach; {
			event := listener.event()
			if event.GetSignals() == nil {
				f.Fatalf("after %d signals the listener got {%v}", heard, event)
			}
			heard += len(event.GetSignals().GetSignals())
		}
	})
}
