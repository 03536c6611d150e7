package frametide

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/frametide/frametide/clients/go/internal/activity"
	"github.com/frametide/frametide/clients/go/internal/outlive"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Session owns tasks in one world. When it ends, for any reason, the kernel
// cancels them all. It never reconnects, since its tasks would be gone.
type Session struct {
	conn         *grpc.ClientConn
	ownsConn     bool // false for that of an AssetReader
	options      *options
	stream       pb.KernelService_SessionClient
	abort        context.CancelFunc // of the stream
	welcome      *pb.Welcome
	limits       limits
	backlogBytes int
	logger       *slog.Logger
	outlived     <-chan struct{}   // see package outlive
	activity     *activity.Tracker // nil except in a participant or the test kit
	turns        *turns            // nil except in a participant

	lastID  atomic.Uint64
	pending chan struct{} // tells the writer that there may be something to send
	done    chan struct{}
	loops   sync.WaitGroup

	// mu guards what follows, and the mutable state of every Handle. Nothing
	// blocks while holding it.
	mu       sync.Mutex
	err      error
	now      *pb.Now
	roots    map[uint64]*Handle
	parts    map[uint64]*part
	contexts map[<-chan struct{}]*lifetime
	outbox   outbox
	window   window
}

// connect joins a world on one server.
func connect(ctx context.Context, addr string, opts ...Option) (*Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, o, err := dial(addr, opts)
	if err != nil {
		return nil, err
	}
	s, err := join(ctx, conn, true, o)
	if err != nil {
		conn.Close()
	}
	return s, err
}

func join(ctx context.Context, conn *grpc.ClientConn, ownsConn bool, o *options) (*Session, error) {
	streamCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, abort)
	stream, first, err := greet(streamCtx, conn, o.hello)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		abort()
		return nil, err
	}
	s := &Session{
		conn:         conn,
		ownsConn:     ownsConn,
		options:      o,
		stream:       stream,
		abort:        abort,
		welcome:      first.GetWelcome(),
		limits:       limitsOf(first.GetWelcome()),
		backlogBytes: o.backlogBytes,
		logger:       o.logger,
		outlived:     outlive.Marked(ctx),
		activity:     activity.From(ctx),
		turns:        newTurns(o.hello, first.GetWelcome()),
		pending:      make(chan struct{}, 1),
		done:         make(chan struct{}),
		now:          first.GetNow(),
		roots:        make(map[uint64]*Handle),
		parts:        make(map[uint64]*part),
		contexts:     make(map[<-chan struct{}]*lifetime),
		window:       window{reading: make(map[*feed]struct{})},
	}
	if s.turns != nil {
		s.activity = activity.ForParticipant()
	}
	// Not s.loops.Go: package activity knows the library's goroutines by who started them.
	s.loops.Add(2)
	go s.readLoop(first)
	go s.writeLoop()
	return s, nil
}

func greet(ctx context.Context, conn *grpc.ClientConn, hello *pb.Hello) (pb.KernelService_SessionClient, *pb.SessionResponse, error) {
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	if err != nil {
		return nil, nil, sessionError(err)
	}
	// A failed Send ends the stream, and only Recv says why.
	_ = stream.Send(&pb.SessionRequest{Hello: hello})
	first, err := stream.Recv()
	if err != nil {
		return nil, nil, sessionError(err)
	}
	return stream, first, nil
}

// Info is what the server said when a session began.
type Info struct {
	World         string
	Config        WorldConfig // with every default filled in
	Created       bool        // this session made the world
	OwnerID       uint64      // identifies the session in reports and to an Admin
	Player        string      // the subject of its signed token, if it has one
	ServerVersion string
	Limits        map[string]uint64 // by the names of the server's flags
}

// Info describes the session and its world.
func (s *Session) Info() Info {
	return Info{
		World:         s.welcome.GetWorld(),
		Config:        decodeConfig(s.welcome.GetConfig()),
		Created:       s.welcome.GetCreated(),
		OwnerID:       s.welcome.GetOwnerId(),
		Player:        s.welcome.GetPlayer(),
		ServerVersion: s.welcome.GetServerVersion(),
		Limits:        maps.Clone(s.welcome.GetLimits()),
	}
}

// Now returns the world's time as of the server's latest response. Call
// [Session.Sync] first for a fresh reading.
func (s *Session) Now() Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return timeOf(s.now)
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err returns nil while the session lasts, and then a [*SessionError].
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close disconnects, so the kernel cancels the session's tasks, and all that
// is pending fails with [ErrClosed]. Tasks that were only just started may
// never reach the kernel: call [Session.Sync] first if they must. Close may be
// called more than once, and always returns nil.
//
// A participant of a [Lockstep] world leaves in its turn, after all that it has
// started.
func (s *Session) Close() error {
	if s.turns != nil {
		s.leaveInTurn()
	}
	s.end(closedError())
	s.loops.Wait()
	return nil
}

func closedError() error { return &SessionError{Reason: ErrClosed, Code: codes.Canceled} }

// end fails all that is pending, unless the session has ended already.
func (s *Session) end(err error) {
	s.mu.Lock()
	first := s.err == nil
	if first {
		if s.turns.isLeaving() {
			err = closedError() // The stream has ended because Close asked for that.
		} else if s.turns != nil {
			s.turns.leave()
		}
		s.err = err
		for _, h := range s.roots {
			s.finish(h, nil, err)
		}
		s.outbox.take()
		close(s.done)
	}
	s.mu.Unlock()
	if first {
		s.abort()
		if s.ownsConn {
			s.conn.Close()
		}
	}
}
