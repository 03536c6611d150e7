//go:build linux && !race

package clustertest_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	etcd "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"

	ft "github.com/frametide/frametide/clients/go"
)

// TestACluster shares its services, which take seconds to make.
func TestACluster(t *testing.T) {
	t.Parallel()
	s := startServices(t, nil)
	for name, test := range map[string]func(*cluster){
		"spreads its worlds, and lists them all":     worldsAreSpreadAndListed,
		"counts sessions as load":                    sessionsCountAsLoad,
		"creates a world once":                       worldIsCreatedOnce,
		"redirects sessions":                         sessionsAreRedirected,
		"forwards calls":                             callsAreForwarded,
		"knows a signed player on every server":      signedPlayerIsKnownOnEveryServer,
		"is full when every server is":               fullWhenEveryServerIs,
		"places nothing on a dead server":            deadServerGetsNoWorlds,
		"stops a world that is taken away":           worldThatIsTakenAwayStopsAndOpensAgain,
		"refuses a world whose header is damaged":    worldWithADamagedHeaderIsRefused,
		"takes a world from a folder, and gives one": worldIsCopiedInAndOut,
		"copies a world on its own server":           copyIsMadeBesideItsSource,
		"keeps a world's state through failovers":    stateOutlivesFailovers,
		"opens a world that has saved spawns":        savedSpawnsOpenTheirWorldUnasked,
		"records a world on each of its servers":     worldIsRecordedOnEachServer,
		"refuses a server that does not fit":         unfitServerIsRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(s.newCluster(t))
		})
	}
}

func (c *cluster) claimed(world string) bool {
	response, err := c.etcd.Client.Get(patiently(c), c.prefix+"worlds/"+world)
	must(c, err)
	return response.Count > 0
}

func (c *cluster) forgetClaims() {
	_, err := c.etcd.Client.Txn(patiently(c)).Then(etcd.OpDelete(c.prefix+"worlds/", etcd.WithPrefix()), etcd.OpDelete(c.prefix+"claims/", etcd.WithPrefix())).Commit()
	must(c, err)
}

func worldsAreSpreadAndListed(c *cluster) {
	want := []string{"a/b", "default", "w\x00", "w1", "w2", "w3", "w4", "w5", "世界"}
	admin := c.start(3).nodes[0].admin()
	var creating sync.WaitGroup
	for i, name := range want {
		creating.Go(func() {
			if _, err := admin.CreateWorld(patiently(c), name, ft.WorldConfig{Persistent: i%2 == 0}); (err != nil) != (name == "default") {
				c.Errorf("creating %q: %v", name, err)
			}
		})
	}
	creating.Wait()

	for _, n := range c.nodes {
		list, err := n.list()
		must(c, err)
		names, places := []string{}, map[[2]string]int{}
		for _, report := range list.GetWorlds() {
			if names = append(names, report.GetWorld()); report.GetNow() != nil {
				places[[2]string{report.GetAddress(), report.GetHttpAddress()}]++
			}
		}
		if !slices.Equal(names, want) || places[[2]string{n.grpc, n.http}] != 3 || len(places) != 3 || len(list.GetWarnings()) > 0 {
			c.Errorf("the list has %q at %v, with %q", names, places, list.GetWarnings())
		}
		if servers := list.GetServers(); len(servers) != 3 || servers[0].GetWorldCount() != 3 {
			c.Errorf("the servers are %v", servers)
		}
	}
}

func sessionsCountAsLoad(c *cluster) {
	busy, quiet := c.start(1).nodes[0], c.start(1).nodes[1]
	for range 4 {
		busy.join("default")
	}
	until(c, "the sessions are published", func() bool {
		response, err := c.etcd.Client.Get(patiently(c), c.prefix+"servers/", etcd.WithPrefix())
		return err == nil && bytes.Contains(append(response.Kvs[0].Value, response.Kvs[1].Value...), []byte(`"sessions":4`))
	})
	for range 4 {
		report, err := busy.admin().CreateWorld(patiently(c), "", fleeting)
		if must(c, err); busy.report(report.World).GetAddress() != quiet.address() {
			c.Error("a world went to the busy server")
		}
	}
}

