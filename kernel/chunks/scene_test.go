package chunks_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// firstAdded is the material of the first colour that a scene adds.
const (
	firstAdded = uint32(10)
	red, blue  = 0xff0000ff, 0x0000ffff
)

// sceneFile gives its cells' indices, from 1, these colours.
func (f *fixture) sceneFile(colors []uint32, cells ...vox.Cell) chunks.SceneData {
	var (
		palette [256]uint32
		file    bytes.Buffer
	)
	copy(palette[1:], colors)
	f.must(vox.Write(&file, &palette, slices.Values(cells)))
	return file.Bytes()
}

// beam is a scene of one colour that crosses three chunks, and the fill that it amounts to.
func (f *fixture) beam(color, material uint32) (chunks.SceneData, chunks.Fill) {
	cells := make([]vox.Cell, 40)
	for x := range cells {
		cells[x] = vox.Cell{X: int32(x), Y: -1, Color: 1}
	}
	return f.sceneFile([]uint32{color}, cells...), chunks.Fill{Max: point{X: 39}, Cube: material}
}

// scene loads one, and tells the model that it does what these fills would.
func (c *client) scene(file chunks.SceneFile, origin point, effect ...chunks.Fill) *task {
	return c.start(effect, c.f.driver.LoadScene(file, origin))
}

func (c *client) beam(color, material uint32) *task {
	file, effect := c.f.beam(color, material)
	return c.scene(file, point{}, effect)
}

func (c *client) wantAddedColors(colors ...uint32) {
	c.f.Helper()
	all := c.submit(c.f.driver.GetMaterials()).succeeds().Detail.(chunks.Materials)
	want(c.f, "the colours added", fmt.Sprintf("%x", []uint32(all[firstAdded:])), fmt.Sprintf("%x", colors))
}

// slowFile is read once its gate opens.
type slowFile struct {
	chunks.SceneData
	gate *gate
}

func (s slowFile) ReadAll(limitBytes int, limitName string) ([]byte, *kernel.Problem) {
	_ = s.gate.pass()
	return s.SceneData.ReadAll(limitBytes, limitName)
}

func TestASceneTurnsZUpIntoYUpAndLeavesEmptyCellsBe(t *testing.T) {
	for _, s := range []setup{{}, {manual: true}, {volatile: true}} {
		withWorld(t, s, func(f *fixture) {
			c := f.join()
			file := f.sceneFile([]uint32{red, blue},
				vox.Cell{Color: 1}, vox.Cell{X: 1, Y: 2, Z: 3, Color: 2}, vox.Cell{X: -20, Y: -30, Z: -1, Color: 1},
				vox.Cell{Color: 2}) // over the first
			loaded := c.scene(file, point{X: 100, Y: -10, Z: 5}, set(point{X: 100, Y: -10, Z: 4}, firstAdded+1),
				set(point{X: 101, Y: -7, Z: 2}, firstAdded+1), set(point{X: 80, Y: -11, Z: 34}, firstAdded))
			c.wantCube(point{X: 101, Y: -7, Z: 2}, firstAdded+1)
			c.wantCube(point{X: 101, Y: -8, Z: 2}, stone)
			want(f, "the value", loaded.succeeds().Value.String(), kernel.Number(3).String())
			want(f, "the last report", loaded.progress, kernel.Progress{ID: loaded.id, Done: 3, Total: 3})
			c.wantAddedColors(red, blue)
		})
	}
}

func TestEqualColoursShareAMaterialAcrossARestart(t *testing.T) {
	withWorld(t, setup{dataDir: t.TempDir()}, func(f *fixture) {
		const unused, transparent = 0x123456ff, 0
		file := f.sceneFile([]uint32{red, unused, red, builtInColors[stone], transparent},
			vox.Cell{X: 1, Color: 1}, vox.Cell{X: 2, Color: 3}, vox.Cell{X: 3, Color: 4}, vox.Cell{X: 4, Color: 5})
		for y := range int32(2) {
			c := f.join()
			c.scene(file, point{Y: y, Z: 1}, set(point{X: 1, Y: y}, firstAdded), set(point{X: 2, Y: y}, firstAdded),
				set(point{X: 3, Y: y}, stone), set(point{X: 4, Y: y}, firstAdded+1)).succeeds()
			c.wantAddedColors(red, transparent)
			f.restart()
			f.join().wantAddedColors(red, transparent)
		}
	})
}

