//go:build !race

package costs_test

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A scenario is the kind of world that a task runs in, and how its owner gives up.
type scenario struct {
	manual, disconnects bool
	// shape is an index of shapes.
	shape int
}

func (s scenario) String() string {
	if s.disconnects {
		return pacing(s.manual) + ",disconnect"
	}
	return pacing(s.manual) + ",cancel"
}

// steps reports whether the owner steps. One that is to cancel does not: its cancel would wait for
// the step, and the cancel has to work without a frame.
func (s scenario) steps() bool { return s.manual && s.disconnects }

func (c taskCase) isStep() bool { return strings.HasPrefix(c.task, "step ") }

func (c taskCase) scenarios(random *rand.Rand) []scenario {
	order := random.Perm(len(shapes))
	switch {
	case c.isStep():
		return []scenario{{manual: true, disconnects: true}}
	case c.usesDriver:
		return []scenario{{false, false, order[0]}, {false, true, order[1]}, {true, false, order[2]}, {true, true, order[3]}}
	}
	heads := random.IntN(2) == 0
	return []scenario{{false, heads, order[0]}, {true, !heads, order[1]}}
}

// shapes turn a list of tasks into the roots of a request.
var shapes = []struct {
	name string
	wrap func(tasks string) string
}{
	{"roots", func(tasks string) string { return tasks }},
	{"a group", group},
	{"a sequence", func(tasks string) string { return `tasks {sequence {` + tasks + `}}` }},
	{"nested repeats", func(tasks string) string {
		return `tasks {` + strings.Repeat(`repeat {count: 4000000000 task {`, 3) + `when_all {settle: true ` + tasks + `}` + strings.Repeat(`}}`, 3) + `}`
	}},
}

func group(tasks string) string { return `tasks {when_all {settle: true ` + tasks + `}}` }

func (c taskCase) try(t *testing.T, s scenario) {
	random := choices(t)
	shape, overWebSocket, persistent := shapes[s.shape], random.IntN(4) == 0, random.IntN(2) == 0
	// A manual world waits for an owner that does not read, and so would the measuring.
	reads := s.manual || random.IntN(2) == 0
	t.Logf("as %s; over WebSocket: %t; persistent: %t; the owner reads: %t", shape.name, overWebSocket, persistent, reads)

	trial := startTrial(t, &pb.WorldConfig{Manual: s.manual, Persistent: persistent})
	owner := trial.join(attackedWorld, overWebSocket)
	owner.startAll(c.setUp)
	tasks := strings.Repeat(`tasks {`+c.task+`}`, cmp.Or(c.copies, 600))
	if !c.isStep() {
		trial.checkAcceptance(owner, tasks)
	}

	text := shape.wrap(tasks)
	if s.steps() {
		text += `tasks {step {frames: ${max-step-frames}}}`
	}
	request := owner.encode(text)
	l := load{sizeBytes: len(request), holdsLoop: s.steps(), stop: owner.disconnect}
	if !s.manual || s.steps() {
		l.changesChunks = c.changesChunks
	}
	l.start = func() {
		if !reads {
			owner.pauseReading()
		}
		owner.send(request)
	}
	if !s.disconnects {
		l.stop = func() {
			owner.resumeReading()
			owner.startAll(`tasks {cancel {all {}}}`)
		}
	}
	trial.check(l)
	for _, c := range owner.failures() {
		if c.GetReason() == pb.Reason_REASON_INVALID {
			t.Fatalf("the case is malformed, so it shows nothing: %s", c.GetMessage())
		}
	}
}
