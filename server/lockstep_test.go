package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// match plays three bots, with timing from one seed and the world's order from another.
func match(t *testing.T, timing, order uint64) (transcript string) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper := f.join(lockstepWorld(order))
		var bots []*bot
		for i, name := range []string{"cy", "al", "bo"} {
			bots = append(bots, f.thinkingBot(name, rand.New(rand.NewPCG(timing, uint64(i))), func(b *bot) {
				b.start(`id: 2 delay {seconds: 3600}`)
				b.start(`id: 3 watch {prefix: "score"}`)
				b.start(`id: 4 hold {variable: "score/` + name + `" value {flag: true}}`)
				for round := range 3 {
					b.await(`delay {nanos: 100000000}`)
					b.await(`add {variable: "score" amount: 1}`)
					if name == "bo" && round == 1 {
						b.start(`add {variable: "score" amount: 100}`)
						b.think()
						b.disconnect() // It is killed in the middle of its turn.
					}
					b.await(`get: "score"`)
				}
			}))
		}
		stepper.mustStep(`until_done: "cy" participants: ["al", "bo"]`)
		for _, b := range bots {
			<-b.ended
			transcript += fmt.Sprintln(b.welcome.GetOwnerId(), b.heard)
		}
		transcript += fmt.Sprint("frame ", stepper.last.GetNow().GetFrame(), ", score ", stepper.number("score"))
		if late := f.inspect("w").GetOutOfTurn(); late != nil {
			f.Errorf("%q acted out of turn", late)
		}
		f.wantCounts("w", 1, 0, 1)
	})
	return transcript
}

func TestLockstepGivesOneTranscriptWhateverTheTiming(t *testing.T) {
	byName := match(t, 0, 0)
	lines := strings.Split(byName, "\n")
	for i, want := range []string{"6:0 6:3 6:3", "6:0 6:1 6:3", "6:0 6:2 6:3", "frame 18, score 8"} {
		if !strings.Contains(lines[i], want) {
			t.Errorf("line %d lacks %q:\n%s", i, want, byName)
		}
	}
	transcripts := map[string]bool{}
	for order := range uint64(6) {
		first := match(t, 0, order)
		transcripts[first] = true
		for timing := range uint64(12) {
			if got := match(t, timing+1, order); got != first {
				t.Fatalf("with seed %d, one run gave\n%s\nand another\n%s", order, first, got)
			}
		}
	}
	if len(transcripts) < 5 {
		t.Errorf("six seeds gave only %d orders", len(transcripts))
	}
}

func TestAParticipantActsOnlyInAStep(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper := f.join(lockstepWorld(0))
		if got := stepper.welcome.GetConfig().GetLockstep().GetPatience().AsDuration(); got != 250*time.Millisecond {
			f.Errorf("patience is %v", got)
		}
		f.bot("a", func(b *bot) {
			b.await(`add {variable: "n" amount: 1}`)
			b.await(`add {variable: "n" amount: 1}`)
			b.await(`delay {seconds: 3600}`)
			b.await(`add {variable: "n" amount: 1}`)
		})
		synctest.Wait()
		if got := f.inspect("w").GetOwners()[1].GetWaitingFor(); got != "a step, to apply its requests" || stepper.number("n") != 0 {
			f.Errorf("before a step it waits for %q", got)
		}
		stepper.mustStep(`frames: 0`)
		if stepper.number("n") != 2 || stepper.last.GetNow().GetFrame() != 0 {
			f.Error("a step of no frames should run every round, and no frame")
		}
		if c := stepper.step(`until_done: "a" max_frames: 10`); c.GetReason() != pb.Reason_REASON_LIMIT || !strings.Contains(c.GetMessage(), `"a" is not done after 10 frames`) {
			f.Errorf("got {%v}", c)
		}
		stepper.mustStep(`until_done: "a"`)
		if stepper.number("n") != 3 || stepper.last.GetNow().GetFrame() != 216_000 {
			f.Errorf("it ended at {%v}", stepper.last.GetNow())
		}
	})
}

