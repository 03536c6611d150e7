package chunks_test

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/mesh"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// model is the world at every revision, worked out cube by cube from the edits that were applied.
type model struct {
	terrain   *terrain.Generator
	generated map[pos]*voxel.Chunk
	versions  map[pos][]version
	// changes lists the revisions that changed what a place's mesh is made from.
	changes     map[place][]uint64
	meshes      map[placeAt][]byte
	transparent *material.Set
}

type version struct {
	revision uint64
	cubes    *voxel.Chunk
}

type place struct {
	pos
	merged bool
}

type placeAt struct {
	place
	revision uint64
}

func floorDiv(n, by int32) int32 { return int32(math.Floor(float64(n) / float64(by))) }

func coreOf(p pos) place {
	return place{pos{X: floorDiv(p.X, 3) * 3, Y: floorDiv(p.Y, 3) * 3, Z: floorDiv(p.Z, 3) * 3}, true}
}

// box lists the offsets from least to most on each axis, added to p.
func box(p pos, least, most int32) (all []pos) {
	for y := least; y <= most; y++ {
		for z := least; z <= most; z++ {
			for x := least; x <= most; x++ {
				all = append(all, p.Add(pos{X: x, Y: y, Z: z}))
			}
		}
	}
	return all
}

func (f *fixture) newModel() *model {
	m := &model{
		terrain: terrain.New(f.config().Terrain, f.config().Seed), generated: map[pos]*voxel.Chunk{},
		versions: map[pos][]version{}, changes: map[place][]uint64{}, meshes: map[placeAt][]byte{},
		transparent: material.NewTable(nil, f.materials).TransparentSet(),
	}
	applied := slices.DeleteFunc(slices.Clone(f.edits), func(e *task) bool { return e.end.Revision == 0 })
	slices.SortFunc(applied, func(a, b *task) int { return cmp.Compare(a.end.Revision, b.end.Revision) })
	want(f, "edits applied", uint64(len(applied)), f.driver.Revision())
	lastStarted := map[pos]int{}
	for i, e := range applied {
		want(f, "revision", e.end.Revision, uint64(i+1))
		started := slices.Index(f.edits, e)
		for p, cubes := range m.fill(f, e.request.([]chunks.Fill)) {
			if lastStarted[p] > started {
				f.Fatalf("edit %d of chunk %v was applied after one that started later", e.end.Revision, p)
			}
			lastStarted[p] = started
			m.record(p, cubes, e.end.Revision)
		}
	}
	return m
}

func (m *model) fill(f *fixture, fills []chunks.Fill) map[pos]*[cube.Volume]uint32 {
	touched := map[pos]*[cube.Volume]uint32{}
	for _, fill := range fills {
		for y := fill.Min.Y; y <= fill.Max.Y; y++ {
			for z := fill.Min.Z; z <= fill.Max.Z; z++ {
				for x := fill.Min.X; x <= fill.Max.X; x++ {
					p := pos{X: x >> 4, Y: y >> 4, Z: z >> 4}
					if touched[p] == nil {
						touched[p] = new([cube.Volume]uint32)
						m.chunk(p, math.MaxUint64).cubes.Unpack(touched[p])
					}
					value := &touched[p][cube.Index(int(x&15), int(y&15), int(z&15))]
					if fill.Expect != nil {
						want(f, "a cube that an edit expected", *value, *fill.Expect)
					}
					*value = fill.Cube
				}
			}
		}
	}
	return touched
}

func (m *model) record(p pos, cubes *[cube.Volume]uint32, revision uint64) {
	var before [cube.Volume]uint32
	if m.chunk(p, revision).cubes.Unpack(&before); before == *cubes {
		return
	}
	m.versions[p] = append(m.versions[p], version{revision, voxel.Pack(cubes)})
	near := map[pos]bool{}
	for i := range cubes {
		if cubes[i] != before[i] {
			x, y, z := int32(i&15), int32(i>>8), int32(i>>4&15)
			for _, d := range [...]int32{-1, 1} {
				near[pos{X: (x + d) >> 4}], near[pos{Y: (y + d) >> 4}], near[pos{Z: (z + d) >> 4}] = true, true, true
			}
		}
	}
	for offset := range near {
		for _, shown := range [...]place{{pos: p.Add(offset)}, coreOf(p.Add(offset))} {
			m.changes[shown] = append(m.changes[shown], revision)
		}
	}
}

