package vox

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// visible maps positions to the colours that are seen there.
func visible(cells []Cell) map[[3]int32]uint8 {
	seen := map[[3]int32]uint8{}
	for _, c := range cells {
		seen[[3]int32{c.X, c.Y, c.Z}] = c.Color
	}
	return seen
}

func wantRoundTrip(t *testing.T, palette [256]uint32, cells []Cell) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, &palette, slices.Values(cells)); err != nil {
		t.Fatal(err)
	}
	scene := mustRead(t, file.Bytes())
	if scene.Palette != palette {
		t.Errorf("the palette came back as %08x", scene.Palette)
	}
	if got := slices.Collect(scene.Cells()); len(got) != len(cells) || !maps.Equal(visible(got), visible(cells)) {
		t.Errorf("%d cells came back as %d, or changed", len(cells), len(got))
	}
	return file.Bytes()
}

func TestWrittenCellsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var palette [256]uint32
	for i := 1; i < 256; i++ {
		palette[i] = random.Uint32()
	}
	wantRoundTrip(t, palette, nil)
	wantRoundTrip(t, palette, []Cell{{math.MinInt32, math.MaxInt32, 0, 1}, {math.MaxInt32, math.MinInt32, -1, 255}})
	for span, wantModels := range map[int32]int{5: 1, 256: 1, 257: 4, 700: 9} {
		var cells []Cell
		for i := range span * span {
			cells = append(cells, Cell{i%span - 300, i/span - 3, random.Int32N(9), uint8(1 + random.IntN(255))})
		}
		f, err := parse(wantRoundTrip(t, palette, cells), &stepper{proceed: func() bool { return true }})
		if err != nil {
			t.Fatal(err)
		}
		if len(f.models) != wantModels {
			t.Errorf("a span of %d makes %d models, want %d", span, len(f.models), wantModels)
		}
	}
}

// FuzzRead checks that whatever is accepted keeps to the limit, and can be written again.
func FuzzRead(f *testing.F) {
	for _, test := range placements {
		f.Add(test.file)
	}
	for _, test := range refusals {
		if len(test.file) < 4096 { // Long seeds slow the fuzzer down.
			f.Add(test.file)
		}
	}
	f.Add(fileOf(dot(1), doubling(12), shape(12, 0), chunk("RGBA", make([]byte, 1024))))
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 4096
		scene, err := Read(data, limit)
		if err != nil {
			return
		}
		cells := slices.Collect(scene.Cells())
		if len(cells) > limit || slices.ContainsFunc(cells, func(c Cell) bool { return c.Color == 0 }) {
			t.Fatalf("got %d cells, or an empty one", len(cells))
		}
		wantRoundTrip(t, scene.Palette, cells)
	})
}
