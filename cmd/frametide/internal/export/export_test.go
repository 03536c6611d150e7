package export

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"image/color"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/internal/vox"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(x, y, z int32) ft.Int3 { return ft.Int3{X: x, Y: y, Z: z} }

// exported makes the fills in an empty world, and exports a region of it.
func exported(t *testing.T, path string, region Region, colors []color.NRGBA, fills ...ft.Fill) ([]byte, Summary) {
	t.Helper()
	return exportedWith(t, nil, path, region, colors, fills...)
}

func exportedWith(t *testing.T, declared *ft.Materials, path string, region Region, colors []color.NRGBA, fills ...ft.Fill) ([]byte, Summary) {
	t.Helper()
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{Terrain: ft.Empty, Materials: declared}))
	_, err := w.Run(ft.Edit(fills...))
	check(t, err)
	format, err := FormatOf(path)
	check(t, err)
	model := format("w", region, declared)
	load := w.Start(ft.LoadChunks(region.Center, region.Radius, model.Content()))
	_, err = w.Await(load)
	check(t, err)
	for chunk, err := range load.Chunks(t.Context()) {
		check(t, err)
		check(t, model.Add(chunk))
	}
	var file bytes.Buffer
	summary, err := model.Write(&file, colors)
	check(t, err)
	return file.Bytes(), summary
}

type vec [3]float64

func (a vec) minus(b vec) vec   { return vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func (a vec) dot(b vec) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vec) cross(b vec) vec {
	return vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

type triangle struct {
	corners   [3]vec
	material  string
	color     [4]float64
	alphaMode string
	mesh      int
}

// front is twice the area long, and points to where the corners are seen counter-clockwise.
func (t triangle) front() vec {
	return t.corners[1].minus(t.corners[0]).cross(t.corners[2].minus(t.corners[0]))
}

// readGLB returns the triangles in the scene's space, and checks that their normals agree with their winding.
func readGLB(t *testing.T, file []byte) (triangles []triangle) {
	t.Helper()
	var document struct {
		Nodes  []struct{ Translation vec }
		Meshes []struct {
			Primitives []struct {
				Attributes        map[string]int
				Indices, Material int
			}
		}
		Materials []struct {
			Name, AlphaMode      string
			PBRMetallicRoughness struct{ BaseColorFactor [4]float64 }
		}
		Accessors   []struct{ BufferView, Count int }
		BufferViews []struct{ ByteOffset int }
	}
	end := 20 + binary.LittleEndian.Uint32(file[12:])
	check(t, json.Unmarshal(file[20:end], &document))
	word := func(accessor, i int) uint32 {
		return binary.LittleEndian.Uint32(file[int(end)+8+document.BufferViews[document.Accessors[accessor].BufferView].ByteOffset+4*i:])
	}
	for mesh := range document.Meshes {
		for _, p := range document.Meshes[mesh].Primitives {
			material := document.Materials[p.Material]
			for first := 0; first < document.Accessors[p.Indices].Count; first += 3 {
				found := triangle{material: material.Name, color: material.PBRMetallicRoughness.BaseColorFactor, alphaMode: material.AlphaMode, mesh: mesh}
				var normals [3]vec
				for corner := range 3 {
					for axis, offset := range document.Nodes[mesh].Translation {
						i := 3*int(word(p.Indices, first+corner)) + axis
						found.corners[corner][axis] = offset + float64(math.Float32frombits(word(p.Attributes["POSITION"], i)))
						normals[corner][axis] = float64(math.Float32frombits(word(p.Attributes["NORMAL"], i)))
					}
				}
				for _, normal := range normals {
					if front := found.front(); math.Abs(normal.dot(front)/math.Sqrt(front.dot(front))-1) > 1e-6 {
						t.Fatalf("%v has the normal %v", found.corners, normal)
					}
				}
				triangles = append(triangles, found)
			}
		}
	}
	return triangles
}

// volume is positive if the triangles face outwards, and the same from every apex if they are closed.
func volume(triangles []triangle, apex vec) (sum float64) {
	for _, t := range triangles {
		sum += t.corners[0].minus(apex).dot(t.front())
	}
	return sum / 6
}

func TestAMeshKeepsTheWorldsAxesAndColours(t *testing.T) {
	const far = 1_000_000_001 // more than a float32 holds
	colors := []color.NRGBA{{}, {R: 255, G: 128, B: 10, A: 255}, {G: 255, A: 255}}
	file, summary := exported(t, "a.GLB", Region{Center: ft.ChunkOf(at(far, 0, 0)), Radius: 1, Origin: at(0, 1, 0)}, colors,
		ft.FillCube(at(far+2, 0, 0), 1), ft.FillCube(at(far, 3, 0), 2), ft.FillCube(at(far, 0, 4), 77))
	triangles := readGLB(t, file)
	lowest := map[string]vec{"material 1 #ff800a": {far + 2, -1, 0}, "material 2 #00ff00": {far, 2, 0}, "material 77 #808080": {far, -1, 4}}
	for _, tr := range triangles {
		for _, corner := range tr.corners {
			if d := corner.minus(lowest[tr.material]); slices.Min(d[:]) < 0 || slices.Max(d[:]) > 1 {
				t.Fatalf("%s has a corner at %v", tr.material, corner)
			}
		}
	}
	if got := volume(triangles, vec{far, 0, 0}); got != 3 || summary.Size != "36 triangles" {
		t.Errorf("%s enclose %v, want 36 and 3", summary.Size, got)
	}
	for i, want := range []float64{1, 0.2158605, 0.0030353, 1} {
		if got := triangles[0].color[i]; math.Abs(got-want) > 1e-6 {
			t.Errorf("channel %d is %v, want %v, which is linear", i, got, want)
		}
	}
	if want := []string{"materials with no colour were made grey: 1"}; !slices.Equal(summary.Notes, want) {
		t.Errorf("got %q", summary.Notes)
	}
}

// TestLidsAreTheFacesThatAirWouldShow cuts a chunk out of a solid block, and compares it with the server's mesh of that chunk alone.
func TestLidsAreTheFacesThatAirWouldShow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var fills []ft.Fill
	var wantVolume float64
	for i := range int32(4096) {
		c := ft.Cube(1)
		if random.IntN(3) == 0 {
			c = ft.Prisms(ft.Cut(random.IntN(7)), random.IntN(4), random.IntN(4))
		}
		first, second := c.Materials()
		wantVolume += float64(min(first, 1)+min(second, 1)) / 2
		fills = append(fills, ft.FillCube(at(i%16, i/16%16, i/256), c))
	}
	type key struct {
		material string
		facing   vec
	}
	// The area of each kind of face, and its moments, do not depend on how faces are merged.
	measure := func(radius int, fills ...ft.Fill) map[key][4]float64 {
		file, _ := exported(t, "a.glb", Region{Radius: radius}, nil, fills...)
		triangles := readGLB(t, file)
		for _, apex := range []vec{{}, {101, -37, 53}} {
			if got := volume(triangles, apex); got != wantVolume {
				t.Errorf("radius %d: the volume from %v is %v, want %v", radius, apex, got, wantVolume)
			}
		}
		sums := map[key][4]float64{}
		for _, tr := range triangles {
			f := tr.front()
			size := max(math.Abs(f[0]), math.Abs(f[1]), math.Abs(f[2]))
			k := key{tr.material, vec{f[0] / size, f[1] / size, f[2] / size}}
			sum := sums[k]
			for axis := range 3 {
				sum[axis] += size * (tr.corners[0][axis] + tr.corners[1][axis] + tr.corners[2][axis])
			}
			sum[3] += size
			sums[k] = sum
		}
		return sums
	}
	alone := measure(1, fills...)
	if !maps.Equal(measure(0, fills...), alone) {
		t.Error("lids differ from the server's faces")
	}
	if !maps.Equal(measure(0, append([]ft.Fill{ft.FillBox(at(-1, -1, -1), at(16, 16, 16), 9)}, fills...)...), alone) {
		t.Error("the mesh depends on what lies outside the region")
	}
}

