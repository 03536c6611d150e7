package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/internal/errorinfo"
	"github.com/frametide/frametide/internal/liveness"
	"github.com/frametide/frametide/internal/redirect"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// The commands that take and print the contract's own messages call it directly, and not through the Go client.

const mostResponseBytes = 64 << 20

func (c *connection) dialContract() (*grpc.ClientConn, error) {
	options, err := c.dialOptions()
	if err != nil {
		return nil, err
	}
	return grpc.NewClient(c.address, append(append(liveness.DialOptions(c.address), options...),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(mostResponseBytes)))...)
}

// callWorlds makes one call of WorldService, such as pb.WorldServiceClient.ListWorlds.
func callWorlds[Request, Response any](ctx context.Context, c *connection,
	method func(pb.WorldServiceClient, context.Context, Request, ...grpc.CallOption) (Response, error), request Request,
) (response Response, err error) {
	conn, err := c.dialContract()
	if err != nil {
		return response, err
	}
	defer conn.Close()
	response, err = method(pb.NewWorldServiceClient(conn), ctx, request)
	return response, c.advise(ctx, request, err)
}

// sessionStream is a gRPC stream or, with a grace, one after another.
type sessionStream interface {
	Send(*pb.SessionRequest) error
	CloseSend() error
	Recv() (*pb.SessionResponse, error)
}

// submit runs a session of one request to its end.
func (c *connection) submit(ctx context.Context, request *pb.SessionRequest, handle func(*pb.SessionResponse) error) error {
	return c.converse(ctx, request, func(stream sessionStream) (joined bool, _ error) {
		if err := stream.CloseSend(); err != nil {
			return false, err
		}
		return receiveAll(stream, handle)
	})
}

// receiveAll handles responses until the session ends, and reports whether there were any.
func receiveAll(stream sessionStream, handle func(*pb.SessionResponse) error) (joined bool, _ error) {
	for ; ; joined = true {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return joined, nil
		} else if err != nil {
			return joined, err
		}
		if err := handle(response); err != nil {
			return true, err
		}
	}
}

// converse opens a session with its first request, and leaves the rest to talk, which reports whether it
// got a response. In a cluster it goes to the world's server.
func (c *connection) converse(ctx context.Context, first *pb.SessionRequest, talk func(sessionStream) (joined bool, _ error)) error {
	given := c.address
	err := c.follow(func(world string) (bool, error) {
		first.Hello.World = cmp.Or(world, first.GetHello().GetWorld())
		conn, err := c.dialContract()
		if err != nil {
			return false, err
		}
		if first.GetHello().GetGrace() != nil {
			stream, err := c.openResuming(ctx, conn, given, first)
			if err != nil {
				return false, err
			}
			defer stream.close()
			return talk(stream)
		}
		defer conn.Close()
		stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
		if err != nil {
			return false, err
		}
		err = stream.Send(first)
		// After an EOF, Recv has the reason.
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		return talk(stream)
	})
	return c.advise(ctx, first.GetHello(), err)
}

// follow makes a call, and repeats it wherever a redirect points, with the world that the redirect names.
// A call that began may have had effects, and is not repeated. The connection keeps the last address.
func (c *connection) follow(call func(world string) (began bool, err error)) error {
	return redirect.Follow(c.address, func(to redirect.Destination) (*errdetails.ErrorInfo, error) {
		c.address = to.Target
		began, err := call(to.World)
		if began {
			return nil, err
		}
		return errorinfo.Of(err), err
	})
}

// show writes a message as a line of JSON, or else the text that stands for it.
func show(out io.Writer, asJSON bool, message proto.Message, text string) (err error) {
	if asJSON {
		if text, err = display.JSON(message); err != nil {
			return err
		}
	}
	_, err = io.WriteString(out, text)
	return err
}
