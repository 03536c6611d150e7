package kernel_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapetest"
	k "github.com/frametide/frametide/kernel"
)

// recordMatch returns the tape of a manual world in which hp changes in frames 0, 60 and 120, of 3,000.
func recordMatch(t *testing.T) [][]byte {
	memory := new(tapetest.Memory)
	w, ann := alone(t, k.Config{Manual: true, Tape: tape.NewRecorder(memory, nil)})
	bob := join(t, w, k.OwnerConfig{Name: "bob"})
	ann.submit(k.Set("hp", k.Number(10)))
	bob.submit(
		k.Sequence(k.Delay(time.Second), k.Add("hp", -15), k.Set("hp", k.Number(0))),
		k.Sequence(k.Delay(2*time.Second), k.Transaction(k.Add("hp", 1), k.Add("hp", 2)), k.Hold("mood", k.Text("calm"))),
	)
	ann.step(3000)
	bob.Leave()
	w.HoldVariable("over", k.Flag(true))
	return memory.Pieces
}

func TestAReplayShowsEveryWrite(t *testing.T) {
	var writes []string
	err := play(recordMatch(t), k.ReplayConfig{OnWrite: func(w k.VariableWrite) {
		who := "nobody"
		if w.Root.Owner != nil {
			who = fmt.Sprint("owner ", w.Root.Owner.ID())
		}
		writes = append(writes, fmt.Sprintf("%d %s %s: %s %v", w.Frame, who, w.How, w.Name, w.Value.Number()))
	}})
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	wantLines(t, writes, []string{
		"0 owner 1 set: hp 10", "60 owner 2 add: hp -5", "60 owner 2 set: hp 0",
		"120 owner 2 add in transaction: hp 1", "120 owner 2 add in transaction: hp 3", "120 owner 2 hold: mood 0",
		"3000 owner 2 end of hold: mood 0", fmt.Sprint("3000 nobody host: over ", k.Flag(true).Number()),
	})
}

func TestAReplayPausesAfterAnyFrameOfAStep(t *testing.T) {
	var seen []string
	frames := []uint64{0, 59, 60, 61, 120, 2999}
	err := play(recordMatch(t), k.ReplayConfig{Paused: func(w *k.World) (until uint64, goOn bool) {
		for v := range w.Variables("hp") {
			seen = append(seen, fmt.Sprint(w.Now().Frame, " ", v.Value.Number()))
		}
		if len(frames) == 0 {
			return 0, false
		}
		until, frames = frames[0], frames[1:]
		return until, true
	}})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, seen, []string{"0 10", "59 10", "60 0", "61 0", "120 3", "2999 3"})
}

func TestAReplayNamesTheFirstFrameThatDiffers(t *testing.T) {
	pieces := recordMatch(t)
	for i := range pieces {
		pieces[i] = bytes.ReplaceAll(pieces[i], []byte("calm"), []byte("wild"))
	}
	err := play(pieces, k.ReplayConfig{})
	if differs, ok := errors.AsType[*tape.DiffersError](err); !ok || differs.Frame != 120 {
		t.Errorf("got %v", err)
	}
}

func TestATapeMayEndWhereverItsWorldWasAtRest(t *testing.T) {
	pieces := recordMatch(t)
	for count := range pieces {
		if err := play(slices.Clone(pieces[:count]), k.ReplayConfig{}); !errors.Is(err, io.EOF) {
			t.Errorf("after %d pieces: %v", count, err)
		}
	}
}

// fickleSink ends its recording after some writes.
type fickleSink struct {
	tapetest.Memory
	writesLeft int
}

func (s *fickleSink) Write(entries []byte, check tape.Check) bool {
	s.writesLeft--
	return s.writesLeft >= 0 && s.Memory.Write(entries, check)
}

func TestAWorldGoesOnWheneverItsRecordingEnds(t *testing.T) {
	run := func(config k.Config) []string {
		config.Manual = true
		_, c := alone(t, config)
		c.submit(k.Watch("n").WithID(1), k.RepeatEvery(time.Second, 3, k.Add("n", 1)).WithID(2))
		c.step(200)
		return c.events
	}
	want := run(k.Config{})
	for writes := range 16 {
		sink := &fickleSink{writesLeft: writes}
		wantLines(t, run(k.Config{Tape: tape.NewRecorder(sink, nil)}), want)
		if err := play(sink.Pieces, k.ReplayConfig{}); !errors.Is(err, io.EOF) || sink.writesLeft < -1 {
			t.Errorf("after %d writes and %d more: %v", writes, -sink.writesLeft, err)
		}
	}
}
