package server

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/replay"
	"github.com/frametide/frametide/server/internal/wire"
)

// ReplayOptions says what [Replay] is to tell. Its zero value only checks a recording.
type ReplayOptions struct {
	// Until, if set, is the last frame to play.
	Until *uint64
	// Wants, if set, picks what OnEvent and OnWrite are given. The owner is nil for a write of the server's own.
	Wants func(frame uint64, owner *kernel.Owner) bool
	// OnEvent, if set, is given every owner's events but bulk. Owner 0 is the world, whose events are the failures
	// of spawned tasks, with the spawn's key as their name.
	OnEvent func(*kernel.Owner, *pb.TaskEvent)
	// OnWrite, if set, is given every write of a variable, and its value as a message.
	OnWrite func(kernel.VariableWrite, *pb.Value)
}

// Replayed says how far a replay got.
type Replayed struct {
	World                 string
	FirstFrame, LastFrame uint64
	// EndedEarly says why the recording ends before its world did, if it does and the replay got that far.
	EndedEarly string
}

// Replay runs a world again from a file that Config.RecordDir had written, and checks each frame against it. It fails
// at the first frame that differs, or at the first part of the file that is not sound. What came before has then
// been told, and is in the result.
func Replay(ctx context.Context, file io.Reader, options ReplayOptions) (Replayed, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	teller := &replayTeller{ReplayOptions: options, fail: fail}
	player, err := replay.Open(file, teller.playerOptions())
	if err != nil {
		return Replayed{}, err
	}
	defer player.Close()
	teller.encoder = player.Encoder()
	result := Replayed{World: player.Header().World, FirstFrame: player.Frame()}
	err = player.AdvanceTo(ctx, replay.FrameOrEnd(options.Until))
	result.LastFrame = player.Frame()
	if early, ok := errors.AsType[*tapefile.EndError](err); ok {
		result.EndedEarly = early.Reason
	}
	if _, differs := errors.AsType[*tape.DiffersError](err); differs {
		return result, fmt.Errorf("%w; it was recorded by frametide %.64s", err, player.Header().Build)
	}
	if err == nil || errors.Is(err, io.EOF) {
		err = context.Cause(ctx)
	}
	return result, err
}

// replayTeller turns what a replay does into messages.
type replayTeller struct {
	ReplayOptions
	encoder *wire.Encoder
	buffer  []byte
	fail    context.CancelCauseFunc
}

func (t *replayTeller) playerOptions() (options replay.Options) {
	if t.OnEvent != nil {
		options.OnEvent = t.event
	}
	if t.OnWrite != nil {
		options.OnWrite = t.write
	}
	return options
}

func (t *replayTeller) event(owner *kernel.Owner, event kernel.Event) {
	// There is no encoder while the world is made, when only a damaged file has events.
	if t.encoder == nil || t.Wants != nil && !t.Wants(event.Frame, owner) {
		return
	}
	var (
		response pb.SessionResponse
		err      error
	)
	t.buffer, _, err = t.encoder.AppendEvent(t.buffer[:0], event)
	if err == nil {
		err = proto.Unmarshal(t.buffer, &response)
	}
	if err != nil {
		t.fail(fmt.Errorf("%w: an event of frame %d is malformed: %w", tape.ErrDamaged, event.Frame, err))
		return
	}
	t.OnEvent(owner, response.GetEvents()[0])
}

func (t *replayTeller) write(write kernel.VariableWrite) {
	if t.Wants == nil || t.Wants(write.Frame, write.Root.Owner) {
		t.OnWrite(write, wire.ValueProto(write.Value))
	}
}
