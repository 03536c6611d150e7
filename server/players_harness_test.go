package server_test

import (
	"testing"
	"testing/synctest"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// gameRules are those of a small co-operative game.
const gameRules = `max_players: 4 presence_prefix: "online/"
	read: ["pos/", "boss/health", "bag/{player}/", "note/{player}", "online/"] write: ["pos/{player}", "drop/", "bag/{player}/pinned"]
	listen: ["chat/", "mail/{player}"] emit: "chat/{player}" call: "attack"`

func inMatch() *pb.Hello { return &pb.Hello{World: "match"} }

func playerRules(text string) *pb.PlayerRules {
	rules := &pb.PlayerRules{}
	if err := prototext.Unmarshal([]byte(text), rules); err != nil {
		panic(err)
	}
	return rules
}

// withMatch runs a test against a server that takes signed tokens, and has a flat world "match" with some rules.
func withMatch(t *testing.T, config server.Config, rules string, test func(*fixture)) {
	t.Helper()
	config.JWTKeyFile = signedtest.KeyFile(t)
	withTokens(t, config, func(f *fixture, _ server.Config) {
		world := &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT, Players: playerRules(rules)}
		_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{World: "match", Config: world})
		f.must(err)
		test(f)
	})
}

// as returns a fixture whose connection is a signed player's. Its WorldService client is still an admin's.
func (f *fixture) as(player string) *fixture {
	theirs := *f
	theirs.conn = f.dialAs(signedtest.Token(f, player))
	return &theirs
}

func (f *fixture) setRules(world, rules string) error {
	_, err := f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: world, Players: playerRules(rules)})
	return err
}

// do runs a task to its end, and skips every other event.
func (p *peer) do(text string) *pb.Completion {
	p.Helper()
	const id = 1000
	task := spec(text)
	task.Id = id
	p.submit(task)
	for {
		if c := p.event().GetCompletion(); c.GetId() == id {
			return c
		}
	}
}

func (p *peer) mustDo(text string) *pb.Completion {
	p.Helper()
	c := p.do(text)
	if c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
		p.Fatalf("%s gave {%v}", text, c)
	}
	return c
}

func (p *peer) wantDenied(text string) {
	p.Helper()
	if c := p.do(text); c.GetReason() != pb.Reason_REASON_DENIED {
		p.Errorf("%s gave {%v}, want DENIED", text, c)
	}
}

// variables returns those of the world "match", once the server is at rest.
func (f *fixture) variables() map[string]*pb.Value {
	f.Helper()
	synctest.Wait()
	all := map[string]*pb.Value{}
	for _, v := range f.inspect("match").GetVariables() {
		all[v.GetName()] = v.GetValue()
	}
	return all
}