func worldIsCreatedOnce(c *cluster) {
	c.start(3)
	for round := range 6 {
		var (
			joining sync.WaitGroup
			created atomic.Int32
			name    = fmt.Sprint("w", round)
		)
		for _, n := range slices.Concat(c.nodes, c.nodes) {
			joining.Go(func() {
				s, err := ft.Connect(patiently(c), n.address(), ft.WithWorld(name), ft.WithCreate(ft.WorldConfig{Persistent: round%2 == 0}))
				if err != nil {
					c.Error(err)
					return
				}
				c.Cleanup(func() { s.Close() })
				if s.Info().Created {
					created.Add(1)
				}
			})
		}
		joining.Wait()
		if owners := c.nodes[0].report(name).GetOwnerCount(); created.Load() != 1 || owners != 6 {
			c.Errorf("%s was created %d times, and has %d owners", name, created.Load(), owners)
		}
	}
}

func sessionsAreRedirected(c *cluster) {
	home, other := c.start(1).nodes[0], c.start(1).nodes[1]
	_, err := other.hello(``)
	wantEnding(c, err, codes.Unavailable, "WORLD_ELSEWHERE")
	if got := infoOf(err).GetMetadata(); !maps.Equal(got, map[string]string{"world": "default", "address": home.grpc, "http_address": home.http}) {
		c.Errorf("the redirect has %v", got)
	}
	socket, _, err := websocket.Dial(patiently(c), "ws://"+other.http+"/v1/session", &websocket.DialOptions{Subprotocols: []string{"frametide.v1.json"}}) //nolint:bodyclose // The socket owns it.
	must(c, err)
	defer func() { _ = socket.CloseNow() }()
	must(c, socket.Write(patiently(c), websocket.MessageText, []byte(`{}`)))
	if _, last, err := socket.Read(patiently(c)); !bytes.Contains(last, []byte(home.http)) {
		c.Errorf("a WebSocket got %s, with %v", last, err)
	}
	_, err = other.hello(`world: "nowhere"`)
	if wantEnding(c, err, codes.NotFound, "UNKNOWN_WORLD"); c.claimed("nowhere") {
		c.Error("a world that does not exist was claimed")
	}
	_, err = other.hello(`world: "` + strings.Repeat("n", 257) + `"`)
	wantEnding(c, err, codes.InvalidArgument, "BAD_REQUEST")

	_, err = home.hello(`create {}`)
	unvisited := infoOf(err).GetMetadata()["world"]
	if wantEnding(c, err, codes.Unavailable, "WORLD_ELSEWHERE"); !c.claimed(unvisited) {
		c.Errorf("the redirect names %q, which has no claim", unvisited)
	}
	for range 3 {
		if _, err := home.hello(`create {manual: true}`); err != nil {
			c.Errorf("a manual world of the session's own was not made in place: %v", err)
		}
	}
	brief := home.join("brief", ft.WithCreate(ft.WorldConfig{Linger: -1}))
	must(c, brief.Close())
	until(c, "the claims are released", func() bool { return !c.claimed("brief") && !c.claimed(unvisited) })
}

