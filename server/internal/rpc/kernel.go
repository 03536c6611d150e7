package rpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/session"
)

// Kernel is the KernelService.
type Kernel struct{ Host session.Host }

// describe gives the service handlers that take encoded requests. The generated ones would build each
// request before its messages could be counted.
func (k Kernel) describe() *grpc.ServiceDesc {
	run := func(ctx context.Context, request any) (any, error) {
		response, err := k.Run(ctx, request.(*encoded).data)
		return &encoded{data: response}, err
	}
	return &grpc.ServiceDesc{
		ServiceName: pb.KernelService_ServiceDesc.ServiceName,
		Metadata:    pb.KernelService_ServiceDesc.Metadata,
		Methods: []grpc.MethodDesc{{
			MethodName: "Run",
			Handler: func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
				request := new(encoded)
				if err := decode(request); err != nil {
					return nil, err
				}
				return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: pb.KernelService_Run_FullMethodName}, run)
			},
		}},
		Streams: []grpc.StreamDesc{{
			StreamName: "Session", ServerStreams: true, ClientStreams: true,
			Handler: func(_ any, stream grpc.ServerStream) error { return k.Host.Serve(stream.Context(), grpcStream{stream}) },
		}},
	}
}

// grpcStream is a session.Stream over gRPC.
type grpcStream struct{ stream grpc.ServerStream }

func (s grpcStream) Recv() ([]byte, error) {
	var request encoded
	err := s.stream.RecvMsg(&request)
	return request.data, err
}

func (s grpcStream) Send(response []byte) error { return s.stream.SendMsg(&encoded{data: response}) }

// Run answers an encoded RunRequest with an encoded RunResponse.
func (k Kernel) Run(ctx context.Context, request []byte) ([]byte, error) {
	return forward.Anywhere(ctx, k.Host.Worlds.Closing(), func() ([]byte, error) {
		result, err := succeeded(k.Host.Run(ctx, request))
		if err != nil {
			return nil, err
		}
		return result.RunResponse(), nil
	}, func(ctx context.Context, peer *grpc.ClientConn) ([]byte, error) {
		// As unknown fields the bytes go on as they came, and are never built into messages here.
		var there, back pb.Empty
		there.ProtoReflect().SetUnknown(request)
		err := peer.Invoke(ctx, pb.KernelService_Run_FullMethodName, &there, &back)
		return back.ProtoReflect().GetUnknown(), err
	})
}

var reasonCodes = map[kernel.Reason]codes.Code{
	kernel.ReasonInvalid:     codes.InvalidArgument,
	kernel.ReasonNotFound:    codes.NotFound,
	kernel.ReasonDuplicate:   codes.AlreadyExists,
	kernel.ReasonLimit:       codes.ResourceExhausted,
	kernel.ReasonDenied:      codes.PermissionDenied,
	kernel.ReasonWrongState:  codes.FailedPrecondition,
	kernel.ReasonCondition:   codes.FailedPrecondition,
	kernel.ReasonUnavailable: codes.Unavailable,
	kernel.ReasonTimeout:     codes.DeadlineExceeded,
	kernel.ReasonRaised:      codes.Aborted,
	kernel.ReasonStorage:     codes.Unavailable,
	kernel.ReasonWorldClosed: codes.Unavailable,
}

var completionTypeURL = "type.googleapis.com/" + string(new(pb.Completion).ProtoReflect().Descriptor().FullName())

// succeeded turns a task that did not succeed into its call's status. The details are the completion
// and then those of the session's ending, if the server ended the session.
func succeeded(result *session.Result, err error) (*session.Result, error) {
	if err != nil || result.Root.Outcome == kernel.Succeeded {
		return result, err
	}
	code, known := reasonCodes[result.Root.Reason]
	if !known {
		code = codes.Canceled
	} else if _, damaged := result.Root.Detail.(chunks.Damaged); damaged {
		code = codes.DataLoss
	}
	s := status.New(code, result.Root.Message).Proto()
	s.Details = append([]*anypb.Any{{TypeUrl: completionTypeURL, Value: result.Encoded}}, status.Convert(result.Ended).Proto().GetDetails()...)
	return nil, status.ErrorProto(s)
}
