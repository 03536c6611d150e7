package terrain

import "sync"

// A column is what all the chunks above one another share.
type column struct {
	surface surface
	tunnel  tunnel
}

func (h *hills) sample(c *column, x, z int64) {
	c.surface.survey(&h.land, x, z)
	c.tunnel = tunnel{offset: sampleField(x, z, h.caves.offset), floor: sampleField(x, z, h.caves.floor)}
}

// recentColumns spares most chunks their noise, since a view asks for a column's chunks at about the
// same time. All worlds share it, so it takes 6 MiB however many there are. A column replaces whichever
// had the same hash.
var recentColumns [1 << 12]recentColumn

type recentColumn struct {
	sync.Mutex
	key    columnKey
	filled bool
	column
}

type columnKey struct {
	seed uint64
	x, z int64
}

// lockColumn returns the column of the chunk whose lowest cube is at x, z. The caller must unlock it.
func (h *hills) lockColumn(x, z int64) *recentColumn {
	key := columnKey{h.seed, x, z}
	c := &recentColumns[mix(h.seed+uint64(x)*spreadX+uint64(z)*spreadZ)%uint64(len(recentColumns))]
	c.Lock()
	if !c.filled || c.key != key {
		c.key, c.filled = key, true
		h.sample(&c.column, x, z)
	}
	return c
}