func TestADisconnectTakesEffectInTheLeaversPlace(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper := f.join(lockstepWorld(0))
		looks := func(b *bot) {
			b.await(`next_frame {}`)
			b.await(`get: "held"`)
		}
		before, after := f.bot("a", looks), f.bot("c", looks)
		f.bot("b", func(b *bot) {
			b.start(`hold {variable: "held" value {number: 7}}`)
			b.await(`next_frame {}`)
			b.disconnect()
		})
		stepper.mustStep(`frames: 1`)
		synctest.Wait()
		if got := fmt.Sprint(before.heard, after.heard); got != "[1:0 1:7] [1:0 1:0]" {
			f.Errorf("got %s", got)
		}
	})
}

// The sessions end while the round that has their last requests is being applied.
func TestLeaversLoseNoRequest(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		const adds = 5000
		stepper := f.join(lockstepWorld(0))
		for _, name := range []string{"a", "b"} {
			f.bot(name, func(b *bot) {
				b.await(`next_frame {}`)
				b.send(&pb.SessionRequest{Tasks: slices.Repeat([]*pb.TaskSpec{spec(`forget: true add {variable: "n" amount: 1}`)}, adds), Leave: true})
			})
		}
		stepper.mustStep(`frames: 1`)
		if got := stepper.number("n"); got != 2*adds {
			f.Errorf("%v adds were applied, want %d", got, 2*adds)
		}
	})
}

func TestAParticipantThatLeavesBetweenStepsFreesItsSeatAndItsName(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper, first := f.join(lockstepWorld(0)), f.join(participant("a"))
		f.wantEnding(f.refusal(participant("a")), codes.FailedPrecondition, "WRONG_STATE", `named "a" already`)
		f.must(first.stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{spec(`set {variable: "n" value {number: 2}}`)}, Leave: true}))
		f.must(first.finish())
		f.scrape("frametide_sessions 1")
		second := f.bot("a", func(b *bot) { b.await(`add {variable: "n" amount: 1}`) })
		stepper.mustStep(`frames: 0`)
		if stepper.number("n") != 3 || second.welcome.GetOwnerId() == first.welcome.GetOwnerId() {
			f.Error("the first should act before the second, under another id")
		}
		f.wantCounts("w", 1, 0, 1)
	})
}

func TestARequestOutOfTurnJoinsTheNextRoundAndIsCounted(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper, late, honest := f.join(lockstepWorld(0)), f.join(participant("late")), f.join(participant("honest"))
		add := []*pb.TaskSpec{spec(`forget: true add {variable: "n" amount: 1}`)}
		f.must(late.stream.Send(&pb.SessionRequest{Turn: &pb.Turn{After: 1, GaveUp: true}}))
		f.must(late.stream.Send(&pb.SessionRequest{Tasks: add}))
		f.must(honest.stream.Send(&pb.SessionRequest{Tasks: add, OutOfTurn: true, Turn: &pb.Turn{After: 1, Done: true}}))
		synctest.Wait()
		stepper.mustStep(`until_done: "honest"`)
		for _, owner := range f.inspect("w").GetOwners()[1:] {
			if owner.GetOutOfTurn() != 1 || strings.Contains(owner.GetWaitingFor(), "gave up") != (owner.GetClientName() == "late") {
				f.Errorf("got {%v}", owner)
			}
		}
		late.disconnect()
		synctest.Wait()
		if got := f.inspect("w").GetOutOfTurn(); !slices.Equal(got, []string{"honest", "late"}) || stepper.number("n") != 2 {
			f.Errorf("the report names %q", got)
		}
	})
}

