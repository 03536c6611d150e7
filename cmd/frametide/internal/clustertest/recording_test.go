//go:build linux && !race

package clustertest_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func worldIsRecordedOnEachServer(c *cluster) {
	folder := c.TempDir()
	c.flags = append(c.flags, "--record="+folder)
	c.start(2)
	world := c.createOn(c.nodes[0], ft.WorldConfig{Persistent: true, Terrain: ft.Empty, Saved: &ft.Saved{Variables: []string{"gold"}}})
	for _, n := range c.nodes {
		eventually(c, func() error {
			_, err := n.run(patiently(c), world, `done {}`)
			return err
		})
		_, err := n.run(patiently(c), world, `transaction {tasks {add {variable: "gold" amount: 2}} tasks {edit {fills {cube: 3}}}}`)
		must(c, err)
		n.terminate()
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.ftrec"))
	must(c, err)
	var gold []float64
	for _, path := range paths {
		file, err := os.ReadFile(path)
		must(c, err)
		_, err = server.Replay(patiently(c), bytes.NewReader(file), server.ReplayOptions{
			OnWrite: func(_ kernel.VariableWrite, value *pb.Value) { gold = append(gold, value.GetNumber()) },
		})
		must(c, err)
	}
	if !slices.Equal(gold, []float64{2, 4}) {
		c.Errorf("the writes of %q are %v", paths, gold)
	}
}
