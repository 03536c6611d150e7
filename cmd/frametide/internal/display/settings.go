package display

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Settings returns the lines for a world's rules, saved variables and declared materials, or none if it has none.
func Settings(c *pb.WorldConfig) string {
	var out strings.Builder
	if rules := c.GetPlayers(); rules != nil {
		writeList(&out, "player rules", ruleLines(rules))
	}
	if saved := c.GetSaved(); len(saved.GetVariables()) > 0 {
		out.WriteString("saved variables: " + words(saved.GetVariables()) + "\n")
	} else if saved != nil {
		out.WriteString("saved clocks, and no variables\n")
	}
	var materials []string
	for _, m := range c.GetMaterials() {
		materials = append(materials, material(m))
	}
	writeList(&out, "materials", materials)
	return out.String()
}

func ruleLines(rules *pb.PlayerRules) []string {
	lines := []string{"any signed player may join"}
	if len(rules.GetAllowed()) > 0 {
		lines[0] = "allowed: " + words(rules.GetAllowed())
	}
	if rules.GetMaxPlayers() != 0 {
		lines = append(lines, fmt.Sprint("max_players: ", rules.GetMaxPlayers()))
	}
	addList := func(name string, entries []string) {
		if len(entries) > 0 {
			lines = append(lines, name+": "+words(entries))
		}
	}
	addList("read", rules.GetRead())
	addList("write", rules.GetWrite())
	addList("listen", rules.GetListen())
	addList("emit", rules.GetEmit())
	addList("call", rules.GetCall())
	if rules.GetEdit() {
		lines = append(lines, "edit: true")
	}
	if rules.GetPresencePrefix() != "" {
		lines = append(lines, "presence_prefix: "+word(rules.GetPresencePrefix()))
	}
	return lines
}

func words(names []string) string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = word(name)
	}
	return strings.Join(shown, ", ")
}

// writeList writes a heading with its items as branches, or nothing if there are no items.
func writeList(out *strings.Builder, heading string, items []string) {
	if len(items) > 0 {
		out.WriteString(heading + "\n")
	}
	for i, item := range items {
		branch, _ := branches(i, len(items))
		out.WriteString(branch + item + "\n")
	}
}

func material(m *pb.Material) string {
	text := fmt.Sprintf("%d #%08x", m.GetId(), m.GetColor())
	if m.GetName() != "" {
		text += " " + Quote(m.GetName())
	}
	if m.GetTransparent() {
		text += " transparent"
	}
	if m.GetPassable() {
		text += " passable"
	}
	return text
}

// materialsOf returns the result of a get_materials by id: those with names, and those with only a colour.
func materialsOf(c *pb.Completion) []*pb.Material {
	byID := map[uint32]*pb.Material{}
	for id, color := range c.GetMaterialColors() {
		if color != 0 {
			byID[uint32(id)] = &pb.Material{Id: uint32(id), Color: color}
		}
	}
	for _, m := range c.GetMaterials() {
		byID[m.GetId()] = m
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *pb.Material) int { return cmp.Compare(a.GetId(), b.GetId()) })
}

// terrain names what makes a world's chunks, in one word.
func terrain(c *pb.WorldConfig) string {
	if c.GetGenerator() != "" {
		return word("generator:" + c.GetGenerator())
	}
	return enumName(c.GetTerrain())
}
