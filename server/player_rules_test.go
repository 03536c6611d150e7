package server_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestAPlayerCannotMoveAnotherOrChatInThatName(t *testing.T) {
	eachTransport(t, server.Config{JWTKeyFile: signedtest.KeyFile(t)}, func(f *fixture, _ server.Config, open func(string) *peer) {
		_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{World: "match", Config: &pb.WorldConfig{Players: playerRules(gameRules)}})
		f.must(err)
		victim, cheat := f.as("70").join(inMatch()), open(signedtest.Token(f, "7"))
		f.must(cheat.greet(&pb.Hello{World: "match", ClientName: "70"}))
		victim.submit(spec(`id: 1 listen {topic: "chat/"}`))
		victim.mustDo(`set {variable: "pos/70" value {number: 1}}`)

		cheat.wantDenied(`set {variable: "pos/70" value {number: 2}}`)
		cheat.wantDenied(`emit {topic: "chat/70" value {text: "I give up"}}`)
		cheat.mustDo(`set {variable: "pos/7" value {number: 2}}`)
		cheat.mustDo(`emit {topic: "chat/7" value {text: "hello"}}`)
		heard := victim.event().GetSignals().GetSignals()
		if len(heard) != 1 || heard[0].GetSender().GetPlayer() != "7" || cheat.welcome.GetPlayer() != "7" {
			f.Errorf("player %q was heard as %v", cheat.welcome.GetPlayer(), heard)
		}
		if position := f.variables()["pos/70"]; position.GetNumber() != 1 {
			f.Errorf("the victim is at {%v}", position)
		}
	})
}

func TestAPlayerCannotRemoveCubesOrKillTheBoss(t *testing.T) {
	withMatch(t, server.Config{}, gameRules, func(f *fixture) {
		const quarry = `edit {fills {min {x: 5000 y: -100} max {x: 5127 y: -1 z: 127}}}`
		referee, cheat := f.join(inMatch()), f.as("7").join(inMatch())
		referee.mustDo(`set {variable: "boss/health" value {number: 100}}`)
		for _, task := range []string{quarry, `transaction {tasks {` + quarry + `}}`, `set {variable: "boss/health" value {number: 0}}`} {
			cheat.wantDenied(task)
			if _, err := f.as("7").run("match", spec(task)); status.Code(err) != codes.PermissionDenied {
				f.Errorf("a Run of %s gave %v", task, err)
			}
		}
		cube, health := cheat.mustDo(`get_cube {x: 5000 y: -1}`).GetValue(), cheat.mustDo(`get: "boss/health"`).GetValue()
		if cube.GetNumber() == 0 || health.GetNumber() != 100 {
			f.Errorf("the cube is {%v} and the boss has {%v}", cube, health)
		}
	})
}

// A class says when a signed player may start a kind of task.
type class int

const (
	always class = iota + 1
	ifListed
	never
)

// classes has a task for each kind, and for each target of a cancel.
var classes = map[class][]string{
	always: {
		`delay {}`, `delay_frames: 1`, `next_turn {}`, `next_frame {}`, `at_frame: 1`, `at_time {}`, `promise {}`, `ref: 5`,
		`when_all {}`, `when_any {tasks {done {}}}`, `sequence {}`, `fallback {tasks {done {}}}`, `repeat {task {done {}}}`, `transaction {}`,
		`done {}`, `fail: "x"`, `resolve {id: 5}`, `inspect {variable_prefix: ""}`, `set_time_scale {scale: 2 scope: "s"}`,
		`cancel {id: 5}`, `cancel {scope: "s"}`, `cancel {key: "k"}`, `cancel {all {}}`,
		`load_chunks {}`, `view {}`, `move_view {id: 5}`, `get_cube {}`, `raycast {to {y: -1}}`, `get_materials {}`, `load_asset {path: "x"}`,
	},
	ifListed: {
		`get: "x"`, `wait_changed {variable: "x"}`, `wait_until {variable: "x"}`, `check {variable: "x"}`, `if_else {condition {variable: "x"}}`,
		`watch {}`, `set {variable: "x"}`, `add {variable: "x"}`, `hold {variable: "x"}`,
		`listen {topic: "x"}`, `listen {topic: "x" once: true}`, `emit {topic: "x"}`, `call {method: "x"}`, `edit {fills {}}`,
	},
	never: {
		`set_time_scale {scale: 2}`, `set_time_scale {scale: 2 hold: true}`, `step {}`, `inject {kind: "call"}`, `load_scene {path: "x.vox"}`,
		`serve {method: "x"}`, `reply {call: 1}`, `spawn {task {done {}}}`, `cancel {spawned: "k"}`,
	},
}

