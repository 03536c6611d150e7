package frametide

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/connection"
	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var (
	// ErrCancelled matches a task that was cancelled, for any reason.
	ErrCancelled = errors.New("frametide: task cancelled")
	// ErrOverflow ends an iterator whose unread deliveries outgrew the bound of
	// [WithBacklog] and were discarded. The task itself is not affected.
	ErrOverflow = errors.New("frametide: unread deliveries outgrew the backlog and were discarded")
)

// A Reason says why a task did not succeed. Test for one with [errors.Is].
type Reason string //nolint:errname // an enumeration first, like syscall.Errno

// The reasons for which a task fails.
const (
	ErrInvalid    Reason = "INVALID"     // it is malformed
	ErrNotFound   Reason = "NOT_FOUND"   // what it names does not exist
	ErrDuplicate  Reason = "DUPLICATE"   // its key is in use
	ErrLimit      Reason = "LIMIT"       // it goes past one of the server's limits
	ErrDenied     Reason = "DENIED"      // the session may not do this
	ErrWrongState Reason = "WRONG_STATE" // such as a step in a real-time world
	ErrTimeout    Reason = "TIMEOUT"     // its timeout passed
	ErrRaised     Reason = "RAISED"      // by Fail, Reject or a Handler
	ErrStorage    Reason = "STORAGE"     // stored data could not be read or written
	ErrCondition  Reason = "CONDITION"   // a Check, or a Fill.Expect, did not hold

	ErrUnavailable Reason = "UNAVAILABLE" // nobody serves the method of a Call, or whoever did has stopped
)

// The reasons for which a task is cancelled.
const (
	ErrRequested     Reason = "REQUESTED"      // by its context, its Handle or a cancelling task
	ErrReplaced      Reason = "REPLACED"       // a newer task took its key, or moved its view
	ErrLostRace      Reason = "LOST_RACE"      // another task of its WhenAny ended first
	ErrSiblingFailed Reason = "SIBLING_FAILED" // another task of its WhenAll did not succeed
	ErrParentEnded   Reason = "PARENT_ENDED"   // the task above it was cancelled or timed out
	ErrOwnerLeft     Reason = "OWNER_LEFT"     // its session ended
	ErrWorldClosed   Reason = "WORLD_CLOSED"   // the world or the server is closing
)

func (r Reason) Error() string { return inWords(string(r)) }

// A TaskError says that a task failed or was cancelled. It matches its Reason,
// [ErrCancelled] if it was cancelled, and its context's error if that was why.
type TaskError struct {
	Name      string // from Task.Named
	Cancelled bool
	Reason    Reason
	Message   string // what was wrong and where, for a person
	Damaged   bool   // with ErrStorage: a stored record is damaged, so retrying cannot help

	ctxErr error
}

func (e *TaskError) Error() string {
	text := "frametide: task"
	if e.Name != "" {
		text += fmt.Sprintf(" %q", e.Name)
	}
	if e.Cancelled {
		text += " cancelled"
	} else {
		text += " failed"
	}
	text += " (" + e.Reason.Error() + ")"
	switch {
	case e.ctxErr != nil:
		text += ": " + e.ctxErr.Error()
	case e.Message != "":
		text += ": " + e.Message
	}
	return text
}

// Unwrap returns the errors that e matches.
func (e *TaskError) Unwrap() []error {
	errs := []error{e.Reason}
	if e.Cancelled {
		errs = append(errs, ErrCancelled)
	}
	if e.ctxErr != nil {
		errs = append(errs, e.ctxErr)
	}
	return errs
}

// An EndReason says why a session ended or was refused. Test for one with
// [errors.Is]. A newer server may give others than those named here.
type EndReason string //nolint:errname // an enumeration first, like syscall.Errno

