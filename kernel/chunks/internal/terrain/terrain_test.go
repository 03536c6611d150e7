package terrain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"reflect"
	"sync"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// band yields the chunks of the hills band under a square of the given side.
func band(x0, z0, side int32) iter.Seq[voxel.Pos] {
	return func(yield func(voxel.Pos) bool) {
		for i := range side * side {
			for y := int32(bandBottom / cube.Side); y < bandTop/cube.Side; y++ {
				if !yield(voxel.Pos{X: x0 + i%side, Y: y, Z: z0 + i/side}) {
					return
				}
			}
		}
	}
}

// referenceBand is the part of the band that the reference view needs.
func referenceBand() iter.Seq[voxel.Pos] { return band(-16, -16, 35) }

// hash covers cubes and not their encoding, which is free to change.
func hash(g *Generator, area iter.Seq[voxel.Pos]) string {
	sum := sha256.New()
	var cubes [cube.Volume]uint32
	var buf []byte
	for p := range area {
		g.Generate(p).Unpack(&cubes)
		buf = buf[:0]
		for _, v := range cubes {
			buf = binary.LittleEndian.AppendUint32(buf, v)
		}
		sum.Write(buf)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Stored worlds depend on these hashes. Never change one: add a Version.
func TestGoldenHashes(t *testing.T) {
	const side = 6
	tests := []struct {
		name string
		seed uint64
		area iter.Seq[voxel.Pos]
		want map[int]string // by Version
	}{
		{"reference view", 0, referenceBand(), map[int]string{1: "74fc1f86ff4fc276"}},
		{"another seed", 1<<64 - 1, band(-3, -3, side), map[int]string{1: "8af9b0de8396000c"}},
		{"lowest corner", 42, band(voxel.MinCoord, voxel.MinCoord, side), map[int]string{1: "4b53713a1538554e"}},
		{"highest corner", 42, band(voxel.MaxCoord-side+1, voxel.MaxCoord-side+1, side), map[int]string{1: "13a0c26f7b661722"}},
	}
	for _, tt := range tests {
		if got := hash(New(Hills, tt.seed), tt.area); got != tt.want[Version] {
			t.Errorf("%s: hash = %s, want %s", tt.name, got, tt.want[Version])
		}
	}
}

func TestUniformLayers(t *testing.T) {
	air, rock := voxel.Uniform(cube.Air), voxel.Uniform(1)
	tests := []struct {
		kind Kind
		y    int32
		want *voxel.Chunk // nil if it takes generating
	}{
		{Hills, voxel.MaxCoord, air},
		{Hills, 4, air},
		{Hills, 3, nil},
		{Hills, -4, nil},
		{Hills, -5, rock},
		{Hills, voxel.MinCoord, rock},
		{Flat, 0, air},
		{Flat, -1, rock},
		{Empty, 0, air},
		{Empty, voxel.MinCoord, air},
	}
	for _, tt := range tests {
		g, p := New(tt.kind, 7), voxel.Pos{X: -3, Y: tt.y, Z: 9}
		got, ok := g.Uniform(p)
		if got != tt.want || ok != (tt.want != nil) {
			t.Errorf("kind %d: Uniform(%v) = %v, %t, want %v", tt.kind, p, got, ok, tt.want)
		}
		if ok && g.Generate(p) != got {
			t.Errorf("kind %d: Generate(%v) differs from Uniform", tt.kind, p)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	g, alone := New(Hills, 3), New(Hills, 3)
	want := map[voxel.Pos]*voxel.Chunk{}
	for p := range band(0, 0, 4) {
		want[p] = alone.Generate(p)
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for p, c := range want {
				if !reflect.DeepEqual(g.Generate(p), c) {
					t.Errorf("chunk %v differs when generated concurrently", p)
				}
			}
		})
	}
	wg.Wait()
}

func TestGenerateAllocatesOnlyItsResult(t *testing.T) {
	g := New(Hills, 0)
	for p := range band(-1, -1, 3) {
		want := 3.0 // the Chunk, its palette and its indices
		if g.Generate(p).IsUniform() {
			want = 0
		}
		if got := testing.AllocsPerRun(10, func() { g.Generate(p) }); got > want {
			t.Errorf("Generate(%v) allocates %v times, want %v", p, got, want)
		}
	}
}

func BenchmarkGenerateBand(b *testing.B) {
	var chunks, uniform float64
	for seed := uint64(0); b.Loop(); seed++ {
		g := New(Hills, seed) // With one seed, its columns would be remembered from the last round.
		for p := range referenceBand() {
			if chunks++; g.Generate(p).IsUniform() {
				uniform++
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/chunks, "ns/chunk")
	b.ReportMetric(100*uniform/chunks, "%uniform")
}
