//go:build !race

package costs_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/usage"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// charges is what the server reports, summed over its worlds.
type charges struct {
	heldBytes, cacheBytes int
	workerTime            time.Duration
}

func (t *trial) reports() []*pb.Report {
	response, err := t.worlds.ListWorlds(t.ctx, &pb.ListWorldsRequest{})
	t.must(err)
	return response.GetWorlds()
}

func (t *trial) charges() (sum charges) {
	for _, world := range t.reports() {
		sum.heldBytes += int(world.GetHeldBytes())
		sum.cacheBytes += int(world.GetCacheBytes())
		sum.workerTime += world.GetWorkerTime().AsDuration()
	}
	// What belongs to no world, such as an unsent response, is only in the server's total.
	sum.heldBytes = max(sum.heldBytes, t.metric("frametide_memory_held_bytes"))
	return sum
}

// metric returns 0 for one that the server does not have.
func (t *trial) metric(name string) int {
	request, err := http.NewRequestWithContext(t.ctx, http.MethodGet, "http://"+t.httpAddress+"/metrics", nil)
	t.must(err)
	request.Header.Set("Accept-Encoding", "identity") // A compressor would be a MiB of the heap.
	response, err := http.DefaultClient.Do(request)
	t.must(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	t.must(err)
	var value float64
	if _, rest, found := strings.Cut(string(page), "\n"+name+" "); found {
		_, err = fmt.Sscan(rest, &value)
		t.must(err)
	}
	return int(value)
}

// memory is what the process holds, beside what the server says that it holds.
type memory struct {
	heapBytes int
	charges
}

func (t *trial) measureMemory() memory {
	runtime.GC() // Pools take two collections to empty.
	// A collection keeps whatever is allocated while it runs, so under load that much may be garbage.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	heapBytes := int(usage.HeapBytes())
	runtime.ReadMemStats(&after)
	return memory{heapBytes - int(after.TotalAlloc-before.TotalAlloc), t.charges()}
}

// watchLiveHeap returns a function that stops watching, and gives the most that a collection found.
func watchLiveHeap() (peakBytes func() int) {
	stop, peak := make(chan struct{}), make(chan int)
	go func() {
		live, most := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
		for ticks := time.Tick(glance / 2); ; {
			metrics.Read(live)
			most = max(most, int(live[0].Value.Uint64()))
			select {
			case <-ticks:
			case <-stop:
				peak <- most
				return
			}
		}
	}()
	return sync.OnceValue(func() int {
		close(stop)
		return <-peak
	})
}

// diskBytes is the size of the server's files, temporary ones too, and of its log.
func (t *trial) diskBytes() int {
	total := t.log.sizeBytes.Load()
	t.must(filepath.WalkDir(t.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil { // A temporary file may have gone.
			total += info.Size()
		}
		return nil
	}))
	return int(total)
}

// countingWriter keeps only the size of what it is given.
type countingWriter struct{ sizeBytes atomic.Int64 }

func (w *countingWriter) Write(p []byte) (int, error) {
	w.sizeBytes.Add(int64(len(p)))
	return len(p), nil
}
