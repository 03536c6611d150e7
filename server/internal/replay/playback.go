package replay

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/drivers"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/world"
)

// playback is a Player as a world shows it.
type playback struct {
	*Player
	failures recent.Failures
}

// start returns a playback at its first frame.
func start(file io.Reader, cubeBytes int) (_ *playback, err error) {
	p := new(playback)
	p.Player, err = Open(file, Options{OnEvent: p.noteFailure, CubeBytes: cubeBytes, StopBeforeClose: true})
	if err != nil {
		return nil, err
	}
	err = p.AdvanceTo(p.Frame())
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *playback) noteFailure(owner *kernel.Owner, event kernel.Event) {
	if completion, ok := event.Body.(*kernel.Completion); ok && completion.Outcome == kernel.Failed {
		p.failures.Add(owner, event.Frame, completion)
	}
}

func (p *playback) Failures() *recent.Failures { return &p.failures }

func (p *playback) AdvanceTo(frame uint64) error { return p.reach(context.Background(), frame) }

// reach advances to a frame. If the file ends or is truncated in that frame, the part that it has is enough.
func (p *playback) reach(ctx context.Context, frame uint64) error {
	err := p.Player.AdvanceTo(ctx, frame)
	switch {
	case endsFile(err) && (frame == End || frame == p.Frame()):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the recording ends in frame %d, before frame %d", p.Frame(), frame)
	}
	return err
}

// endsFile reports whether an error leaves the world as it was at the end of some block.
func endsFile(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, tapefile.ErrTruncated)
}

func (p *playback) Snapshot() (*world.Snapshot, error) {
	cubes, err := p.Cubes()
	if err != nil {
		return nil, err
	}
	return world.NewSnapshot(p.Header().World, p.Config(), p.Kernel().Snapshot(), drivers.ChunkState(cubes)), nil
}

// Snapshot plays a recording up to a frame, or to its End, and returns its world's state. cubeBytes is as in Options.
func Snapshot(ctx context.Context, file io.Reader, frame uint64, cubeBytes int) (*world.Snapshot, error) {
	p, err := start(file, cubeBytes)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if frame < p.Frame() {
		return nil, fmt.Errorf("the recording begins in frame %d, after frame %d", p.Frame(), frame)
	}
	err = p.reach(ctx, frame)
	if err != nil {
		return nil, err
	}
	return p.Snapshot()
}

// Survey plays a whole file, to learn which of its frames can be shown. If the file is damaged after those, or differs
// from its replay, flaw says how. The file is read again for every rewind, up to the size that it has now.
func Survey(file *io.SectionReader, cubeBytes int) (recording world.Recording, flaw, err error) {
	rewind := func() (*playback, error) { return start(io.NewSectionReader(file, 0, file.Size()), cubeBytes) }
	p, err := rewind()
	if err != nil {
		return recording, nil, err
	}
	defer p.Close()
	recording = world.Recording{World: p.Header().World, First: p.Frame(), Rewind: func() (world.Playback, error) { return rewind() }}
	flaw = p.Player.AdvanceTo(context.Background(), End)
	recording.Last = p.Frame()
	if errors.Is(flaw, io.EOF) {
		flaw = nil
	}
	if differs, ok := errors.AsType[*tape.DiffersError](flaw); ok {
		recording.Last = min(recording.Last, differs.Frame)
	}
	if flaw != nil && !endsFile(flaw) && recording.Last > recording.First {
		recording.Last--
	}
	return recording, flaw, nil
}