func TestAStepNamesWhoKeepsItWaiting(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper := f.join(lockstepWorld(0))
		f.join(participant("slow"))
		for fields, wait := range map[string]time.Duration{``: 30 * time.Second, `max_wait {seconds: 2}`: 2 * time.Second} {
			began := time.Now()
			c := stepper.step(`participants: "absent" ` + fields)
			if c.GetReason() != pb.Reason_REASON_TIMEOUT || !strings.HasSuffix(c.GetMessage(), `for "absent" to join, and for "slow" to end a turn`) || time.Since(began) != wait {
				f.Errorf("after %v it ended as {%v}", time.Since(began), c)
			}
		}
		// Neither a stepper that leaves nor a shutdown waits for the slow one.
		stepper.submit(spec(`step {}`))
		began := time.Now()
		synctest.Wait()
		stepper.disconnect()
		other := f.join(&pb.Hello{World: "w"})
		other.number("n")
		other.submit(spec(`step {}`))
		synctest.Wait()
		f.must(f.server.Shutdown(f.Context()))
		if took := time.Since(began); took > 3*time.Second {
			f.Errorf("it took %v", took)
		}
	})
}

func TestWhatLockstepRefuses(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.wantEnding(f.refusal(&pb.Hello{Create: &pb.WorldConfig{Lockstep: &pb.Lockstep{}}}), codes.InvalidArgument, "BAD_REQUEST", "set manual too")
		if c := f.join(manualWorld("plain")).step(`participants: "a"`); c.GetReason() != pb.Reason_REASON_INVALID {
			f.Errorf("a plain manual world gave {%v}", c)
		}
		stepper := f.join(lockstepWorld(0))
		f.wantEnding(f.refusal(lockstepWorld(1)), codes.FailedPrecondition, "OTHER_CONFIG", "lockstep.seed")
		var refusal *pb.Completion
		f.bot("a", func(b *bot) { refusal = b.await(`step {}`) })
		stepper.mustStep(`until_done: "a"`)
		if refusal.GetReason() != pb.Reason_REASON_WRONG_STATE || !strings.Contains(refusal.GetMessage(), "participant") {
			f.Errorf("a participant's step gave {%v}", refusal)
		}
	})
}

func TestTurnsMeanNothingInOtherWorldsAndLeavingEndsASessionAtOnce(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{TakesTurns: true})
		tasks := []*pb.TaskSpec{spec(`id: 1 set {variable: "n" value {number: 1}}`), spec(`id: 2 promise {}`)}
		f.must(p.stream.Send(&pb.SessionRequest{Tasks: tasks, Turn: &pb.Turn{After: 1}, Leave: true}))
		p.wantSuccess(1)
		p.wantEnd(2, pb.Reason_REASON_OWNER_LEFT)
		f.must(p.finish())
		f.wantCounts("", 0, 0, 1)
	})
}

func TestAHalfClosedParticipantIsDoneWithItsLastTask(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper, p := f.join(lockstepWorld(0)), f.join(participant("a"))
		p.submit(spec(`id: 1 delay_frames: 3`))
		f.must(p.stream.CloseSend())
		stepper.mustStep(`until_done: "a"`)
		if frame := stepper.last.GetNow().GetFrame(); frame != 3 {
			f.Errorf("the step ended in frame %d, want 3", frame)
		}
		p.wantSuccess(1)
		f.must(p.finish())
	})
}

// A client reacts to a response at a time, so where one ends must not depend on what else reaches the world.
func TestTheEventsOfARoundComeInOneResponse(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		const frames = 50
		stepper, split := f.join(lockstepWorld(0)), 0
		f.bot("a", func(b *bot) {
			for range frames {
				b.await(`next_frame {}`)
				b.start(`id: 2 done {}`)
				b.await(`done {}`)
				if len(b.last.GetEvents()) != 2 {
					split++
				}
			}
		})
		for frame := range frames {
			f.bot(fmt.Sprint("leaver", frame), func(b *bot) {
				b.await(fmt.Sprint(`delay_frames: `, frame+1))
				time.Sleep(time.Millisecond) // Its leaving begins the round, and its session ends meanwhile.
			})
		}
		stepper.mustStep(`until_done: "a"`)
		if split != 0 {
			f.Errorf("the events of %d rounds in %d were split", split, frames)
		}
	})
}