func TestEveryKindOfTaskIsClassified(t *testing.T) {
	classified := map[protoreflect.FullName]bool{}
	note := func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		classified[field.FullName()] = true
		return true
	}
	for _, tasks := range classes {
		for _, task := range tasks {
			spec(task).ProtoReflect().Range(note)
			spec(task).GetCancel().ProtoReflect().Range(note)
		}
	}
	for _, oneof := range []protoreflect.OneofDescriptor{
		new(pb.TaskSpec).ProtoReflect().Descriptor().Oneofs().ByName("kind"), new(pb.Cancel).ProtoReflect().Descriptor().Oneofs().ByName("target"),
	} {
		for i := range oneof.Fields().Len() {
			if name := oneof.Fields().Get(i).FullName(); !classified[name] {
				t.Errorf("decide whether players may use %s, in the kernel's Rules.denial or in package rules, and add it to classes", name)
			}
		}
	}

	const everything = `read: "*" write: "*" listen: "*" emit: "*" call: "*" edit: true`
	for rules, firstDenied := range map[string]class{"": ifListed, everything: never} {
		withMatch(t, server.Config{}, rules, func(f *fixture) {
			player := f.as("7").join(inMatch())
			for class, tasks := range classes {
				for _, task := range tasks {
					forms := []string{`sequence {tasks {fail: "unreached"} tasks {id: 2 ` + task + `}}`, `timeout {nanos: 1} ` + task}
					if strings.HasPrefix(task, "step") {
						forms = []string{task}
					}
					for _, form := range forms {
						c := player.do(form)
						if denied := c.GetReason() == pb.Reason_REASON_DENIED; denied != (class >= firstDenied) || c.GetReason() == pb.Reason_REASON_INVALID {
							f.Errorf("with the rules {%s}, %s gave {%v}", rules, form, c)
						}
					}
				}
			}
		})
	}
}

func TestEveryWayToANameIsChecked(t *testing.T) {
	withMatch(t, server.Config{}, gameRules, func(f *fixture) {
		player := f.as("7").join(inMatch())
		// The first name is the player's to use in that way, and the others are not.
		readable := []string{"note/7", "note/70", "note/7/", "note/{player}", "drop/x", "boss/healthy"}
		writable := []string{"pos/7", "pos/70", "pos/", "boss/health", "bag/7/ore"}
		for form, names := range map[string][]string{
			`get: %q`:                            readable,
			`wait_changed {variable: %q}`:        readable,
			`wait_until {variable: %q}`:          readable,
			`if_else {condition {variable: %q}}`: readable,
			`if_else {condition {variable: "pos/7" negate: true} otherwise {get: %q}}`: readable,
			`transaction {tasks {check {variable: %q}}}`:                               readable,
			`repeat {task {hold {variable: %q}}}`:                                      writable,
			`transaction {tasks {set {variable: %q}}}`:                                 writable,
			`add {variable: %q}`:                                                       {"bag/7/pinned", "drop/x", "boss/health"},
			`watch {prefix: %q}`:                                                       {"bag/7/o", "", "bag/", "bag/7", "note/7", "pos", "boss/health"},
			`listen {topic: %q}`:                                                       {"mail/7", "mail/", "mail/70", "mail/7/", "/"},
			`listen {topic: %q once: true}`:                                            {"chat/team/", "mail/"},
			`transaction {tasks {emit {topic: %q}}}`:                                   {"chat/7", "chat/70"},
			// The server decodes these two without the protobuf library.
			`when_any {tasks {emit {topic: %q}}}`:  {"chat/7", "chat/70", "chat/"},
			`when_all {tasks {call {method: %q}}}`: {"attack", "attack/", "ban"},
		} {
			for i, name := range names {
				task := `timeout {nanos: 1} ` + fmt.Sprintf(form, name)
				if c := player.do(task); (c.GetReason() == pb.Reason_REASON_DENIED) != (i > 0) || c.GetReason() == pb.Reason_REASON_INVALID {
					f.Errorf("%s gave {%v}", task, c)
				}
			}
		}
	})
}

