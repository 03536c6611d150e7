// Package handshake tells why a gRPC connection could not be made. gRPC reduces such a failure to text,
// so the package watches the handshake, where errors still have their types.
package handshake

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
)

// An Outcome is how a handshake went.
type Outcome int32

// The outcomes.
const (
	Unknown   Outcome = iota // nothing accepted a connection, or the handshake failed in another way
	Untrusted                // the server's certificate failed verification
	NotTLS                   // the server answered TLS in plain text
	NotGRPC                  // the server speaks another protocol than HTTP/2
	HungUp                   // the server accepted the connection, and then refused it or sent nothing
	Succeeded                // the server began HTTP/2
)

// An Observer remembers the outcome of the latest handshake. Its zero value is ready, and safe for concurrent use.
type Observer struct{ latest atomic.Int32 }

// Latest returns the outcome of the latest handshake.
func (o *Observer) Latest() Outcome { return Outcome(o.latest.Load()) }

func (o *Observer) record(outcome Outcome) { o.latest.Store(int32(outcome)) }

// Wrap returns credentials that behave as the given ones do, and report to the observer.
func (o *Observer) Wrap(inner credentials.TransportCredentials) credentials.TransportCredentials {
	return observedCredentials{inner, o}
}

type observedCredentials struct {
	credentials.TransportCredentials
	observer *Observer
}

func (c observedCredentials) Clone() credentials.TransportCredentials {
	return c.observer.Wrap(c.TransportCredentials.Clone())
}

func (c observedCredentials) ClientHandshake(ctx context.Context, authority string, raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := c.TransportCredentials.ClientHandshake(ctx, authority, raw)
	if err != nil {
		c.observer.record(outcomeOfError(err))
		return nil, nil, err
	}
	// This stands until the server sends something. TLS 1.3 refuses a client's certificate only after the handshake.
	c.observer.record(HungUp)
	return &observedConn{Conn: conn, observer: c.observer}, info, nil
}

// errNoApplicationProtocol is the alert of a server that does not offer HTTP/2.
const errNoApplicationProtocol tls.AlertError = 120

func outcomeOfError(err error) Outcome {
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return Untrusted
	case errors.As(err, new(tls.RecordHeaderError)):
		return NotTLS
	// The type of a received alert is private, but it prints as the AlertError of its number does.
	case isNetwork && network.Err.Error() == errNoApplicationProtocol.Error():
		return NotGRPC
	case isNetwork, errors.Is(err, io.EOF):
		return HungUp
	}
	return Unknown
}

// observedConn reports what protocol the server's first byte belongs to.
type observedConn struct {
	net.Conn
	observer *Observer
	answered bool // only gRPC's one reader touches it
}

func (c *observedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.answered {
		c.answered = true
		c.observer.record(outcomeOfFirstByte(p[0]))
	}
	return n, err
}

func outcomeOfFirstByte(first byte) Outcome {
	const (
		settingsFrame = 0  // the high byte of the length of HTTP/2's first frame
		tlsAlert      = 21 // the record type with which some TLS servers refuse plain text
	)
	switch first {
	case settingsFrame:
		return Succeeded
	case tlsAlert:
		return HungUp
	}
	return NotGRPC
}
