// Package places keeps what a view knows of each of its places: what the client holds of it, and
// which edits that lacks.
package places

import (
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Holding is what a client holds of one place, or is about to.
type Holding struct {
	// AsOf is the revision of the place's snapshot.
	AsOf uint64
	// Delivered says that the plan has got past the place, even if there was nothing to send.
	Delivered bool
	// Sent says that the client has an entry for it, and Visible that this is no empty mesh.
	Sent, Visible bool
}

// packed is a Holding in a word, or 0 for none.
type packed uint64

const (
	present packed = 1 << iota
	delivered
	sent
	visible
	flagBits = iota
)

func pack(h Holding) packed {
	flag := func(set bool, bit packed) packed {
		if set {
			return bit
		}
		return 0
	}
	return packed(h.AsOf)<<flagBits | present | flag(h.Delivered, delivered) | flag(h.Sent, sent) | flag(h.Visible, visible)
}

// Held maps places to holdings. Single chunks are kept by the core, which takes a sixth of the
// memory of a map of places. Its zero value is empty.
type Held struct {
	singles map[voxel.Pos]*core
	merged  map[voxel.Pos]packed
}

type core [plan.CoreSide * plan.CoreSide * plan.CoreSide]packed

// The memory of an entry of each map.
const coreBytes, mergedBytes = 224 + 40, 40

// BytesToHold is the memory of a Held that has all of a shape.
func BytesToHold(shape plan.Shape) int {
	ofSingles, merged := shape.Cores()
	return coreBytes*ofSingles + mergedBytes*merged
}

// SizeBytes is the memory that h holds.
func (h *Held) SizeBytes() int { return coreBytes*len(h.singles) + mergedBytes*len(h.merged) }

// Empty reports whether h has no place.
func (h *Held) Empty() bool { return len(h.singles)+len(h.merged) == 0 }

// Get returns the holding of a place, and whether it has one.
func (h *Held) Get(place plan.Place) (Holding, bool) {
	var p packed
	if at := plan.CoreOf(place.Pos); place.Merged {
		p = h.merged[place.Pos]
	} else if c := h.singles[at]; c != nil {
		p = c[plan.SlotIn(at, place.Pos)]
	}
	return Holding{uint64(p >> flagBits), p&delivered != 0, p&sent != 0, p&visible != 0}, p != 0
}

// Set gives a place a holding.
func (h *Held) Set(place plan.Place, holding Holding) {
	if h.singles == nil {
		h.singles, h.merged = map[voxel.Pos]*core{}, map[voxel.Pos]packed{}
	}
	if place.Merged {
		h.merged[place.Pos] = pack(holding)
		return
	}
	at := plan.CoreOf(place.Pos)
	c := h.singles[at]
	if c == nil {
		c = new(core)
		h.singles[at] = c
	}
	c[plan.SlotIn(at, place.Pos)] = pack(holding)
}

// Delete removes a place, if h has it.
func (h *Held) Delete(place plan.Place) {
	if at := plan.CoreOf(place.Pos); place.Merged {
		delete(h.merged, place.Pos)
	} else if c := h.singles[at]; c != nil {
		c[plan.SlotIn(at, place.Pos)] = 0
		if *c == (core{}) {
			delete(h.singles, at)
		}
	}
}
