// Package gltf writes coloured triangles as a binary glTF 2.0 file.
package gltf

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
)

// ErrTooLarge says that the surfaces overflow the format's 32-bit length.
var ErrTooLarge = errors.New("the mesh needs more than the 4 GiB that a .glb file can hold")

// A Surface is one or more triangles of one material, in right-handed space with y up.
type Surface struct {
	Name      string
	Color     color.NRGBA // sRGB
	Blended   bool        // Color's alpha counts
	Positions []float32   // x, y and z of each vertex
	Normals   []float32   // likewise, of unit length
	Indices   []uint32    // three vertices a triangle, counter-clockwise from the front
}

// The numbers that glTF takes from OpenGL.
const (
	unsignedInt  = 5125
	float        = 5126
	vertexTarget = 34962
	indexTarget  = 34963
)

type object = map[string]any

// meshSurfaces is the most that Godot imports of one mesh.
const meshSurfaces = 256

// Write encodes a primitive and a material for each surface, moved by translation, in as few meshes as will do.
func Write(w io.Writer, name string, translation [3]float64, surfaces []*Surface) error {
	if len(surfaces) == 0 {
		return errors.New("a glTF mesh needs a surface")
	}
	var views, accessors, materials, primitives []object
	var dataLength int64
	access := func(numbers, target int, accessor object) int {
		length := 4 * int64(numbers)
		accessor["bufferView"] = len(views)
		views = append(views, object{"buffer": 0, "byteOffset": dataLength, "byteLength": length, "target": target})
		accessors = append(accessors, accessor)
		dataLength += length
		return len(accessors) - 1
	}
	for i, s := range surfaces {
		low, high := bounds(s.Positions)
		vertices := len(s.Positions) / 3
		positions := access(len(s.Positions), vertexTarget, object{"componentType": float, "type": "VEC3", "count": vertices, "min": low, "max": high})
		normals := access(len(s.Normals), vertexTarget, object{"componentType": float, "type": "VEC3", "count": vertices})
		indices := access(len(s.Indices), indexTarget, object{"componentType": unsignedInt, "type": "SCALAR", "count": len(s.Indices)})
		primitives = append(primitives, object{"attributes": object{"POSITION": positions, "NORMAL": normals}, "indices": indices, "material": i})
		materials = append(materials, s.material())
	}
	var roots []int
	var nodes, meshes []object
	for some := range slices.Chunk(primitives, meshSurfaces) {
		i, meshName := len(meshes), name
		if i > 0 {
			meshName = fmt.Sprint(name, " ", i+1)
		}
		roots = append(roots, i)
		nodes = append(nodes, object{"name": meshName, "mesh": i, "translation": translation})
		meshes = append(meshes, object{"name": meshName, "primitives": some})
	}
	document, err := json.Marshal(object{
		"asset":       object{"version": "2.0", "generator": "Frametide"},
		"scene":       0,
		"scenes":      []object{{"nodes": roots}},
		"nodes":       nodes,
		"meshes":      meshes,
		"materials":   materials,
		"accessors":   accessors,
		"bufferViews": views,
		"buffers":     []object{{"byteLength": dataLength}},
	})
	if err != nil {
		return err
	}
	document = append(document, "   "[:-len(document)&3]...)
	const headers = 12 + 8 + 8
	length := headers + int64(len(document)) + dataLength
	if length > math.MaxUint32 {
		return ErrTooLarge
	}

	pieces := []any{
		[]byte("glTF"), uint32(2), uint32(length),
		uint32(len(document)), []byte("JSON"), document,
		uint32(dataLength), []byte("BIN\x00"),
	}
	for _, s := range surfaces {
		pieces = append(pieces, s.Positions, s.Normals, s.Indices)
	}
	out := bufio.NewWriter(w)
	for _, piece := range pieces {
		if err := binary.Write(out, binary.LittleEndian, piece); err != nil {
			return err
		}
	}
	return out.Flush()
}

// material is single-sided even if it is blended, since two transparent surfaces may lie back to back.
func (s *Surface) material() object {
	material, alpha := object{"name": s.Name}, 1.0
	if s.Blended {
		material["alphaMode"], alpha = "BLEND", float64(s.Color.A)/255
	}
	material["pbrMetallicRoughness"] = object{
		"baseColorFactor": []float64{linear(s.Color.R), linear(s.Color.G), linear(s.Color.B), alpha},
		"metallicFactor":  0,
	}
	return material
}

func bounds(positions []float32) (low, high [3]float32) {
	low, high = [3]float32(positions), [3]float32(positions)
	for vertex := range slices.Chunk(positions, 3) {
		for i, v := range vertex {
			low[i], high[i] = min(low[i], v), max(high[i], v)
		}
	}
	return low, high
}

// linear undoes sRGB's curve, since glTF's colour factors are linear.
func linear(channel uint8) float64 {
	c := float64(channel) / 255
	if c <= 0.04045 {
		return c / 12.92
	}
	return min(math.Pow((c+0.055)/1.055, 2.4), 1)
}
