package connection

import (
	"context"
	"sync/atomic"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Link is one stream of a session.
type Link struct {
	// Greeting is the first response, which has the Welcome.
	Greeting *pb.SessionResponse

	target string
	client *grpc.ClientConn // nil if the link shares another's
	stream pb.KernelService_SessionClient
	ctx    context.Context // ends when the link is dropped
	cancel context.CancelCauseFunc

	// The watchdog clears these at each tick.
	heard, sent atomic.Bool
}

// Open says hello on a client of target, which from then on is the link's to close, also if
// Open fails. The context bounds only the wait for the Welcome.
func Open(ctx context.Context, client *grpc.ClientConn, target string, hello *pb.Hello) (*Link, error) {
	link, err := Share(ctx, client, hello)
	if err != nil {
		client.Close()
		return nil, err
	}
	link.client, link.target = client, target
	return link, nil
}

// Share is [Open] on the client of another link, with which it ends.
func Share(ctx context.Context, client *grpc.ClientConn, hello *pb.Hello) (*Link, error) {
	link := &Link{}
	link.ctx, link.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { link.drop(ctx.Err()) })
	err := link.greet(client, hello)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		link.drop(err)
		return nil, err
	}
	return link, nil
}

func (l *Link) greet(client *grpc.ClientConn, hello *pb.Hello) (err error) {
	l.stream, err = pb.NewKernelServiceClient(client).Session(l.ctx)
	if err != nil {
		return err
	}
	// A failed Send ends the stream, and only Recv says why.
	_ = l.stream.Send(&pb.SessionRequest{Hello: hello})
	l.Greeting, err = l.stream.Recv()
	return err
}

// drop resets the stream, and the link's context keeps the first cause. It never closes the
// sending side, which the server would take for a half-close.
func (l *Link) drop(cause error) { l.cancel(cause) }

func (l *Link) close() {
	if l.client != nil {
		l.client.Close()
	}
}
