package kernel_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/usage"
	k "github.com/frametide/frametide/kernel"
)

// benchBudget is what a server gives a frame at 60 Hz.
const benchBudget = 32_768

// crafting is a saved spawn that waits for its cue, and then pays into a variable.
func crafting(source []byte) k.Task {
	return k.Sequence(k.WhenAny(k.WaitChanged("cue"), k.AtFrame(1000)), k.Transaction(k.Add("gold/"+string(source), 1)), k.Delay(time.Hour))
}

// savedBench is a world with twice as many saved variables as saved spawns, all on disk.
type savedBench struct {
	*benchWorld
	journal *k.Journal
	records []k.Record
}

// newSavedBench makes one that saves nothing if journal is nil.
func newSavedBench(b *testing.B, spawns int, journal *k.Journal) *savedBench {
	s := &savedBench{benchWorld: newBenchWorld(b, k.Config{Journal: journal}), journal: journal}
	for i := range 2 * spawns {
		name := strconv.Itoa(i)
		s.owner.Submit(k.Add("gold/"+name, 1))
		if i < spawns {
			s.owner.Submit(k.Spawn(crafting([]byte(name)), k.SpawnOptions{Key: name, Saved: true, Source: []byte(name)}))
		}
	}
	if journal == nil {
		return s
	}
	s.records = journal.Take().Records()
	journal.Done(nil)
	if want := 1 + 4*spawns; len(s.records) != want {
		b.Fatalf("there are %d records, want %d", len(s.records), want)
	}
	return s
}

// BenchmarkSavedCommit changes 100 variables and replaces 100 spawns, and takes and encodes a batch. The
// baseline is a world a hundredth of the size, so times-less should be near 1.
func BenchmarkSavedCommit(b *testing.B) {
	const commits, changes = 200, 100
	cost := func(s *savedBench) float64 {
		nanos, _ := costOf(commits, func() {
			for range commits {
				for i := range changes {
					name := strconv.Itoa(i)
					s.owner.Submit(k.Add("gold/"+name, 1))
					s.owner.Submit(k.Spawn(k.Delay(time.Hour), k.SpawnOptions{Key: name, Replace: true, Saved: true, Source: []byte(name)}))
				}
				s.journal.Take().Records()
				s.journal.Done(nil)
			}
		})
		return nanos / 1000
	}
	small, large := newSavedBench(b, 1000, k.NewJournal(everything)), newSavedBench(b, 100_000, k.NewJournal(everything))
	for b.Loop() {
		reportRatio(b, "us/commit", cost(small), cost(large))
	}
}

// BenchmarkSavedStampede has 100,000 saved spawns come due in one frame, while a client rewrites 200,000 saved
// variables as fast as it may, and each commit takes 30 frames. It reports the most CPU time that one frame
// took, with the requests after it and with Take and Done. The baseline is a world that saves nothing.
func BenchmarkSavedStampede(b *testing.B) {
	run := func(name string, cue func(*savedBench)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				reportRatio(b, "ms/longest-frame", stampede(b, nil, cue), stampede(b, k.NewJournal(everything), cue))
			}
		})
	}
	run("write", func(s *savedBench) { s.owner.Submit(k.Add("cue", 1)) })
	run("timers", func(s *savedBench) { s.SkipFrames(399) })
}

func stampede(b *testing.B, journal *k.Journal, cue func(*savedBench)) (longestMilliseconds float64) {
	const spawns = 100_000
	s := newSavedBench(b, spawns, journal)
	s.SkipFrames(600) // The budget forgets the work so far.
	s.SetFrameBudget(benchBudget)
	cue(s)
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // The collector's threads would count as the world's.
	var longest time.Duration
	for frame, written := 0, 0; written < 2*spawns || s.IdleFrames(1) == 0 || journal.Pending(); frame++ {
		began, _ := usage.Process()
		s.RunFrame(1)
		for written < 2*spawns && s.owner.TrySubmit(k.Add("gold/"+strconv.Itoa(written), 1), s.owner.Ticket()) {
			written++
		}
		if journal != nil && frame%30 == 0 {
			if frame > 0 {
				journal.Done(nil)
			}
			journal.Take()
			s.Tend()
		}
		ended, _ := usage.Process()
		longest = max(longest, ended-began)
	}
	for v := range s.Variables("gold/99999") {
		if v.Value != k.Number(3) {
			b.Fatalf("the last spawn's variable is %v", v.Value)
		}
	}
	return float64(longest) / float64(time.Millisecond)
}

// BenchmarkSavedOpen makes a world from its records. The time for each record should not grow with their number.
func BenchmarkSavedOpen(b *testing.B) {
	for _, spawns := range []int{25_000, 100_000} {
		b.Run(fmt.Sprint(spawns), func(b *testing.B) {
			records := newSavedBench(b, spawns, k.NewJournal(everything)).records
			for b.Loop() {
				nanos, _ := costOf(len(records), func() {
					from, err := k.ReadSnapshot(records, time.Minute)
					if err != nil {
						b.Fatal(err)
					}
					newBenchWorld(b, k.Config{From: from, Journal: k.NewJournal(everything), Spawns: k.SpawnConfig{Decode: crafting}})
				})
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(nanos, "ns/record")
				b.ReportMetric(nanos*float64(len(records))/1e6, "cpu-ms")
			}
		})
	}
}
