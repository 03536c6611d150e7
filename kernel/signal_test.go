package kernel_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	k "github.com/frametide/frametide/kernel"
)

// listener listens to "t", and keeps what it is given.
type listener struct {
	*client
	heard [][]k.Signal
}

func newListener(t *testing.T, w *k.World, config k.OwnerConfig) *listener {
	l := &listener{client: join(t, w, config)}
	l.then = func(e k.Event) {
		if signals, ok := e.Body.(*k.Signals); ok {
			l.heard = append(l.heard, signals.Signals)
		}
	}
	l.Submit(k.Listen("t").WithID(1))
	return l
}

func numberedSignal(n int) k.Task { return k.Emit("t", k.Number(float64(n))) }

func (l *listener) wantNumbers(from, to int) {
	l.t.Helper()
	for _, signal := range slices.Concat(l.heard...) {
		if signal.Value != k.Number(float64(from)) {
			l.t.Fatalf("got %v in place of %d", signal.Value, from)
		}
		from++
	}
	if from != to {
		l.t.Fatalf("the signals stop before %d, want %d", from, to)
	}
}

func TestListenersShareAFramesSignals(t *testing.T) {
	w, emitter := alone(t, k.Config{})
	a, b := newListener(t, w, k.OwnerConfig{}), newListener(t, w, k.OwnerConfig{})
	emitter.submit(numberedSignal(0), numberedSignal(1))
	w.RunFrame(1)
	if len(a.heard) != 1 || len(b.heard) != 1 || &a.heard[0][0] != &b.heard[0][0] {
		t.Errorf("%v and %v are not one slice", a.heard, b.heard)
	}
	if idle := w.IdleFrames(10); idle != 10 {
		t.Errorf("only %d frames are idle", idle)
	}
}

// A listener may begin at any place in a batch, its very end included.
func TestListenersThatBeginAnywhereHearTheRest(t *testing.T) {
	const signals = 2100 // two batches and a little
	w, emitter := alone(t, k.Config{})
	var listeners []*listener
	for n := range signals {
		if n%1009 < 2 || n%1009 > 1006 {
			listeners = append(listeners, newListener(t, w, k.OwnerConfig{Name: strconv.Itoa(n)}))
		}
		emitter.submit(numberedSignal(n))
	}
	late := newListener(t, w, k.OwnerConfig{})
	w.RunFrame(1)
	emitter.submit(numberedSignal(signals))
	w.RunFrame(1)
	late.wantNumbers(signals, signals+1)
	for _, l := range listeners {
		first, _ := strconv.Atoi(l.Name())
		l.wantNumbers(first, signals+1)
	}
}

func TestAListenerThatIsBehindCatchesUpOrFails(t *testing.T) {
	const fit = 10
	for _, pauses := range []bool{true, false} {
		for _, behind := range []int{fit, fit + 1} {
			w, emitter := alone(t, k.Config{Limits: k.Limits{UnheardBytes: fit * 65}})
			congested := !pauses
			slow, quick := newListener(t, w, k.OwnerConfig{Congested: func() bool { return congested }}), newListener(t, w, k.OwnerConfig{})
			if pauses {
				slow.Pause()
			}
			for n := range behind {
				emitter.submit(numberedSignal(n))
				w.RunFrame(1)
			}
			slow.Resume()
			congested = false
			w.RunFrame(1)
			emitter.submit(numberedSignal(behind))
			w.RunFrame(1)

			quick.wantNumbers(0, behind+1)
			if behind == fit {
				slow.wantNumbers(0, behind+1)
			} else if slow.wantNumbers(0, 0); slow.last.Reason != k.ReasonLimit || !strings.Contains(slow.last.Message, "max-unheard-bytes") {
				t.Errorf("the listen ended as %v", &slow.last)
			}
		}
	}
}

func TestSignalsThatNobodyWillHearAreFreed(t *testing.T) {
	w, emitter := alone(t, k.Config{Limits: k.Limits{UnheardBytes: 1 << 20}})
	emitter.Submit(k.Listen("t"))
	paused := newListener(t, w, k.OwnerConfig{})
	paused.Submit(k.ListenOnce("t"))
	paused.Pause()
	before := heapBytes()
	for id := range uint64(400) {
		emitter.Submit(k.Emit("t", k.Text(filler(id, 60<<10))))
		w.RunFrame(1)
	}
	if grown := heapBytes() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestAFloodOfSignalsPausesItsEmitterAndNoListener(t *testing.T) {
	w, emitter := alone(t, k.Config{})
	w.SetFrameBudget(2000)
	var listeners []*listener
	for range 50 {
		listeners = append(listeners, newListener(t, w, k.OwnerConfig{}))
	}
	w.RunFrame(1)
	sent := 0
	for range 10 {
		for emitter.TrySubmit(numberedSignal(sent), emitter.Ticket()) {
			sent++
		}
		w.RunFrame(1)
		for _, l := range listeners {
			l.wantNumbers(0, sent)
		}
	}
	// Each costs its emitter at least a unit for each listener.
	if most := 10 * (2*2000/len(listeners) + 1); sent == 0 || sent > most {
		t.Errorf("%d signals were sent, want at most %d", sent, most)
	}
}