func readVox(t *testing.T, file []byte) map[ft.Int3]uint32 {
	t.Helper()
	scene, err := vox.Read(file, 1<<20)
	check(t, err)
	colors := map[ft.Int3]uint32{}
	for c := range scene.Cells() {
		colors[at(c.X, c.Y, c.Z)] = scene.Palette[c.Color]
	}
	return colors
}

func TestCutCubesBecomeWholeCells(t *testing.T) {
	colors := []color.NRGBA{{}, {R: 1, A: 255}, {R: 2, A: 128}}
	file, summary := exported(t, "a.vox", Region{Radius: 1, Origin: at(1, 1, 1)}, colors,
		ft.FillCube(at(2, 3, 4), ft.Prisms(ft.CutXPlusY, 1, 2)), ft.FillCube(at(-2, -3, -4), ft.Prisms(ft.CutYLessZ, 0, 2)))
	if got, want := readVox(t, file), (map[ft.Int3]uint32{at(1, -4, 2): 0x010000ff, at(-3, 4, -4): 0x02000080}); !maps.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	if len(summary.Notes) != 1 || !strings.Contains(summary.Notes[0], "made whole: 2") {
		t.Errorf("got %q", summary.Notes)
	}
}

func TestTheRarestColoursGiveWayToTheNearest(t *testing.T) {
	// Materials 1 to 255 are reds of two cells each, 256 is nearly one of them, and 257 equals another.
	colors := []color.NRGBA{256: {R: 40, G: 1, A: 255}, 257: {R: 7, A: 255}}
	fills := []ft.Fill{ft.FillCube(at(0, 5, 0), 256), ft.FillCube(at(0, 6, 0), 257)}
	want := map[ft.Int3]uint32{at(0, -1, 5): 40<<24 | 0xff, at(0, -1, 6): 7<<24 | 0xff}
	for m := int32(1); m <= 255; m++ {
		colors[m] = color.NRGBA{R: uint8(m), A: 255}
		fills = append(fills, ft.FillBox(at(m%16, 0, m/16), at(m%16, 1, m/16), ft.Cube(m)))
		want[at(m%16, -1-m/16, 0)], want[at(m%16, -1-m/16, 1)] = uint32(m)<<24|0xff, uint32(m)<<24|0xff
	}
	file, summary := exported(t, "a.vox", Region{}, colors, fills...)
	if !maps.Equal(readVox(t, file), want) {
		t.Error("the cells' colours differ")
	}
	if len(summary.Notes) != 1 || !strings.Contains(summary.Notes[0], "has 256") || !strings.Contains(summary.Notes[0], "in 1 of the cells") {
		t.Errorf("got %q", summary.Notes)
	}
}

func TestAFileIsReplacedOnlyByAWholeOne(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a.glb")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, step := range []struct {
		failure error
		want    string
	}{{io.ErrShortWrite, "old"}, {nil, "new"}} {
		err := ReplaceFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, step.failure)
		})
		if !errors.Is(err, step.failure) {
			t.Errorf("got %v, want %v", err, step.failure)
		}
		got, err := os.ReadFile(path)
		check(t, err)
		entries, err := os.ReadDir(folder)
		check(t, err)
		if string(got) != step.want || len(entries) != 1 {
			t.Errorf("got %q in %v, want %q alone", got, entries, step.want)
		}
	}
}
