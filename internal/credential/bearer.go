package credential

import (
	"context"
	"net"
	"net/netip"
	"strings"
)

// Bearer sends a token with each gRPC call.
type Bearer struct {
	Token string
	// NeedsTLS makes gRPC refuse a connection in plain text.
	NeedsTLS bool
}

// GetRequestMetadata implements credentials.PerRPCCredentials.
func (b Bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + b.Token}, nil
}

// RequireTransportSecurity implements credentials.PerRPCCredentials.
func (b Bearer) RequireTransportSecurity() bool { return b.NeedsTLS }

// A PlaintextError says that the Go client would not send a token to a gRPC target without TLS.
type PlaintextError struct {
	Target string
	Err    error
}

func (e *PlaintextError) Error() string { return e.Err.Error() }

func (e *PlaintextError) Unwrap() error { return e.Err }

// IsLocal reports whether a gRPC target is certainly on this machine.
func IsLocal(target string) bool {
	if strings.HasPrefix(target, "unix:") || strings.HasPrefix(target, "unix-abstract:") {
		return true
	}
	host, _, err := net.SplitHostPort(strings.TrimPrefix(strings.TrimPrefix(target, "dns:///"), "passthrough:///"))
	return err == nil && (host == "" || IsLoopback(host))
}

// IsLoopback reports whether a host is localhost or a loopback address. It looks up nothing,
// since what a name resolves to can change.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}
