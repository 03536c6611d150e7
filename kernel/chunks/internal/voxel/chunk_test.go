package voxel_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// scattered returns cubes with exactly n values, in no order.
func scattered(n int) *[cube.Volume]uint32 {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	values := rng.Perm(cube.Volume)
	var cubes [cube.Volume]uint32
	for i, at := range rng.Perm(cube.Volume) {
		v := uint32(values[i%n])
		cubes[at] = cube.Make(cube.Cut(v%7), v, cube.MaxMaterial-v)
	}
	return &cubes
}

// layered returns n tilted layers, which have runs as terrain does.
func layered(n int) *[cube.Volume]uint32 {
	var cubes [cube.Volume]uint32
	for i := range cubes {
		cubes[i] = uint32((i/256 + i%16/6) * n / 18)
	}
	return &cubes
}

func TestPackRoundTrip(t *testing.T) {
	for _, n := range []int{1, 2, 3, 4, 5, 16, 17, 256, 257, 4096} {
		t.Run(fmt.Sprint(n, " values"), func(t *testing.T) {
			want := scattered(n)
			c := voxel.Pack(want)
			if err := cube.Validate(c.Palette, c.Indices); err != nil {
				t.Fatal(err)
			}
			if len(c.Palette) != n || c.IsUniform() != (n == 1) {
				t.Errorf("palette has %d values, and IsUniform = %t", len(c.Palette), c.IsUniform())
			}
			got := layered(5) // Unpack must overwrite whatever is there.
			if c.Unpack(got); *got != *want {
				t.Error("Unpack differs from what was packed")
			}
			for i, v := range want {
				x, y, z := i%16, i/256, i/16%16
				if got := c.At(x, y, z); got != v {
					t.Fatalf("At(%d, %d, %d) = %#x, want %#x", x, y, z, got, v)
				}
			}
		})
	}
}

func TestPackCodesGivesWhatPackDoes(t *testing.T) {
	var values [256]uint32
	for code := range values {
		values[code] = uint32(1000 - code)
	}
	for _, n := range []int{1, 2, 3, 4, 5, 16, 17, 128} {
		for _, run := range []int{1, 11, 24} {
			rng := rand.New(rand.NewPCG(uint64(n), uint64(run)))
			var codes [cube.Volume]uint8
			var cubes [cube.Volume]uint32
			used := rng.Perm(len(values))[:n]
			for i := range codes {
				codes[i] = uint8(used[i/run%n])
				cubes[i] = values[codes[i]]
			}
			if !reflect.DeepEqual(voxel.PackCodes(&codes, &values), voxel.Pack(&cubes)) {
				t.Errorf("with %d codes in runs of %d, the chunks differ", n, run)
			}
		}
	}
}

func TestPaletteIsInOrderOfAppearance(t *testing.T) {
	c := voxel.Pack(&[cube.Volume]uint32{9, 9, 2, 9, 5})
	if want := []uint32{9, 2, 5, 0}; !slices.Equal(c.Palette, want) {
		t.Errorf("Palette = %v, want %v", c.Palette, want)
	}
}

func TestCommonUniformChunksAreShared(t *testing.T) {
	air := voxel.Pack(new([cube.Volume]uint32))
	if air != voxel.Uniform(cube.Air) || air.Indices != nil {
		t.Errorf("packed air = %v, want the shared chunk", air)
	}
	for _, v := range []uint32{1, 255, 256, cube.Make(cube.XLessY, 1, 2)} {
		c := voxel.Uniform(v)
		if got := c.At(15, 15, 15); got != v {
			t.Errorf("Uniform(%#x) holds %#x", v, got)
		}
		if got, free := c.SizeBytes(), v < 256; (got == 0) != free {
			t.Errorf("Uniform(%#x).SizeBytes() = %d", v, got)
		}
	}
}

func TestSizeBytesCountsBothArrays(t *testing.T) {
	const arrays = 16*4 + cube.Volume/2
	if got := voxel.Pack(scattered(16)).SizeBytes(); got <= arrays || got > arrays+64 {
		t.Errorf("SizeBytes = %d, want a little over %d", got, arrays)
	}
}

func BenchmarkPack(b *testing.B) {
	for _, n := range []int{1, 2, 4, 16} {
		b.Run(fmt.Sprint("values=", n), func(b *testing.B) {
			cubes := layered(n)
			b.ReportAllocs()
			for b.Loop() {
				voxel.Pack(cubes)
			}
		})
	}
}

func BenchmarkUnpack(b *testing.B) {
	for _, n := range []int{1, 2, 4, 16} {
		b.Run(fmt.Sprint("values=", n), func(b *testing.B) {
			cubes := layered(n)
			c := voxel.Pack(cubes)
			for b.Loop() {
				c.Unpack(cubes)
			}
		})
	}
}
