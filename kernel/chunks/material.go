package chunks

import (
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel"
)

// Material is a material that has a name: its ID, Name and Color, and whether it is Transparent
// and Passable.
type Material = material.Material

// MaterialList is the Detail of a ListMaterials. The slices are shared: do not change them.
type MaterialList struct {
	// Named are the built-in and the declared materials, by ID.
	Named  []Material
	Colors Materials
}

// SizeBytes implements kernel.Detail.
func (l MaterialList) SizeBytes() int {
	const fieldsBytes = 16
	sizeBytes := l.Colors.SizeBytes()
	for _, m := range l.Named {
		sizeBytes += fieldsBytes + len(m.Name)
	}
	return sizeBytes
}

// ListMaterials is a GetMaterials whose Detail is a MaterialList, and so has the names too.
func (d *Driver) ListMaterials() kernel.Task {
	return d.task(materialsRequest{named: true})
}
