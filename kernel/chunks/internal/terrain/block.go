package terrain

import (
	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// A code stands for a cube while a chunk is built, in a quarter of the memory. A material is its own
// code, and the high half of a slope's code is the corners that are not high.
type code = uint8

const allCorners = x0z0 | x1z0 | x0z1 | x1z1

// cubeOf has the cube of each code.
var cubeOf = func() (cubes [256]uint32) {
	for c := range cubes {
		cubes[c] = slope(allCorners&^cornerSet(c>>4), uint32(c%16))
	}
	return cubes
}()

// slopeCode is the code of slope's result. No two of its codes stand for one cube.
func slopeCode(high cornerSet, material code) code {
	if c := code(allCorners&^high)<<4 | material; cubeOf[c] != uint32(material) {
		return c
	}
	return material
}

// A block is a chunk being built. Its zero value is air.
type block [cube.Volume]code

func (b *block) pack() *voxel.Chunk { return voxel.PackCodes((*[cube.Volume]code)(b), &cubeOf) }

// fillLayers sets the lowest layers, of which there may be any number.
func (b *block) fillLayers(count int64, value code) {
	cubes := b[:min(max(count, 0), cube.Side)*cube.Side*cube.Side]
	if len(cubes) == 0 {
		return
	}
	cubes[0] = value
	for n := 1; n < len(cubes); n *= 2 {
		copy(cubes[n:], cubes[:n])
	}
}
