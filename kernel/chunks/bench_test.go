package chunks_test

import (
	"testing"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

// BenchmarkDriver is the cost of some tasks in a cold manual world of hills, without a server.
func BenchmarkDriver(b *testing.B) {
	saved := chunks.Config{SavedAs: "world"}
	for _, test := range []struct {
		name   string
		config chunks.Config
		frames int
		submit func(d *chunks.Driver, owner *kernel.Owner, frame int32)
	}{
		{"reference view", chunks.Config{}, 10, referenceView},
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
				runCold(b, engine, config, test.frames, test.submit)
			}
		})
	}
}

// BenchmarkGenerator is the time of the reference view from a Generator that is as quick as the built-in
// hills, against those.
func BenchmarkGenerator(b *testing.B) {
	engine := benchEngine(b)
	timed := func(config chunks.Config) time.Duration {
		config.Manual = true
		began := time.Now()
		runCold(b, engine, config, 10, referenceView)
		return time.Since(began)
	}
	var builtIn, generated time.Duration
	for b.Loop() {
		builtIn += timed(chunks.Config{})
		generated += timed(chunks.Config{Generator: chunks.BuiltIn(terrain.New(chunks.Hills, 0)), GeneratorName: "hills"})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(builtIn.Seconds()*1000/float64(b.N), "baseline-ms")
	b.ReportMetric(generated.Seconds()/builtIn.Seconds(), "times")
}

func runCold(b *testing.B, engine *chunks.Engine, config chunks.Config, frames int, submit func(*chunks.Driver, *kernel.Owner, int32)) {
	driver, err := engine.NewDriver(config)
	check(b, err)
	world, err := kernel.New(kernel.Config{Manual: true, Drivers: []kernel.Driver{driver}})
	check(b, err)
	owner := world.Join(kernel.OwnerConfig{})
	for frame := range int32(frames) {
		submit(driver, owner, frame)
		world.RunFrame(1)
	}
	world.Close()
	check(b, driver.Close())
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
