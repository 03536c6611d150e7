package main

import (
	"errors"
	"slices"
	"strings"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/server"
)

func flatWorld(t *testing.T, fills ...ft.Fill) *frametidetest.World {
	w := frametidetest.New(t,
		frametidetest.WithServer(server.Config{Functions: map[string]server.Function{"path": findPath}}),
		frametidetest.WithConfig(ft.WorldConfig{Terrain: ft.Flat}))
	if len(fills) > 0 {
		w.Start(ft.Edit(fills...))
	}
	return w
}

func walk(from, to place) ft.Task { return ft.Call("path", map[string]place{"from": from, "to": to}) }

// wall stands at x = 2.
func wall(reach, lowY, highY int32) ft.Fill {
	return ft.FillBox(ft.Int3{X: 2, Y: lowY, Z: -reach}, ft.Int3{X: 2, Y: highY, Z: reach}, 1)
}

func TestTheWalkIsAShortestOne(t *testing.T) {
	for name, tc := range map[string]struct {
		fills []ft.Fill
		steps int
		via   place
	}{
		"straight":              {nil, 4, place{2, 0, 0}},
		"over a step":           {[]ft.Fill{wall(5, 0, 0)}, 4, place{2, 1, 0}},
		"around a wall":         {[]ft.Fill{wall(5, 0, 1), ft.FillCube(ft.Int3{X: 2, Y: 1, Z: 5}, ft.Air)}, 14, place{2, 1, 5}},
		"under a high beam":     {[]ft.Fill{wall(5, 2, 2)}, 4, place{2, 0, 0}},
		"around a low beam":     {[]ft.Fill{wall(1, 1, 1)}, 8, place{4, 0, 0}},
		"no room to jump there": {[]ft.Fill{wall(5, 0, 0), ft.FillCube(ft.Int3{X: 1, Y: 2}, 1)}, 6, place{4, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := flatWorld(t, tc.fills...).Run(walk(place{}, place{4, 0, 0}))
			var path []place
			err = errors.Join(err, result.Value.Decode(&path))
			if err != nil || len(path) != tc.steps+1 || path[0] != (place{}) || !slices.Contains(path, tc.via) {
				t.Errorf("got %v, %v; want %d steps by way of %v", path, err, tc.steps, tc.via)
			}
		})
	}
}

func TestWhatHasNoPathSaysWhy(t *testing.T) {
	w := flatWorld(t, wall(400, 0, 1))
	for says, task := range map[string]ft.Task{
		"there is no path":            walk(place{}, place{4, 0, 0}),
		"the nearest 50000 places":    walk(place{-200, 0, -100}, place{4, 0, 100}),
		"nobody can stand at [0 5 0]": walk(place{0, 5, 0}, place{}),
		"the limit is 2048":           walk(place{}, place{5000, 0, 5000}),
		"must be within":              walk(place{}, place{1<<31 - 1, 0, 0}),
		"give {":                      ft.Call("path", nil),
		"call.value":                  ft.Call("path", "home"),
	} {
		_, err := w.Run(task)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}
