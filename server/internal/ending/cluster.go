package ending

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/errorinfo"
)

// The endings of a cluster.
var (
	// WorldElsewhere is made by [Redirect].
	WorldElsewhere = define(codes.Unavailable, "WORLD_ELSEWHERE")
	// Cluster says that the server has lost its lease or its claim, or cannot reach etcd or a peer.
	Cluster = define(codes.Unavailable, "CLUSTER")
)

// Is reports whether err is this ending.
func (e Ending) Is(err error) bool {
	return errorinfo.Of(err).GetReason() == e.reason && status.Code(err) == e.code
}

// Redirect is the status that sends a client to the server of a world. The name is part of it
// because the server may have chosen that.
func Redirect(world, address, httpAddress string) *status.Status {
	metadata := map[string]string{"world": world, "address": address}
	if httpAddress != "" {
		metadata["http_address"] = httpAddress
	}
	s := status.Newf(WorldElsewhere.code, "world %q runs on the server at %s; connect there", world, address)
	if detailed, err := s.WithDetails(&errdetails.ErrorInfo{Domain: errorinfo.Domain, Reason: WorldElsewhere.reason, Metadata: metadata}); err == nil {
		return detailed
	}
	return s
}
