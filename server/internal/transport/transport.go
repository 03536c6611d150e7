// Package transport has what gRPC and WebSocket connections have in common: how a dead peer is noticed,
// and how the end of a call is logged.
package transport

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/liveness"
	"github.com/frametide/frametide/server/internal/ending"
)

// A silent peer is pinged after PingAfter and dropped PingTimeout later. Together they cancel a dead
// client's tasks within 15 s, and let a live one outlast 8 s of packet loss.
const (
	PingAfter   = 5 * time.Second
	PingTimeout = liveness.Patience - PingAfter
)

// How a connection is lost.
const (
	// Closed is an orderly close by the client, or by its system when its process ends.
	Closed = "closed"
	// Reset is an abort by the client's system, or by something on the way.
	Reset = "reset"
	// TimedOut is a peer that stopped answering.
	TimedOut = "timeout"
)

// Loss remembers how a connection was lost. The first cause stands. Its zero value is a live connection.
type Loss struct{ how atomic.Pointer[string] }

// Set notes one of Closed, Reset and TimedOut.
func (l *Loss) Set(how string) { l.how.CompareAndSwap(nil, &how) }

// Note takes the error of a read or a write, which may be nil.
func (l *Loss) Note(err error) {
	switch {
	case err == nil, errors.Is(err, net.ErrClosed), errors.Is(err, os.ErrDeadlineExceeded): // These are our own doing.
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		l.Set(Closed)
	case errors.Is(err, syscall.ETIMEDOUT), errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		l.Set(TimedOut)
	default:
		l.Set(Reset)
	}
}

// HowEnded is the word for the end of a session, in the log: "finished", the reason with which the
// server ended it, how its connection was lost, or else "cancelled" or "deadline" by the client.
func (l *Loss) HowEnded(final error) string {
	switch how := l.how.Load(); {
	case final == nil:
		return "finished"
	case ending.IsAny(final):
		return ending.ReasonOf(final)
	case errors.Is(final, ending.ErrSilent):
		return TimedOut
	case how != nil:
		return *how
	case status.Code(final) == codes.DeadlineExceeded:
		return "deadline"
	default:
		return "cancelled"
	}
}

// LogLevel keeps errors for the server's own faults: most codes are a task's outcome.
func LogLevel(code codes.Code) slog.Level {
	switch code {
	case codes.Internal, codes.Unknown, codes.DataLoss:
		return slog.LevelError
	case codes.ResourceExhausted:
		return slog.LevelWarn
	default:
		return slog.LevelInfo
	}
}
