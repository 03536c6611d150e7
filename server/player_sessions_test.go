package server_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestWhoJoinsAndWhoCreates(t *testing.T) {
	withMatch(t, server.Config{}, `allowed: "ann"`, func(f *fixture) {
		ann, bob, static := f.as("ann"), f.as("bob"), *f
		static.conn = f.dialAs(playerToken)
		withRules := &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT, Players: &pb.PlayerRules{}}
		for _, c := range []struct {
			who   *fixture
			hello *pb.Hello
			text  string
		}{
			{ann, nil, `"default" has no player rules`},
			{ann, &pb.Hello{Create: withRules}, "may not create"},
			{ann, manualWorld("new"), "may not create"},
			{ann, &pb.Hello{World: "new", From: "match"}, "only an admin may copy"},
			{bob, inMatch(), `does not allow player "bob"`},
			// The difference between two configs would tell bob the world's seed.
			{bob, &pb.Hello{World: "match", From: "x", Create: &pb.WorldConfig{Seed: 1}}, "does not allow"},
			{&static, inMatch(), "only signed players and admins"},
			{&static, &pb.Hello{World: "new", Create: withRules}, "only an admin may create a world with player rules"},
		} {
			f.wantEnding(c.who.refusal(c.hello), codes.PermissionDenied, "DENIED", c.text)
		}
		_, err := static.run("match", spec(`next_frame {}`))
		f.wantEnding(err, codes.PermissionDenied, "DENIED", "only signed players")
		list, err := f.worlds.ListWorlds(f.Context(), &pb.ListWorldsRequest{})
		if f.must(err); len(list.GetWorlds()) != 2 {
			f.Errorf("the worlds are {%v}", list)
		}
		ann.join(&pb.Hello{World: "match", Create: withRules})
		f.join(inMatch()).mustDo(`set {variable: "anything"}`)
		static.join(nil).mustDo(`set {variable: "anything"}`)
	})
}

func TestAFifthPlayerRunsNothingInAWorldForFour(t *testing.T) {
	withMatch(t, server.Config{}, `max_players: 4 write: "ran/{player}" edit: true`, func(f *fixture) {
		f.join(inMatch()) // An admin takes no place.
		peers, refusals := make([]*peer, 12), make([]error, 12)
		var joining sync.WaitGroup
		for i := range peers {
			theirs := f.as(fmt.Sprint(i))
			peers[i] = f.open(theirs.conn)
			task := spec(fmt.Sprintf(`set {variable: "ran/%d" value {flag: true}}`, i))
			joining.Go(func() {
				_ = peers[i].stream.Send(&pb.SessionRequest{Hello: inMatch(), Tasks: []*pb.TaskSpec{task}}) // A refusal may come first.
				refusals[i] = peers[i].receive()
			})
		}
		joining.Wait()
		f.wantCounts("match", 5, 0, 4)
		var admitted *peer
		for i, refusal := range refusals {
			if _, ran := f.variables()[fmt.Sprint("ran/", i)]; ran {
				f.must(refusal)
				admitted = peers[i]
			} else {
				f.wantEnding(refusal, codes.ResourceExhausted, "WORLD_FULL", "the limit is 4")
			}
		}
		dig := spec(`edit {fills {min {y: -1}}}`)
		_, err := f.as("late").run("match", dig)
		f.wantEnding(err, codes.ResourceExhausted, "WORLD_FULL", "players.max_players")
		if admitted.mustDo(`get_cube {y: -1}`).GetValue().GetNumber() == 0 {
			f.Error("a refused player has dug")
		}
		admitted.disconnect()
		synctest.Wait()
		_, err = f.as("late").run("match", dig)
		f.must(err)
	})
}

func TestANewSessionReplacesTheOldAndARunDoesNot(t *testing.T) {
	withMatch(t, server.Config{}, `max_players: 1 write: "*" presence_prefix: "online/"`, func(f *fixture) {
		ann, referee := f.as("ann"), f.join(inMatch())
		old := ann.join(inMatch())
		old.submit(holdSpec(1))
		referee.submit(spec(`id: 1 wait_changed {variable: "online/ann"}`))
		_, err := ann.run("match", spec(`next_frame {}`))
		f.must(err)
		f.wantCounts("match", 2, 2, 2)

		current := ann.join(inMatch())
		old.wantEnd(1, pb.Reason_REASON_OWNER_LEFT)
		f.wantEnding(old.finish(), codes.Aborted, "REPLACED", "newer session")
		time.Sleep(time.Second)
		f.wantCounts("match", 2, 1, 1) // The presence has not changed.
		f.wantEnding(f.as("bob").refusal(inMatch()), codes.ResourceExhausted, "WORLD_FULL", "")
		current.disconnect()
		referee.wantSuccess(1)
		f.wantCounts("match", 1, 0, 0)
	})
}

