package chunks_test

import (
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

// BenchmarkDriver is the cost of some tasks in a cold manual world of hills, without a server.
func BenchmarkDriver(b *testing.B) {
	saved := chunks.Config{SavedAs: "world"}
	generated := chunks.Config{Generator: chunks.BuiltIn(terrain.New(chunks.Hills, 0)), GeneratorName: "hills"}
	for _, test := range []struct {
		name   string
		config chunks.Config
		frames int
		submit func(d *chunks.Driver, owner *kernel.Owner, frame int32)
	}{
		{"reference view", chunks.Config{}, 10, referenceView},
		{"reference view, generator", generated, 10, referenceView},
		{"reference view, persistent", saved, 10, referenceView},
		{"load of cubes, persistent", saved, 60, func(d *chunks.Driver, owner *kernel.Owner, frame int32) {
			if frame == 0 {
				owner.Submit(d.Load(chunks.Pos{}, 12, chunks.Cubes))
			}
		}},
		{"digs", chunks.Config{}, 1000, func(d *chunks.Driver, owner *kernel.Owner, frame int32) {
			for z := range int32(10) {
				at := chunks.Point{X: frame, Y: -20, Z: z}
				owner.Submit(d.Edit(chunks.Fill{Min: at, Max: at}))
			}
		}},
		{"large edit", chunks.Config{}, 1, func(d *chunks.Driver, owner *kernel.Owner, _ int32) {
			owner.Submit(d.Edit(chunks.Fill{Min: chunks.Point{Y: -128}, Max: chunks.Point{X: 255, Y: 127, Z: 255}, Cube: 5}))
		}},
	} {
		b.Run(test.name, func(b *testing.B) {
			b.ReportAllocs()
			engine := benchEngine(b)
			config := test.config
			config.Manual = true
			for b.Loop() {
				driver, err := engine.NewDriver(config)
				check(b, err)
				world, err := kernel.New(kernel.Config{Manual: true, Drivers: []kernel.Driver{driver}})
				check(b, err)
				owner := world.Join(kernel.OwnerConfig{})
				for frame := range int32(test.frames) {
					test.submit(driver, owner, frame)
					world.RunFrame(1)
				}
				world.Close()
				check(b, driver.Close())
			}
		})
	}
}

func referenceView(d *chunks.Driver, owner *kernel.Owner, frame int32) {
	if frame == 0 {
		owner.Submit(d.View(chunks.View{Radius: 2, FarRadius: 5, Content: chunks.Meshes}).WithID(1))
	}
}

func benchEngine(b *testing.B) *chunks.Engine {
	engine, err := chunks.NewEngine(chunks.EngineConfig{DataDir: b.TempDir()})
	check(b, err)
	b.Cleanup(func() { check(b, engine.Close()) })
	check(b, engine.CreateWorld("world", nil))
	return engine
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