// The reasons for which a session ends.
const (
	ErrClosed          EndReason = "CLOSED"        // by Session.Close
	ErrDisconnected    EndReason = "DISCONNECTED"  // the connection failed, or ended with no reason given
	ErrUnknownWorld    EndReason = "UNKNOWN_WORLD" // there is no such world
	ErrOtherConfig     EndReason = "OTHER_CONFIG"  // the world to create exists with another config
	ErrSlowReader      EndReason = "SLOW_READER"   // the client did not keep up with its events
	ErrKicked          EndReason = "KICKED"        // by Admin.DisconnectOwner
	ErrSessionReplaced EndReason = "REPLACED"      // another connection has taken the session's place
	ErrResumeFailed    EndReason = "RESUME_FAILED" // the session ended while its connection was lost
	ErrWorldFull       EndReason = "WORLD_FULL"    // the world has as many players as its rules allow
	ErrWorldDeleted    EndReason = "WORLD_DELETED" // by Admin.DeleteWorld
	ErrShutdown        EndReason = "SHUTDOWN"      // the server is shutting down
	ErrWorldFailed     EndReason = "WORLD_FAILED"  // the world met an internal error
	ErrInternal        EndReason = "INTERNAL"      // the session or call met one
	ErrBadRequest      EndReason = "BAD_REQUEST"   // a request was malformed, such as in its WorldConfig
	ErrSessionLimit    EndReason = "LIMIT"         // the session goes past one of the server's limits

	ErrIssuerUnavailable EndReason = "ISSUER_UNAVAILABLE" // the key of a signed token cannot be fetched at the moment

	ErrUnauthenticated EndReason = "UNAUTHENTICATED" // the token is missing or unknown
	ErrTokenRevoked    EndReason = "TOKEN_REVOKED"   // the token was removed, or lost its role
	ErrSessionDenied   EndReason = "DENIED"          // it needs an admin's token
	ErrRateLimited     EndReason = "RATE_LIMITED"    // too many new sessions or wrong tokens came from this address
	ErrWorldElsewhere  EndReason = "WORLD_ELSEWHERE" // another server runs the world
	ErrCluster         EndReason = "CLUSTER"         // the server lost touch with its cluster; try again
	ErrWorldExists     EndReason = "WORLD_EXISTS"    // from Admin.CreateWorld
	ErrUnknownOwner    EndReason = "UNKNOWN_OWNER"   // from Admin.DisconnectOwner
	ErrWorldState      EndReason = "WRONG_STATE"     // such as a persistent world on a server that saves nothing
	ErrWorldStorage    EndReason = "STORAGE"         // the world could not be saved, opened or erased
)

func (r EndReason) Error() string { return inWords(string(r)) }

// A SessionError says that a session ended or was refused. It matches its
// Reason.
type SessionError struct {
	Reason   EndReason
	Code     codes.Code // of the gRPC status
	Message  string
	Metadata map[string]string // of the status's ErrorInfo
}

func (e *SessionError) Error() string {
	text := "frametide: no session (" + e.Reason.Error() + ")"
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Unwrap returns e.Reason.
func (e *SessionError) Unwrap() error { return e.Reason }

// sessionError interprets the error that ended a stream.
func sessionError(err error) *SessionError {
	if errors.Is(err, io.EOF) {
		return &SessionError{Reason: ErrDisconnected, Message: "the server ended the stream"}
	}
	if ranOut, ok := errors.AsType[*connection.GraceError](err); ok {
		return &SessionError{Reason: ErrResumeFailed, Code: codes.FailedPrecondition, Message: ranOut.Error()}
	}
	st := status.Convert(err)
	reason, ok := endReason(st)
	if !ok {
		reason = ErrDisconnected
	}
	return &SessionError{Reason: reason, Code: st.Code(), Message: st.Message(), Metadata: errorinfo.Of(st.Err()).GetMetadata()}
}

const portHint = "; gRPC uses HOST:PORT with the server's --listen port, 7700 by default, and not its --http port"

// answeredInHTTP reports whether gRPC's message says that a web server answered.
func answeredInHTTP(message string) bool {
	return strings.Contains(message, "HTTP/1.1 header") || strings.Contains(message, "unexpected HTTP status code")
}

// withAddressHint explains a failure to join at the address of a server's HTTP port.
func withAddressHint(err error, target string) error {
	scheme, _, _ := strings.Cut(target, "://")
	isWebURL := slices.Contains([]string{"ws", "wss", "http", "https"}, scheme)
	if refusal, ok := errors.AsType[*SessionError](err); ok && refusal.Reason == ErrDisconnected && (isWebURL || answeredInHTTP(refusal.Message)) {
		refusal.Message += portHint
	}
	return err
}

func endReason(st *status.Status) (EndReason, bool) {
	info := errorinfo.Of(st.Err())
	return EndReason(info.GetReason()), info != nil
}

// taskError returns nil if the task succeeded.
func taskError(c *pb.Completion, ctxErr error) error {
	if c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED {
		return nil
	}
	err := &TaskError{
		Name:      c.GetName(),
		Cancelled: c.GetOutcome() == pb.Outcome_OUTCOME_CANCELLED,
		Reason:    Reason(enumName(c.GetReason(), "REASON_")),
		Message:   c.GetMessage(),
		Damaged:   c.GetDamaged(),
	}
	if err.Reason == ErrRequested {
		err.ctxErr = ctxErr
	}
	return err
}

func enumName(value fmt.Stringer, prefix string) string {
	return strings.TrimPrefix(value.String(), prefix)
}

func inWords(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", " "))
}
