//go:build linux && !race

package clustertest_test

import (
	"errors"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/servicetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	nextFrame = `next_frame {}`
	// errCluster is the reason of the endings that a cluster's faults cause.
	errCluster = ft.EndReason("CLUSTER")
)

// awaitMove waits until a world runs on another server than it did, without asking for it.
func (n *node) awaitMove(world, from string) {
	n.t.Helper()
	until(n.t, "the world has moved", func() bool {
		report := n.report(world)
		return report.GetNow() != nil && report.GetAddress() != from
	})
}

func (n *node) awaitHealth(code int) {
	n.t.Helper()
	until(n.t, "health is "+http.StatusText(code), func() bool {
		response, err := http.Get("http://" + n.http + "/healthz")
		must(n.t, err)
		defer response.Body.Close()
		return response.StatusCode == code
	})
}

// ending waits until the server ends a session, and returns why.
func ending(t testing.TB, s *ft.Session) error {
	ctx := patiently(t)
	_, _ = s.Run(ctx, ft.Delay(time.Hour))
	select {
	case <-s.Done():
	case <-ctx.Done():
	}
	return s.Err()
}

func TestAServerIsKilled(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t, shortLease).start(3)
	victim, witness := c.nodes[0], c.nodes[1]
	idle, lost := c.createOn(victim, saved), c.createOn(victim, fleeting)
	_, err := witness.join(idle).Run(patiently(t), ft.Set("score", 1))
	must(t, err)
	e := c.startEditors()

	victim.Stop(syscall.SIGKILL)
	witness.awaitMove(idle, victim.address())
	e.awaitProgress()
	report, err := witness.admin().InspectWorld(patiently(t), idle)
	if must(t, err); len(report.Variables) > 0 {
		t.Errorf("variables moved: %v", report.Variables)
	}
	_, err = witness.run(patiently(t), lost, nextFrame)
	wantEnding(t, err, codes.NotFound, "UNKNOWN_WORLD")

	victim.Start()
	witness.Stop(syscall.SIGKILL)
	e.audit(victim, c.nodes[2])
}

func TestAServerIsPausedPastItsLease(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t, shortLease).start(3)
	sleeper, witness, ctx := c.nodes[0], c.nodes[1], patiently(t)
	kept, lost := c.createOn(sleeper, saved), c.createOn(sleeper, fleeting)
	e := c.startEditors()
	sessions := []*ft.Session{sleeper.join(kept), sleeper.join(lost)}

	sleeper.Signal(syscall.SIGSTOP)
	if _, err := witness.run(ctx, kept, nextFrame); err != nil { // It works if the lease has ended already.
		wantEnding(t, err, codes.Unavailable, "CLUSTER")
	}
	witness.awaitMove(kept, sleeper.address())
	e.awaitProgress()
	// These wait in the sleeper's sockets, so it finds them as soon as it wakes.
	late := []*ft.Handle{sessions[0].Start(ctx, mark(0)), sessions[1].Start(ctx, mark(0))}
	e.awaitProgress()
	sleeper.Signal(syscall.SIGCONT)

	for i, edit := range late {
		if result, err := edit.Wait(ctx); err == nil || result.Revision != 0 {
			t.Errorf("the sleeper took an edit as revision %d, with %v", result.Revision, err)
		}
		if err := ending(t, sessions[i]); !errors.Is(err, errCluster) && !errors.Is(err, ft.ErrDisconnected) {
			t.Errorf("the session ended with %v", err)
		}
	}
	if result, err := witness.join(kept).Run(ctx, mark(1)); err != nil || result.Revision != 1 {
		t.Errorf("the first edit after the move is revision %d, with %v", result.Revision, err)
	}
	c.createOn(sleeper, saved) // It is a member again.
	e.audit(c.nodes...)
}

func TestEtcdIsStoppedAndThenWiped(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t, shortLease).start(3)
	e, n := c.startEditors(), c.nodes[0]
	session := n.join(e.histories[0].world)

	c.etcd.Stop(syscall.SIGKILL)
	if err := ending(t, session); !errors.Is(err, errCluster) {
		t.Errorf("the session ended with %v", err)
	}
	for _, n := range c.nodes {
		n.awaitHealth(http.StatusServiceUnavailable)
		_, err := n.run(patiently(t), e.histories[0].world, nextFrame)
		wantEnding(t, err, codes.Unavailable, "CLUSTER")
	}
	c.etcd.Start()
	e.awaitProgress()
	n.awaitHealth(http.StatusOK)

	session = n.join(e.histories[0].world)
	c.etcd.Wipe()
	if err := ending(t, session); !errors.Is(err, errCluster) {
		t.Errorf("the session ended with %v", err)
	}
	for _, n := range c.nodes {
		c.createOn(n, fleeting)
	}
	e.audit(c.nodes...)
}

