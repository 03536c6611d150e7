// Package material describes what prisms are made of: the materials that a world declares, and the
// table that holds them together with its terrain's and with the colours that scenes add.
package material

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/frametide/frametide/internal/cube"
)

// maxNameBytes is the length of the longest name.
const maxNameBytes = 64

// Material is a material that has a name.
type Material struct {
	// ID is what cubes hold, from 1 to 4,095.
	ID uint32
	// Name has 1 to 64 bytes, and is unique in its world.
	Name string
	// Color is 0xRRGGBBAA.
	Color uint32
	// Transparent says that meshes have the faces that lie behind the material.
	Transparent bool
	// Passable says that rays and boxes go through the material, as through air.
	Passable bool
}

// Check reports the first thing that is wrong with the materials that a world declares.
func Check(declared []Material) error {
	byID, byName := map[uint32]int{}, map[string]int{}
	for i, m := range declared {
		sameID, idTaken := byID[m.ID]
		sameName, nameTaken := byName[m.Name]
		switch {
		case m.ID == cube.Air || m.ID > cube.MaxMaterial:
			return fmt.Errorf("materials[%d].id is %d; it must be from 1 to %d, since 0 is air", i, m.ID, cube.MaxMaterial)
		case idTaken:
			return fmt.Errorf("materials[%d].id is %d, as is that of materials[%d]", i, m.ID, sameID)
		case m.Name == "" || len(m.Name) > maxNameBytes:
			return fmt.Errorf("materials[%d].name has %d bytes; it must have 1 to %d", i, len(m.Name), maxNameBytes)
		case !utf8.ValidString(m.Name) || strings.ContainsFunc(m.Name, unicode.IsControl):
			return fmt.Errorf("materials[%d].name is %q; it must be UTF-8 with no control characters", i, m.Name)
		case nameTaken:
			return fmt.Errorf("materials[%d].name is %q, as is that of materials[%d]", i, m.Name, sameName)
		}
		byID[m.ID], byName[m.Name] = i, i
	}
	return nil
}

// Set is a set of materials. Its zero value is empty.
type Set [(cube.MaxMaterial + 1) / 64]uint64

// Add puts a material in the set.
func (s *Set) Add(id uint32) { s[id&cube.MaxMaterial/64] |= 1 << (id % 64) }

// Has reports whether a material is in the set.
func (s *Set) Has(id uint32) bool { return s[id&cube.MaxMaterial/64]>>(id%64)&1 != 0 }