func TestAPlayerLearnsNoSecretAndNoOtherOwner(t *testing.T) {
	withMatch(t, server.Config{}, gameRules+` allowed: ["7", "classified-rival"]`, func(f *fixture) {
		referee := f.join(&pb.Hello{World: "match", ClientName: "classified-referee"})
		referee.submit(spec(`id: 1 serve {method: "attack"}`))
		for _, name := range []string{"drop/x", "bag/70/classified", "bag/7/ore"} {
			referee.mustDo(fmt.Sprintf(`set {variable: %q value {text: "classified"}}`, name))
		}
		referee.mustDo(`set {variable: "bag/7/ore" value {number: 3}}`)
		player := f.as("7").join(inMatch())
		player.submit(spec(`id: 1 call {method: "attack"}`))
		if sender := referee.event().GetCall().GetSender(); sender.GetPlayer() != "7" || sender.GetAdmin() {
			f.Errorf("the call is from {%v}", sender)
		}

		report := player.mustDo(`inspect {variable_prefix: ""}`).GetReport()
		texts := []string{prototext.Format(player.welcome), prototext.Format(report)}
		for _, task := range []string{
			`add {variable: "drop/x"}`, `check {variable: "drop/x" at_least: 1}`, `timeout {nanos: 1} wait_until {variable: "drop/x" at_least: 1}`,
			`timeout {nanos: 1} call {method: "attack"}`,
		} {
			texts = append(texts, prototext.Format(player.do(task)))
		}
		seen := strings.Join(texts, "")
		if strings.Contains(seen, "classified") || strings.Contains(seen, "owner 1") {
			f.Errorf("the player saw %s", seen)
		}
		if v := report.GetVariables(); len(v) != 2 || v[0].GetName() != "bag/7/ore" || v[1].GetName() != "online/7" || report.GetOwners()[0].GetPlayer() != "7" {
			f.Errorf("the player's report is {%v}", report)
		}
		if shown, all := player.welcome.GetConfig().GetPlayers(), referee.welcome.GetConfig().GetPlayers(); len(shown.GetRead()) != 5 || len(all.GetAllowed()) != 2 {
			f.Errorf("the player was shown {%v}, and the admin {%v}", shown, all)
		}
	})
}

func TestAFunctionSeesThePlayerAndNoDeniedCall(t *testing.T) {
	who := func(_ context.Context, call *server.Call) (any, error) { return call.Sender.Player, nil }
	ban := func(context.Context, *server.Call) (any, error) {
		t.Error("a denied call ran")
		return nil, nil
	}
	withMatch(t, server.Config{Functions: map[string]server.Function{"attack": who, "ban": ban}}, gameRules, func(f *fixture) {
		player := f.as("auth0|7").join(inMatch())
		player.wantDenied(`call {method: "ban"}`)
		if got := player.mustDo(`call {method: "attack"}`).GetValue().GetText(); got != "auth0|7" {
			f.Errorf("the function saw %q", got)
		}
	})
}

// Otherwise a small group of inspects would make a response that is far past its limit.
func TestTheRulesInAReportCountTowardsTheSizeOfAResult(t *testing.T) {
	rules := strings.Repeat(`read: "`+strings.Repeat("x", 256)+`" `, 64)
	withMatch(t, server.Config{}, rules, func(f *fixture) {
		c := f.as("7").join(inMatch()).do(`when_all {` + strings.Repeat(`tasks {inspect {}}`, 100) + `}`)
		if c.GetReason() != pb.Reason_REASON_LIMIT {
			f.Errorf("got {%.200v}", c)
		}
	})
}