func TestPostgresIsRestarted(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t).start(3)
	e, n, ctx := c.startEditors(), c.nodes[0], patiently(t)
	world := c.createOn(n, saved)
	session := n.join(world)

	for _, signal := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGINT} { // A crash, and a fast shutdown.
		c.postgres.Stop(signal)
		if _, err := session.Run(ctx, mark(0)); !errors.Is(err, ft.ErrStorage) {
			t.Errorf("an edit gave %v", err)
		}
		_, err := n.admin().CreateWorld(ctx, "new", saved)
		wantEnding(t, err, codes.Unavailable, "STORAGE")
		_, err = c.nodes[1].run(ctx, world, nextFrame)
		must(t, err)
		if list, err := n.list(); len(list.GetWarnings()) != 1 || n.report(world).GetNow() == nil {
			t.Errorf("the list is %v, with %v", list, err)
		}
		if signal == syscall.SIGQUIT {
			n.awaitHealth(http.StatusServiceUnavailable)
		}

		c.postgres.Start()
		e.awaitProgress()
		eventually(t, func() error { _, err := session.Run(ctx, ft.Edit(ft.FillCube(ft.Int3{X: 99}, 1))); return err })
	}
	n.awaitHealth(http.StatusOK)
	e.audit(c.nodes...)
}

// With leases of an hour, only a hand-over lets the edits go on.
func TestServersAreRestartedInTurn(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t).start(3)
	e := c.startEditors()
	for _, n := range c.nodes {
		session := n.join(c.createOn(n, saved))
		n.terminate()
		if err := ending(t, session); !errors.Is(err, ft.ErrShutdown) {
			t.Errorf("the session ended with %v", err)
		}
		e.awaitProgress()
		n.Start()
	}
	e.audit(c.nodes...)
}

// deadServerGetsNoWorlds also has its successor, at its address, wait for its lease.
func deadServerGetsNoWorlds(c *cluster) {
	dead, live := c.newNode("--listen="+servicetest.FreeAddress(c)), c.newNode()
	dead.Start()
	live.Start()
	dead.Stop(syscall.SIGKILL)
	for range 3 {
		report, err := live.admin().CreateWorld(patiently(c), "", fleeting)
		if must(c, err); live.report(report.World).GetAddress() != live.address() {
			c.Errorf("a new world went to the dead server")
		}
	}
	list, err := live.list()
	if report := live.report("default"); err != nil || len(list.GetWarnings()) != 1 || !strings.Contains(list.GetWarnings()[0], dead.address()) ||
		report.GetAddress() != dead.address() || report.GetNow() != nil || !report.GetConfig().GetPersistent() {
		c.Errorf("the list is %v, with %v", list, err)
	}

	dead.Start()
	_, err = dead.hello(``)
	wantEnding(c, err, codes.Unavailable, "CLUSTER")
	_, err = live.run(patiently(c), "", nextFrame)
	wantEnding(c, err, codes.Unavailable, "CLUSTER")
}

func worldThatIsTakenAwayStopsAndOpensAgain(c *cluster) {
	n, ctx := c.start(1).nodes[0], patiently(c)
	for _, takeAway := range []func(*ft.Session){
		func(s *ft.Session) {
			_, err := servicetest.Connect(c, c.url).Exec(ctx, `UPDATE frametide_worlds SET epoch = epoch + 1`)
			must(c, err)
			if _, err := s.Run(ctx, mark(0)); err == nil {
				c.Error("an edit was confirmed in an old epoch")
			}
		},
		func(*ft.Session) { c.forgetClaims() }, // As an etcd that is restored from a snapshot does.
	} {
		session := n.join("default")
		if takeAway(session); !errors.Is(ending(c, session), errCluster) {
			c.Errorf("the session ended with %v", session.Err())
		}
		_, err := n.join("default").Run(ctx, mark(1))
		must(c, err)
	}
}

func worldWithADamagedHeaderIsRefused(c *cluster) {
	n, ctx := c.start(1).nodes[0], patiently(c)
	n.terminate()
	_, err := servicetest.Connect(c, c.url).Exec(ctx, `UPDATE frametide_worlds SET header = 'not what was written'`)
	must(c, err)
	n.Start()
	c.createOn(n, saved)
	if _, err := n.admin().CreateWorld(ctx, "default", saved); err == nil || !strings.Contains(err.Error(), "damaged") {
		c.Errorf("creating the world again gave %v", err)
	}
	if list, err := n.list(); len(list.GetWarnings()) != 1 || !strings.Contains(list.GetWarnings()[0], "damaged") || n.report("default") == nil {
		c.Errorf("the list is %v, with %v", list, err)
	}
	_, err = pb.NewWorldServiceClient(n.dial()).DeleteWorld(ctx, &pb.DeleteWorldRequest{World: "default", Erase: true})
	must(c, err)
	_, err = n.join("default").Run(ctx, mark(1))
	must(c, err)
}
