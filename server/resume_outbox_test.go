package server_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// confirming sends a receipt for each response that it reads.
type confirming struct{ pb.KernelService_SessionClient }

func (c confirming) Recv() (*pb.SessionResponse, error) {
	response, err := c.KernelService_SessionClient.Recv()
	if err == nil {
		_ = c.Send(&pb.SessionRequest{Received: response.GetSequence()}) // The next Recv has any ending.
	}
	return response, err
}

func TestAnOutboxThatFillsWhileItsClientIsAway(t *testing.T) {
	for _, away := range []time.Duration{20 * time.Second, 40 * time.Second} {
		t.Run(away.String(), func(t *testing.T) {
			withServer(t, smallOutbox, func(f *fixture) {
				p := f.joinWithGrace()
				p.flood()
				p.lose()
				time.Sleep(away)
				f.wantFloodHeld()
				if away > 30*time.Second {
					f.wantResumeFailure(p.resumeFailure(), "its outbox filled (max-outbox-bytes)")
					return
				}
				p = p.resume()
				p.stream = confirming{p.stream}
				p.wantWholeFlood()
			})
		})
	}
}

func TestAManualWorldWaitsForAFullOutboxUntilItsClientResumes(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		p := f.join(withGrace(manualWorld("w"), time.Minute))
		// All in one cascade, in the middle of which the loop takes no calls.
		p.submit(setBig(1), allSpec(series(2, 64, getBig)...))
		p.lose()
		time.Sleep(10 * time.Second)
		p = p.resume()
		p.stream = confirming{p.stream}
		p.wantSuccess(1)
		for id := range uint64(64) {
			p.wantSuccess(2 + id)
		}
	})
}

func TestAClientThatNeverSendsAReceipt(t *testing.T) {
	t.Run("is told so", func(t *testing.T) {
		withServer(t, smallOutbox, func(f *fixture) {
			p := f.joinWithGrace()
			p.submit(setBig(1), getBig(2), getBig(3), getBig(4))
			f.wantEnding(p.finish(), codes.ResourceExhausted, "SLOW_READER", "with a grace it must send received")
			f.wantCounts("", 0, 0, 1)
		})
	})
	t.Run("is served if it has closed its sending side, as grpcurl does", func(t *testing.T) {
		withServer(t, smallOutbox, func(f *fixture) {
			p := f.joinWithGrace()
			p.flood()
			f.must(p.stream.CloseSend())
			p.wantWholeFlood()
			f.must(p.finish())
		})
	})
}

// The owner is paused until a receipt comes, and the receipts are behind requests that wait for the owner.
func TestReceiptsBehindABacklogOfRequestsCauseNoDeadlock(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		const requests = 100
		p := f.joinWithGrace()
		go func() {
			for id := range uint64(requests) {
				_ = p.stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{setBig(1 + 2*id), getBig(2 + 2*id)}}) // A lost one shows below.
			}
		}()
		for id := range uint64(requests * 3 / 2) { // The last ones do wait for a receipt.
			p.wantSuccess(id + 1)
		}
		p.lose()
		f.wantResumeFailure(f.refusal(resuming(p.welcome, 1)), "filled the outbox")
	})
}

// A browser stops reading, and so answering pings, while its page shows a dialog.
func TestAFrozenPageWithABusyWatchResumes(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		const rounds = 55 * 60
		page, _ := f.joinSocket(withGrace(&pb.Hello{}, time.Minute), protoSocket)
		page.submit(spec(`id: 1 watch {prefix: "busy/"}`))
		page.event()
		page.confirm()
		writer := f.join(nil)
		writer.submit(specf(`forget: true repeat {count: %d task {sequence {tasks {next_frame {}} tasks {add {variable: "busy/%s" amount: 1}}}}}`,
			rounds, strings.Repeat("x", 240)))
		time.Sleep(50 * time.Second)
		if owner := f.inspect("").GetOwners()[0]; !owner.GetAway() || owner.GetWaitingFor() != "" {
			f.Fatalf("the page is {%v}", owner)
		}
		page = page.resume()
		page.stream = confirming{page.stream}
		for last := 0.0; last < rounds; {
			value := page.event().GetChanges().GetVariables()[0].GetValue().GetNumber()
			if value <= last {
				f.Fatalf("%v came after %v", value, last)
			}
			last = value
		}
	})
}

func TestAnAwayRefereeIsGivenItsCallsWhenItResumes(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		referee, caller := f.joinWithGrace(), f.join(nil)
		referee.submit(spec(`id: 1 serve {method: "m"}`))
		referee.lose()
		caller.submit(spec(`id: 1 call {method: "m"}`))
		time.Sleep(10 * time.Second)
		referee = referee.resume()
		referee.submit(specf(`forget: true reply {call: %d}`, referee.event().GetCall().GetCall()))
		caller.wantSuccess(1)
	})
}