func TestAFullTableOfMaterialsRefusesOnlyNewColours(t *testing.T) {
	withWorld(t, setup{dataDir: t.TempDir()}, func(f *fixture) {
		c := f.join()
		// load adds colours that are equal to their materials.
		load := func(first, count uint32) *task {
			var (
				colors []uint32
				cells  []vox.Cell
				effect []chunks.Fill
			)
			for i := range count {
				colors, cells = append(colors, first+i), append(cells, vox.Cell{X: int32(i), Y: -1, Color: uint8(i + 1)})
				effect = append(effect, set(point{X: int32(i)}, first+i))
			}
			return c.scene(f.sceneFile(colors, cells...), point{}, effect...)
		}
		next := firstAdded
		for ; next+255 <= cube.MaxMaterial; next += 255 {
			load(next, 255).succeeds()
		}
		room := cube.MaxMaterial + 1 - next
		load(next, room+1).ends(kernel.ReasonLimit, fmt.Sprintf("has %d new colours, and the world has room for %d more", room+1, room))
		load(next, room).succeeds()
		f.restart()
		c = f.join()
		load(cube.MaxMaterial, 2).ends(kernel.ReasonLimit, "room for 0 more")
		load(cube.MaxMaterial, 1).succeeds()
	})
}

func TestAViewGetsASceneAsOneRun(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		viewer := f.join()
		v := viewer.view(chunks.View{Radius: 3})
		v.sent()
		viewer.window = 1
		f.join().beam(red, firstAdded).succeeds()
		var more []bool
		for _, chunk := range v.sent() {
			more = append(more, chunk.More)
		}
		want(f, "more", fmt.Sprint(more), "[true true false]")
	})
}

func TestASceneReportsAllOnlyOnceItIsInTheWorld(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, building := f.join(), f.gateReads()
		loaded := c.beam(red, firstAdded)
		f.frames(5)
		want(f, "the report while it is built", loaded.progress, kernel.Progress{ID: loaded.id, Total: 40})
		building.open()
		loaded.succeeds()
		var reports []string
		for _, e := range c.log {
			if p, ok := e.body.(kernel.Progress); ok {
				reports = append(reports, fmt.Sprint(p.Done, " at revision ", e.revision))
			}
		}
		want(f, "reports", fmt.Sprint(reports), "[0 at revision 0 40 at revision 1]")
	})
}

func TestScenesAndEditsApplyInStartOrder(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		a, b, reading := f.join(), f.join(), f.newGate()
		file, effect := f.beam(red, firstAdded)
		all := []*task{
			b.edit(set(point{X: 1}, 2)),
			a.scene(slowFile{file, reading}, point{}, effect),
			b.edit(swap(point{X: 1}, firstAdded, 3)),
			b.beam(blue, firstAdded+1),
			a.beam(red, firstAdded),
			a.edit(swap(point{X: 39}, firstAdded, air)),
		}
		f.frames(10)
		want(f, "edits applied while the file is read", f.driver.Revision(), 1)
		reading.open()
		for i, t := range all {
			want(f, "the revision", t.succeeds().Revision, uint64(i+1))
		}
		a.wantAddedColors(red, blue)
	})
}

func TestTwoScenesFarApartGetMaterialsOfTheirOwn(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		a, b, far := f.join(), f.join(), point{X: 1000}
		first := a.beam(red, firstAdded)
		b.scene(f.sceneFile([]uint32{blue}, vox.Cell{Y: -1, Color: 1}), far, set(far, firstAdded+1)).succeeds()
		first.succeeds()
		a.wantAddedColors(red, blue)
	})
}

func TestACancelledSceneChangesNothingUnlessItWasApplied(t *testing.T) {
	for _, stage := range []string{"in line", "waiting for a worker", "reading", "building", "saving"} {
		t.Run(stage, func(t *testing.T) {
			withWorld(t, setup{}, func(f *fixture) {
				c := f.join()
				data, effect := f.beam(red, firstAdded)
				file, kept := chunks.SceneFile(data), []uint32{}
				switch stage {
				case "in line":
					c.scene(slowFile{f.sceneFile(nil), f.newGate()}, point{})
				case "waiting for a worker":
					f.gateWorkers()
				case "reading":
					file = slowFile{data, f.newGate()}
				case "building":
					f.gateReads()
				case "saving":
					f.gateCommits()
					kept = []uint32{red}
				}
				cancelled, next := c.scene(file, point{}, effect), c.beam(blue, firstAdded+uint32(len(kept)))
				f.frames(10)
				cancelled.cancel()
				want(f, "applied", cancelled.ends(kernel.ReasonRequested).Revision != 0, stage == "saving")
				f.frames(2)
				f.openGates()
				next.succeeds()
				c.wantAddedColors(append(kept, blue)...)
			})
		})
	}
}

func TestAnEmptySceneSucceedsWithNoCubes(t *testing.T) {
	withWorld(t, setup{dataDir: t.TempDir()}, func(f *fixture) {
		c := f.join()
		want(f, "the value", c.scene(f.sceneFile([]uint32{red}), point{}).succeeds().Value.String(), kernel.Number(0).String())
		c.wantAddedColors()
	})
}

