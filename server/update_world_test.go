package server_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestNewRulesStopTheTasksThatTheyForbid(t *testing.T) {
	withMatch(t, server.Config{}, `read: "*" write: "*" listen: "*" presence_prefix: "online/"`, func(f *fixture) {
		referee, ann := f.join(inMatch()), f.as("ann").join(inMatch())
		ann.submit(spec(`id: 1 watch {prefix: "plan/"}`), spec(`id: 2 repeat {every {seconds: 1} task {add {variable: "gold" amount: 1}}}`),
			spec(`id: 3 listen {topic: "staff/"}`), holdSpec(4), spec(`id: 5 wait_changed {variable: "go"}`))
		time.Sleep(2500 * time.Millisecond)
		ann.mustDo(`done {}`)

		f.must(f.setRules("match", `read: "go" presence_prefix: "present/"`))
		referee.mustDo(`sequence {tasks {set {variable: "plan/a" value {flag: true}}} tasks {emit {topic: "staff/a"}} tasks {delay {seconds: 5}}}`)
		referee.mustDo(`set {variable: "go" value {flag: true}}`)
		for id := range uint64(4) {
			ann.wantEnd(id+1, pb.Reason_REASON_DENIED)
		}
		ann.wantSuccess(5)
		ann.wantDenied(`get: "gold"`)
		if all := f.variables(); len(all) != 4 || all["gold"].GetNumber() != 2 || all["present/ann"].GetText() != "here" {
			f.Errorf("the variables are %v", all)
		}
		f.must(f.setRules("match", `read: "gold"`))
		ann.mustDo(`get: "gold"`)
		f.wantCounts("match", 2, 0, 3)
	})
}

func TestNewRulesEndTheSessionsThatTheyForbid(t *testing.T) {
	withMatch(t, server.Config{}, `presence_prefix: "online/"`, func(f *fixture) {
		ann, bob := f.as("ann").join(inMatch()), f.as("bob").join(inMatch())
		f.as("cat").join(inMatch())
		f.must(f.setRules("match", `allowed: ["ann", "cat", "dan"] max_players: 1 presence_prefix: "here/"`))
		f.wantEnding(bob.finish(), codes.PermissionDenied, "DENIED", `does not allow player "bob"`)
		f.wantCounts("match", 2, 0, 2)
		f.wantEnding(f.as("dan").refusal(inMatch()), codes.ResourceExhausted, "WORLD_FULL", "")
		ann.mustDo(`next_frame {}`)

		admin, static := f.join(nil), f.joinOver(f.dialAs(playerToken), nil)
		f.must(f.setRules("", ""))
		f.wantEnding(static.finish(), codes.PermissionDenied, "DENIED", "only signed players")
		admin.mustDo(`set {variable: "x"}`)
		f.as("ann").join(nil)
	})
}

func TestTheHelloThatMadeAWorldJoinsItAfterAnUpdate(t *testing.T) {
	withMatch(t, server.Config{}, "", func(f *fixture) {
		plain, ruled := manualWorld("plain"), manualWorld("ruled")
		ruled.Create.Players = playerRules(`read: "a"`)
		f.join(plain)
		f.wantEnding(f.refusal(&pb.Hello{World: "plain", Create: ruled.GetCreate()}), codes.FailedPrecondition, "OTHER_CONFIG", "has no players")
		for _, hello := range []*pb.Hello{plain, ruled} {
			f.join(hello)
			f.must(f.setRules(hello.GetWorld(), `read: "b"`))
			if got := f.join(hello).welcome.GetConfig().GetPlayers(); !proto.Equal(got, playerRules(`read: "b"`)) {
				f.Errorf("the rules of %s are {%v}", hello.GetWorld(), got)
			}
		}
	})
}

func TestAnUpdateReplacesOnlyWhatItHas(t *testing.T) {
	withMatch(t, server.Config{DataDir: t.TempDir()}, "", func(f *fixture) {
		f.join(&pb.Hello{World: "w", Create: &pb.WorldConfig{Persistent: true}})
		saved := &pb.Saved{Variables: []string{"bag/"}}
		_, err := f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: "w", Saved: saved})
		f.must(err)
		f.must(f.setRules("w", gameRules))
		response, err := f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: "w"})
		f.must(err)
		if config := response.GetReport().GetConfig(); !proto.Equal(config.GetSaved(), saved) || !proto.Equal(config.GetPlayers(), playerRules(gameRules)) {
			f.Errorf("the config is {%v}", config)
		}
		if shown := f.as("ann").join(&pb.Hello{World: "w"}).welcome.GetConfig().GetSaved(); len(shown.GetVariables()) != 0 {
			f.Errorf("a player was shown {%v}", shown)
		}
		for world, text := range map[string]string{"w": "takes no placeholder", "match": "is for a persistent world"} {
			_, err = f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: world, Saved: &pb.Saved{Variables: []string{"bag/{player}/"}}})
			f.wantEnding(err, codes.InvalidArgument, "BAD_REQUEST", text)
		}
	})
}

func TestBadRulesAreRefusedAndChangeNothing(t *testing.T) {
	withMatch(t, server.Config{}, gameRules, func(f *fixture) {
		for rules, text := range map[string]string{
			`write: ["a", "pos/*"]`:                           `players.write[1] is "pos/*"`,
			`emit: "chat/{id}"`:                               `write "chat/{player}"`,
			`read: "bag/{player}/" write: "bag/old/{player}"`: "can give two players the same name",
			`allowed: "*"`:                                    "leave allowed empty",
			`allowed: "a/b"`:                                  "players.allowed[0] has one of",
			`presence_prefix: "online/{player}"`:              `such as "online/"`,
			strings.Repeat(`allowed: "a" `, 1001):             "the limit is 1000",
			strings.Repeat(`allowed: "`+strings.Repeat("a", 100)+`" `, 1000): "the limit is 65536",
		} {
			f.wantEnding(f.setRules("match", rules), codes.InvalidArgument, "BAD_REQUEST", text)
			f.wantEnding(f.refusal(&pb.Hello{Create: &pb.WorldConfig{Players: playerRules(rules)}}), codes.InvalidArgument, "BAD_REQUEST", text)
		}
		f.wantEnding(f.setRules("nowhere", ""), codes.NotFound, "UNKNOWN_WORLD", "")
		_, err := pb.NewWorldServiceClient(f.as("ann").conn).UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: "match", Players: playerRules(`write: "*"`)})
		f.wantEnding(err, codes.PermissionDenied, "DENIED", "admin")
		if got := f.inspect("match").GetConfig().GetPlayers(); !proto.Equal(got, playerRules(gameRules)) {
			f.Errorf("the rules are {%v}", got)
		}
	})
}
