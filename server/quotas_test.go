package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/frametide/frametide/internal/signed/signedtest"
	"github.com/frametide/frametide/internal/usage"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestAPlayerWhoSetsTooMuchAndLeavesIsTheOnlyOneRefused(t *testing.T) {
	const large = 64 << 10
	withRivals(t, server.Config{}, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		p := f.joinOver(greedy, nil)
		for i := range 1200 {
			p.try(setOfSize(fmt.Sprint("greedy/", i), large))
		}
		p.leave()
		for i, conn := range others {
			f.joinOver(conn, nil).mustFit(setOfSize(fmt.Sprint("other/", i), large))
		}

		p = f.joinOver(greedy, lingering("elsewhere"))
		f.wantRefusal(p.try(setOfSize("more", large)),
			"the players at 192.0.2.1 would have too many bytes of variables; the limit is 33554432 (max-player-variable-bytes)")
		for i, freer := range append(others, greedy) {
			f.joinOver(freer, nil).mustFit(specf(`set {variable: "greedy/%d"}`, i))
			p.mustFit(setOfSize(fmt.Sprint("again/", i), large))
			f.wantRefusal(p.try(setOfSize("more", large)), "max-player-variable-bytes")
		}
	})
}

func TestAPlayerWhoFillsMemoryWithWorldsThatLingerIsTheOnlyOneRefused(t *testing.T) {
	usage.HeapBytes() // Pools take two collections to empty.
	config := limited("max-memory-bytes", (usage.HeapBytes()+24<<20)*8/7)
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		refusal := ""
		for edit := range 47 {
			p := f.joinOver(greedy, lingering(fmt.Sprint("w", edit%8)))
			refusal = p.try(stripes(edit, 160))
			p.leave()
		}
		f.wantRefusal(refusal, "the players at 192.0.2.1 would hold")
		time.Sleep(5 * time.Second)
		for _, conn := range others {
			f.joinOver(conn, lingering("")).mustFit(stripes(0, 160))
		}
		time.Sleep(time.Minute)
		f.joinOver(greedy, lingering("")).mustFit(stripes(0, 160))
	})
}

func TestAPlayerWhoTakesEveryWorldIsTheOnlyOneRefused(t *testing.T) {
	withRivals(t, limited("max-worlds", 8), func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		var refusal error
		for i := range 8 {
			p := f.open(greedy)
			refusal = p.greet(lingering(fmt.Sprint("w", i)))
			p.leave()
		}
		for _, conn := range others {
			f.joinOver(conn, lingering(""))
		}
		f.wantEnding(refusal, codes.ResourceExhausted, "LIMIT", "the limit is 4 (max-player-worlds)")
		if got := f.joinOver(greedy, lingering("w1")).welcome.GetLimits()["max-player-worlds"]; got != 4 {
			f.Errorf("the welcome has a quota of %d", got)
		}

		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "w0"})
		f.must(err)
		f.joinOver(greedy, lingering("in its place"))
		f.wantEnding(f.open(greedy).greet(lingering("")), codes.ResourceExhausted, "LIMIT", "max-player-worlds")
		time.Sleep(time.Minute + time.Second)
		f.joinOver(greedy, lingering("after the linger"))
	})
}

func TestAPlayerWhoFillsTheStoreIsTheOnlyOneRefused(t *testing.T) {
	const chunks = 20
	config := server.Config{DataDir: t.TempDir(), Limits: map[string]uint64{
		"max-player-stored-bytes": 5 * chunks * 4800,
		// Room for one edit, which each commit must give back.
		"max-player-unsaved-bytes": chunks * 4800,
	}}
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		for edit := range 19 {
			p := f.joinOver(greedy, nil)
			if edit < 5 {
				p.mustFit(stripes(edit, chunks))
			} else {
				f.wantRefusal(p.try(stripes(edit, chunks)), "max-player-stored-bytes")
			}
			p.leave()
		}
		before := f.inspect("").GetStoredBytes()
		for i, conn := range others {
			f.joinOver(conn, nil).mustFit(stripes(100+i, chunks))
		}
		if after := f.inspect("").GetStoredBytes(); before == 0 || after*10/before < 13 || after*10/before > 14 {
			f.Errorf("the world has stored %d bytes after five edits, and %d after seven", before, after)
		}

		p := f.joinOver(greedy, nil)
		p.mustFit(erase(0, chunks))
		p.mustFit(stripes(0, chunks))
		f.wantRefusal(p.try(stripes(5, chunks)), "max-player-stored-bytes")
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "default", Erase: true})
		f.must(err)
		f.joinOver(greedy, nil).mustFit(stripes(5, chunks))
	})
}

