package terrain

import "github.com/frametide/frametide/internal/material"

const (
	stone = iota + 1
	dirt
	grass
	moss
	sand
	snow
	water // opaque and solid, unless a world declares otherwise
	coal
	gold
)

// Materials are those that every world has, unless it declares others in their place.
var Materials = []material.Material{
	{ID: stone, Name: "stone", Color: 0x8b8d92ff},
	{ID: dirt, Name: "dirt", Color: 0x80603fff},
	{ID: grass, Name: "grass", Color: 0x79ad4cff},
	{ID: moss, Name: "moss", Color: 0x4f8a45ff},
	{ID: sand, Name: "sand", Color: 0xdfd09aff},
	{ID: snow, Name: "snow", Color: 0xf4f7faff},
	{ID: water, Name: "water", Color: 0x4689c4ff},
	{ID: coal, Name: "coal", Color: 0x33353bff},
	{ID: gold, Name: "gold", Color: 0xe6b93cff},
}
