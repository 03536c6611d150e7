package server_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/keepalive"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// link is a network path that can stop forwarding, in both directions, without closing.
type link struct {
	net.Conn
	// gate holds a token while the link forwards.
	gate chan struct{}
}

func (l *link) stall()  { <-l.gate }
func (l *link) resume() { l.gate <- struct{}{} }

func (l *link) Read(b []byte) (int, error) {
	n, err := l.Conn.Read(b)
	l.gate <- <-l.gate
	return n, err
}

func (l *link) Write(b []byte) (int, error) {
	l.gate <- <-l.gate
	return l.Conn.Write(b)
}

func (f *fixture) dialOverLink() (*grpc.ClientConn, *link) {
	l := &link{gate: make(chan struct{}, 1)}
	l.resume()
	return f.dial(grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		conn, err := f.grpc.DialContext(ctx)
		l.Conn = conn
		return l, err
	})), l
}

// eachPhase runs a test from several places in the server's cycle of pings.
func eachPhase(t *testing.T, test func(*peer, *link)) {
	for _, phase := range []time.Duration{0, time.Second, 4999 * time.Millisecond, 5001 * time.Millisecond, 9 * time.Second} {
		t.Run(fmt.Sprint("after ", phase), func(t *testing.T) {
			withServer(t, server.Config{}, func(f *fixture) {
				conn, l := f.dialOverLink()
				p := f.joinOver(conn, nil)
				p.submit(holdSpec(10), delaySpec(11, time.Minute))
				f.wantCounts("", 1, 2, 1)
				time.Sleep(phase)
				test(p, l)
			})
		})
	}
}

func TestASilentlyDeadPeerLosesItsTasksWithin15Seconds(t *testing.T) {
	eachPhase(t, func(p *peer, l *link) {
		l.stall()
		defer l.resume()
		time.Sleep(15 * time.Second)
		p.wantCounts("", 0, 0, 0)
	})
}

func TestAStallOf3SecondsCostsNothing(t *testing.T) {
	eachPhase(t, func(p *peer, l *link) {
		l.stall()
		time.Sleep(3 * time.Second)
		l.resume()
		p.wantSuccess(11)
		p.wantCounts("", 1, 1, 1)
	})
}

// The server's writes block here, and its ping waits behind them.
func TestAPeerThatDiesInAFloodLosesItsTasksWithin15Seconds(t *testing.T) {
	eachPhase(t, func(p *peer, l *link) {
		other := p.join(nil)
		other.submit(spec(`id: 1 wait_until {variable: "here" negate: true}`))
		p.flood()
		p.wantSuccess(2)
		l.stall()
		defer l.resume()
		start := time.Now()
		if other.wantSuccess(1); time.Since(start) > 15*time.Second {
			p.Errorf("another owner saw its hold go after %v", time.Since(start))
		}
		p.wantCounts("", 1, 0, 2)
	})
}

func TestADeadPeerHoldsUpAManualWorldFor15SecondsAtMost(t *testing.T) {
	withServer(t, smallOutbox, func(f *fixture) {
		conn, l := f.dialOverLink()
		stepper, dead := f.join(manualWorld("w")), f.joinOver(conn, manualWorld("w"))
		dead.flood()
		f.wantCounts("w", 2, 3, 1)
		l.stall()
		defer l.resume()
		start := time.Now()
		stepper.submit(spec(`id: 1 step {frames: 1000}`))
		if stepper.wantSuccess(1); time.Since(start) == 0 || time.Since(start) > 15*time.Second {
			f.Errorf("the step took %v", time.Since(start))
		}
		f.wantCounts("w", 1, 0, 2)
	})
}

func TestAStallOf3SecondsLosesNothingInEitherDirection(t *testing.T) {
	eachPhase(t, func(p *peer, l *link) {
		p.flood()
		p.wantCounts("", 1, 5, 2)
		l.stall()
		p.submit(spec(`id: 6 delay {seconds: 1}`))
		time.Sleep(3 * time.Second)
		l.resume()
		p.wantWholeFlood()
		p.wantSuccess(6)
		p.wantCounts("", 1, 2, 3)
	})
}

func TestAClientThatPingsEvery10SecondsStays(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		conn := f.dial(grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, PermitWithoutStream: true}))
		p := f.joinOver(conn, nil)
		p.submit(delaySpec(1, 5*time.Minute))
		f.must(p.stream.CloseSend())
		p.wantSuccess(1)
		f.must(p.finish())

		quiet, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
		defer cancel()
		if conn.WaitForStateChange(quiet, connectivity.Ready) {
			f.Errorf("without a stream the connection became %v", conn.GetState())
		}
	})
}

// A gRPC client puts off its pings whenever it hears the server's, so this one writes its
// own HTTP/2 frames.
func TestPingsWithoutAStreamAreNotPunished(t *testing.T) {
	const (
		preface  = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
		settings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
		ping     = "\x00\x00\x08\x06\x00\x00\x00\x00\x00" + "12345678"
	)
	withServer(t, server.Config{}, func(f *fixture) {
		conn, err := f.grpc.Dial()
		f.must(err)
		defer conn.Close()
		_, err = io.WriteString(conn, preface+settings)
		for i := 0; i < 10 && err == nil; i++ {
			time.Sleep(10 * time.Second)
			_, err = io.WriteString(conn, ping)
		}
		f.must(err)
	})
}

func TestAConnectionThatNeverSpeaksIsClosed(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		start := time.Now()
		conn, err := f.grpc.Dial()
		f.must(err)
		defer conn.Close()
		_, err = io.Copy(io.Discard, conn)
		if waited := time.Since(start); err != nil || waited > 15*time.Second {
			f.Errorf("it ended after %v with %v", waited, err)
		}
	})
}

func TestTheLogSaysThatASilentPeerTimedOut(t *testing.T) {
	var log sharedText
	withServer(t, server.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(f *fixture) {
		conn, l := f.dialOverLink()
		f.joinOver(conn, &pb.Hello{ClientName: "call"})
		p, socket := f.joinSocket(&pb.Hello{ClientName: "socket"}, protoSocket)
		l.stall()
		socket.link.stall()
		time.Sleep(15 * time.Second)
		l.resume()
		socket.link.resume()
		p.disconnect()
	})
	for _, want := range []string{"owner=1 client=call ended=timeout", "owner=2 client=socket ended=timeout"} {
		if !strings.Contains(log.text.String(), want) {
			t.Errorf("no %q in the log:\n%s", want, &log.text)
		}
	}
}
