package cutproxy_test

import (
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/test/bufconn"

	"github.com/frametide/frametide/internal/cutproxy"
)

// withEcho runs a test against a proxy to a server that sends back what it gets.
func withEcho(t *testing.T, faults cutproxy.Faults, test func(proxy *cutproxy.Proxy, dial func() net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		front := bufconn.Listen(1 << 16)
		proxy := cutproxy.Serve(front, func() (net.Conn, error) {
			near, far := net.Pipe()
			go func() { _, _ = io.Copy(far, far) }() // It ends with the link.
			return near, nil
		}, faults)
		defer proxy.Close()
		test(proxy, func() net.Conn {
			conn, err := front.Dial()
			if err != nil {
				t.Fatal(err)
			}
			return conn
		})
	})
}

// echoed sends bytes, and returns how many came back within a second, and whether the connection then closed.
func echoed(conn net.Conn, count int) (back int, closed bool) {
	_, _ = conn.Write(make([]byte, count)) // A cut shows in the read.
	_ = conn.SetReadDeadline(time.Now().Add(time.Second))
	data, err := io.ReadAll(conn)
	return len(data), err == nil
}

func TestASeedDecidesTheCuts(t *testing.T) {
	cuts := func(seed uint64) (at []int) {
		withEcho(t, cutproxy.Faults{Seed: seed, MinBytes: 100, MaxBytes: 900, OnlyDown: true}, func(_ *cutproxy.Proxy, dial func() net.Conn) {
			for range 5 {
				back, closed := echoed(dial(), 1000)
				if back < 100 || back > 900 || !closed {
					t.Errorf("%d bytes came back, and closed is %v", back, closed)
				}
				at = append(at, back)
			}
		})
		return at
	}
	if first := cuts(1); !slices.Equal(first, cuts(1)) || slices.Equal(first, cuts(2)) {
		t.Errorf("seed 1 cuts at %v and then %v, and seed 2 at %v", first, cuts(1), cuts(2))
	}
}

func TestASilentCutClosesNothing(t *testing.T) {
	withEcho(t, cutproxy.Faults{MinBytes: 10, MaxBytes: 10, OnlyDown: true, Silent: 1}, func(_ *cutproxy.Proxy, dial func() net.Conn) {
		if back, closed := echoed(dial(), 100); back != 10 || closed {
			t.Errorf("%d bytes came back, and closed is %v", back, closed)
		}
	})
}

func TestLatencyIsAddedEachWay(t *testing.T) {
	withEcho(t, cutproxy.Faults{Latency: 50 * time.Millisecond}, func(_ *cutproxy.Proxy, dial func() net.Conn) {
		conn, began := dial(), time.Now()
		_, _ = conn.Write([]byte{1}) // A failure shows in the read.
		if _, err := conn.Read(make([]byte, 1)); err != nil || time.Since(began) != 100*time.Millisecond {
			t.Errorf("the echo took %v, with %v", time.Since(began), err)
		}
	})
}
