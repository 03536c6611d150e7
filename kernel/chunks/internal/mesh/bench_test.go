package mesh

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// A culler is the baseline: it visits each cube, and looks up the six neighbours
// of those that are not air. It finds the same surface as Build, unmerged, with
// the same tables. It too skips chunks of air, and allocates only its result.
type culler struct {
	scratch []byte
	// If cubes is set, each chunk is unpacked into it first, and the cubes inside
	// the chunk read their neighbours from there.
	cubes *[cube.Volume]uint32
}

func (c *culler) build(side int, box *Box) []byte {
	c.scratch = c.scratch[:0]
	for i := range side * side * side {
		cx, cy, cz := i%side, i/side%side, i/side/side
		chunk := box[BoxIndex(cx, cy, cz)]
		if chunk == voxel.Uniform(cube.Air) {
			continue
		}
		if c.cubes != nil {
			chunk.Unpack(c.cubes)
		}
		for j := range uint(cube.Volume) {
			x, y, z := coordinates(j)
			var value uint32
			if c.cubes == nil {
				value = chunk.At(x, y, z)
			} else {
				value = c.cubes[j]
			}
			if value != cube.Air {
				c.addCube(box, cx*cube.Side+x, cy*cube.Side+y, cz*cube.Side+z, value)
			}
		}
	}
	return slices.Clone(c.scratch)
}

var outwards = [face.Sides]vec{{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}

func (c *culler) addCube(box *Box, x, y, z int, value uint32) {
	at := face.Along(0, x) + face.Along(1, y) + face.Along(2, z)
	cut, first, second := split(value)
	for f := range face.Facing(face.Sides) {
		d := &outwards[f]
		var next uint32
		if nx, ny, nz := x&15+d[0], y&15+d[1], z&15+d[2]; c.cubes != nil && uint(nx|ny|nz) < cube.Side {
			next = c.cubes[cube.Index(nx, ny, nz)]
		} else {
			next = cubeAt(box, x+d[0], y+d[1], z+d[2])
		}
		if next != cube.Air && next <= cube.MaxMaterial {
			continue
		}
		open := wholeSide &^ views[f].cover(next)
		c.add(at, f, open&views[f].front[cut], first)
		c.add(at, f, open&^views[f].front[cut], second)
	}
	if cut != cube.Whole && second == cube.Air {
		c.add(at, face.Slope(cut), wholeSide, first)
	} else if first == cube.Air {
		c.add(at, face.Slope(cut)^1, wholeSide, second)
	}
}

func (c *culler) add(at face.Point, f face.Facing, q quarters, material uint32) {
	if q != 0 && material != cube.Air {
		c.scratch = binary.LittleEndian.AppendUint64(c.scratch,
			face.Pack(at+orientations[f].corner, f, 1, 1, material, triangles[q]))
	}
}

func TestBaselinesFindTheSameSurface(t *testing.T) {
	box := mixedBox(rand.New(rand.NewPCG(5, 6)), 1)
	for _, c := range []culler{{}, {cubes: new([cube.Volume]uint32)}} {
		sameTiles(t, gotTiles(t, c.build(1, box), vec{}), wantTiles(1, box, nil))
	}
}

// landscape returns the places of a stretch of hills, from the stone below it to
// the air above. There are too many for a CPU to learn their branches.
func landscape(h hills, side int, keep func(*Box) bool) (boxes []*Box) {
	for y := -6; y < 6; y += side {
		for z := -12; z < 12; z += side {
			for x := -12; x < 12; x += side {
				if box := h.box(side, x, y, z); keep(box) {
					boxes = append(boxes, box)
				}
			}
		}
	}
	return boxes
}

// withoutCuts fills every cut cube of h with one of its materials.
func withoutCuts(h hills) hills {
	var cubes [cube.Volume]uint32
	for p, c := range h.chunks {
		c.Unpack(&cubes)
		for i, value := range cubes {
			_, first, second := cube.Split(value)
			cubes[i] = max(first, second)
		}
		h.chunks[p] = voxel.Pack(&cubes)
	}
	return h
}

func everyPlace(*Box) bool     { return true }
func nonUniform(box *Box) bool { return !box[BoxIndex(0, 0, 0)].IsUniform() }

// hasSurface leaves out every chunk that palettes alone show to have no faces.
func hasSurface(box *Box) bool { return nonUniform(box) && Build(1, box, nil) != nil }

func BenchmarkHills(b *testing.B) {
	h := newHills(1)
	run := func(name string, side int, boxes []*Box) {
		b.Run(name, func(b *testing.B) { compare(b, side, boxes) })
	}
	run("all", 1, landscape(h, 1, everyPlace))
	run("non-uniform", 1, landscape(h, 1, nonUniform))
	run("surface", 1, landscape(h, 1, hasSurface))
	run("cores", 3, landscape(h, 3, everyPlace))
	run("whole-cubes", 1, landscape(withoutCuts(h), 1, hasSurface))
}

func builder(transparent *material.Set) func(int, *Box) []byte {
	return func(side int, box *Box) []byte { return Build(side, box, transparent) }
}

// BenchmarkLakes times the same hills with opaque and with transparent water, in turns. The places
// of "shore" are the worst case: only those that have both water and something else.
func BenchmarkLakes(b *testing.B) {
	h, transparent := newHills(1), setOf(water)
	run := func(name string, side int, keep func(*Box) bool) {
		boxes := landscape(h, side, keep)
		b.Run(name, func(b *testing.B) {
			var opaque, lakes series
			for b.Loop() {
				opaque.run(side, boxes, builder(nil))
				lakes.run(side, boxes, builder(transparent))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(boxes)), "places")
			b.ReportMetric(lakes.total()/opaque.total(), "times-the-time")
			b.ReportMetric(float64(lakes.bytes)/float64(opaque.bytes), "times-the-faces")
		})
	}
	run("all", 1, everyPlace)
	run("cores", 3, everyPlace)
	run("shore", 1, func(box *Box) bool {
		return nonUniform(box) && transparentIn(transparent, box[BoxIndex(0, 0, 0)].Palette) == water
	})
}

