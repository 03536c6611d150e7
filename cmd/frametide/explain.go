package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/handshake"
	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Advice depends on an error's type, code and reason, and never on its message, which a server or gRPC may reword.

// advise is explain for a call of the contract. Where the server's message would suggest a field or an RPC,
// it suggests a flag or a command.
func (c *connection) advise(ctx context.Context, request any, err error) error {
	if err == nil || errors.Is(err, errEnough) || errors.As(err, new(unsuccessfulError)) {
		return err
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	world := "default"
	if named, ok := request.(interface{ GetWorld() string }); ok {
		world = cmp.Or(named.GetWorld(), world)
	}
	// The world that a creation cannot find is its source.
	creation, _ := request.(*pb.CreateWorldRequest)
	world = cmp.Or(creation.GetFrom(), world)
	hello, _ := request.(*pb.Hello)
	deletion, _ := request.(*pb.DeleteWorldRequest)
	text := display.Message(c.explain(err))
	switch reason := frametide.EndReason(errorinfo.Of(err).GetReason()); {
	case reason == frametide.ErrUnknownWorld:
		return fmt.Errorf("there is no world named %.64q; see 'frametide worlds list', or make it with 'frametide worlds create'", world)
	case reason == frametide.ErrWorldExists && world == "default" && creation.GetFrom() == "":
		return fmt.Errorf("%s; to replace it, run 'frametide worlds delete --erase default', and create it before any client uses it", text)
	case reason == frametide.ErrSessionDenied && hello != nil:
		return fmt.Errorf("%s; %s", display.Message(status.Convert(err).Message()), adviseDenied(hello))
	case reason == frametide.ErrWorldExists:
		return fmt.Errorf("%s; choose another name, or remove it with 'frametide worlds delete'", text)
	case reason == frametide.ErrWorldState && deletion != nil && !deletion.GetErase():
		return fmt.Errorf("world %q is persistent; give --erase to delete it and its saved chunks", world)
	case reason == frametide.ErrUnknownOwner:
		return fmt.Errorf("%s; 'frametide inspect' lists those that it has", text)
	case reason == frametide.ErrBadRequest:
		return badRequestError(text)
	}
	return errors.New(text)
}

// adviseDenied is for a player whose token is good, and who may not join.
func adviseDenied(hello *pb.Hello) string {
	if hello.GetCreate() != nil {
		return "leave out --manual, or give --token-file an admin's token"
	}
	return "a world's rules say which signed players join, and an admin sets them with 'frametide worlds update --rules'"
}

// badRequestError is a server's refusal of what a request holds. Its message begins with the field.
type badRequestError string

func (e badRequestError) Error() string { return string(e) }

// adviceOnEndings says what to do about the endings that need the same whatever the request was.
var adviceOnEndings = map[frametide.EndReason]string{
	frametide.ErrSessionReplaced:   "a player has one session in a world, so give each command a player of its own",
	frametide.ErrWorldFull:         "try again when a player has left, or raise max_players with 'frametide worlds update --rules'",
	frametide.ErrResumeFailed:      "its tasks have ended, and what they had done stays done; for work that outlives a session, use spawn",
	frametide.ErrIssuerUnavailable: "the token may be good, so try again shortly",
}

// explain returns an error's message, without the prefixes that gRPC and the client add, and what to do about it.
func (c *connection) explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if task, ok := errors.AsType[*frametide.TaskError](err); ok && task.Message != "" {
		return task.Message
	}
	if refused, ok := errors.AsType[*credential.PlaintextError](err); ok {
		return explainPlaintext(refused.Target)
	}
	var s *status.Status
	var unreached bool
	reason := frametide.EndReason(errorinfo.Of(err).GetReason())
	var remote interface{ GRPCStatus() *status.Status }
	if ended, ok := errors.AsType[*frametide.SessionError](err); ok {
		s, unreached, reason = status.New(ended.Code, ended.Message), ended.Reason == frametide.ErrDisconnected, ended.Reason
	} else if errors.As(err, &remote) {
		s = remote.GRPCStatus()
		unreached = len(s.Details()) == 0 // A server's refusals have details.
	} else {
		return strings.TrimPrefix(err.Error(), "frametide: ")
	}
	switch {
	case adviceOnEndings[reason] != "":
		return s.Message() + "; " + adviceOnEndings[reason]
	case s.Code() == codes.PermissionDenied:
		return s.Message() + "; give --token-file an admin's token, or set FRAMETIDE_TOKEN to one"
	case s.Code() == codes.Unauthenticated:
		return s.Message() + "; give --token-file, or set FRAMETIDE_TOKEN"
	case s.Code() == codes.Unavailable && unreached:
		return c.explainUnreached(s.Message())
	}
	return s.Message()
}

func explainPlaintext(address string) string {
	return fmt.Sprintf("refusing to send a token to %s in plain text; give --tls, or --plaintext-token on a network that you trust", address)
}

// explainUnreached advises by how far the latest connection got, and quotes gRPC's message as the cause.
func (c *connection) explainUnreached(cause string) string {
	switch outcome := c.handshakes.Latest(); {
	case outcome == handshake.Untrusted:
		return fmt.Sprintf("the certificate of %s is not trusted (%s); give --tls-ca, and an --addr that it names", c.address, cause)
	case outcome == handshake.NotTLS:
		return fmt.Sprintf("the server at %s does not speak TLS; leave out the --tls flags", c.address)
	case outcome == handshake.NotGRPC:
		return fmt.Sprintf("%s does not speak gRPC (%s); give --addr the server's --listen address", c.address, cause)
	case outcome == handshake.HungUp && c.secure():
		return fmt.Sprintf("the server at %s hung up (%s); if it wants a client certificate, give --tls-cert and --tls-key", c.address, cause)
	case outcome == handshake.HungUp:
		return fmt.Sprintf("the server at %s hung up (%s); if it speaks TLS, give --tls or --tls-ca", c.address, cause)
	}
	return fmt.Sprintf("no server answers at %s (%s); start one with 'frametide serve', or give --addr", c.address, cause)
}
