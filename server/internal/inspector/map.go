package inspector

import (
	"context"
	"iter"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

const (
	coresPerLook = 4096
	mostLooks    = 128
	mostViews    = 100
	// mostTiles is along one side of the map.
	mostTiles = 128
	leastSide = 16
	// farthest is beyond any chunk, and keeps the sums below from overflowing.
	farthest = 1 << 32
)

// square is a part of the world as seen from above, in chunks.
type square struct {
	X    int64 `json:"x"`
	Z    int64 `json:"z"`
	Side int64 `json:"side"`
}

type mapRequest struct {
	target
	// Window is what to show, or nil for everything.
	Window *square `json:"window"`
}

type chunkMap struct {
	Window   square `json:"window"`
	TileSide int64  `json:"tileSide"`
	// Tiles has the column and row of each tile that has chunks, and how many are resident and
	// loading.
	Tiles [][4]int `json:"tiles"`
	// Resident and Loading count the chunks outside the window too.
	Resident int    `json:"resident"`
	Loading  int    `json:"loading"`
	Views    []view `json:"views"`
	// Partial says that the world has more chunks or views than a map takes in.
	Partial bool `json:"partial"`
}

type view struct {
	Owner     uint64   `json:"owner"`
	OwnerName string   `json:"ownerName"`
	ID        uint64   `json:"id,string"`
	Center    [3]int32 `json:"center"`
	Near      square   `json:"near"`
	Far       square   `json:"far"`
}

func (s service) chunkMap(ctx context.Context, r mapRequest) (chunkMap, error) {
	m := chunkMap{Tiles: [][4]int{}, Views: []view{}}
	if w := r.Window; w != nil && (w.Side < 1 || max(w.X, w.Z, w.Side) > farthest || min(w.X, w.Z) < -farthest) {
		return m, ending.BadRequest.Errorf("window is %+v; it must have a side of 1 or more, and no number beyond %d", *w, int64(farthest))
	}
	w, err := s.find(r.target)
	if err != nil {
		return m, err
	}
	cores, err := m.survey(ctx, w)
	if err != nil {
		return m, err
	}
	if r.Window == nil {
		r.Window = new(fit(cores, m.Views))
	}
	m.draw(cores, *r.Window)
	return m, nil
}

// survey copies the cache's books over several looks, so that none is long.
func (m *chunkMap) survey(ctx context.Context, w *world.World) (cores [][]chunks.CachedCore, err error) {
	driver, found := world.DriverOf[*chunks.Driver](w)
	if !found { // A replay has none.
		return nil, nil
	}
	next, stop := iter.Pull(func(yield func([]chunks.CachedCore) bool) {
		batch := make([]chunks.CachedCore, 0, coresPerLook)
		for core := range driver.CachedCores() {
			if len(batch) == coresPerLook {
				if !yield(batch) {
					return
				}
				batch = make([]chunks.CachedCore, 0, coresPerLook)
			}
			batch = append(batch, core)
		}
		yield(batch)
	})
	defer stop()
	for look := range mostLooks {
		var batch []chunks.CachedCore
		if err := w.Look(ctx, func(world.Sight) {
			if look == 0 {
				m.listViews(driver)
			}
			batch, _ = next()
		}); err != nil {
			return nil, err
		}
		if cores = append(cores, batch); len(batch) < coresPerLook {
			return cores, nil
		}
	}
	m.Partial = true
	return cores, nil
}

func (m *chunkMap) listViews(driver *chunks.Driver) {
	squareOf := func(box [2]chunks.Pos) square {
		return square{int64(box[0].X), int64(box[0].Z), int64(box[1].X-box[0].X) + 1}
	}
	for v := range driver.Views() {
		if m.Partial = len(m.Views) == mostViews; m.Partial {
			return
		}
		m.Views = append(m.Views, view{
			Owner: v.Owner.ID(), OwnerName: clip(v.Owner.Name()), ID: v.ID,
			Center: [3]int32{v.Center.X, v.Center.Y, v.Center.Z}, Near: squareOf(v.Near), Far: squareOf(v.Far),
		})
	}
}

func columnsOf(cores [][]chunks.CachedCore) iter.Seq[chunks.Column] {
	return func(yield func(chunks.Column) bool) {
		for _, batch := range cores {
			for _, core := range batch {
				for column := range core.Columns() {
					if !yield(column) {
						return
					}
				}
			}
		}
	}
}

// fit returns a window with a margin around all that there is. It is rounded, so that it stays
// put while a view moves a little.
func fit(cores [][]chunks.CachedCore, views []view) square {
	lowX, lowZ, endX, endZ := int64(farthest), int64(farthest), int64(-farthest), int64(-farthest)
	include := func(s square) {
		lowX, lowZ, endX, endZ = min(lowX, s.X), min(lowZ, s.Z), max(endX, s.X+s.Side), max(endZ, s.Z+s.Side)
	}
	for column := range columnsOf(cores) {
		include(square{int64(column.X), int64(column.Z), 1})
	}
	for _, v := range views {
		include(v.Far)
	}
	if lowX > endX {
		return square{-leastSide / 2, -leastSide / 2, leastSide}
	}
	grain := int64(2)
	for grain*32 < max(endX-lowX, endZ-lowZ) {
		grain *= 2
	}
	lowX, lowZ, endX, endZ = roundDown(lowX-1, grain), roundDown(lowZ-1, grain), roundDown(endX+grain, grain), roundDown(endZ+grain, grain)
	side := max(endX-lowX, endZ-lowZ, leastSide)
	return square{(lowX + endX - side) / 2, (lowZ + endZ - side) / 2, side}
}

// roundDown takes a power of two.
func roundDown(n, multiple int64) int64 { return n &^ (multiple - 1) }

// draw sums the columns in a window into tiles. Those lie on a grid of their own size, so that
// they do not shimmer as the window moves.
func (m *chunkMap) draw(cores [][]chunks.CachedCore, window square) {
	m.TileSide = 1
	for (window.Side+m.TileSide-1)/m.TileSide > mostTiles {
		m.TileSide *= 2
	}
	side := (window.Side + m.TileSide - 1) / m.TileSide
	m.Window = square{roundDown(window.X, m.TileSide), roundDown(window.Z, m.TileSide), side * m.TileSide}
	grid := make([][2]int, side*side)
	for column := range columnsOf(cores) {
		m.Resident += column.Resident
		m.Loading += column.Loading
		if x, z := int64(column.X)-m.Window.X, int64(column.Z)-m.Window.Z; min(x, z) >= 0 && max(x, z) < m.Window.Side {
			tile := &grid[z/m.TileSide*side+x/m.TileSide]
			tile[0] += column.Resident
			tile[1] += column.Loading
		}
	}
	for i, tile := range grid {
		if tile != [2]int{} {
			m.Tiles = append(m.Tiles, [4]int{i % int(side), i / int(side), tile[0], tile[1]})
		}
	}
}
