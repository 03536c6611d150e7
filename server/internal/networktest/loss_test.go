//go:build linux

package networktest_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

func (h *host) connect(name string) *ft.Session {
	s, err := ft.Connect(h.Context(), h.grpc, ft.WithClientName(name))
	must(h.T, err)
	h.Cleanup(func() { _ = s.Close() }) // The test has said whether it should have lasted.
	return s
}

// idleSocket joins, and then only answers pings.
func (h *host) idleSocket() {
	conn, _, err := websocket.Dial(h.Context(), "ws://"+h.http+"/v1/session", //nolint:bodyclose // Dial closes it.
		&websocket.DialOptions{Subprotocols: []string{"frametide.v1.proto"}})
	must(h.T, err)
	must(h.T, conn.Write(h.Context(), websocket.MessageBinary, nil))
	go func() {
		for err := error(nil); err == nil; {
			_, _, err = conn.Read(h.Context())
		}
	}()
}

// outage is just under the promised 8 s, since iptables takes a moment too.
const outage = 7800 * time.Millisecond

// wantAllStay loses every packet for a while, and waits until any timeout has had its time.
func (h *host) wantAllStay(owners uint32) {
	restore := h.dropPackets()
	time.Sleep(outage)
	restore()
	time.Sleep(15*time.Second - outage)
	if report := h.report(); report.GetOwnerCount() != owners {
		h.Errorf("of %d owners, these are left: %v", owners, report.GetOwners())
	}
}

func TestAClientThatSendsOutlastsPacketLoss(t *testing.T) {
	h := startHost(t, server.Config{})
	s := h.connect("sender")
	var sending sync.WaitGroup
	stop := make(chan struct{})
	sending.Go(func() {
		for want := 1.0; ; want++ {
			result, err := s.Run(t.Context(), ft.Add("sum", 1))
			if err != nil || result.Value.Number() != want {
				t.Errorf("add %v gave %v and %v", want, result.Value, err)
				return
			}
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	defer sending.Wait()
	defer close(stop)
	h.wantAllStay(1)
}

// The worst moment is just before the server's ping, when the peers have been silent the longest.
func TestIdleClientsOutlastPacketLoss(t *testing.T) {
	h := startHost(t, server.Config{})
	if _, err := os.Stat("/proc/sys/net/ipv4/tcp_rto_max_ms"); err != nil {
		t.Skip("before Linux 6.15 an idle client is promised only 6 s")
	}
	s := h.connect("idle")
	h.idleSocket()
	time.Sleep(4500 * time.Millisecond)
	h.wantAllStay(2)
	must(t, s.Sync(t.Context()))
}

func TestBothEndsNoticeANetworkThatStaysDead(t *testing.T) {
	h := startHost(t, server.Config{})
	s := h.connect("lost")
	h.idleSocket()
	h.until(time.Minute, "both have joined", func() bool { return h.report().GetOwnerCount() == 2 })
	h.dropPackets()
	// The promise is 15 s, which tests on a fake clock hold to exactly.
	h.until(18*time.Second, "both ends have given up", func() bool { return h.report().GetOwnerCount() == 0 && s.Err() != nil })
}
