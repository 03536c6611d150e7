package frametide_test

import (
	"errors"
	"math"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/collide/collidetest"
)

func vec3(v collide.Vec) ft.Vec3  { return ft.Vec3{X: v[0], Y: v[1], Z: v[2]} }
func int3(c collide.Cell) ft.Int3 { return ft.Int3{X: c[0], Y: c[1], Z: c[2]} }

func TestTheServerPassesTheGeometryCases(t *testing.T) {
	cases := collidetest.Read(t, "../conformance/geometry.json")
	var materials []ft.Material
	for _, m := range cases.Materials {
		materials = append(materials, ft.Material{ID: int(m.ID), Name: m.Name, Transparent: m.Transparent, Passable: m.Passable})
	}
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{Terrain: ft.Empty, Materials: ft.NewMaterials(materials...)}))
	for _, scene := range cases.Scenes {
		var build, undo []ft.Fill
		for _, f := range scene.Fills {
			build = append(build, ft.FillBox(int3(f.Min), int3(f.Max), ft.Cube(f.Value())))
			undo = append(undo, ft.FillBox(int3(f.Min), int3(f.Max), ft.Air))
		}
		tasks := []ft.Task{ft.Edit(build...)}
		for _, r := range scene.Rays {
			tasks = append(tasks, ft.Raycast(vec3(r.From), vec3(r.To)))
		}
		results := run(t, w, ft.WhenAll(tasks...)).Results[1:]
		for i, r := range scene.Rays {
			end, got := r.Want(), results[i].Hit
			want := ft.Hit{Position: int3(end.Cube), Material: int(end.Material), Point: vec3(end.Point), Normal: vec3(end.Normal)}
			if end.Outcome == collide.Clear && got != nil || end.Outcome == collide.Hit && (got == nil || *got != want) {
				t.Errorf("%s, ray %q: got %+v, want %+v", scene.Name, r.Name, got, end)
			}
		}
		run(t, w, ft.Edit(undo...))
	}
}

func TestAViewKnowsWhatIsPassableAndWhatItLacks(t *testing.T) {
	const water = 9
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{
		Terrain: ft.Flat, Materials: ft.NewMaterials(ft.Material{ID: water, Name: "water", Passable: true}),
	}))
	run(t, w, ft.Edit(ft.FillBox(ft.Int3{Y: -2}, ft.Int3{Y: -1}, water)))
	view := open(t, w, w.Session, ft.ViewConfig{Radius: 1, FarRadius: 2})
	run(t, w, view.Ready())
	var (
		down, far ft.RayResult
		fall      ft.BoxResult
		errs      [3]error
	)
	size := ft.Vec3{X: 0.5, Y: 1, Z: 0.5}
	allocations := testing.AllocsPerRun(100, func() {
		down, errs[0] = view.Raycast(ft.Vec3{X: 0.5, Y: 9, Z: 0.5}, ft.Vec3{X: 0.5, Y: -9, Z: 0.5})
		far, errs[1] = view.Raycast(ft.Vec3{X: 1.5, Z: 0.5}, ft.Vec3{X: 900, Z: 0.5})
		fall, errs[2] = view.MoveBox(ft.Box{Min: ft.Vec3{Y: 5}, Size: size}, ft.Vec3{Y: -20})
	})
	must(t, errors.Join(errs[:]...))
	if allocations != 0 {
		t.Errorf("two rays and a box allocate %v times", allocations)
	}
	bed := ft.Hit{Position: ft.Int3{Y: -3}, Material: 1, Point: ft.Vec3{X: 0.5, Y: -2, Z: 0.5}, Normal: ft.Vec3{Y: 1}}
	if down != (ft.RayResult{Outcome: ft.RayHit, Hit: bed}) {
		t.Errorf("the ray into the water gave %+v", down)
	}
	if far.Outcome != ft.RayMissing || far.Hit.Position != (ft.Int3{X: 48}) {
		t.Errorf("the ray into a merged core gave %+v", far)
	}
	if fall != (ft.BoxResult{Box: ft.Box{Min: ft.Vec3{Y: -2}, Size: size}, OnGround: true, Ground: ft.Vec3{Y: 1}}) {
		t.Errorf("the box gave %+v", fall)
	}

	meshes := w.Session.Start(t.Context(), ft.Sequence(ft.Done(nil), ft.OpenView(ft.ViewConfig{Content: ft.Meshes})))
	defer meshes.Cancel()
	var refusals [4]error
	_, refusals[0] = view.Raycast(ft.Vec3{X: math.NaN()}, ft.Vec3{})
	_, refusals[1] = view.MoveBox(ft.Box{}, ft.Vec3{})
	_, refusals[2] = meshes.View().Raycast(ft.Vec3{}, size)
	_, refusals[3] = meshes.View().MoveBox(ft.Box{Size: size}, size)
	for i, err := range refusals {
		if !errors.Is(err, ft.ErrInvalid) {
			t.Errorf("bad call %d gave %v", i, err)
		}
	}
}
