package ending

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ErrSilent ends a stream whose heartbeats have stopped. It is no ending, since only the connection is lost.
var ErrSilent = status.Error(codes.Unavailable, "the client sent nothing for three heartbeat intervals")

// GraceOver is the status of a session that was not resumed in time. It counts as a disconnect.
func GraceOver(grace time.Duration) error {
	return status.Errorf(codes.Canceled, "its grace of %v ran out", grace)
}

// IsLoss reports whether a stream's status is its transport's, and not the server's verdict on the session.
func IsLoss(final error) bool {
	// grpc-go refuses a huge request itself. After a resume it would only come again.
	return final != nil && !IsAny(final) && status.Code(final) != codes.ResourceExhausted
}
