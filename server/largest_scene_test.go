//go:build !race

package server_test

import (
	"encoding/binary"
	"slices"
	"testing"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// The race detector would make this take most of a minute.
func TestMagicaVoxelsLargestModelImportsWithTheDefaultLimits(t *testing.T) {
	const side, cells = 256, 256 * 256 * 256
	file := make([]byte, 0, 60+4*cells)
	chunk := func(id string, numbers ...uint32) {
		file, _ = binary.Append(append(file, id...), binary.LittleEndian, numbers)
	}
	chunk("VOX ", 150)
	chunk("MAIN", 0, 40+4*cells)
	chunk("SIZE", 12, 0, side, side, side)
	chunk("XYZI", 4+4*cells, 0, cells)
	for xyz := range uint32(cells) {
		file = binary.LittleEndian.AppendUint32(file, 1<<24|xyz)
	}
	var requests []*pb.ImportSceneRequest
	for piece := range slices.Chunk(file, 256<<10) {
		requests = append(requests, &pb.ImportSceneRequest{Data: piece})
	}
	withServer(t, server.Config{DataDir: t.TempDir()}, func(f *fixture) {
		responses, err := f.importScene(requests...)
		f.must(err)
		if got := responses[len(responses)-1].GetCells(); got != cells {
			f.Errorf("%d cells were placed", got)
		}
	})
}
