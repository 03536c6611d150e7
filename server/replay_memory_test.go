package server_test

import (
	"flag"
	"runtime"
	"testing"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var replayRounds = flag.Int("replay-rounds", 100, "clients that come and go in TestAReplaysMemoryDoesNotGrow")

func TestAReplaysMemoryDoesNotGrow(t *testing.T) {
	config := server.Config{RecordDir: t.TempDir()}
	withServer(t, config, func(f *fixture) {
		for range *replayRounds {
			p := f.join(nil)
			p.mustDo(`repeat {count: 100 task {when_all {tasks {next_frame {}} tasks {get_cube {}} tasks {add {variable: "n" amount: 1}}}}}`)
			p.leave()
		}
	})
	writes, heapBytes := *replayRounds*100, []int{}
	_, err := replayFile(t, recordings(t, config.RecordDir, "default")[0], server.ReplayOptions{OnWrite: func(_ kernel.VariableWrite, n *pb.Value) {
		if count := int(n.GetNumber()); count == writes/10 || count == writes {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // The second empties the pools.
			runtime.ReadMemStats(&stats)
			heapBytes = append(heapBytes, int(stats.HeapAlloc))
		}
	}})
	t.Logf("the heap after a tenth of %d writes, and after all: %v", writes, heapBytes)
	if err != nil || len(heapBytes) != 2 || heapBytes[1]-heapBytes[0] > 64<<10 {
		t.Errorf("the replay ended with %v", err)
	}
}