func TestBothSidesOfEachLimitOnScenes(t *testing.T) {
	file, _ := (&fixture{T: t}).beam(red, firstAdded)
	for name, limits := range map[string]func(less int) chunks.Limits{
		"max-scene-bytes": func(less int) chunks.Limits { return chunks.Limits{SceneBytes: len(file) - less} },
		"max-scene-cells": func(less int) chunks.Limits { return chunks.Limits{SceneCells: 40 - less} },
		"max-edit-chunks": func(less int) chunks.Limits { return chunks.Limits{EditChunks: 3 - less} },
	} {
		withWorld(t, setup{limits: limits(0)}, func(f *fixture) { f.join().beam(red, firstAdded).succeeds() })
		withWorld(t, setup{limits: limits(1)}, func(f *fixture) { f.join().beam(red, firstAdded).ends(kernel.ReasonLimit, name) })
	}
	withWorld(t, setup{volatile: true, limits: chunks.Limits{UnsavedBytes: 1}}, func(f *fixture) {
		c := f.join()
		c.beam(red, firstAdded).ends(kernel.ReasonLimit, "max-unsaved-bytes")
		c.wantAddedColors()
	})
}

func TestABadSceneSaysWhyAndChangesNothing(t *testing.T) {
	for _, manual := range []bool{false, true} {
		withWorld(t, setup{manual: manual}, func(f *fixture) {
			c := f.join()
			file, _ := f.beam(red, firstAdded)
			// The root group's only child becomes the root transform.
			cycle := slices.Clone(file)
			binary.LittleEndian.PutUint32(cycle[bytes.Index(cycle, []byte("nGRP"))+24:], 0)
			for text, bad := range map[string]chunks.SceneData{
				"load_scene: the file is empty": nil, "is truncated": file[:len(file)-1],
				"it is a PNG image": []byte("\x89PNG\r\n\x1a\n"), "has a cycle": cycle,
			} {
				c.scene(bad, point{}).ends(kernel.ReasonInvalid, text)
			}
			c.scene(file, point{X: 1<<30 - 39}).ends(kernel.ReasonInvalid, "load_scene.origin", "outside the world")
			c.scene(file, point{X: math.MaxInt32}).ends(kernel.ReasonInvalid, "load_scene.origin")
			want(f, "the revision", f.driver.Revision(), 0)
			c.wantAddedColors()
			c.beam(blue, firstAdded).succeeds()
		})
	}
}

// replacedFile is a file in a folder, which has its next version each time that it is read.
type replacedFile struct {
	chunks.SceneFile
	versions []chunks.SceneData
}

func (r *replacedFile) ReadCharged(_ context.Context, account kernel.Account, _ int, _ string) ([]byte, *kernel.Problem) {
	data := r.versions[0]
	r.versions = r.versions[1:]
	return data, account.Reserve(len(data))
}

func TestAQueuedSceneThatHasOutgrownItsBoundsFails(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, reading := f.join(), f.newGate()
		beam, effect := f.beam(red, firstAdded)
		first := c.scene(slowFile{beam, reading}, point{}, effect)
		far := f.sceneFile([]uint32{blue}, vox.Cell{X: 99, Y: -1, Color: 1})
		second := c.scene(&replacedFile{beam, []chunks.SceneData{beam, far}}, point{})
		f.frames(3)
		reading.open()
		first.succeeds()
		second.ends(kernel.ReasonStorage, "the file changed while the scene waited")
	})
}

func TestASceneThatLacksMemoryFailsAndChangesNothing(t *testing.T) {
	withWorld(t, setup{memoryBytes: miB}, func(f *fixture) {
		c := f.join()
		c.scene(bomb(), point{}).ends(kernel.ReasonLimit, "load_scene: max-memory-bytes")
		c.wantAddedColors()
		c.beam(red, firstAdded).succeeds()
	})
}

func TestOverlappingCellsOfASceneTakeNoMemory(t *testing.T) {
	// Parsing the file takes 5 MB, and a list of all its cells would take 4 more.
	withWorld(t, setup{memoryBytes: 6 * miB}, func(f *fixture) {
		cells := slices.Repeat([]vox.Cell{{Y: -1, Color: 1}, {X: 1, Y: -1, Color: 1}}, 500_000)
		file := f.sceneFile([]uint32{red, blue}, append(cells, vox.Cell{Y: -1, Color: 2})...)
		loaded := f.join().scene(file, point{}, set(point{}, firstAdded+1), set(point{X: 1}, firstAdded))
		want(f, "the value", loaded.succeeds().Value.String(), "2")
	})
}
