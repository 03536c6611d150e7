package export

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"maps"
	"slices"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/vox"
)

const (
	// maxCells bounds memory: the writer holds the file, at 4 bytes a cell.
	maxCells = 1 << 27
	// paletteSize is how many colours a .vox file has.
	paletteSize = 255
	// editorReach is how far MagicaVoxel's world goes from its origin, in cells.
	editorReach = 1000
)

// cells is a MagicaVoxel scene, with a cell for every cube that is not all air.
type cells struct {
	origin     ft.Int3
	declared   *ft.Materials
	chunks     []ft.Chunk
	uses       [cube.MaxMaterial + 1]int // cells of each material
	total, cut int
}

func newCells(_ string, region Region, declared *ft.Materials) Model {
	return &cells{origin: region.Origin, declared: declared}
}

func (*cells) Content() ft.Content { return ft.Cubes }

func (m *cells) Add(chunk ft.Chunk) error {
	before := m.total
	eachSolid(chunk, func(_ ft.Int3, c ft.Cube) bool {
		m.uses[m.materialOf(c)]++
		m.total++
		if c.Cut() != ft.NoCut {
			m.cut++
		}
		return true
	})
	if m.total > maxCells {
		return fmt.Errorf("the region has more than the %d cells that are written to a .vox file; give a smaller --radius", maxCells)
	}
	if m.total > before {
		m.chunks = append(m.chunks, chunk)
	}
	return nil
}

// eachSolid visits the cubes that are not air, with their positions in the world, until visit returns false.
func eachSolid(chunk ft.Chunk, visit func(ft.Int3, ft.Cube) bool) bool {
	const side = ft.ChunkSide
	p := chunk.Position
	for i := range int32(cube.Volume) {
		x, y, z := i%side, i/side/side, i/side%side
		c := chunk.At(int(x), int(y), int(z))
		if c != ft.Air && !visit(ft.Int3{X: p.X*side + x, Y: p.Y*side + y, Z: p.Z*side + z}, c) {
			return false
		}
	}
	return true
}

// materialOf is that of a cube's first opaque prism, or else of the first that is not air.
func (m *cells) materialOf(c ft.Cube) int {
	first, second := c.Materials()
	if second != cube.Air && m.declared.Transparent(first) && !m.declared.Transparent(second) {
		return second
	}
	return cmp.Or(first, second)
}

func (m *cells) Write(w io.Writer, colors []color.NRGBA) (Summary, error) {
	if m.total == 0 {
		return Summary{}, ErrEmpty
	}
	kept, indices, notes := m.choosePalette(colors)
	var palette [256]uint32
	for i := range palette {
		palette[i] = 0x000000ff
	}
	var glass []uint8
	for i, s := range kept {
		palette[1+i] = s.color
		if s.glass {
			glass = append(glass, uint8(1+i))
		}
	}
	if m.cut > 0 {
		notes = append(notes, fmt.Sprintf("a .vox file has no slopes, so cut cubes were made whole: %d", m.cut))
	}
	outOfReach := false
	err := vox.Write(w, &palette, func(yield func(vox.Cell) bool) {
		visit := func(p ft.Int3, c ft.Cube) bool {
			// The inverse of loading a scene, which puts cell (x, y, z) at (x, z, -1-y).
			cell := vox.Cell{X: p.X - m.origin.X, Y: -1 - (p.Z - m.origin.Z), Z: p.Y - m.origin.Y, Color: indices[m.materialOf(c)]}
			outOfReach = outOfReach || min(cell.X, cell.Y, cell.Z) < -editorReach || max(cell.X, cell.Y, cell.Z) >= editorReach
			return yield(cell)
		}
		for _, chunk := range m.chunks {
			if !eachSolid(chunk, visit) {
				return
			}
		}
	}, glass...)
	if outOfReach {
		notes = append(notes, fmt.Sprintf("MagicaVoxel misplaces cells that are over %d from the file's origin; give an --origin nearer to them", editorReach))
	}
	return Summary{Size: fmt.Sprintf("%d cells", m.total), Notes: notes}, err
}

// A swatch is an entry of a palette.
type swatch struct {
	color uint32
	glass bool
}

// rank orders swatches that have as many cells.
func (s swatch) rank() uint64 {
	if s.glass {
		return 1<<32 | uint64(s.color)
	}
	return uint64(s.color)
}

// distance is greater between glass and anything else than between any two colours.
func (s swatch) distance(to swatch) (squared int) {
	if s.glass != to.glass {
		squared = 4 << 16
	}
	for shift := 0; shift < 32; shift += 8 {
		d := int(uint8(s.color>>shift)) - int(uint8(to.color>>shift))
		squared += d * d
	}
	return squared
}

// choosePalette keeps the most used swatches, and gives each material the index, from 1, of the nearest one.
func (m *cells) choosePalette(colors []color.NRGBA) (kept []swatch, indices []uint8, notes []string) {
	paint := newPainter(colors, m.declared)
	swatchOf, cellsOf := map[int]swatch{}, map[swatch]int{}
	for material, uses := range m.uses {
		if uses > 0 {
			c := paint.color(material)
			s := swatch{color: uint32(c.R)<<24 | uint32(c.G)<<16 | uint32(c.B)<<8 | uint32(c.A), glass: m.declared.Transparent(material)}
			swatchOf[material] = s
			cellsOf[s] += uses
		}
	}
	notes = paint.notes()

	kept = slices.SortedFunc(maps.Keys(cellsOf), func(a, b swatch) int {
		return cmp.Or(cmp.Compare(cellsOf[b], cellsOf[a]), cmp.Compare(a.rank(), b.rank()))
	})
	if len(kept) > paletteSize {
		changed := 0
		for _, s := range kept[paletteSize:] {
			changed += cellsOf[s]
		}
		notes = append(notes, fmt.Sprintf("a .vox file has %d colours and the region has %d, so the rarest were changed to the nearest, in %d of the cells",
			paletteSize, len(kept), changed))
		kept = kept[:paletteSize]
	}

	indices = make([]uint8, len(m.uses))
	for material, s := range swatchOf {
		nearest := slices.MinFunc(kept, func(a, b swatch) int { return a.distance(s) - b.distance(s) })
		indices[material] = uint8(1 + slices.Index(kept, nearest))
	}
	return kept, indices, notes
}
