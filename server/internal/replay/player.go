// Package replay plays a recording of a world, as far as it is asked to. It needs no driver, store or client.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/wire"
)

// End is a frame beyond any recording's.
const End = math.MaxUint64

// FrameOrEnd returns End for a frame that was not given.
func FrameOrEnd(frame *uint64) uint64 {
	if frame == nil {
		return End
	}
	return *frame
}

// Options says what a Player tells and keeps.
type Options struct {
	// OnEvent and OnWrite are as in kernel.ReplayConfig.
	OnEvent func(*kernel.Owner, kernel.Event)
	OnWrite func(kernel.VariableWrite)
	// CubeBytes, if set, has the player keep the edited chunks, up to this much memory.
	CubeBytes int
	// StopBeforeClose is as in kernel.ReplayConfig.
	StopBeforeClose bool
}

// Player replays one recording, forwards. To go back, open the file again. One goroutine at a time may call it.
type Player struct {
	header  tapefile.Header
	encoder wire.Encoder
	cubes   *chunks.Replayed // nil unless they are kept
	world   *kernel.World

	// The replay is a coroutine, since a frame may end in the middle of a step.
	resume func() (struct{}, bool)
	stop   func()
	// until and ctx are those of the last AdvanceTo.
	until uint64
	ctx   context.Context
	// err is why the replay has ended, or nil.
	err error
}

// Open makes the world that a recording began with. The caller must call Close, and keep the file open until then.
func Open(file io.Reader, options Options) (*Player, error) {
	reader, err := tapefile.NewReader(file)
	if err != nil {
		return nil, err
	}
	p := &Player{header: reader.Header}
	p.encoder = wire.Encoder{World: reader.Header.World, Codecs: []wire.Codec{codec{}}}
	if options.CubeBytes > 0 {
		p.cubes = &chunks.Replayed{LimitBytes: options.CubeBytes}
	}
	p.resume, p.stop = iter.Pull(func(yield func(struct{}) bool) {
		p.err = kernel.Replay(kernel.ReplayConfig{
			Tape: tape.NewPlayer(source{reader, p}, p.takeNote), OnEvent: options.OnEvent, OnWrite: options.OnWrite,
			StopBeforeClose: options.StopBeforeClose,
			Paused: func(w *kernel.World) (uint64, bool) {
				p.world = w
				goOn := yield(struct{}{})
				return p.until, goOn
			},
		})
	})
	_, made := p.resume()
	if !made && errors.Is(p.err, io.EOF) {
		return nil, fmt.Errorf("%w before its world begins", tapefile.ErrTruncated)
	} else if !made {
		return nil, p.err
	}
	return p, nil
}

func (p *Player) takeNote(kind tape.NoteKind, c *tape.Coder) {
	switch kind {
	case tape.ConfigNote:
		var (
			data    []byte
			message pb.WorldConfig
		)
		c.Bytes(&data)
		c.Expect(proto.Unmarshal(data, &message) == nil)
		config, err := wire.ParseWorldConfig(&message)
		if c.Expect(err == nil) {
			p.encoder.Config = config
		}
	case tape.CubesNote:
		if p.cubes != nil {
			p.cubes.Add(c)
		}
	}
}

// source ends a replay whose context has ended.
type source struct {
	file   *tapefile.Reader
	player *Player
}

func (s source) Next() ([]byte, error) {
	if ctx := s.player.ctx; ctx != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return s.file.Next()
}

// AdvanceTo plays until a frame is over, with the requests that followed it: the last instant at which it was the
// world's frame. In the frame in which the world closed, that is before it did. It does nothing for an earlier frame.
//
// If the recording ends first, the error is an io.EOF: a *tapefile.EndError if the world went on for longer. The world
// is then as of the end, and so it is after tapefile.ErrTruncated or a block that is damaged. After a
// *tape.DiffersError it may be half-way through a frame. Every error is final, even the context's.
func (p *Player) AdvanceTo(ctx context.Context, frame uint64) error {
	p.until, p.ctx = frame, ctx
	if p.err == nil {
		p.resume()
	}
	if errors.Is(p.err, io.EOF) && p.Frame() == frame {
		return nil
	}
	return p.err
}

// Header says what the recording is of.
func (p *Player) Header() tapefile.Header { return p.header }

// Frame is the frame that the replay has reached.
func (p *Player) Frame() uint64 { return p.world.Now().Frame }

// Kernel is the world. It may be read between calls of AdvanceTo, and panics if it is changed.
func (p *Player) Kernel() *kernel.World { return p.world }

// Config is the world's, with its updates so far. It is known from the first call of AdvanceTo on.
func (p *Player) Config() wire.WorldConfig { return p.encoder.Config }

// Encoder writes the world's events and reports. What the server added to those, such as memory in use, is left at 0.
func (p *Player) Encoder() *wire.Encoder { return &p.encoder }

// Cubes returns the chunks that have been edited so far. It needs Options.CubeBytes.
func (p *Player) Cubes() (*chunks.Snapshot, error) { return p.cubes.Snapshot(p.Config().Materials) }

// Close ends the replay.
func (p *Player) Close() { p.stop() }

// codec stands for those of the drivers, whose details were recorded as the fields that they make.
type codec struct{ wire.ChunkCodec }

func (codec) AppendDetail(b []byte, detail kernel.Detail) (_ []byte, known bool) {
	recorded, known := detail.(*tape.Detail)
	if known {
		b = append(b, recorded.Data...)
	}
	return b, known
}
