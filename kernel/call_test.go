package kernel_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

var (
	none    k.Value
	callOfM = k.Call("m", none)
)

// referee serves "m", and keeps the calls that it is given.
type referee struct {
	*client
	calls []k.IncomingCall
}

func newReferee(t *testing.T, w *k.World, config k.OwnerConfig) *referee {
	r := &referee{client: join(t, w, config)}
	r.then = func(e k.Event) {
		if call, ok := e.Body.(*k.IncomingCall); ok && !call.Cancelled {
			r.calls = append(r.calls, *call)
		}
	}
	r.Submit(k.Serve("m").WithID(1))
	return r
}

func TestOnlyAdminsServe(t *testing.T) {
	w := newWorld(t, k.Config{})
	r, player := newReferee(t, w, k.OwnerConfig{}), join(t, w, k.OwnerConfig{NotAdmin: true})
	player.submit(k.Serve("m").WithID(1), callOfM)
	player.want("0 - #1 failed DENIED")
	r.want("0 - #1 call 1 from 2")
}

func TestAnEmptyMethodOrTopicFailsWithItsPath(t *testing.T) {
	_, c := alone(t, k.Config{})
	for want, task := range map[string]k.Task{
		"call.method": k.Call("", none), "serve.method": k.Serve("").WithID(1), "emit.topic": k.Emit("", none),
		"listen.topic": k.ListenOnce(""), "reply.call": k.Reply(0, none),
	} {
		if got := c.run(k.WhenAll(task)); got.Reason != k.ReasonInvalid || !strings.HasPrefix(got.Message, "when_all.tasks[0]."+want+": is ") {
			t.Errorf("got %v %q, want a problem with %s", got.Reason, got.Message, want)
		}
	}
}

func TestCallersShareAServesSlots(t *testing.T) {
	w := newWorld(t, k.Config{Limits: k.Limits{ServeCalls: 12}})
	r := newReferee(t, w, k.OwnerConfig{})
	for range 2 {
		join(t, w, k.OwnerConfig{}).submit(copies(100, callOfM)...)
	}
	wantShares := func(want string) {
		t.Helper()
		shares := map[uint64]int{}
		for _, call := range r.calls {
			shares[call.Sender.OwnerID]++
		}
		wantLines(t, []string{fmt.Sprint(shares)}, []string{want})
	}
	wantShares("map[2:6 3:3]")
	for range 20 {
		oldest := r.calls[0]
		r.calls = r.calls[1:]
		r.Submit(k.Reply(oldest.Call, none))
	}
	wantShares("map[2:4 3:4]")
	join(t, w, k.OwnerConfig{}).submit(callOfM)
	wantShares("map[2:4 3:4 4:1]")
}

func TestCallsWaitForARefereeThatIsPausedOrCongested(t *testing.T) {
	w, congested := newWorld(t, k.Config{}), false
	r, caller := newReferee(t, w, k.OwnerConfig{Congested: func() bool { return congested }}), join(t, w, k.OwnerConfig{})
	r.Pause()
	caller.submit(callOfM.WithID(1), callOfM.WithID(2), k.Cancel(1))
	w.RunFrame(1)
	r.want()
	r.Resume()
	w.RunFrame(1)
	r.want("2 TIME_UPDATE #1 call 2 from 2 admin")

	congested = true
	caller.submit(callOfM)
	w.RunFrame(1)
	r.want()
	congested = false
	if idle := w.IdleFrames(10); idle != 0 {
		t.Errorf("%d frames are idle while a call waits", idle)
	}
	w.RunFrame(1)
	r.want("4 LAST_POST_LATE_UPDATE #1 call 3 from 2 admin")
}

func TestAPausedCallerKeepsItsAnswerPastItsTimeout(t *testing.T) {
	w := newWorld(t, k.Config{})
	r, caller := newReferee(t, w, k.OwnerConfig{}), join(t, w, k.OwnerConfig{})
	caller.submit(callOfM.WithID(1).WithTimeout(time.Millisecond), callOfM.WithID(2))
	caller.Pause()
	before, answer := caller.HeldBytes(), k.Text(strings.Repeat("x", 10_000))
	r.submit(k.Reply(1, answer))
	r.Leave()
	w.RunFrame(1)
	caller.want()
	if grown := caller.HeldBytes() - before; grown < 10_000 {
		t.Errorf("the caller holds %d bytes more", grown)
	}
	caller.Resume()
	w.RunFrame(1)
	caller.want("2 TIME_UPDATE #1 succeeded value="+answer.String(), "2 TIME_UPDATE #2 failed UNAVAILABLE")
}

func TestOthersSeeALargeOwnerDropAtOnce(t *testing.T) {
	w := newWorld(t, k.Config{})
	staying, going := join(t, w, k.OwnerConfig{}), newReferee(t, w, k.OwnerConfig{})
	going.submit(copies(3*k.FreedPerFrame, k.Delay(time.Hour))...)
	staying.submit(k.Serve("n").WithID(1), callOfM.WithID(2))
	going.submit(k.Call("n", none), callOfM, k.Listen("t"))
	staying.submit(k.Emit("t", none).Forget())
	going.Drop()
	staying.submit(callOfM.WithID(3))
	staying.want("0 - #1 call 2 from 2 admin", "0 - #1 call 2 cancelled", "0 - #2 failed UNAVAILABLE", "0 - #3 failed UNAVAILABLE")
	runFrames(w, 5)
	staying.want()
}

