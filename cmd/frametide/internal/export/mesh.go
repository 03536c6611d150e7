package export

import (
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"slices"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/gltf"
	"github.com/frametide/frametide/internal/face"
)

// mesh is the server's meshes, closed where the region cuts through the world.
// Its positions count from the centre chunk, so that they fit a float32 exactly
// anywhere in the world.
type mesh struct {
	name     string
	region   Region
	declared *ft.Materials
	surfaces map[uint32]*gltf.Surface // by material
	bytes    int64

	geometry ft.Geometry
	moved    []uint32 // for each vertex of geometry, 1 + its index in its surface
}

func newMesh(name string, region Region, declared *ft.Materials) Model {
	return &mesh{name: name, region: region, declared: declared, surfaces: map[uint32]*gltf.Surface{}}
}

func (*mesh) Content() ft.Content { return ft.Cubes | ft.Meshes }

func (m *mesh) Add(chunk ft.Chunk) error {
	var corner [3]float32
	var outer []face.Facing
	for axis, at := range coordinates(chunk.Position) {
		at -= coordinates(m.region.Center)[axis]
		corner[axis] = float32(at * ft.ChunkSide)
		if at == -m.region.Radius {
			outer = append(outer, face.Facing(2*axis))
		}
		if at == m.region.Radius {
			outer = append(outer, face.Facing(2*axis+1))
		}
	}

	// Which faces the server has on an outer side depends on what lies beyond, so a lid replaces them all.
	if err := chunk.Expand(&m.geometry); err != nil {
		return err
	}
	m.addGeometry(corner, outer)
	for _, side := range outer {
		m.geometry = ft.Geometry{}
		if err := (*face.Geometry)(&m.geometry).Append(lid(chunk, side)); err != nil {
			return err
		}
		m.addGeometry(corner, nil)
	}
	if m.bytes > math.MaxUint32 {
		return fmt.Errorf("%w; give a smaller --radius", gltf.ErrTooLarge)
	}
	return nil
}

// addGeometry sorts triangles by material, and leaves out those on the given sides of their chunk.
func (m *mesh) addGeometry(corner [3]float32, except []face.Facing) {
	g := &m.geometry
	m.moved = append(m.moved[:0], make([]uint32, len(g.Materials))...)
	for triangle := range slices.Chunk(g.Indices, 3) {
		if slices.ContainsFunc(except, func(side face.Facing) bool { return onSide(g, triangle[0], side) }) {
			continue
		}
		material := g.Materials[triangle[0]]
		s := m.surfaces[material]
		if s == nil {
			s = &gltf.Surface{}
			m.surfaces[material] = s
		}
		for _, vertex := range triangle {
			if m.moved[vertex] == 0 {
				p := g.Positions[3*vertex:]
				s.Positions = append(s.Positions, corner[0]+p[0], corner[1]+p[1], corner[2]+p[2])
				s.Normals = append(s.Normals, g.Normals[3*vertex:][:3]...)
				m.moved[vertex] = uint32(len(s.Positions) / 3)
				m.bytes += 6 * 4
			}
			s.Indices = append(s.Indices, m.moved[vertex]-1)
			m.bytes += 4
		}
	}
}

// onSide reports whether a vertex belongs to a face that lies in a side of its chunk.
func onSide(g *ft.Geometry, vertex uint32, side face.Facing) bool {
	i, positive := 3*vertex+uint32(side/2), float32(side&1)
	return g.Normals[i] == 2*positive-1 && g.Positions[i] == positive*ft.ChunkSide
}

func (m *mesh) Write(w io.Writer, colors []color.NRGBA) (Summary, error) {
	if len(m.surfaces) == 0 {
		return Summary{}, ErrEmpty
	}
	paint := newPainter(colors, m.declared)
	var surfaces []*gltf.Surface
	triangles := 0
	for _, material := range slices.Sorted(maps.Keys(m.surfaces)) {
		s := m.surfaces[material]
		s.Color = paint.color(int(material))
		s.Name = fmt.Sprintf("material %d #%02x%02x%02x", material, s.Color.R, s.Color.G, s.Color.B)
		if declared, found := m.declared.ByID(int(material)); found {
			s.Name, s.Blended = s.Name+" "+declared.Name, declared.Transparent
		}
		surfaces = append(surfaces, s)
		triangles += len(s.Indices) / 3
	}
	var translation [3]float64
	for axis, at := range coordinates(m.region.Center) {
		translation[axis] = float64(at*ft.ChunkSide - coordinates(m.region.Origin)[axis])
	}
	summary := Summary{Size: fmt.Sprintf("%d triangles", triangles), Notes: paint.notes()}
	return summary, gltf.Write(w, m.name, translation, surfaces)
}
