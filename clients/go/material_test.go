package frametide_test

import (
	"image/color"
	"reflect"
	"slices"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func TestTransparentFacesAreExpandedApart(t *testing.T) {
	const gold = 9
	glass := ft.Material{ID: 20, Name: "glass", Color: color.NRGBA{R: 1, G: 2, B: 3, A: 4}, Transparent: true}
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{Terrain: ft.Empty, Materials: ft.NewMaterials(glass)}))
	run(t, w, ft.Edit(ft.FillBox(ft.Int3{}, ft.Int3{X: 2, Y: 2, Z: 2}, 20), ft.FillCube(ft.Int3{X: 1, Y: 1, Z: 1}, ft.Prisms(ft.CutXLessY, gold, 20))))
	load := w.Start(ft.LoadChunks(ft.Int3{}, 0, ft.Meshes))
	_, err := w.Await(load)
	must(t, err)
	chunks, err := collect(load.Chunks(t.Context()))
	must(t, err)

	listed := run(t, w, ft.GetMaterials()).Materials
	if got, _ := listed.ByName("glass"); got != glass || len(listed.All()) != 10 {
		t.Errorf("got %v", listed.All())
	}
	if got, _ := listed.ByID(gold); got.Name != "gold" {
		t.Errorf("material %d is %v", gold, got)
	}
	var all, opaque, transparent ft.Geometry
	for _, materials := range []*ft.Materials{listed, run(t, w, ft.Inspect()).Report.Config.Materials} {
		must(t, chunks[0].ExpandApart(materials, &opaque, &transparent))
		// A prism has three rectangles and two triangles, and a box six rectangles.
		if !slices.Equal(opaque.Materials, slices.Repeat([]uint32{gold}, 18)) || len(opaque.Indices) != 24 || slices.Max(opaque.Indices) != 17 ||
			!slices.Equal(transparent.Materials, slices.Repeat([]uint32{20}, 24)) || len(transparent.Indices) != 36 || slices.Max(transparent.Indices) != 23 {
			t.Errorf("got %v and %v", opaque, transparent)
		}
	}
	must(t, chunks[0].Expand(&all))
	must(t, chunks[0].ExpandApart(nil, &opaque, &transparent))
	if !reflect.DeepEqual(opaque, all) || len(transparent.Indices) > 0 {
		t.Errorf("with no materials, got %v and %v", opaque, transparent)
	}
}

func TestOnlyListedMaterialsAreTransparentOrPassable(t *testing.T) {
	materials := ft.NewMaterials(ft.Material{ID: 7, Transparent: true}, ft.Material{ID: 8, Passable: true}, ft.Material{ID: 4096 + 9, Transparent: true})
	for id, want := range map[int][2]bool{0: {false, true}, 7: {true, false}, 8: {false, true}, 9: {}, 4096 + 7: {}, -1: {}} {
		if got := [2]bool{materials.Transparent(id), materials.Passable(id)}; got != want {
			t.Errorf("material %d: got %v, want %v", id, got, want)
		}
	}
}
