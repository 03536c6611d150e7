package chunks_test

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapetest"
	"github.com/frametide/frametide/kernel"
)

// recorded is one life of a simulated world, which must replay to the same digests, events and variables.
type recorded struct {
	tapetest.Memory
	completions []ownersCompletion
}

// ownersCompletion has what digests leave out.
type ownersCompletion struct {
	owner, frame, id uint64
	name, message    string
	report           *kernel.Report
}

func appendCompletion(all []ownersCompletion, owner *kernel.Owner, event kernel.Event) []ownersCompletion {
	c, ok := event.Body.(*kernel.Completion)
	if !ok || owner.ID() == 0 {
		return all
	}
	report, _ := c.Detail.(*kernel.Report)
	return append(all, ownersCompletion{owner.ID(), event.Frame, c.ID, c.Name, c.Message, report})
}

// hear takes a nil recorded too.
func (r *recorded) hear(owner *kernel.Owner, event kernel.Event) {
	if r != nil {
		r.completions = appendCompletion(r.completions, owner, event)
	}
}

// newTape returns nil unless the fixture records.
func (f *fixture) newTape() *tape.Tape {
	if !f.records {
		return nil
	}
	f.recorded = new(recorded)
	return tape.NewRecorder(f.recorded, nil)
}

// checkReplay is for a world that has closed.
func (f *fixture) checkReplay() {
	r := f.recorded
	if r == nil || f.Failed() {
		return
	}
	f.recorded = nil
	var (
		world       *kernel.World
		completions []ownersCompletion
	)
	err := kernel.Replay(kernel.ReplayConfig{
		Tape: tape.NewPlayer(r, nil),
		Paused: func(w *kernel.World) (uint64, bool) {
			if world == nil {
				world = w
				return 0, true
			}
			w.Report() // Neither looking nor pausing may change anything.
			return w.Now().Frame + 97, true
		},
		OnEvent: func(owner *kernel.Owner, event kernel.Event) {
			completions = appendCompletion(completions, owner, event)
		},
	})
	if !errors.Is(err, io.EOF) || r.Aborted != "" {
		f.Fatalf("the replay ended with %v, and the recording with %q", err, r.Aborted)
	}
	want(f, "completions of the replay", len(completions), len(r.completions))
	for i, got := range completions {
		if !reflect.DeepEqual(got, r.completions[i]) {
			f.Fatalf("the replay has %+v in place of %+v", got, r.completions[i])
		}
	}
	want(f, "the time of the replay", world.Now(), f.world.Now())
	want(f, "the replay has the same variables", slices.Equal(slices.Collect(world.Variables("")), slices.Collect(f.world.Variables(""))), true)
}
