//go:build linux && !race

package clustertest_test

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"
)

func TestAResumeIsRedirectedAndFailsOnceItsWorldHasMoved(t *testing.T) {
	t.Parallel()
	c := startServices(t, nil).newCluster(t).start(2)
	home, other := c.nodes[0], c.nodes[1]
	world := c.createOn(home, saved)
	joined, err := home.hello(fmt.Sprintf(`world: %q grace {seconds: 60}`, world))
	must(t, err)
	resume := fmt.Sprintf(`world: %q resume {token: %q received: 1}`, world, joined.GetWelcome().GetResumeToken())

	_, err = other.hello(resume)
	wantEnding(t, err, codes.Unavailable, "WORLD_ELSEWHERE")
	if address := infoOf(err).GetMetadata()["address"]; address != home.address() {
		t.Fatalf("it was sent to %s, want %s", address, home.address())
	}
	resumed, err := home.hello(resume)
	if err != nil || resumed.GetSequence() != 0 || resumed.GetWelcome().GetOwnerId() != joined.GetWelcome().GetOwnerId() {
		t.Fatalf("the resume got {%v} and %v", resumed, err)
	}

	home.terminate()
	other.join(world)
	_, err = other.hello(resume)
	wantEnding(t, err, codes.FailedPrecondition, "RESUME_FAILED")
}
