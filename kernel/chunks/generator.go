package chunks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Generator says what chunks hold until they are edited. It returns one result for each of up to 64
// positions, in order, and must always give the same cubes for the same seed and position. It must not
// change positions.
//
// It is called from several goroutines at once, none of which is a world's loop or a chunk worker, so
// it may wait. The context ends after 10 seconds, and when the world closes. An error is retried
// twice. After that, or after a panic or a wrong result, the tasks that need the chunks fail with
// kernel.ReasonUnavailable and the error's text, and views wait and ask again.
type Generator func(ctx context.Context, seed uint64, positions []Pos) ([]Generated, error)

// Generated is the cubes of one chunk, or else what is wrong with them, which is reported when a
// [Generator] returns it. It never changes, so one may be returned for many chunks. Its zero value is
// not air, but an error.
type Generated = generate.Result

// GeneratedUniform returns a chunk that is filled with one cube value. It is far cheaper than
// [GeneratedCubes], and most of a world is sky or rock.
func GeneratedUniform(value uint32) Generated {
	err := cube.Check(value)
	if err != nil {
		return generate.Invalid(err)
	}
	return generate.Valid(voxel.Uniform(cube.Canonical(value)))
}

// GeneratedCubes returns a chunk with a copy of some cube values. That of x, y and z, which each run
// from 0 to 15, is at x + 16*z + 256*y.
func GeneratedCubes(cubes *[cube.Volume]uint32) Generated {
	packed := voxel.Pack(cubes)
	for _, value := range packed.Palette {
		err := cube.Check(value)
		if err != nil {
			return generate.Invalid(fmt.Errorf("cubes[%d]: %w", slices.Index(cubes[:], value), err))
		}
		if cube.Canonical(value) != value {
			return GeneratedPalette(packed.Palette, packed.Indices)
		}
	}
	return generate.Valid(packed)
}

// GeneratedPalette returns a chunk with a copy of cubes that are encoded as those of a [Chunk] are.
func GeneratedPalette(palette []uint32, indices []byte) Generated {
	if len(palette) == 1 && len(indices) == 0 {
		return GeneratedUniform(palette[0])
	}
	given := voxel.Chunk{Palette: slices.Clone(palette), Indices: indices}
	for i, value := range palette {
		if cube.Check(value) == nil {
			given.Palette[i] = cube.Canonical(value)
		}
	}
	err := cube.Validate(given.Palette, given.Indices)
	if err != nil {
		return generate.Invalid(err)
	}
	// Packing again drops unused and repeated values, so that equal cubes have equal bytes.
	var cubes [cube.Volume]uint32
	given.Unpack(&cubes)
	return generate.Valid(voxel.Pack(&cubes))
}

func (c *Config) checkGenerator() error {
	switch {
	case (c.Generator == nil) != (c.GeneratorName == ""):
		return errors.New("a Config must have both a Generator and a GeneratorName, or neither")
	case c.Generator != nil && c.Terrain != Hills:
		return errors.New("a Config may not have both a Generator and a Terrain")
	}
	return nil
}

// withSeed returns the generator of one world.
func (g Generator) withSeed(seed uint64) generate.Func {
	return func(ctx context.Context, positions []Pos) ([]Generated, error) { return g(ctx, seed, positions) }
}

// GeneratorStats is how the generator of one name is doing, in all of an engine's worlds.
type GeneratorStats = generate.Stats

// GeneratorStats returns the figures of a [Config.GeneratorName] since the engine was made.
func (e *Engine) GeneratorStats(name string) GeneratorStats { return e.generators.Named(name).Stats() }