func TestAClosingWorldCancelsCalls(t *testing.T) {
	w := newWorld(t, k.Config{})
	newReferee(t, w, k.OwnerConfig{})
	caller := join(t, w, k.OwnerConfig{})
	caller.submit(k.Fallback(callOfM, k.Set("v", k.Flag(true))).WithID(1))
	w.Close()
	caller.want("0 - #1 cancelled WORLD_CLOSED")
}

// Each owner serves one method and calls the previous owner's, and stops serving when that call fails.
func TestALongChainOfOwnersDoesNotRecurse(t *testing.T) {
	const owners = 5000
	w, deepest := newWorld(t, k.Config{}), 0
	first := w.Join(k.OwnerConfig{})
	first.Submit(k.Serve("0"))
	for i := range owners {
		o := w.Join(k.OwnerConfig{OnEvent: func(k.Event) { deepest = max(deepest, runtime.Callers(0, make([]uintptr, 100))) }})
		o.Submit(k.WhenAny(k.Call(fmt.Sprint(i), none), k.Serve(fmt.Sprint(i+1)).WithID(1)))
	}
	first.Leave()
	if live := w.Summary().LiveTasks; live != 0 || deepest >= 100 {
		t.Errorf("%d tasks are left, and the stack reached %d frames", live, deepest)
	}
}

func TestAnsweringAFloodDoesNotPauseTheReferee(t *testing.T) {
	w := newWorld(t, k.Config{})
	w.SetFrameBudget(2000)
	r := newReferee(t, w, k.OwnerConfig{})
	var callers []*client
	for range 30 {
		c := join(t, w, k.OwnerConfig{})
		c.submit(copies(10, k.Repeat(0, k.WhenAny(callOfM, k.DelayFrames(1))))...)
		callers = append(callers, c)
	}
	replies, paused := 0, false
	for frame := range 40 {
		w.RunFrame(1)
		given := r.calls
		r.calls = nil
		for _, call := range given {
			if !r.TrySubmit(k.Reply(call.Call, none).Forget(), r.Ticket()) {
				t.Fatalf("in frame %d the referee is %s", frame, r.WaitingFor())
			}
			replies++
		}
		paused = paused || slices.ContainsFunc(callers, func(c *client) bool { return !c.Ready() })
	}
	if replies < 1000 || !paused {
		t.Errorf("there were %d replies, and whether a caller was paused is %t", replies, paused)
	}
}

func TestReportsSayWhoHasACall(t *testing.T) {
	w := newWorld(t, k.Config{Manual: true, Limits: k.Limits{ServeCalls: 1}})
	r, player := newReferee(t, w, k.OwnerConfig{}), join(t, w, k.OwnerConfig{NotAdmin: true, InspectOwnOnly: true})
	player.submit(callOfM.WithID(1), callOfM, k.Listen("t/"), k.ListenOnce("t"))
	r.submit(k.Serve("m"))
	seenBy := func(c *client) (lines []string) {
		for _, o := range c.run(k.Inspect()).Detail.(*k.Report).Owners {
			for _, task := range o.Tasks {
				lines = append(lines, task.Kind+": "+task.WaitingFor)
			}
		}
		return lines
	}
	listens := []string{`listen: a cancel; it listens to "t/"`, `listen: a signal of "t"`}
	wantLines(t, seenBy(r.client), append([]string{
		`serve: a cancel; a newer serve takes the calls of "m"; it has 2 to answer`, `serve: calls of "m"`,
		`call: a reply to "m" from owner 1`, `call: room to deliver "m" to owner 1`,
	}, listens...))
	wantLines(t, seenBy(player), append([]string{`call: a reply to "m"`, `call: room to deliver "m"`}, listens...))
	if message := player.run(k.StepUntil(1, k.MaxFrames(1))).Message; !strings.HasSuffix(message, `a reply to "m"`) {
		t.Errorf("the player's step failed with %q", message)
	}
	for task := range player.Running(k.Sample{}) {
		if task.Kind == "call" && (task.Subject != "m" || task.Callee != r.ID()) {
			t.Errorf("the call is %+v", task)
		}
	}
}

func TestACallAllocatesOnlyItsRecords(t *testing.T) {
	w := newWorld(t, k.Config{})
	server, caller := w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{})
	server.Submit(k.Serve("m"))
	replies := make([]k.Task, 102)
	for i := range replies {
		replies[i] = k.Reply(uint64(i+1), none)
	}
	allocations := testing.AllocsPerRun(100, func() {
		caller.Submit(callOfM)
		server.Submit(replies[0])
		replies = replies[1:]
	})
	if allocations > 2 || caller.LiveTasks() != 0 {
		t.Errorf("a call took %v allocations, and %d are left", allocations, caller.LiveTasks())
	}
}

func TestServesEndOnceTheirOwnerCannotReply(t *testing.T) {
	w := newWorld(t, k.Config{})
	r, caller := newReferee(t, w, k.OwnerConfig{}), join(t, w, k.OwnerConfig{})
	caller.submit(callOfM.WithID(1), callOfM.WithID(2))
	r.submit(k.Serve("n").WithID(2), k.Sequence(k.NextFrame(), k.Reply(1, none)))
	r.Pause()
	r.FinishSubmitting()
	w.RunFrame(1)
	caller.want()
	r.Resume()
	w.RunFrame(1)
	caller.want("2 TIME_UPDATE #1 succeeded", "2 TIME_UPDATE #2 failed UNAVAILABLE")
	if live := r.LiveTasks(); live != 0 {
		t.Errorf("the referee still has %d tasks", live)
	}
}