// BenchmarkNoise is the worst case: random cubes of every cut, with nothing to merge.
func BenchmarkNoise(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	boxes := make([]*Box, 16)
	for i := range boxes {
		boxes[i] = newBox(1, func(_, _, _ int) *voxel.Chunk { return randomChunk(rng, 8, .6) })
	}
	compare(b, 1, boxes)
}

// BenchmarkNoSurface times a core of air and a core of stone.
func BenchmarkNoSurface(b *testing.B) {
	for material, name := range []string{"air", "stone"} {
		b.Run(name, func(b *testing.B) {
			box := newBox(3, func(_, _, _ int) *voxel.Chunk { return voxel.Uniform(uint32(material)) })
			for b.Loop() {
				Build(3, box, nil)
			}
		})
	}
}

// compare times the meshers in turns, and reports the mean time for a place.
func compare(b *testing.B, side int, boxes []*Box) {
	var ours, baseline, tuned series
	plain, unpacking := new(culler), &culler{cubes: new([cube.Volume]uint32)}
	for b.Loop() {
		ours.run(side, boxes, builder(nil))
		baseline.run(side, boxes, plain.build)
		tuned.run(side, boxes, unpacking.build)
	}
	places := float64(len(boxes))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(baseline.total()/places, "baseline-ns/place")
	b.ReportMetric(ours.total()/places, "mesher-ns/place")
	b.ReportMetric(ours.total()/places/float64(side*side*side*cube.Volume), "mesher-ns/cube")
	b.ReportMetric(baseline.total()/ours.total(), "times-faster")
	b.ReportMetric(tuned.total()/ours.total(), "times-faster-than-unpacking")
	b.ReportMetric(float64(ours.bytes)/face.Size/places, "faces/place")
	b.ReportMetric(float64(baseline.bytes)/float64(ours.bytes), "times-fewer-faces")
}

// A series is the passes of one mesher over the same places. Each place counts
// with its median time, which leaves out the turns of other processes.
type series struct {
	times [][]float64 // in nanoseconds, by place and then pass
	bytes int         // of one pass
}

func (s *series) run(side int, boxes []*Box, build func(int, *Box) []byte) {
	if s.times == nil {
		s.times = make([][]float64, len(boxes))
	}
	s.bytes = 0
	for i, box := range boxes {
		start := time.Now()
		s.bytes += len(build(side, box))
		s.times[i] = append(s.times[i], float64(time.Since(start)))
	}
}

func (s *series) total() (sum float64) {
	for _, times := range s.times {
		sum += median(times)
	}
	return sum
}

func median(times []float64) float64 {
	slices.Sort(times)
	return times[(len(times)-1)/2]
}

// BenchmarkExpand expands the cores of the hills into reused buffers. Its
// baseline only copies the finished buffers, which no layout could beat.
func BenchmarkExpand(b *testing.B) {
	var packed []byte
	for _, box := range landscape(newHills(1), 3, everyPlace) {
		packed = append(packed, Build(3, box, nil)...)
	}
	var (
		g, copied      face.Geometry
		ours, baseline []float64
	)
	faces := float64(len(packed) / face.Size)
	for b.Loop() {
		start := time.Now()
		g = face.Geometry{Positions: g.Positions[:0], Normals: g.Normals[:0], Materials: g.Materials[:0], Indices: g.Indices[:0]}
		if err := g.Append(packed); err != nil {
			b.Fatal(err)
		}
		ours = append(ours, float64(time.Since(start))/faces)

		start = time.Now()
		copied.Positions, copied.Normals = append(copied.Positions[:0], g.Positions...), append(copied.Normals[:0], g.Normals...)
		copied.Materials, copied.Indices = append(copied.Materials[:0], g.Materials...), append(copied.Indices[:0], g.Indices...)
		baseline = append(baseline, float64(time.Since(start))/faces)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(baseline), "copy-ns/face")
	b.ReportMetric(median(ours), "expand-ns/face")
	b.ReportMetric(median(ours)/median(baseline), "times-a-copy")
}
