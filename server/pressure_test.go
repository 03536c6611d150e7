package server

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/capacity"
)

type fakeEngine struct{ stats chunks.Stats }

func (e *fakeEngine) Stats() chunks.Stats { return e.stats }
func (*fakeEngine) Bytes() int            { return 0 }
func (*fakeEngine) SetRoom(int)           {}

func TestTheLogSaysWhyWorkWaitsAndWhoHasTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		engine := new(fakeEngine)
		memory := capacity.NewMemory(1<<40, engine)
		p := pressureLog{logger: slog.New(slog.NewTextHandler(&log, nil)), memory: memory, engine: engine, warnedAt: map[string]time.Time{}}
		digger := memory.NewGroup("mine").NewAccount("digger")
		digger.SetOwner(7)
		want := func(after time.Duration, stats chunks.Stats, text string) {
			t.Helper()
			log.Reset()
			time.Sleep(after)
			digger.Spend(time.Second)
			engine.stats = stats
			p.check()
			if got := log.String(); !strings.Contains(got, text) || (got == "") != (text == "") {
				t.Errorf("got %q, want %q", got, text)
			}
		}
		const busy = `msg="work waits for the chunk workers" world=mine owner=7 client=digger worker_time=1s`
		want(0, chunks.Stats{OldestQueuedJob: longWait - 1, OldestRead: longWait - 1}, "")
		want(time.Second, chunks.Stats{OldestQueuedJob: longWait}, busy)
		want(time.Second, chunks.Stats{OldestQueuedJob: longWait}, "")
		want(repeatWarningEvery, chunks.Stats{OldestQueuedJob: longWait}, busy)
		want(time.Second, chunks.Stats{}, `was="work waits for the chunk workers"`)
		want(time.Second, chunks.Stats{OldestRead: longWait, RunningReads: 2}, `msg="reads wait for the store" reads=2`)
	})
}
