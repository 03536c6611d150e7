package material

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/internal/cube"
)

// Table is the materials of one world. It never changes, so any goroutine may read it. Callers must
// not change the slices and sets that it returns.
type Table struct {
	*fixed
	// added are the colours of scenes, in the order in which they took the free ids.
	added  []uint32
	colors []uint32
}

// fixed is the part of a Table that is settled when its world is made.
type fixed struct {
	named                 []Material
	transparent, passable Set
	// reserved has the ids that no scene may take.
	reserved Set
}

// NewTable returns the table of a world, whose declared materials have passed [Check]. One of those
// replaces a built-in material with its id, and takes the name away from one with its name.
func NewTable(builtIn, declared []Material) *Table {
	t := &Table{fixed: &fixed{named: slices.Clone(declared)}}
	t.reserved.Add(cube.Air)
	for _, m := range declared {
		t.reserve(m)
	}
	for _, m := range builtIn {
		if t.reserved.Has(m.ID) {
			continue
		}
		t.reserve(m)
		if !slices.ContainsFunc(declared, func(d Material) bool { return d.Name == m.Name }) {
			t.named = append(t.named, m)
		}
	}
	slices.SortFunc(t.named, func(a, b Material) int { return cmp.Compare(a.ID, b.ID) })
	return t
}

func (t *Table) reserve(m Material) {
	t.reserved.Add(m.ID)
	t.setColor(m.ID, m.Color)
	if m.Transparent {
		t.transparent.Add(m.ID)
	}
	if m.Passable {
		t.passable.Add(m.ID)
	}
}

func (t *Table) setColor(id, color uint32) {
	if missing := int(id) + 1 - len(t.colors); missing > 0 {
		t.colors = append(t.colors, make([]uint32, missing)...)
	}
	t.colors[id] = color
}

// Named returns the materials that have names, by id.
func (t *Table) Named() []Material { return t.named }

// Transparent reports whether meshes have the faces behind a material. Air is not transparent.
func (t *Table) Transparent(id uint32) bool { return t.transparent.Has(id) }

// TransparentSet returns the transparent materials, or nil if there are none.
func (t *Table) TransparentSet() *Set {
	if t.transparent == (Set{}) {
		return nil
	}
	return &t.transparent
}

// Passable reports whether rays and boxes go through a material. Air is passable.
func (t *Table) Passable(id uint32) bool { return id == cube.Air || t.passable.Has(id) }

// Colors returns 0xRRGGBBAA by material, up to the last that has a colour. One that has none has 0.
func (t *Table) Colors() []uint32 { return t.colors }

// Added returns the colours that scenes have added, which is all that a store need keep of a table.
func (t *Table) Added() []uint32 { return t.added }

// FreeIDs returns, lowest first, the ids that further colours will take.
func (t *Table) FreeIDs() []uint32 {
	ids := t.unreserved()
	return ids[min(len(t.added), len(ids)):]
}

func (t *Table) unreserved() []uint32 {
	ids := make([]uint32, 0, cube.MaxMaterial)
	for id := range uint32(cube.MaxMaterial + 1) {
		if !t.reserved.Has(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// WithColors returns a table in which more colours have taken the free ids, as far as those go.
func (t *Table) WithColors(colors []uint32) *Table {
	if len(colors) == 0 {
		return t
	}
	grown, free := &Table{fixed: t.fixed, added: slices.Concat(t.added, colors), colors: slices.Clone(t.colors)}, t.FreeIDs()
	for i := range min(len(colors), len(free)) {
		grown.setColor(free[i], colors[i])
	}
	return grown
}

// ByColor returns the material that a scene's cell of each colour becomes: the lowest of that colour.
// An opaque colour never becomes a transparent or passable material, or a white wall could turn into fog.
func (t *Table) ByColor() map[uint32]uint32 {
	const opaque = 0xff
	byColor, colorsLeft := make(map[uint32]uint32, len(t.named)+len(t.added)), len(t.added)
	for id := uint32(1); int(id) < len(t.colors); id++ {
		color, usable := t.colors[id], colorsLeft > 0
		if t.reserved.Has(id) {
			usable = color != 0 && (color&opaque != opaque || !t.Transparent(id) && !t.Passable(id))
		} else {
			colorsLeft--
		}
		if usable && byColor[color] == cube.Air {
			byColor[color] = id
		}
	}
	return byColor
}
