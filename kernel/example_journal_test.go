package kernel_test

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

// A ten-minute job is half done when its world closes, and is finished by the next.
func ExampleJournal() {
	// A real source would encode the task. This one names a recipe.
	recipe := func(source []byte) kernel.Task {
		return kernel.Sequence(kernel.Delay(10*time.Minute), kernel.Add(string(source), 1))
	}
	open := func(from *kernel.Snapshot) (*kernel.World, *kernel.Journal) {
		journal := kernel.NewJournal(func(string) bool { return true })
		world, err := kernel.New(kernel.Config{Manual: true, From: from, Journal: journal, Spawns: kernel.SpawnConfig{Decode: recipe}})
		if err != nil {
			log.Fatal(err)
		}
		return world, journal
	}

	world, journal := open(nil)
	owner, source := world.Join(kernel.OwnerConfig{}), []byte("swords")
	owner.Submit(kernel.Spawn(recipe(source), kernel.SpawnOptions{Key: "forge", Saved: true, Source: source}))
	owner.Submit(kernel.StepFor(5 * time.Minute))
	world.Close()
	records := journal.Take().Records() // A store would write these, and then call journal.Done.

	saved, err := kernel.ReadSnapshot(records, 0)
	if err != nil {
		log.Fatal(err)
	}
	world, _ = open(saved)
	defer world.Close()
	world.Join(kernel.OwnerConfig{}).Submit(kernel.StepFor(5 * time.Minute))
	fmt.Println(world.Now().Scaled, slices.Collect(world.Variables("")))
	// Output: 10m0s [{swords 1}]
}
