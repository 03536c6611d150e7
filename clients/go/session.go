package frametide

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/frametide/frametide/clients/go/internal/activity"
	"github.com/frametide/frametide/clients/go/internal/clock"
	"github.com/frametide/frametide/clients/go/internal/outlive"
	"github.com/frametide/frametide/internal/connection"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Session owns tasks in one world. When it ends, for any reason, the kernel
// cancels them all. It survives a lost connection only [WithGrace].
type Session struct {
	conn         *connection.Connection
	client       *grpc.ClientConn // the first, which an AssetReader shares
	options      *options
	welcome      *pb.Welcome
	limits       limits
	backlogBytes int
	logger       *slog.Logger
	outlived     <-chan struct{}   // see package outlive
	activity     *activity.Tracker // nil except in a participant or the test kit
	turns        *turns            // nil except in a participant

	lastID  atomic.Uint64
	done    chan struct{}
	drained chan struct{} // closed when the last stream has ended
	loops   sync.WaitGroup

	roundingWarning sync.Once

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
	clock    *clock.Estimator
	changes  uint64 // of the state, between connected and reconnecting
	changed  signal
}

// connect joins a world on the server at target, to which given may have redirected.
func connect(ctx context.Context, given, target string, opts ...Option) (*Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	client, o, err := dial(target, opts)
	if err != nil {
		return nil, err
	}
	link, err := connection.Open(ctx, client, target, o.hello)
	if err != nil {
		return nil, withAddressHint(joinError(ctx, err), target)
	}
	hadRecording := o.hello.FromRecording != nil
	o.hello.FromRecording = nil // The session keeps its options, and has no more use for these bytes.
	s := newSession(ctx, link, client, given, o)
	if hadRecording && !knowsRecordings(s.welcome) {
		s.Close()
		return nil, tooOldForRecordings()
	}
	return s, nil
}

func joinError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return sessionError(err)
}

func newSession(ctx context.Context, link *connection.Link, client *grpc.ClientConn, given string, o *options) *Session {
	first := link.Greeting
	s := &Session{
		client:       client,
		options:      o,
		welcome:      first.GetWelcome(),
		limits:       limitsOf(first.GetWelcome()),
		backlogBytes: o.backlogBytes,
		logger:       o.logger,
		outlived:     outlive.Marked(ctx),
		activity:     activity.From(ctx),
		turns:        newTurns(o.hello, first.GetWelcome()),
		drained:      make(chan struct{}),
		clock:        clock.New(first.GetWelcome().GetConfig(), first.GetNow(), time.Now()),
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
	s.conn = connection.New(link, connection.Config{
		Given:   given,
		Dial:    o.newClient,
		Breaker: connection.BreakerOf(ctx),
		Take:    s.take,
		Receive: s.dispatch,
		Sample:  s.sample,
		Changed: s.changeState,
	})
	// Not s.loops.Go: package activity knows the library's goroutines by who started them.
	if s.turns != nil {
		s.loops.Add(1)
		go s.turnLoop(first)
	}
	s.loops.Add(1)
	go s.readLoop(link)
	return s
}

// Info is what the server said when a session began.
type Info struct {
	World         string
	Config        WorldConfig   // with every default filled in
	Created       bool          // this session made the world
	OwnerID       uint64        // identifies the session in reports and to an Admin
	Player        string        // the subject of its signed token, if it has one
	Grace         time.Duration // that of WithGrace, or the server's limit if that is less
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
		Grace:         s.welcome.GetGrace().AsDuration(),
		ServerVersion: s.welcome.GetServerVersion(),
		Limits:        maps.Clone(s.welcome.GetLimits()),
	}
}

// Now returns the world's time as of the server's latest response, so it
// stands still while the session is idle. See [Session.EstimatedNow].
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
