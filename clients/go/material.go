package frametide

import (
	"image/color"
	"math"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Material is what a prism is made of.
type Material struct {
	ID          int    // from 1 to 4,095; Cube(ID) is a whole cube of it
	Name        string // of 1 to 64 bytes, and unique in its world
	Color       color.NRGBA
	Transparent bool // meshes have the faces that lie behind it
	Passable    bool // rays and boxes go through it, as through air
}

// Materials is an immutable list of materials. A nil one is empty.
//
// A material that is not listed is opaque and solid, as the built-in ones are. So
// the Materials of [Session.Info]'s config are enough to draw a world and move in it.
type Materials struct {
	list                  []Material
	transparent, passable material.Set
}

// NewMaterials lists materials for a [WorldConfig]. The server checks them.
func NewMaterials(list ...Material) *Materials {
	ms := &Materials{list: slices.Clone(list)}
	for _, m := range list {
		if m.Transparent && isMaterial(m.ID) {
			ms.transparent.Add(uint32(m.ID))
		}
		if m.Passable && isMaterial(m.ID) {
			ms.passable.Add(uint32(m.ID))
		}
	}
	return ms
}

func isMaterial(id int) bool { return id > cube.Air && id <= cube.MaxMaterial }

var noMaterials Materials

func (ms *Materials) orNone() *Materials {
	if ms == nil {
		return &noMaterials
	}
	return ms
}

// All returns a copy of the list.
func (ms *Materials) All() []Material { return slices.Clone(ms.orNone().list) }

// ByID searches the list for an ID.
func (ms *Materials) ByID(id int) (_ Material, found bool) {
	return ms.find(func(m Material) bool { return m.ID == id })
}

// ByName searches the list for a name.
func (ms *Materials) ByName(name string) (_ Material, found bool) {
	return ms.find(func(m Material) bool { return m.Name == name })
}

func (ms *Materials) find(matches func(Material) bool) (_ Material, found bool) {
	i := slices.IndexFunc(ms.orNone().list, matches)
	if i < 0 {
		return Material{}, false
	}
	return ms.list[i], true
}

// Transparent reports whether a material is listed as transparent.
func (ms *Materials) Transparent(id int) bool {
	return isMaterial(id) && ms.orNone().transparent.Has(uint32(id))
}

// Passable reports whether a material is air, or is listed as passable.
func (ms *Materials) Passable(id int) bool {
	return id == cube.Air || isMaterial(id) && ms.orNone().passable.Has(uint32(id))
}

// GetMaterials puts the world's materials that have names in [Result.Materials],
// and the colours of all in [Result.Colors].
func GetMaterials() Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_GetMaterials{GetMaterials: &pb.Empty{}}}}
}

func (ms *Materials) encode() []*pb.Material {
	return convert(ms.orNone().list, func(m Material) *pb.Material {
		c := m.Color
		return &pb.Material{
			Id:          uint32(min(uint64(m.ID), math.MaxUint32)), // so that the server refuses what is out of range
			Name:        m.Name,
			Color:       uint32(c.R)<<24 | uint32(c.G)<<16 | uint32(c.B)<<8 | uint32(c.A),
			Transparent: m.Transparent,
			Passable:    m.Passable,
		}
	})
}

func decodeMaterials(messages []*pb.Material) *Materials {
	if len(messages) == 0 {
		return nil
	}
	return NewMaterials(convert(messages, func(m *pb.Material) Material {
		return Material{ID: int(m.GetId()), Name: m.GetName(), Color: decodeColor(m.GetColor()), Transparent: m.GetTransparent(), Passable: m.GetPassable()}
	})...)
}

func decodeColor(rgba uint32) color.NRGBA {
	return color.NRGBA{R: uint8(rgba >> 24), G: uint8(rgba >> 16), B: uint8(rgba >> 8), A: uint8(rgba)}
}
