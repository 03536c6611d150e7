package generators

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxResponseBytes has room for a whole batch of chunks in which every cube is different.
const maxResponseBytes = 2 << 20

func dial(address string) (*grpc.ClientConn, error) {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || host == "" || number == 0 {
		return nil, fmt.Errorf("its address is %q; it must be HOST:PORT", address)
	}
	return grpc.NewClient("dns:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
		// Windows that adapt cost a ping for each call.
		grpc.WithStaticStreamWindowSize(maxResponseBytes), grpc.WithStaticConnWindowSize(maxResponseBytes),
		grpc.WithDisableServiceConfig(),
		grpc.WithNoProxy(),
		// gRPC servers refuse more frequent pings. Timeout also bounds how long a request may go
		// unacknowledged, so a connection to a host that has vanished is replaced.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute, Timeout: 20 * time.Second}))
}

// service is a TerrainService as the generator of one name.
type service struct {
	name       string
	connection *grpc.ClientConn
}

func (s service) generate(ctx context.Context, seed uint64, positions []chunks.Pos) ([]chunks.Generated, error) {
	request := &pb.GenerateRequest{Generator: s.name, Seed: seed, Positions: make([]*pb.Int3, len(positions))}
	messages := make([]pb.Int3, len(positions))
	for i, p := range positions {
		m := &messages[i]
		m.X, m.Y, m.Z = p.X, p.Y, p.Z
		request.Positions[i] = m
	}
	response, err := pb.NewTerrainServiceClient(s.connection).Generate(ctx, request)
	if status.Code(err) == codes.Unavailable {
		// So that the retry finds a service that has come back, however long it was away.
		s.connection.ResetConnectBackoff()
		return nil, unreachable{err}
	} else if err != nil {
		return nil, fmt.Errorf("%v: %s", status.Code(err), status.Convert(err).Message())
	}
	if len(response.GetChunks()) != len(positions) { // Before unpacking what may be very many.
		return nil, fmt.Errorf("it returned %d chunks for %d positions", len(response.GetChunks()), len(positions))
	}
	generated := make([]chunks.Generated, len(positions))
	for i, cubes := range response.GetChunks() {
		generated[i] = chunks.GeneratedPalette(cubes.GetPalette(), cubes.GetIndices())
	}
	return generated, nil
}

// unreachable keeps its cause, which has the service's address, for the log and from clients.
type unreachable struct{ cause error }

func (unreachable) Error() string { return "its service is unavailable; the log has the cause" }

func (u unreachable) LogValue() slog.Value { return slog.StringValue(u.cause.Error()) }
