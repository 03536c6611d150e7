package face

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
)

// Geometry is faces as vertex buffers. No two faces share a vertex.
type Geometry struct {
	// Positions has 3 numbers a vertex, in cubes, relative to the place's origin.
	Positions []float32
	// Normals has 3 numbers a vertex: a unit vector that points to the air.
	Normals []float32
	// Materials has 1 number a vertex.
	Materials []uint32
	// Indices has 3 vertices a triangle, counter-clockwise seen from the air.
	Indices []uint32
}

// Append expands packed faces onto the end of g, growing each buffer at most
// once. If packed is malformed it says why, and leaves g as it was.
func (g *Geometry) Append(packed []byte) error {
	rectangles, err := check(packed)
	if err == nil {
		g.expand(packed, rectangles)
	}
	return err
}

// AppendApart is Append, but the faces of the materials in a set go onto the end of apart.
func (g *Geometry) AppendApart(packed []byte, set *material.Set, apart *Geometry) error {
	if _, err := check(packed); err != nil {
		return err
	}
	for len(packed) > 0 {
		inSet, faces, rectangles := set.Has(read(packed, 0).material()), 0, 0
		for ; faces*Size < len(packed) && set.Has(read(packed, faces).material()) == inSet; faces++ {
			if read(packed, faces).shape() == ABCD {
				rectangles++
			}
		}
		to := g
		if inSet {
			to = apart
		}
		to.expand(packed[:faces*Size], rectangles)
		packed = packed[faces*Size:]
	}
	return nil
}

// check counts the rectangles of a mesh, or says why it is malformed.
func check(packed []byte) (rectangles int, err error) {
	if len(packed)%Size != 0 {
		return 0, fmt.Errorf("mesh has %d bytes, and must have a multiple of %d", len(packed), Size)
	}
	for i := range len(packed) / Size {
		f := read(packed, i)
		if err := f.check(); err != nil {
			return 0, fmt.Errorf("mesh: face %d: %w", i, err)
		}
		if f.shape() == ABCD {
			rectangles++
		}
	}
	return rectangles, nil
}

func (g *Geometry) expand(packed []byte, rectangles int) {
	faces := len(packed) / Size
	next, vertices := uint32(len(g.Positions)/3), 3*faces+rectangles
	positions, normals := extend(&g.Positions, 3*vertices), extend(&g.Normals, 3*vertices)
	materials, indices := extend(&g.Materials, vertices), extend(&g.Indices, 3*(faces+rectangles))

	for i := range faces {
		f := read(packed, i)
		fr, m := &frames[f.facing()], f.material()
		a := vector{float32(f.corner(0)), float32(f.corner(1)), float32(f.corner(2))}
		if f.shape() == ABCD {
			w, h := float32(f.width()), float32(f.height())
			b := a.plus(w, fr.u)
			p, n, ms, t := positions[:12], normals[:12], materials[:4], indices[:6]
			put(p, a, b, b.plus(h, fr.v))
			a.plus(h, fr.v).put(p[9:])
			put(n, fr.normal, fr.normal, fr.normal)
			fr.normal.put(n[9:])
			ms[0], ms[1], ms[2], ms[3] = m, m, m, m
			t[0], t[1], t[2], t[3], t[4], t[5] = next, next+1, next+2, next, next+2, next+3
			positions, normals, materials, indices = positions[12:], normals[12:], materials[4:], indices[6:]
			next += 4
			continue
		}
		c := &fr.triangles[f.shape()]
		p, n, ms, t := positions[:9], normals[:9], materials[:3], indices[:3]
		put(p, a.plus(1, c[0]), a.plus(1, c[1]), a.plus(1, c[2]))
		put(n, fr.normal, fr.normal, fr.normal)
		ms[0], ms[1], ms[2] = m, m, m
		t[0], t[1], t[2] = next, next+1, next+2
		positions, normals, materials, indices = positions[9:], normals[9:], materials[3:], indices[3:]
		next += 3
	}
}

// extend lengthens *s by n elements, and returns them.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:]
}

// A vector is a struct, which unlike an array stays in registers.
type vector struct{ x, y, z float32 }

func vectorOf(v [3]int) vector { return vector{float32(v[0]), float32(v[1]), float32(v[2])} }

func (a vector) plus(times float32, b vector) vector {
	return vector{a.x + times*b.x, a.y + times*b.y, a.z + times*b.z}
}

func (a vector) put(to []float32) { to[0], to[1], to[2] = a.x, a.y, a.z }

func put(to []float32, a, b, c vector) {
	to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7], to[8] = a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z
}

// A frame is what the faces of one facing have in common.
type frame struct {
	u, v, normal vector
	triangles    [shapes][3]vector // corners, relative to A
}

var frames = func() (frames [Facings]frame) {
	for f := range Facing(Facings) {
		u, v := f.Steps()
		cross := vectorOf([3]int{u[1]*v[2] - u[2]*v[1], u[2]*v[0] - u[0]*v[2], u[0]*v[1] - u[1]*v[0]})
		if f >= Sides {
			cross = vector{}.plus(math.Sqrt2/2, cross)
		}
		a, b, d := vector{}, vectorOf(u), vectorOf(v)
		c := b.plus(1, d)
		m := a.plus(.5, c)
		frames[f] = frame{u: b, v: d, normal: cross, triangles: [shapes][3]vector{
			ABC: {a, b, c}, BCD: {b, c, d}, CDA: {c, d, a}, DAB: {d, a, b},
			ABM: {a, b, m}, BCM: {b, c, m}, CDM: {c, d, m}, DAM: {d, a, m},
		}}
	}
	return frames
}()

// A word is one face, as [Pack] returns it.
type word uint64

func read(packed []byte, i int) word {
	return word(binary.LittleEndian.Uint64(packed[i*Size : i*Size+Size : i*Size+Size]))
}

func (f word) corner(axis int) int { return int(uint8(f >> (8 * axis))) }
func (f word) facing() Facing      { return Facing(f >> 24) }
func (f word) width() int          { return int(uint8(f >> 32)) }
func (f word) height() int         { return int(uint8(f >> 40)) }
func (f word) material() uint32    { return uint32(f>>48) & cube.MaxMaterial }
func (f word) shape() Shape        { return Shape(f >> 60) }

// check reports why f is not a face.
func (f word) check() error {
	w, h := f.width(), f.height()
	switch {
	case f.facing() >= Facings:
		return fmt.Errorf("its facing is %d, and must be 0 to %d", f.facing(), Facings-1)
	case f.shape() >= shapes:
		return fmt.Errorf("its shape is %d, and must be 0 to %d", f.shape(), shapes-1)
	case f.material() == cube.Air:
		return errors.New("its material is 0, and air has no faces")
	case w == 0 || h == 0:
		return fmt.Errorf("it is %d by %d, and must be at least 1 by 1", w, h)
	case f.shape() != ABCD && (w*h != 1 || f.facing() >= Sides):
		return fmt.Errorf("it is a triangle of %d by %d with facing %d, and must be 1 by 1 with facing 0 to %d",
			w, h, f.facing(), Sides-1)
	}
	// U and V share no axis, so A and C bound the face.
	s, odd := &steps[f.facing()/2], f.facing()&1
	for axis := range 3 {
		a := f.corner(axis)
		c := a + w*s[odd][axis] + h*s[odd^1][axis]
		if a > reach || uint(c) > reach {
			return fmt.Errorf("it runs from %c = %d to %d, and must stay within 0 to %d", "xyz"[axis], a, c, reach)
		}
	}
	return nil
}