func TestEditsInMemoryCountUntilTheyAreRevertedOrTheirWorldEnds(t *testing.T) {
	const chunks = 20
	withRivals(t, limited("max-player-unsaved-bytes", 3*chunks*4096/2), func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		first, second := f.joinOver(greedy, lingering("first")), f.joinOver(greedy, lingering("second"))
		first.mustFit(stripes(0, chunks))
		both := &pb.Transaction{Tasks: []*pb.TaskSpec{spec(`add {variable: "paid" amount: 1}`), stripes(0, chunks)}}
		f.wantRefusal(second.try(&pb.TaskSpec{Kind: &pb.TaskSpec_Transaction{Transaction: both}}), "max-player-unsaved-bytes")
		f.wantCounts("second", 1, 0, 0)

		// Reverting the edits of others earns nothing.
		f.joinOver(others[0], lingering("second")).mustFit(stripes(1, chunks))
		second.mustFit(erase(1, chunks))
		f.wantRefusal(second.try(stripes(0, chunks)), "max-player-unsaved-bytes")

		first.mustFit(erase(0, chunks))
		second.mustFit(stripes(0, chunks))
		second.leave()
		f.wantRefusal(first.try(stripes(0, chunks)), "max-player-unsaved-bytes")
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "second"})
		f.must(err)
		first.mustFit(stripes(0, chunks))
	})
}

func TestTasksAndSessionsCountAcrossWorldsUntilTheyEnd(t *testing.T) {
	config := server.Config{Limits: map[string]uint64{"max-tasks": 8, "max-sessions": 5}}
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		first, second, third := f.joinOver(greedy, nil), f.joinOver(greedy, lingering("w")), f.joinOver(greedy, nil)
		f.wantEnding(f.open(greedy).greet(nil), codes.ResourceExhausted, "LIMIT", "the limit is 3 (max-player-sessions)")
		first.submit(numbered(`id: %d promise {}`, 2)...)
		second.submit(numbered(`id: %d promise {}`, 2)...)
		synctest.Wait()
		f.wantRefusal(third.try(spec(`next_frame {}`)), "the limit is 4 (max-player-tasks)")
		for _, conn := range others {
			f.joinOver(conn, nil).mustFit(spec(`next_frame {}`))
		}

		second.mustFit(spec(`cancel {id: 1}`))
		third.mustFit(spec(`next_frame {}`))
		first.leave()
		f.joinOver(greedy, nil).mustFit(allSpec(numbered(`delay_frames: %d`, 2)...))
	})
}

func TestSignedPlayersAtOneAddressHaveQuotasOfTheirOwn(t *testing.T) {
	config := limited("max-player-variables", 1)
	config.JWTKeyFile = signedtest.KeyFile(t)
	eachTransport(t, config, func(f *fixture, _ server.Config, open func(string) *peer) {
		for _, world := range []string{"first", "second"} {
			rules := &pb.PlayerRules{Write: []string{"*"}}
			_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{World: world, Config: &pb.WorldConfig{Players: rules}})
			f.must(err)
		}
		set := func(token, world, name string) (refusal string) {
			p := open(token)
			defer p.leave()
			f.must(p.greet(&pb.Hello{World: world}))
			return p.try(setOfSize(name, 1))
		}
		alice, bob := signedtest.Token(f, "alice"), signedtest.Token(f, "bob")
		if refusals := set(alice, "first", "a") + set(bob, "first", "b") + set(playerToken, "", "c"); refusals != "" {
			f.Error(refusals)
		}
		f.wantRefusal(set(alice, "second", "a"), `player "alice" would have too many variables; the limit is 1 (max-player-variables)`)
		f.wantRefusal(set(playerToken, "", "d"), "max-player-variables")

		fromElsewhere := f.joinOver(f.dialFrom(9, alice), &pb.Hello{World: "second"})
		f.wantRefusal(fromElsewhere.try(setOfSize("a", 1)), "max-player-variables")
	})
}

func TestTheSizeOfTheStoreAndRefusalsByQuotasAreMetrics(t *testing.T) {
	config := limited("max-player-stored-bytes", 100_000)
	config.DataDir = t.TempDir()
	withTokens(t, config, func(f *fixture, _ server.Config) {
		f.join(nil).mustFit(stripes(0, 500))
		f.wantRefusal(f.joinOver(f.dialAs(playerToken), nil).try(stripes(1, 30)), "max-player-stored-bytes")
		files, err := filepath.Glob(filepath.Join(config.DataDir, "*.db"))
		if err != nil || len(files) != 1 {
			f.Fatalf("the folder has %v, %v", files, err)
		}
		file, err := os.Stat(files[0])
		f.must(err)
		_, body, err := f.getWith("/metrics", bearer(adminToken))
		f.must(err)
		for _, line := range []string{
			fmt.Sprint("frametide_store_bytes ", float64(file.Size())), "frametide_quota_players 1",
			`frametide_quota_refusals_total{limit="max-player-stored-bytes"} 1`, `frametide_quota_refusals_total{limit="max-player-tasks"} 0`,
		} {
			if !strings.Contains(body, "\n"+line+"\n") {
				f.Errorf("/metrics lacks %q", line)
			}
		}
		list, err := f.worlds.ListWorlds(f.Context(), &pb.ListWorldsRequest{})
		f.must(err)
		if got := list.GetWorlds()[0].GetStoredBytes(); got < 500*20 || got > uint64(file.Size()) {
			f.Errorf("500 chunks have %d bytes, in a file of %d", got, file.Size())
		}
	})
}