func TestAPlayerWhoIsAwayKeepsItsPlaceUntilItIsReplaced(t *testing.T) {
	withMatch(t, server.Config{}, `allowed: ["ann", "bob"] max_players: 1 read: "a" presence_prefix: "online/"`, func(f *fixture) {
		wantPresence := func(name, want string) {
			f.Helper()
			if all := f.variables(); len(all) != 1 || all[name].GetText() != want {
				f.Fatalf("the variables are %v, want %s to be %q", all, name, want)
			}
		}
		ann := f.as("ann").join(withGrace(inMatch(), 20*time.Second))
		ann.submit(spec(`id: 1 wait_changed {variable: "a"}`))
		ann.lose()
		wantPresence("online/ann", "away")
		f.wantEnding(f.as("bob").refusal(inMatch()), codes.ResourceExhausted, "WORLD_FULL", "")

		f.must(f.setRules("match", `allowed: ["ann", "bob"] max_players: 1 presence_prefix: "present/"`))
		wantPresence("present/ann", "away")
		ann = ann.resume()
		ann.confirm()
		ann.wantEnd(1, pb.Reason_REASON_DENIED)
		wantPresence("present/ann", "here")
		if rules := ann.welcome.GetConfig().GetPlayers(); rules.GetPresencePrefix() != "present/" || len(rules.GetAllowed()) != 0 {
			f.Errorf("the resume showed {%v}", rules)
		}

		ann.lose()
		newer := f.as("ann").join(withGrace(inMatch(), 20*time.Second))
		wantPresence("present/ann", "here")
		f.wantEnding(ann.resumeFailure(), codes.FailedPrecondition, "RESUME_FAILED", "newer session")
		time.Sleep(time.Minute)
		wantPresence("present/ann", "here")

		newer.lose()
		time.Sleep(time.Minute)
		f.wantCounts("match", 0, 0, 0)
	})
}

func TestAParticipantIsReplacedUnderItsOwnName(t *testing.T) {
	withMatch(t, server.Config{}, "", func(f *fixture) {
		hello := lockstepWorld(0)
		hello.Create.Players = playerRules(`max_players: 2 presence_prefix: "online/"`)
		f.join(hello)
		old := f.as("ann").join(participant("a"))
		f.as("ann").join(participant("a"))
		f.wantEnding(old.finish(), codes.Aborted, "REPLACED", "")
		f.wantEnding(f.as("bob").refusal(participant("a")), codes.FailedPrecondition, "WRONG_STATE", "already")
		f.wantCounts("w", 2, 0, 1)
		f.as("cat").join(participant("c")) // Bob has kept no place.
	})
}

func TestPresenceCannotBeForged(t *testing.T) {
	withMatch(t, server.Config{}, `read: "*" write: "*" presence_prefix: "online/"`, func(f *fixture) {
		ann := f.as("ann").join(inMatch())
		for _, task := range []string{`set {variable: "online/ann"}`, `hold {variable: "online/bob" value {text: "here"}}`, `add {variable: "online/cat"}`} {
			ann.wantDenied(task)
		}
		ann.mustDo(`cancel {all {}}`)
		during, err := f.as("bob").run("match", spec(`inspect {variable_prefix: ""}`))
		f.must(err)
		if v := during.GetCompletion().GetReport().GetVariables(); len(v) != 1 || v[0].GetName() != "online/ann" || v[0].GetValue().GetText() != "here" {
			f.Errorf("the variables are %v", v)
		}
		copied := f.join(&pb.Hello{World: "copy", From: "match"})
		if rules := copied.welcome.GetConfig().GetPlayers(); rules != nil {
			f.Errorf("the copy has the rules {%v}", rules)
		}
		f.wantCounts("copy", 1, 0, 0)
		f.must(ann.stream.CloseSend())
		f.must(ann.finish())
		f.wantCounts("match", 0, 0, 0)
	})
}

func TestPresenceThatDoesNotFitRefusesTheJoinOrTheUpdate(t *testing.T) {
	withMatch(t, limited("max-variables", 1), `max_players: 2`, func(f *fixture) {
		f.as("ann").join(inMatch())
		bob := f.as("bob").join(inMatch())
		f.wantEnding(f.setRules("match", `presence_prefix: "online/"`), codes.ResourceExhausted, "LIMIT", "max-variables")
		f.wantCounts("match", 2, 0, 0)
		if rules := f.inspect("match").GetConfig().GetPlayers(); rules.GetMaxPlayers() != 2 {
			f.Errorf("the rules are {%v}", rules)
		}
		bob.disconnect()
		synctest.Wait()
		f.must(f.setRules("match", `presence_prefix: "online/"`))
		f.wantEnding(f.as("bob").refusal(inMatch()), codes.ResourceExhausted, "LIMIT", `"online/bob"`)
		f.wantCounts("match", 1, 0, 1)
	})
}

func TestDisconnectingAPlayerEndsItsSessionAndItsRuns(t *testing.T) {
	withMatch(t, server.Config{}, gameRules, func(f *fixture) {
		ann := f.as("ann")
		session, ran := ann.join(inMatch()), make(chan error)
		f.as("bob").join(inMatch())
		go func() {
			_, err := ann.run("match", spec(`delay {seconds: 60}`))
			ran <- err
		}()
		f.wantCounts("match", 3, 1, 2)
		kick := func(request *pb.DisconnectOwnerRequest) error {
			request.World = "match"
			_, err := f.worlds.DisconnectOwner(f.Context(), request)
			return err
		}
		f.wantEnding(kick(&pb.DisconnectOwnerRequest{Player: "ann", OwnerId: 2}), codes.InvalidArgument, "BAD_REQUEST", "both")
		f.must(kick(&pb.DisconnectOwnerRequest{Player: "ann"}))
		f.wantEnding(session.finish(), codes.Aborted, "KICKED", "")
		if err := <-ran; status.Code(err) != codes.Canceled {
			f.Errorf("the Run gave %v", err)
		}
		f.wantCounts("match", 1, 0, 1)
		f.wantEnding(kick(&pb.DisconnectOwnerRequest{Player: "ann"}), codes.NotFound, "UNKNOWN_OWNER", `no player "ann"`)
	})
}
