package export

import (
	"bytes"
	"image/color"
	"maps"
	"slices"
	"strings"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
)

const gold, unlisted, glass, tinted = 9, 15, 20, 21

var (
	pale     = color.NRGBA{R: 255, G: 255, B: 255, A: 51}
	declared = ft.NewMaterials(ft.Material{ID: glass, Name: "glass", Color: pale, Transparent: true}, ft.Material{ID: tinted, Name: "tile", Color: pale})
	colors   = []color.NRGBA{gold: {R: 255, A: 255}, glass: pale, tinted: pale}
)

func TestOnlyTransparentMaterialsAreBlended(t *testing.T) {
	// The glass goes on past the region, whose lids close it.
	file, summary := exportedWith(t, declared, "a.glb", Region{}, colors, ft.FillBox(at(-1, -1, -1), at(16, 16, 16), glass),
		ft.FillCube(at(2, 2, 2), gold), ft.FillCube(at(4, 4, 4), tinted), ft.FillCube(at(6, 6, 6), unlisted))
	type look struct {
		name, mode string
		alpha      float64
	}
	got := map[look]int{}
	for _, tr := range readGLB(t, file) {
		got[look{tr.material, tr.alphaMode, tr.color[3]}]++
	}
	want := map[look]int{
		{"material 9 #ff0000", "", 1}: 12, {"material 15 #808080", "", 1}: 12,
		{"material 20 #ffffff glass", "BLEND", .2}: 12, {"material 21 #ffffff tile", "", 1}: 12,
	}
	if !maps.Equal(got, want) || !slices.Equal(summary.Notes, []string{"materials with no colour were made grey: 1"}) {
		t.Errorf("got the triangles %v and the notes %q, want %v and one grey", got, summary.Notes, want)
	}
}

func TestAMeshHasNoMoreSurfacesThanGodotImports(t *testing.T) {
	var fills []ft.Fill
	for i := range int32(257) {
		fills = append(fills, ft.FillCube(at(i%8*2, i/8%8*2, i/64*2), ft.Cube(1+i)))
	}
	file, _ := exported(t, "a.glb", Region{Origin: at(1, 2, 3)}, nil, fills...)
	triangles, ofMesh := readGLB(t, file), map[int]int{}
	for _, tr := range triangles {
		ofMesh[tr.mesh]++
	}
	if !maps.Equal(ofMesh, map[int]int{0: 256 * 12, 1: 12}) || volume(triangles, vec{}) != 257 {
		t.Errorf("the meshes have %v triangles, which enclose %v", ofMesh, volume(triangles, vec{}))
	}
}

func TestTransparentCellsAreGlass(t *testing.T) {
	file, _ := exportedWith(t, declared, "a.vox", Region{}, colors, ft.FillBox(at(0, 0, 0), at(1, 0, 0), glass),
		ft.FillCube(at(2, 0, 0), tinted), ft.FillCube(at(3, 0, 0), ft.Prisms(ft.CutXLessY, glass, gold)))
	want := map[ft.Int3]uint32{at(0, -1, 0): 0xffffff33, at(1, -1, 0): 0xffffff33, at(2, -1, 0): 0xffffff33, at(3, -1, 0): 0xff0000ff}
	if got := readVox(t, file); !maps.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	// Glass is the most used, so it has index 1. The tile of the same colour has another.
	const material = "MATL\x41\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00" +
		"\x05\x00\x00\x00_type\x06\x00\x00\x00_glass\x06\x00\x00\x00_trans\x05\x00\x00\x000.800\x06\x00\x00\x00_alpha\x05\x00\x00\x000.800"
	if got := string(file[max(bytes.Index(file, []byte("MATL")), 0):]); got != material {
		t.Errorf("the file's materials are %q, want %q", got, material)
	}
}

func TestCellsBeyondMagicaVoxelsWorldGetANote(t *testing.T) {
	for originX, want := range map[int32]bool{-999: false, -1000: true, 1000: false, 1001: true} {
		_, summary := exported(t, "a.vox", Region{Origin: at(originX, 0, 0)}, colors, ft.FillCube(at(0, 0, 0), gold))
		if got := strings.Contains(strings.Join(summary.Notes, " "), "--origin"); got != want {
			t.Errorf("a cell at x = %d gets the notes %q", -originX, summary.Notes)
		}
	}
}
