package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestAPongHasTheTimeOfAWorldThatSleeps(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{Create: &pb.WorldConfig{FrameRate: 50}})
		time.Sleep(10*time.Second + 127*time.Millisecond)
		if pong := p.pong(7); pong.GetNow().GetFrame() != 506 || pong.GetFrameAge().AsDuration() != 7*time.Millisecond {
			f.Errorf("the pong is {%v}", pong)
		}
	})
}

func TestAPingInTheFirstRequestIsAnsweredAfterTheWelcome(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.open(f.conn)
		f.must(p.stream.Send(&pb.SessionRequest{Ping: 1, Tasks: []*pb.TaskSpec{holdSpec(1)}}))
		f.must(p.receive())
		pong, err := p.stream.Recv()
		if p.last.GetWelcome() == nil || pong.GetPong() != 1 || pong.GetRequests() != 1 {
			f.Errorf("got {%v}, and then {%v} and %v", p.last, pong, err)
		}
	})
}

// heldUp returns a session whose step waits 30 s for a slow reader.
func (f *fixture) heldUp() *peer {
	f.join(manualWorld("w")).flood()
	synctest.Wait() // The flood must have started before the step does.
	p := f.join(manualWorld("w"))
	p.submit(spec(`id: 1 step {frames: 100}`))
	synctest.Wait()
	return p
}

func TestAPingDoesNotWaitForAStepOrTheRequestsBehindIt(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		p, began := f.heldUp(), time.Now()
		for id := range uint64(10) {
			p.submit(specf(`id: %d done {}`, id+2))
		}
		if pong := p.pong(1); pong.GetRequests() != 11 || pong.GetNow().GetFrame() == 0 || time.Since(began) > 50*time.Millisecond {
			f.Errorf("after %v the pong is {%v}", time.Since(began), pong)
		}
		for id := range uint64(11) {
			p.wantSuccess(id + 1)
		}
	})
}

func TestAClientThatIsNotBeingReadHearsThatTheServerLives(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		p := f.heldUp()
		p.pong(1)
		for range 12 {
			p.submit(setBig(2))
		}
		for range 3 {
			began := time.Now()
			response, err := p.stream.Recv()
			if err != nil || proto.Size(response) > 0 || time.Since(began) > 3*time.Second {
				f.Fatalf("after %v came {%v} and %v", time.Since(began), response, err)
			}
		}
	})
}

func TestOfAFloodOfPingsFewAreAnsweredAndTheLastIs(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		const pings = 1000
		p := f.join(nil)
		for ping := range uint64(pings) {
			f.must(p.stream.Send(&pb.SessionRequest{Ping: ping + 1}))
		}
		for pongs, last := 1, uint64(0); last != pings; pongs++ {
			response, err := p.stream.Recv()
			if last = response.GetPong(); err != nil || pongs > 2 {
				f.Fatalf("pong %d is {%v}, with %v", pongs, response, err)
			}
		}
	})
}

func TestHeartbeats(t *testing.T) {
	const interval = 2 * time.Second
	var log sharedText
	withServer(t, server.Config{Heartbeat: interval, Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(f *fixture) {
		unaware, closed := f.join(nil), f.join(&pb.Hello{Heartbeats: true})
		closed.submit(spec(`id: 1 promise {}`))
		f.must(closed.stream.CloseSend())
		socket, _ := f.joinSocket(&pb.Hello{Heartbeats: true}, protoSocket)
		if unaware.welcome.GetHeartbeat() != nil || socket.welcome.GetHeartbeat() != nil {
			f.Error("a Welcome asks for heartbeats that are not wanted")
		}
		socket.lose()

		p := f.join(withGrace(&pb.Hello{Heartbeats: true, ClientName: "frozen"}, time.Minute))
		for range 10 {
			began := time.Now()
			response, err := p.stream.Recv()
			if err != nil || proto.Size(response) > 0 || time.Since(began) > p.welcome.GetHeartbeat().AsDuration() {
				f.Fatalf("after %v came {%v} and %v", time.Since(began), response, err)
			}
			p.submit()
		}
		var err error
		frozen := time.Now()
		for err == nil {
			_, err = p.stream.Recv()
		}
		if took := time.Since(frozen); status.Code(err) != codes.Unavailable || took < 3*interval || took > 4*interval {
			f.Errorf("after %v it ended with %v", took, err)
		}
		f.wantCounts("", 3, 1, 0)
		p.resume()
	})
	if want := "client=frozen grace=1m0s ended=timeout"; !strings.Contains(log.text.String(), want) {
		t.Errorf("no %q in the log:\n%s", want, &log.text)
	}
	if _, err := server.New(server.Config{Heartbeat: time.Millisecond}); !strings.Contains(fmt.Sprint(err), "--heartbeat") {
		t.Errorf("too short an interval gave %v", err)
	}
}

// Godot reads all that has arrived at once, and drops the messages if a close is among them.
func TestAWebSocketsCloseWaitsUntilItsEndHasBeenRead(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p, s := f.joinSocket(nil, protoSocket)
		f.must(p.stream.CloseSend())
		time.Sleep(time.Second)
		arrived := make([]byte, 1024)
		n, err := s.link.Read(arrived)
		f.must(err)
		const binary, ping = 0x82, 0x89
		var kinds []byte
		for frames := arrived[:n]; len(frames) > 0; frames = frames[2+frames[1]:] {
			kinds = append(kinds, frames[0])
		}
		if string(kinds) != string([]byte{binary, ping}) {
			f.Errorf("the frames that arrived are of the kinds %x", kinds)
		}
		// A client that answers no ping gets the close all the same.
		ctx, cancel := context.WithTimeout(f.Context(), 2*time.Second)
		defer cancel()
		if _, _, err := s.conn.Read(ctx); websocket.CloseStatus(err) != websocket.StatusNormalClosure {
			f.Errorf("then came %v", err)
		}
	})
}