func (m *model) chunk(p pos, revision uint64) version {
	for _, v := range slices.Backward(m.versions[p]) {
		if v.revision <= revision {
			return v
		}
	}
	if !p.InRange() {
		return version{cubes: voxel.Uniform(air)}
	}
	if m.generated[p] == nil {
		m.generated[p] = m.terrain.Generate(p)
	}
	return version{cubes: m.generated[p]}
}

func hasCubes(p place, content chunks.Content) bool { return !p.merged && content != chunks.Meshes }
func hasMesh(p place, content chunks.Content) bool  { return p.merged || content >= chunks.Meshes }

// revisionOf is the revision that a place is stamped with when the world is at another.
func (m *model) revisionOf(p place, content chunks.Content, world uint64) uint64 {
	if !hasMesh(p, content) {
		return m.chunk(p.pos, world).revision
	}
	for _, revision := range slices.Backward(m.changes[p]) {
		if revision <= world {
			return revision
		}
	}
	return 0
}

func (m *model) mesh(p place, world uint64) []byte {
	key := placeAt{p, m.revisionOf(p, chunks.Meshes, world)}
	faces, known := m.meshes[key]
	if !known {
		side := int32(1)
		if p.merged {
			side = 3
		}
		var around mesh.Box
		for _, d := range box(pos{}, -1, side) {
			around[mesh.BoxIndex(int(d.X), int(d.Y), int(d.Z))] = m.chunk(p.Add(d), world).cubes
		}
		faces = mesh.Build(int(side), &around, m.transparent)
		m.meshes[key] = faces
	}
	return faces
}

// matches reports whether a delivery is exactly its place as of the revision that it claims.
func (m *model) matches(e *chunks.Chunk, content chunks.Content) bool {
	p, cubes := placeOf(e), &voxel.Chunk{}
	if hasCubes(p, content) {
		cubes = m.chunk(p.pos, e.Revision).cubes
	}
	return m.revisionOf(p, content, e.Revision) == e.Revision &&
		slices.Equal(e.Palette, cubes.Palette) && bytes.Equal(e.Indices, cubes.Indices) &&
		e.HasMesh == hasMesh(p, content) && (!e.HasMesh || bytes.Equal(e.Mesh, m.mesh(p, e.Revision)))
}

func placeOf(e *chunks.Chunk) place { return place{e.Position, e.Merged} }

// shape is one generation of a view, or a load.
type shape struct {
	center      pos
	radius, far uint32
}

func (s shape) places() map[place]bool {
	places, near := map[place]bool{}, map[place]bool{}
	for _, p := range box(s.center, -int32(s.radius), int32(s.radius)) {
		places[place{pos: p}], near[coreOf(p)] = true, true
	}
	if s.far == 0 {
		return places
	}
	for core := range near {
		for _, p := range box(core.pos, 0, 2) {
			places[place{pos: p}] = true
		}
	}
	for _, d := range box(pos{}, -int32(s.far), int32(s.far)) {
		if core := coreOf(s.center.Add(d).Add(d).Add(d)); !near[core] {
			places[core] = true
		}
	}
	return places
}

// rank orders places nearest first.
func (s shape) rank(p place) int64 {
	x, y, z := int64(p.X-s.center.X), int64(p.Y-s.center.Y), int64(p.Z-s.center.Z)
	if p.merged {
		x, y, z = x+1, y+1, z+1
	}
	return 1<<40 + (x*x+y*y+z*z)<<30 + y<<20 + z<<10 + x
}

func chunkHolding(v chunks.Vec3) pos {
	return pos{X: int32(math.Floor(v.X / 16)), Y: int32(math.Floor(v.Y / 16)), Z: int32(math.Floor(v.Z / 16))}
}

func (s shape) moved(m chunks.Move) shape {
	if to, from := m.Position, middleOf(s.center); to != nil {
		if x, y, z := to.X-from.X, to.Y-from.Y, to.Z-from.Z; x*x+y*y+z*z > 16*16 {
			s.center = chunkHolding(*to)
		}
	}
	if m.Radius != nil {
		s.radius = *m.Radius
	}
	if m.FarRadius != nil {
		s.far = *m.FarRadius
	}
	return s
}
