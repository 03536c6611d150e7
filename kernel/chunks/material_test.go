package chunks_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel/chunks"
)

const water, glass, fog = 7, 11, 13

var declared = []chunks.Material{
	{ID: fog, Name: "fog", Color: 0xffffffff, Passable: true},
	{ID: water, Name: "water", Color: 0x4689c4a0, Transparent: true, Passable: true},
	{ID: glass, Name: "glass", Color: 0xffffff40, Transparent: true},
	{ID: cube.MaxMaterial, Name: "stone", Color: blue},
}

func TestDeclaredMaterialsReplaceBuiltInOnesAndTakeTheirNames(t *testing.T) {
	withWorld(t, setup{materials: declared}, func(f *fixture) {
		list := f.join().submit(f.driver.ListMaterials()).succeeds().Detail.(chunks.MaterialList)
		var names []string
		for _, m := range list.Named {
			names = append(names, fmt.Sprint(m.ID, m.Name))
		}
		want(f, "the names", strings.Join(names, " "), "2dirt 3grass 4moss 5sand 6snow 7water 8coal 9gold 11glass 13fog 4095stone")
		want(f, "water", list.Named[5], declared[1])
		want(f, "the colours", fmt.Sprintf("%x", []uint32{list.Colors[stone], list.Colors[water], list.Colors[10], list.Colors[4095]}), "[8b8d92ff 4689c4a0 0 ffff]")

		_, err := f.engine.NewDriver(chunks.Config{Materials: []chunks.Material{{Name: "air"}}})
		want(f, "the error", fmt.Sprint(err), "materials[0].id is 0; it must be from 1 to 4095, since 0 is air")
	})
}

func TestAScenesColoursGoAroundTheDeclaredMaterials(t *testing.T) {
	withWorld(t, setup{dataDir: t.TempDir(), materials: declared}, func(f *fixture) {
		load := func(colors []uint32, materials ...uint32) {
			var (
				cells  []vox.Cell
				effect []chunks.Fill
			)
			for i, m := range materials {
				cells, effect = append(cells, vox.Cell{X: int32(i), Y: -1, Color: uint8(i + 1)}), append(effect, set(point{X: int32(i)}, m))
			}
			c := f.join()
			c.scene(f.sceneFile(colors, cells...), point{}, effect...).succeeds()
			for _, fill := range effect {
				c.wantCube(fill.Min, fill.Cube)
			}
		}
		// Opaque white does not become fog, and the colour 0 is not that of an unused id.
		load([]uint32{red, 0xffffffff, 0xffffff40, blue, 0}, 10, 12, glass, cube.MaxMaterial, 14)
		f.restart()
		load([]uint32{0, 0x123456ff, 0xffffffff, red}, 14, 15, 12, 10)
	})
}

// The fixture holds every mesh that the view gets, and all that it has at the end, to the model.
func TestViewsFollowEditsOfTransparentPrismsAtBorders(t *testing.T) {
	withWorld(t, setup{volatile: true, materials: declared}, func(f *fixture) {
		c, rng := f.join(), rand.New(rand.NewPCG(1, 2))
		// Whole chunks of water, which reach over the border of the near core.
		c.edit(chunks.Fill{Min: point{X: 16}, Max: point{X: 63, Y: 15, Z: 31}, Cube: water}).succeeds()
		v := c.view(chunks.View{Position: middleOf(pos{X: 1, Y: 1, Z: 1}), Radius: 1, FarRadius: 1, Content: chunks.Meshes})
		v.sent()
		prism := func() uint32 { return []uint32{air, stone, water, glass}[rng.IntN(4)] }
		for range 30 {
			at := point{X: 47 + rng.Int32N(2), Y: rng.Int32N(2) - 1, Z: 15 + rng.Int32N(2)}
			c.edit(set(at, cube.Make(cube.Cut(rng.IntN(7)), prism(), prism()))).succeeds()
			v.sent()
		}
	})
}
