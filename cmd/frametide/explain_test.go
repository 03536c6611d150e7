package main

import (
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestAdviceFollowsTheReasonWhateverTheMessageSays(t *testing.T) {
	const message = "x509: set erase; make one with HTTP/1.1"
	refusal := func(reason string) error {
		s, err := status.New(codes.FailedPrecondition, message).WithDetails(&errdetails.ErrorInfo{Domain: errorinfo.Domain, Reason: reason})
		check(t, err)
		return s.Err()
	}
	for _, c := range []struct {
		request any
		err     error
		want    string
	}{
		{&pb.Hello{World: "w"}, refusal("UNKNOWN_WORLD"), `there is no world named "w"; see 'frametide worlds list'`},
		{&pb.InspectWorldRequest{}, refusal("UNKNOWN_WORLD"), `there is no world named "default"; `},
		{&pb.CreateWorldRequest{World: "w"}, refusal("WORLD_EXISTS"), message + "; choose another name"},
		{&pb.DeleteWorldRequest{World: "w"}, refusal("WRONG_STATE"), `world "w" is persistent; give --erase`},
		{&pb.DeleteWorldRequest{World: "w", Erase: true}, refusal("WRONG_STATE"), message},
		{&pb.CreateWorldRequest{World: "w"}, refusal("WRONG_STATE"), message},
		{&pb.Hello{}, refusal("REPLACED"), message + "; a player has one session"},
		{&pb.Hello{}, refusal("WORLD_FULL"), message + "; try again when a player has left"},
		{&pb.Hello{}, refusal("RESUME_FAILED"), message + "; its tasks have ended"},
		{&pb.Hello{}, refusal("ISSUER_UNAVAILABLE"), message + "; the token may be good"},
		{&pb.Hello{}, refusal("DENIED"), message + "; a world's rules say which signed players join"},
		{&pb.Hello{Create: &pb.WorldConfig{}}, refusal("DENIED"), message + "; leave out --manual"},
		{&pb.CreateWorldRequest{World: "default"}, refusal("WORLD_EXISTS"), message + "; to replace it"},
		{&pb.ListWorldsRequest{}, status.Error(codes.Unavailable, message), "no server answers at a:1 (" + message},
	} {
		server := connection{address: "a:1"}
		if got := server.advise(t.Context(), c.request, c.err); !strings.HasPrefix(got.Error(), c.want) {
			t.Errorf("%T{%v} gave %q, want %q", c.request, c.request, got, c.want)
		}
	}
}
