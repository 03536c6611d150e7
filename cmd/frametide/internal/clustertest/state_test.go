//go:build linux && !race

package clustertest_test

import (
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/frametide/frametide/cmd/frametide/internal/banktest"
	"github.com/frametide/frametide/internal/servicetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var releasedBinary = flag.String("released", "", "the first release's frametide, for the test of an upgrade")

// openBank makes a world on a node, and then has it save what a bank needs.
func (c *cluster) openBank(n *node) (world string, _ *banktest.Bank) {
	c.Helper()
	world = c.createOn(n, saved)
	_, err := pb.NewWorldServiceClient(n.dial()).UpdateWorld(patiently(c), &pb.UpdateWorldRequest{World: world, Saved: banktest.Config().GetSaved()})
	must(c, err)
	return world, banktest.New(c, world)
}

func (c *cluster) homeOf(world string, witness *node) *node {
	address := witness.report(world).GetAddress()
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.address() == address })]
}

func stateOutlivesFailovers(c *cluster) {
	c.flags = append(c.flags, shortLease)
	first := c.start(3).nodes[0]
	world, bank := c.openBank(first)
	stop := bank.Trade(c.nodes[1].address(), c.nodes[2].address())
	bank.Await(30)
	first.Stop(syscall.SIGKILL)
	c.nodes[1].awaitMove(world, first.address())
	bank.Await(30)

	second := c.homeOf(world, c.nodes[1])
	last := c.nodes[1]
	if second == last {
		last = c.nodes[2]
	}
	second.terminate()
	last.awaitMove(world, second.address())
	bank.Await(30)
	stop()
	bank.Audit(last.address())

	folder := filepath.Join(c.TempDir(), "data")
	for _, args := range [][]string{{"--world", world, c.url, folder}, {"--world", world, "--as", "back", folder, c.url}} {
		copying := command(c, append([]string{"copy"}, args...)...)
		if copying.Start(); copying.Wait() != 0 {
			c.Fatal("the copy failed")
		}
	}
	bank.AuditCopy(last.address(), "back", bank.Confirmed())
}

func savedSpawnsOpenTheirWorldUnasked(c *cluster) {
	c.flags = append(c.flags, shortLease)
	n := c.start(1).nodes[0]
	busy, idle := c.createOn(n, saved), c.createOn(n, saved)
	_, err := n.run(patiently(c), busy, `spawn {saved: true task {delay {seconds: 3600}}}`)
	must(c, err)
	n.terminate()
	n.Start()
	until(c, "the world with a spawn is open", func() bool { return n.report(busy).GetLiveTasks() > 0 })
	if n.report(idle).GetNow() != nil {
		c.Error("a world with no spawn was opened")
	}
}

// .ci/released/data.sh runs this, since it has the release's binary.
func TestARollingUpgrade(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("-released names no binary")
	}
	c := startServices(t, nil).newCluster(t, shortLease)
	startReleased := func() *node {
		n := c.newNode()
		n.Process = servicetest.NewProcess(t, *releasedBinary, n.Args...)
		n.Start()
		return n
	}
	old, older := startReleased(), startReleased()
	e := c.startEditors()

	// The new server adds its table under the old ones, which go on, and can start again.
	upgraded := c.newNode()
	upgraded.Start()
	e.awaitProgress()
	older.terminate()
	e.awaitProgress()
	startReleased().terminate()

	// A world that uses something new too early is refused by an old server, and kept for a new one.
	world, bank := c.openBank(upgraded)
	stop := bank.Trade(upgraded.address())
	bank.Await(30)
	upgraded.terminate()
	stop()
	e.awaitProgress()
	eventually(t, func() error {
		_, err := old.run(patiently(t), world, nextFrame)
		if err == nil {
			t.Fatal("the release ran a world of format 2")
		} else if !strings.Contains(err.Error(), "a newer Frametide wrote it") {
			return errors.Join(errors.New("it is not refused as newer"), err)
		}
		wantEnding(t, err, codes.Unavailable, "STORAGE")
		return nil
	})
	// Its backup has no state, and must not be taken for a world that had none.
	backup := filepath.Join(t.TempDir(), "backup")
	backingUp := command(t, "backup", "--addr", old.address(), "--world", world, backup)
	if backingUp.Start(); backingUp.Wait() == 0 {
		copying := command(t, "copy", "--world", world, backup, t.TempDir())
		if copying.Start(); copying.Wait() == 0 || !strings.Contains(copying.Log(), "its saved state is missing") {
			t.Errorf("a copy of the release's backup said %q", copying.Log())
		}
	}

	upgraded.Start()
	e.awaitProgress()
	e.stop()
	old.terminate()
	bank.Audit(upgraded.address())
	for _, h := range e.histories {
		e.auditWorld(upgraded.join(h.world), h)
	}
}
