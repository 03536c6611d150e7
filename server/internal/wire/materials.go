package wire

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Materials are those that a world declares, in the order of its config. They never change.
type Materials []chunks.Material

// ParseMaterials checks the materials of a config.
func ParseMaterials(messages []*pb.Material) (Materials, error) {
	if len(messages) > cube.MaxMaterial {
		return nil, fmt.Errorf("materials has %d entries; there are only %d ids", len(messages), cube.MaxMaterial)
	}
	var all Materials
	for _, m := range messages {
		all = append(all, chunks.Material{
			ID: m.GetId(), Name: m.GetName(), Color: m.GetColor(), Transparent: m.GetTransparent(), Passable: m.GetPassable(),
		})
	}
	return all, material.Check(all)
}

func (all Materials) proto() (messages []*pb.Material) {
	for _, m := range all {
		messages = append(messages, &pb.Material{Id: m.ID, Name: m.Name, Color: m.Color, Transparent: m.Transparent, Passable: m.Passable})
	}
	return messages
}

// Difference names a material in which two lists differ, or is empty. Their order does not count.
func (all Materials) Difference(wanted Materials) string {
	unmatched := make(map[uint32]chunks.Material, len(all))
	for _, m := range all {
		unmatched[m.ID] = m
	}
	for _, m := range wanted {
		switch has, declared := unmatched[m.ID]; {
		case !declared:
			return fmt.Sprintf("its materials lack %d, %s", m.ID, describeMaterial(m))
		case has != m:
			return fmt.Sprintf("its materials have %d as %s, not %s", m.ID, describeMaterial(has), describeMaterial(m))
		}
		delete(unmatched, m.ID)
	}
	for _, m := range all {
		if _, extra := unmatched[m.ID]; extra {
			return fmt.Sprintf("its materials also have %d, %s", m.ID, describeMaterial(m))
		}
	}
	return ""
}

func describeMaterial(m chunks.Material) string {
	text := fmt.Sprintf("%q #%08x", m.Name, m.Color)
	if m.Transparent {
		text += " transparent"
	}
	if m.Passable {
		text += " passable"
	}
	return text
}

// appendMaterialList writes the fields of a get_materials' Completion.
func appendMaterialList(b []byte, list chunks.MaterialList) []byte {
	b, colors := open(b, 11)
	for _, color := range list.Colors {
		b = protowire.AppendFixed32(b, color)
	}
	b = seal(b, colors)
	for _, m := range list.Named {
		var at int
		b, at = open(b, 14)
		b = appendText(appendVarint(b, 1, uint64(m.ID)), 2, m.Name)
		if m.Color != 0 {
			b = protowire.AppendFixed32(appendTag(b, 3, protowire.Fixed32Type), m.Color)
		}
		b = seal(appendFlag(appendFlag(b, 4, m.Transparent), 5, m.Passable), at)
	}
	return b
}
