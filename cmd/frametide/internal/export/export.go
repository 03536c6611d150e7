// Package export turns a box of a world's chunks into a model file.
package export

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"strings"

	ft "github.com/frametide/frametide/clients/go"
)

// A Region is the chunks to export.
type Region struct {
	Center ft.Int3 // in chunks
	Radius int     // in chunks
	Origin ft.Int3 // the cube that becomes the file's origin
}

// String gives the region's corners in cubes.
func (r Region) String() string {
	corner := func(offset int) string {
		c := coordinates(r.Center)
		return fmt.Sprintf("%d,%d,%d", c[0]*ft.ChunkSide+offset, c[1]*ft.ChunkSide+offset, c[2]*ft.ChunkSide+offset)
	}
	return corner(-r.Radius*ft.ChunkSide) + " to " + corner((r.Radius+1)*ft.ChunkSide-1)
}

// A Model gathers a region's chunks, and then writes them in one format.
type Model interface {
	// Content is what Add needs of each chunk.
	Content() ft.Content
	Add(chunk ft.Chunk) error
	// Write takes the colours of the world's materials.
	Write(w io.Writer, colors []color.NRGBA) (Summary, error)
}

// A Summary describes a file that was written.
type Summary struct {
	Size  string   // such as "12 triangles"
	Notes []string // what the format could not keep
}

// ErrEmpty is the error of writing a region that has nothing to show.
var ErrEmpty = errors.New("there is only air")

// A Format makes an empty model of a world that declares the given materials.
type Format func(name string, region Region, declared *ft.Materials) Model

// FormatOf returns the format that the extension of path names.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".glb":
		return newMesh, nil
	case ".vox":
		return newCells, nil
	default:
		return nil, fmt.Errorf("%s must end in .glb (binary glTF) or .vox (MagicaVoxel)", path)
	}
}

// painter looks up materials' colours, and counts those that have none.
type painter struct {
	colors   []color.NRGBA
	declared *ft.Materials
	// lastDeclared is the highest declared material. Up to it, colors has zeros for those that have none.
	lastDeclared int
	colorless    int
}

func newPainter(colors []color.NRGBA, declared *ft.Materials) *painter {
	p := &painter{colors: colors, declared: declared}
	for _, m := range declared.All() {
		p.lastDeclared = max(p.lastDeclared, m.ID)
	}
	return p
}

func (p *painter) color(material int) color.NRGBA {
	if material < len(p.colors) && (p.colors[material] != color.NRGBA{} || material > p.lastDeclared || p.declared.Transparent(material)) {
		return p.colors[material]
	}
	p.colorless++
	return color.NRGBA{R: 0x80, G: 0x80, B: 0x80, A: 0xff}
}

func (p *painter) notes() []string {
	if p.colorless == 0 {
		return nil
	}
	return []string{fmt.Sprintf("materials with no colour were made grey: %d", p.colorless)}
}

func coordinates(p ft.Int3) [3]int { return [3]int{int(p.X), int(p.Y), int(p.Z)} }