func callsAreForwarded(c *cluster) {
	home, door, ctx := c.start(2).nodes[0], c.nodes[1], patiently(c)
	world, admin := c.createOn(home, saved), door.admin()
	session := home.join(world)

	response, err := door.run(ctx, world, `when_all {tasks {set {variable: "v" value {number: 7}}} tasks {id: 2 load_chunks {radius: 1}}}`)
	if must(c, err); len(response.GetEvents()) < 27 {
		c.Errorf("the Run has %d events", len(response.GetEvents()))
	}
	_, err = door.run(ctx, world, `delay {seconds: -1}`)
	wantEnding(c, err, codes.InvalidArgument, "")
	report, err := admin.InspectWorld(ctx, world)
	if must(c, err); report.Variables["v"].Number() != 7 {
		c.Errorf("the report is %+v", report)
	}
	_, err = admin.CreateWorld(ctx, world, saved)
	wantEnding(c, err, codes.AlreadyExists, "WORLD_EXISTS")

	scene, err := os.ReadFile("../../../../examples/assets/lighthouse.vox")
	must(c, err)
	imported, err := admin.ImportScene(ctx, world, ft.Int3{X: 1000}, bytes.NewReader(scene), nil)
	if must(c, err); imported.Revision != 1 || imported.Value.Number() == 0 {
		c.Errorf("the import gave %+v", imported)
	}
	if _, err := admin.ImportScene(ctx, world, ft.Int3{}, strings.NewReader("no scene"), nil); !errors.Is(err, ft.ErrInvalid) {
		c.Errorf("a bad import gave %v", err)
	}
	must(c, admin.BackupWorld(ctx, world, filepath.Join(c.TempDir(), "backup")))
	if err := admin.BackupWorld(ctx, c.createOn(home, fleeting), filepath.Join(c.TempDir(), "backup")); !errors.Is(err, ft.ErrWorldState) {
		c.Errorf("the backup of a world that is not saved gave %v", err)
	}

	tracing := command(c, "trace", "--addr="+door.address(), "--world="+world, "--duration=5m", filepath.Join(c.TempDir(), "trace.json"))
	tracing.Start()
	tracing.AwaitLog("tracing world")
	if code := tracing.Stop(syscall.SIGINT); code != 0 {
		c.Errorf("a trace that was ended early gave: %s", tracing.Log())
	}

	must(c, admin.DisconnectOwner(ctx, world, session.Info().OwnerID))
	if err := ending(c, session); !errors.Is(err, ft.ErrKicked) {
		c.Errorf("the session ended with %v", err)
	}
	owners := func(count uint32) func() bool {
		return func() bool { return home.report(world).GetOwnerCount() == count }
	}
	waiting := door.dial()
	go func() {
		_ = waiting.Invoke(ctx, "/frametide.v1.KernelService/Run", runRequest(c, world, `delay {seconds: 3600}`), nil)
	}()
	until(c, "the Run has arrived", owners(1))
	must(c, waiting.Close())
	until(c, "the Run has gone with its caller", owners(0))

	wantEnding(c, admin.DeleteWorld(ctx, world), codes.FailedPrecondition, "WRONG_STATE")
	must(c, admin.EraseWorld(ctx, world))
	_, err = door.run(ctx, world, nextFrame)
	wantEnding(c, err, codes.NotFound, "UNKNOWN_WORLD")
	until(c, "the claim is released", func() bool { return !c.claimed(world) })
}

func fullWhenEveryServerIs(c *cluster) {
	c.flags = append(c.flags, "--max-worlds=2")
	admin := c.start(2).nodes[0].admin()
	for range 3 {
		_, err := admin.CreateWorld(patiently(c), "", fleeting)
		must(c, err)
	}
	_, err := admin.CreateWorld(patiently(c), "", fleeting)
	wantEnding(c, err, codes.ResourceExhausted, "LIMIT")
}

func worldIsCopiedInAndOut(c *cluster) {
	first, second, ctx := c.TempDir(), filepath.Join(c.TempDir(), "new"), patiently(c)
	alone := func(folder string) *node {
		n := &node{Process: command(c, "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--data="+folder), t: c}
		n.Start()
		return n
	}
	// raise finds the number that the last store had, and leaves the next.
	raise := func(s *ft.Session, from ft.Cube) {
		sky := ft.Int3{Y: 500}
		found, err := s.Run(ctx, ft.GetCube(sky))
		must(c, err)
		edit, err := s.Run(ctx, ft.Edit(ft.FillCube(sky, from+1)))
		if must(c, err); found.Value.Number() != float64(from) || edit.Revision != uint64(from+1) {
			c.Errorf("found %v and made revision %d, want %d and the next", found.Value, edit.Revision, from)
		}
	}
	copyWorld := func(code int, output string, args ...string) {
		p := command(c, append([]string{"copy"}, args...)...)
		if p.Start(); p.Wait() != code || !strings.Contains(p.Log(), output) {
			c.Errorf("copy exited with %d, and said %s", p.Wait(), p.Log())
		}
	}

	source, member := alone(first), c.start(1).nodes[0]
	raise(source.join("default"), 0)
	copyWorld(1, "is in use by another server", first, c.url)
	source.terminate()
	copyWorld(1, "it is in the store already", first, c.url)
	copyWorld(0, `copied world "default" as "lobby"; edited chunks: 1`, "--as=lobby", first, c.url)
	if report := member.report("lobby"); report.GetAddress() != "" || !report.GetConfig().GetPersistent() {
		c.Errorf("before it is wanted, the world is listed as %v", report)
	}
	raise(member.join("lobby"), 1)
	copyWorld(0, "copied", "--world=lobby", c.url, second)
	raise(alone(second).join("lobby"), 2)
}
