// Package ending lists the ways in which the server ends a session or refuses a call. Each
// has a reason of its own, which travels in a google.rpc.ErrorInfo. docs/api.md has the table.
package ending

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/errorinfo"
)

// Ending is a status code and a reason.
type Ending struct {
	code   codes.Code
	reason string
}

// reasons has the reason of each ending.
var reasons []string

func define(code codes.Code, reason string) Ending {
	reasons = append(reasons, reason)
	return Ending{code, reason}
}

// PlainReasons are what ReasonOf gives for the usual statuses that are no ending.
var PlainReasons = []string{"OK", "CANCELED", "DEADLINEEXCEEDED", "UNAVAILABLE", "RESOURCEEXHAUSTED", "UNKNOWN"}

// Reasons lists every ending's reason.
func Reasons() []string { return slices.Clone(reasons) }

// The endings.
var (
	BadRequest      = define(codes.InvalidArgument, "BAD_REQUEST")
	Unauthenticated = define(codes.Unauthenticated, "UNAUTHENTICATED")
	TokenRevoked    = define(codes.Unauthenticated, "TOKEN_REVOKED")
	Denied          = define(codes.PermissionDenied, "DENIED")
	UnknownWorld    = define(codes.NotFound, "UNKNOWN_WORLD")
	UnknownOwner    = define(codes.NotFound, "UNKNOWN_OWNER")
	WorldExists     = define(codes.AlreadyExists, "WORLD_EXISTS")
	OtherConfig     = define(codes.FailedPrecondition, "OTHER_CONFIG")
	WrongState      = define(codes.FailedPrecondition, "WRONG_STATE")
	OverLimit       = define(codes.ResourceExhausted, "LIMIT")
	RateLimited     = define(codes.ResourceExhausted, "RATE_LIMITED")
	SlowReader      = define(codes.ResourceExhausted, "SLOW_READER")
	Kicked          = define(codes.Aborted, "KICKED")
	Replaced        = define(codes.Aborted, "REPLACED")
	ResumeFailed    = define(codes.FailedPrecondition, "RESUME_FAILED")
	WorldFull       = define(codes.ResourceExhausted, "WORLD_FULL")
	WorldDeleted    = define(codes.Unavailable, "WORLD_DELETED")
	Shutdown        = define(codes.Unavailable, "SHUTDOWN")
	StorageFailed   = define(codes.Unavailable, "STORAGE")
	StorageDamaged  = define(codes.DataLoss, "STORAGE")
	WorldFailed     = define(codes.Internal, "WORLD_FAILED")
	Internal        = define(codes.Internal, "INTERNAL")

	// IssuerUnavailable says that a signed token cannot be checked, since its key cannot be fetched.
	IssuerUnavailable = define(codes.Unavailable, "ISSUER_UNAVAILABLE")
)

// Errorf returns the ending as a status error.
func (e Ending) Errorf(format string, args ...any) error {
	s := status.New(e.code, fmt.Sprintf(format, args...))
	if detailed, err := s.WithDetails(&errdetails.ErrorInfo{Domain: errorinfo.Domain, Reason: e.reason}); err == nil {
		s = detailed
	}
	return s.Err()
}

// OfContext is the status of a call whose context has ended: its cause, if that is an ending.
func OfContext(ctx context.Context) error {
	if cause := context.Cause(ctx); IsAny(cause) {
		return cause
	}
	return status.FromContextError(ctx.Err()).Err()
}

// ShuttingDown is the ending of whatever a shutdown cuts short.
func ShuttingDown() error { return Shutdown.Errorf("the server is shutting down") }

// IsAny reports whether err is one of the endings, and not a transport's own error.
func IsAny(err error) bool { return errorinfo.Of(err) != nil }

// ReasonOf returns the reason of an ending, or else the name of the error's code in capitals.
func ReasonOf(err error) string {
	if info := errorinfo.Of(err); info != nil {
		return info.GetReason()
	}
	return strings.ToUpper(status.Code(err).String())
}

// MessageOf returns an error's message without its code.
func MessageOf(err error) string { return status.Convert(err).Message() }
