//go:build linux && !race

package clustertest_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func copyIsMadeBesideItsSource(c *cluster) {
	home, other := c.start(2).nodes[0], c.nodes[1]
	source := c.createOn(home, saved)
	_, err := other.run(patiently(c), source, `edit {fills {cube: 5}}`)
	must(c, err)
	worlds := pb.NewWorldServiceClient(other.dial())
	for _, request := range []*pb.CreateWorldRequest{
		{World: "saved-copy", From: source, Config: &pb.WorldConfig{Persistent: true}},
		{From: source},
	} {
		response, err := worlds.CreateWorld(patiently(c), request)
		must(c, err)
		name := response.GetReport().GetWorld()
		if address := other.report(name).GetAddress(); address != home.address() {
			c.Errorf("%s is on %s", name, address)
		}
		other.wantCube(c, name, 5)
	}
	_, err = other.hello(`from: "` + source + `" create {manual: true}`)
	if wantEnding(c, err, codes.Unavailable, "WORLD_ELSEWHERE"); infoOf(err).GetMetadata()["address"] != home.grpc {
		c.Errorf("the redirect has %v", infoOf(err).GetMetadata())
	}
	_, err = worlds.CreateWorld(patiently(c), &pb.CreateWorldRequest{World: "orphan", From: "nowhere"})
	if wantEnding(c, err, codes.NotFound, "UNKNOWN_WORLD"); c.claimed("orphan") {
		c.Error("a copy of nothing was claimed")
	}

	// The other server has only the database to open these from.
	home.terminate()
	other.wantCube(c, "saved-copy", 5)
	_, err = worlds.CreateWorld(patiently(c), &pb.CreateWorldRequest{World: "later", From: source})
	must(c, err)
	other.wantCube(c, "later", 5)
}

func (n *node) wantCube(t testing.TB, world string, want float64) {
	t.Helper()
	response, err := n.run(patiently(t), world, `get_cube {}`)
	must(t, err)
	if got := response.GetCompletion().GetValue().GetNumber(); got != want {
		t.Errorf("%s has the cube %v, want %v", world, got, want)
	}
}
