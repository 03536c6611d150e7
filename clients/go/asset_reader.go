package frametide

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"sync"

	"github.com/frametide/frametide/internal/connection"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// An AssetReader is an [io.ReadCloser] of a file in the server's asset folder.
type AssetReader struct {
	parent *Session
	load   *Handle
	pieces *feed
	size   int64
	ctx    context.Context // ends on Close, with fs.ErrClosed as its cause
	stop   func()

	mu   sync.Mutex
	rest []byte // of the latest piece
}

// OpenAsset reads a file of the server's asset folder from an offset on, which
// is 0 unless an earlier read is being resumed. It returns once the file's size
// is known, which takes a frame. The reader lasts until it is closed, as it must
// be, or until ctx or the session ends.
//
// A real-time world stays at most one window ahead of the reader: see
// [WithWindow]. The reader joins it as an owner of its own, on the session's
// connection, so one that is left unread holds up no task, view or other reader.
// A signed player's reader, or that of a session with a grace, instead shares the
// session's window. A manual world does not wait: see [WithBacklog].
func (s *Session) OpenAsset(ctx context.Context, path string, offset int64) (*AssetReader, error) {
	owner, err := s.assetOwner(ctx)
	if err != nil {
		return nil, cmp.Or(s.Err(), err)
	}
	task := LoadAssetFrom(path, offset)
	task.paced = true
	ctx, cancel := context.WithCancelCause(ctx)
	r := &AssetReader{parent: s, ctx: ctx, load: owner.Start(ctx, task)}
	r.pieces = &r.load.lockedFeeds().assets
	r.stop = sync.OnceFunc(func() {
		cancel(fs.ErrClosed)
		if owner != s {
			owner.Close()
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.cancel(r.load, nil) // ahead of the caller's next step
		if r.pieces.readers > 0 {
			s.removeReader(r.pieces)
		}
	})
	// A reader whose context has ended must not keep its place among the world's owners.
	context.AfterFunc(ctx, r.stop)

	first, ok, err := r.load.receive(ctx, &r.load.lockedFeeds().progress)
	if !ok {
		err = r.explain(cmp.Or(err, io.ErrUnexpectedEOF))
		r.stop()
		return nil, err
	}
	r.size = int64(first.event.GetProgress().GetTotal())
	return r, nil
}

// assetOwner returns a session whose window a reader may keep full. Acks are for
// a whole session, so two readers in one would each wait for the other to be
// read. A manual world has no window, and there the load keeps its order with
// the session's steps. A second owner would replace a signed player's session, and
// would not outlast the connection as a session with a grace does.
func (s *Session) assetOwner(ctx context.Context) (*Session, error) {
	if s.welcome.GetConfig().GetManual() || s.welcome.GetPlayer() != "" || s.welcome.GetGrace().AsDuration() > 0 {
		return s, nil
	}
	o := *s.options
	o.hello = &pb.Hello{World: s.welcome.GetWorld(), ClientName: o.hello.GetClientName(), WindowBytes: o.hello.GetWindowBytes(), Heartbeats: true}
	link, err := connection.Share(ctx, s.client, o.hello)
	if err != nil {
		return nil, joinError(ctx, err)
	}
	return newSession(ctx, link, s.client, "", &o), nil
}

// Size returns that of the whole file, whatever the offset.
func (r *AssetReader) Size() int64 { return r.size }

// Read returns [io.EOF] only after all of a file that did not change while it
// was read. If it did, the error matches [ErrStorage].
func (r *AssetReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	for len(r.rest) == 0 && len(p) > 0 {
		piece, ok, err := r.load.receive(r.ctx, r.pieces)
		if err != nil {
			return 0, r.explain(err)
		} else if !ok {
			return 0, io.EOF
		}
		r.rest = piece.event.GetAssetData().GetData()
	}
	count := copy(p, r.rest)
	r.rest = r.rest[count:]
	return count, nil
}

// explain prefers what the caller did to what that made of the load.
func (r *AssetReader) explain(err error) error {
	return cmp.Or(context.Cause(r.ctx), r.parent.Err(), err)
}

// Close stops the load, and makes a Read, even one under way, return
// [fs.ErrClosed]. It may be called more than once, and always returns nil.
func (r *AssetReader) Close() error {
	r.stop()
	return nil
}
