package frametide

import (
	"context"
	"fmt"
	"log/slog"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// An Option configures [Connect] or [NewAdmin].
type Option func(*options)

type options struct {
	hello        *pb.Hello
	backlogBytes int
	logger       *slog.Logger
	dial         []grpc.DialOption

	token          string
	tokenFunc      func(context.Context) (string, error)
	plaintextToken bool
}

// WithWorld names the world to join, instead of "default".
func WithWorld(name string) Option {
	return func(o *options) { o.hello.World = name }
}

// WithCreate creates the world if it is missing. If it exists with another
// config, [Connect] fails with [ErrOtherConfig]. Without [WithWorld] it makes
// a new world with a generated name.
func WithCreate(config WorldConfig) Option {
	return func(o *options) { o.hello.Create = config.encode() }
}

// WithFrom makes a world that [WithCreate] creates start as a copy of another: see
// [Admin.CopyWorld]. It needs an admin's token.
func WithFrom(source string) Option {
	return func(o *options) { o.hello.From = source }
}

// WithClientName names the session in reports and in the server's log.
func WithClientName(name string) Option {
	return func(o *options) { o.hello.ClientName = name }
}

// WithWindow sets how many bytes of chunks and assets the server may send ahead
// of the loops that read them. The default is 1 MiB.
func WithWindow(bytes uint32) Option {
	// On the wire 0 turns flow control off.
	return func(o *options) { o.hello.WindowBytes = max(bytes, 1) }
}

// WithBacklog sets roughly how many bytes of unread chunks a [Handle] keeps,
// and likewise of assets, of changes and of results for [Handle.Each]. Past that
// it discards them, and the iterator yields [ErrOverflow]. Past as many bytes of
// signals, the task fails with [ErrLimit]. The default is 64 MiB.
//
// An [AssetReader], or a running loop over [Handle.Chunks] or [Handle.Assets],
// never overflows in a real-time world, where the server waits for it.
func WithBacklog(bytes int) Option {
	return func(o *options) { o.backlogBytes = bytes }
}

// WithLogger sets where the failures of [Session.Forget] and the panics of a
// [Handler] go, instead of [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(o *options) { o.logger = logger }
}

// WithDialOptions adds gRPC options, such as credentials or a dialer. They
// override the defaults, which are plaintext and a keepalive that notices a
// dead server within 15 seconds. With a dialer of your own, wrap its
// *net.TCPConn, or gRPC gives up on it after 5 seconds of packet loss.
func WithDialOptions(opts ...grpc.DialOption) Option {
	return func(o *options) { o.dial = append(o.dial, opts...) }
}

func dial(addr string, opts []Option) (*grpc.ClientConn, *options, error) {
	o := &options{
		hello:        &pb.Hello{WindowBytes: 1 << 20, TakesTurns: true, Heartbeats: true},
		backlogBytes: 64 << 20,
		dial:         []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())},
	}
	for _, opt := range opts {
		opt(o)
	}
	if o.logger == nil {
		o.logger = slog.Default()
	}
	conn, err := o.newClient(addr)
	if err != nil {
		return nil, nil, fmt.Errorf("frametide: connecting to %q: %w", addr, err)
	}
	return conn, o, nil
}
