// Package liveness lets a TCP connection ride out 8 s of packet loss, while a dead peer is still noticed
// within 15 s. TCP doubles its wait before each retransmission, so after such a loss it may deliver
// only at 13.5 s. Servers and clients both use it.
package liveness

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

// Patience is the longest that anything waits for a silent peer.
const Patience = 14500 * time.Millisecond

// longestRetransmission is the lowest cap that Linux takes.
const longestRetransmission = time.Second

// Fixed windows turn off grpc-go's bandwidth estimate, which pings the server after nearly every response.
// These carry 40 MiB a second on a stream whose round trip is 100 ms.
const streamWindowBytes, connectionWindowBytes = 4 << 20, 16 << 20

// DialOptions says when a gRPC client of a target pings: only as its keepalive.
func DialOptions(target string) []grpc.DialOption {
	options := []grpc.DialOption{
		// 10 s is the least that grpc-go allows.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithStaticStreamWindowSize(streamWindowBytes), grpc.WithStaticConnWindowSize(connectionWindowBytes),
	}
	if isDirect(target) {
		options = append(options, grpc.WithContextDialer(dial))
	}
	return options
}

// isDirect reports whether a target is a HOST:PORT with no proxy before it. Any other needs grpc-go's own dialer.
func isDirect(target string) bool {
	address, err := url.Parse("https://" + target)
	if err != nil || address.Host != target || address.Port() == "" || address.Hostname() == "unix" || address.Hostname() == "unix-abstract" {
		return false
	}
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: address})
	return proxy == nil && err == nil
}

// hidden keeps grpc-go from seeing a *net.TCPConn, whose TCP_USER_TIMEOUT it would set to the 5 s of a ping.
type hidden struct{ *net.TCPConn }

func dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	RetransmitOften(conn)
	LimitUnacknowledged(conn, Patience)
	return hidden{conn.(*net.TCPConn)}, nil
}
