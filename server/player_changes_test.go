package server_test

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestTheSessionThatIsReplacedDoesNotCountAgainstTheNewOne(t *testing.T) {
	for _, limit := range []string{"max-player-sessions", "max-sessions"} {
		t.Run(limit, func(t *testing.T) {
			withMatch(t, limited(limit, 1), "", func(f *fixture) {
				f.must(f.setRules("default", ""))
				ann := f.as("ann")
				old := ann.join(inMatch())
				away := ann.join(withGrace(inMatch(), time.Minute))
				f.wantEnding(old.finish(), codes.Aborted, "REPLACED", "")
				away.lose()
				current := ann.join(inMatch())
				f.wantCounts("match", 1, 0, 0)

				// These replace nothing.
				_, err := ann.run("match", spec(`next_frame {}`))
				f.wantEnding(err, codes.ResourceExhausted, "LIMIT", "the limit is 1")
				f.wantEnding(ann.refusal(nil), codes.ResourceExhausted, "LIMIT", "the limit is 1")
				current.leave()
				ann.join(nil)
				f.wantEnding(ann.refusal(inMatch()), codes.ResourceExhausted, "LIMIT", "the limit is 1")
			})
		})
	}
}

func TestANewPresencePrefixShowsOnlyThoseWhoAreThere(t *testing.T) {
	withMatch(t, server.Config{}, `write: "*"`, func(f *fixture) {
		ann, referee := f.as("ann").join(inMatch()), f.join(inMatch())
		for _, name := range []string{"online/ann", "online/bob", "online/stats/peak"} {
			ann.mustDo(`set {variable: "` + name + `" value {text: "away"}}`)
		}
		rules := `write: "*" presence_prefix: "online/"`
		f.join(&pb.Hello{World: "copy", From: "match", Create: &pb.WorldConfig{Players: playerRules(rules)}})
		if got := f.inspect("copy").GetVariables(); len(got) != 1 || got[0].GetName() != "online/stats/peak" {
			f.Errorf("the copy has %v", got)
		}

		wantNames := func(want ...string) {
			f.Helper()
			if all := f.variables(); !slices.Equal(slices.Sorted(maps.Keys(all)), want) || all["online/ann"].GetText() != "here" {
				f.Errorf("the variables are %v, want %v", all, want)
			}
		}
		f.must(f.setRules("match", rules))
		wantNames("online/ann", "online/stats/peak")
		referee.mustDo(`set {variable: "online/bot" value {text: "here"}}`)
		f.must(f.setRules("match", rules))
		wantNames("online/ann", "online/bot", "online/stats/peak")
	})
}

func TestANewPresencePrefixRemovesNothingSaved(t *testing.T) {
	withMatch(t, server.Config{DataDir: t.TempDir()}, "", func(f *fixture) {
		admin := f.join(&pb.Hello{World: "bank", Create: &pb.WorldConfig{Persistent: true, Saved: &pb.Saved{Variables: []string{"gold/"}}}})
		admin.mustDo(`set {variable: "gold/ann" value {number: 7}}`)
		f.wantEnding(f.setRules("bank", `presence_prefix: "gold/"`), codes.FailedPrecondition, "WRONG_STATE", `the saved variable "gold/ann"`)
		admin.mustDo(`check {variable: "gold/ann" at_least: 7}`)
		f.must(f.setRules("bank", `presence_prefix: "online/"`))
	})
}

func TestAJoinThatIsRefusedReplacesNoSession(t *testing.T) {
	withMatch(t, server.Config{}, "", func(f *fixture) {
		hello := lockstepWorld(0)
		hello.Create.Players = playerRules(`presence_prefix: "online/"`)
		f.join(hello)
		f.as("ann").join(participant("a"))
		f.as("bob").join(participant("b"))
		f.wantEnding(f.as("bob").refusal(participant("a")), codes.FailedPrecondition, "WRONG_STATE", "already")
		f.wantCounts("w", 3, 0, 2)
	})
}

