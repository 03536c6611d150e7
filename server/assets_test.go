package server_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// withHugeAsset serves a sparse file of 2 GiB, named "huge".
func withHugeAsset(t *testing.T, test func(*fixture)) {
	t.Helper()
	dir := t.TempDir()
	withServer(t, server.Config{AssetDir: dir}, func(f *fixture) {
		f.must(os.WriteFile(filepath.Join(dir, "huge"), nil, 0o600))
		f.must(os.Truncate(filepath.Join(dir, "huge"), 2<<30))
		test(f)
	})
}

// round acknowledges all that has come, and returns the events of the next few frames.
func (p *peer) round() (events []*pb.TaskEvent) {
	p.Helper()
	const id = 99
	p.must(p.stream.Send(&pb.SessionRequest{Ack: p.last.GetSequence(), Tasks: []*pb.TaskSpec{delaySpec(id, 50*time.Millisecond)}}))
	for event := p.event(); event.GetCompletion().GetId() != id; event = p.event() {
		events = append(events, event)
	}
	return events
}

func TestAHugeAssetTakesOneWindowAndDelaysNoCompletion(t *testing.T) {
	withHugeAsset(t, func(f *fixture) {
		const windowBytes = 1 << 20
		heap := func() int {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // Pools take two.
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc)
		}
		p := f.join(&pb.Hello{WindowBytes: windowBytes})
		before := heap()
		p.submit(spec(`id: 1 load_asset {path: "huge"}`))
		var offset uint64
		for range 40 {
			// That a round ends at all shows that its delay passed the full window.
			first := offset
			for _, event := range p.round() {
				if data := event.GetAssetData(); data != nil && data.GetOffset() == offset {
					offset += uint64(len(data.GetData()))
				} else if event.GetProgress().GetTotal() != 2<<30 || event.GetProgress().GetDone() != offset {
					f.Fatalf("got {%.100v} after %d bytes", event, offset)
				}
			}
			if sent := offset - first; sent > windowBytes || sent < windowBytes*3/4 {
				f.Fatalf("%d bytes were in flight, in a window of %d", sent, windowBytes)
			}
		}
		if grown := heap() - before; grown > 8<<20 {
			f.Errorf("the heap grew by %d bytes", grown)
		}
		p.submit(spec(`forget: true cancel {id: 1}`), spec(`id: 2 load_asset {path: "huge" offset: 2147483645}`))
		p.wantEnd(1, pb.Reason_REASON_REQUESTED)
		p.must(p.stream.CloseSend())
		p.must(p.finish())
		data, end := p.unread[len(p.unread)-3].GetAssetData(), p.unread[len(p.unread)-1].GetCompletion()
		if data.GetOffset() != 2<<30-3 || len(data.GetData()) != 3 || end.GetValue().GetNumber() != 2<<30 {
			f.Errorf("the resumed load gave %v", p.unread)
		}
	})
}

func TestAnAssetAndALargeViewShareAWindow(t *testing.T) {
	// The second is smaller than a piece, which then needs all of it.
	for _, windowBytes := range []uint32{512 << 10, 4 << 10} {
		withHugeAsset(t, func(f *fixture) {
			p := f.join(&pb.Hello{WindowBytes: windowBytes, Create: &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT}})
			p.submit(spec(`id: 1 load_asset {path: "huge"}`), spec(`id: 2 view {radius: 20}`))
			for range 3 {
				pieces, chunks := 0, 0
				for range 4 {
					for _, event := range p.round() {
						if event.GetAssetData() != nil {
							pieces++
						} else if event.GetChunk() != nil {
							chunks++
						}
					}
				}
				if pieces == 0 || chunks == 0 || pieces > 4*2 {
					f.Fatalf("four windows of %d bytes held %d pieces and %d chunks", windowBytes, pieces, chunks)
				}
			}
		})
	}
}

func TestSecretsAmongTheAssetsAreWarnedOf(t *testing.T) {
	folder := t.TempDir()
	for data, warnings := range map[string]int{filepath.Join(folder, "saved"): 1, t.TempDir(): 0} {
		var log strings.Builder
		withServer(t, server.Config{AssetDir: folder, DataDir: data, Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(*fixture) {})
		if got := strings.Count(log.String(), "any player can load this"); got != warnings {
			t.Errorf("with the data in %s, the log is %s", data, &log)
		}
	}
}