func TestAStaticPlayerThatRulesEvictDoesNotLearnWhoIsAllowed(t *testing.T) {
	withMatch(t, server.Config{}, "", func(f *fixture) {
		static := *f
		static.conn = f.dialAs(playerToken)
		p := static.join(withGrace(&pb.Hello{}, time.Minute))
		p.mustFit(setOfSize("large", 60<<10))
		for id := range 40 {
			p.submit(specf(`id: %d get: "large"`, id+1)) // It reads none, so its ending waits.
		}
		synctest.Wait()
		f.must(f.setRules("default", `allowed: "ann"`))
		next := p.open(p.conn)
		if err := p.resumeOn(next); err != nil {
			f.wantEnding(err, codes.FailedPrecondition, "RESUME_FAILED", "DENIED")
		} else if allowed := next.welcome.GetConfig().GetPlayers().GetAllowed(); len(allowed) > 0 {
			f.Errorf("the welcome allows %v", allowed)
		}
	})
}

func TestOnePlayerAtManyAddressesCannotTakeEveryCall(t *testing.T) {
	config := server.Config{Limits: map[string]uint64{"max-sessions": 2, "max-address-calls": 2}}
	withMatch(t, config, "", func(f *fixture) {
		ann := signedtest.Token(f, "ann")
		var silent []*peer
		for host := range byte(4) {
			silent = append(silent, f.open(f.dialFrom(host+1, ann)))
			synctest.Wait()
		}
		f.joinOver(f.dialFrom(9, signedtest.Token(f, "bob")), inMatch())
		f.wantEnding(silent[2].finish(), codes.ResourceExhausted, "LIMIT", `player "ann" has too many calls open; the limit is 2 (max-address-calls)`)
		silent[0].leave()
		f.joinOver(f.dialFrom(3, ann), inMatch())
	})
}

func TestAResumeNeedsATokenThatIsGoodNowAndMayTryAgain(t *testing.T) {
	withTokens(t, server.Config{JWTKeyFile: signedtest.KeyFile(t)}, func(f *fixture, config server.Config) {
		f.must(f.setRules("default", ""))
		signedIn := f.as("ann")
		time.Sleep(55 * time.Minute)
		ann := signedIn.join(withGrace(&pb.Hello{}, time.Minute))
		ann.submit(delaySpec(1, 7*time.Minute+time.Second))
		time.Sleep(7 * time.Minute)
		ann.lose()
		f.wantEnding(ann.resumeFailure(), codes.Unauthenticated, "UNAUTHENTICATED", "expired")

		fresh := f.as("ann")
		credentialtest.Rewrite(f, config.JWTKeyFile, "not "+signedtest.Secret)
		f.must(f.server.Reload())
		f.wantEnding(ann.resumeOn(f.open(fresh.conn)), codes.Unauthenticated, "UNAUTHENTICATED", "signature is wrong")
		f.wantEnding(ann.resumeOn(f.open(f.conn)), codes.PermissionDenied, "DENIED", "another player's")

		credentialtest.Rewrite(f, config.JWTKeyFile, signedtest.Secret)
		f.must(f.server.Reload())
		again := f.open(fresh.conn)
		f.must(ann.resumeOn(again))
		again.confirm()
		again.wantSuccess(1)
	})
}

func TestPresenceIsNotSavedAndNorIsWhatItDisplaced(t *testing.T) {
	withTokens(t, server.Config{JWTKeyFile: signedtest.KeyFile(t), DataDir: t.TempDir()}, func(f *fixture, _ server.Config) {
		config := saving("*")
		config.Persistent, config.Players = true, playerRules(`presence_prefix: "online/"`)
		f.must(f.create("w", config))
		admin := f.join(&pb.Hello{World: "w"})
		for _, name := range []string{"online/ann", "gold"} {
			admin.mustDo(`transaction {tasks {set {variable: "` + name + `" value {text: "here"}}}}`)
		}
		f.as("ann").join(&pb.Hello{World: "w"})
		f.as("cat").join(withGrace(&pb.Hello{World: "w"}, time.Minute)).lose()
		time.Sleep(10 * time.Second)
		if got := f.afterKill().inspect("w").GetVariables(); len(got) != 1 || got[0].GetName() != "gold" {
			f.Errorf("after a restart the variables are %v", got)
		}
	})
}
