package kernel_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/frametide/frametide/kernel"
)

// spec is a task as the model reads it. A kernel.Task is opaque, so random
// programs are made of specs, and each is built into a Task for the kernel.
type spec struct {
	kind                string
	id                  uint64
	timing              kernel.Timing
	clock, timeoutClock kernel.Clock
	timeout             *time.Duration
	scope, key          string
	replace, forget     bool

	n      uint64        // frames, a count or an id
	d      time.Duration // a delay or a period
	text   string        // a variable, prefix, message, scope or key
	value  kernel.Value
	number float64 // an amount, a bound or a scale
	missed kernel.Missed
	test   string // of a condition
	negate bool
	// A spawn has its key in text, and replaces if negate.
	saved  bool
	source []byte
	disk   *disk // of a job
	delta  *time.Duration
	max    uint64
	tasks  []*spec
}

func (s *spec) isStep() bool { return strings.HasPrefix(s.kind, "step") }

// build makes the kernel's form of s.
func (s *spec) build() kernel.Task {
	t := s.bare().WithID(s.id).At(s.timing).On(s.clock).InScope(s.scope).WithKey(s.key)
	if s.timeout != nil {
		t = t.WithTimeout(*s.timeout).WithTimeoutClock(s.timeoutClock)
	}
	if s.replace {
		t = t.Replacing()
	}
	if s.forget {
		t = t.Forget()
	}
	return t
}

func (s *spec) bare() kernel.Task {
	var tasks []kernel.Task
	for _, child := range s.tasks {
		tasks = append(tasks, child.build())
	}
	var options []kernel.StepOption
	if s.delta != nil {
		options = append(options, kernel.Delta(*s.delta))
	}
	switch s.kind {
	case "delay":
		return kernel.Delay(s.d)
	case "delay_frames":
		return kernel.DelayFrames(s.n)
	case "next_turn":
		return kernel.NextTurn()
	case "next_frame":
		return kernel.NextFrame()
	case "at_frame":
		return kernel.AtFrame(s.n)
	case "at_time":
		return kernel.AtTime(s.d)
	case "wait_until":
		return kernel.WaitUntil(s.condition())
	case "wait_changed":
		return kernel.WaitChanged(s.text)
	case "promise":
		return kernel.Promise()
	case "ref":
		return kernel.Ref(s.n)
	case "when_all":
		return kernel.WhenAll(tasks...)
	case "settle":
		return kernel.WhenAllSettled(tasks...)
	case "when_any":
		return kernel.WhenAny(tasks...)
	case "sequence":
		return kernel.Sequence(tasks...)
	case "fallback":
		return kernel.Fallback(tasks...)
	case "repeat":
		return kernel.Repeat(s.n, tasks[0])
	case "every":
		return kernel.RepeatEvery(s.d, s.n, tasks[0]).WithMissed(s.missed)
	case "ticker":
		return kernel.Ticker(s.d, s.n).WithMissed(s.missed)
	case "if_else":
		return kernel.IfElse(s.condition(), tasks[0], tasks[1])
	case "transaction":
		return kernel.Transaction(tasks...)
	case "spawn":
		return kernel.Spawn(tasks[0], kernel.SpawnOptions{Key: s.text, Replace: s.negate, Saved: s.saved, Source: s.source})
	case "cancel_spawned":
		return kernel.CancelSpawned(s.text)
	case "job":
		return kernel.Drive(s.disk, diskEdit{name: s.text})
	case "done":
		return kernel.Done(s.value)
	case "fail":
		return kernel.Fail(s.text)
	case "cancel":
		return kernel.Cancel(s.n)
	case "cancel_scope":
		return kernel.CancelScope(s.text)
	case "cancel_key":
		return kernel.CancelKey(s.text)
	case "cancel_all":
		return kernel.CancelAll()
	case "resolve":
		return kernel.Resolve(s.n, s.value)
	case "reject":
		return kernel.Reject(s.n, s.text)
	case "get":
		return kernel.Get(s.text)
	case "set":
		return kernel.Set(s.text, s.value)
	case "add":
		return kernel.Add(s.text, s.number)
	case "check":
		return kernel.Check(s.condition())
	case "hold":
		return kernel.Hold(s.text, s.value)
	case "watch":
		return kernel.Watch(s.text)
	case "serve", "call", "reply", "reply_error", "emit", "listen", "listen_once":
		return s.message()
	case "inspect":
		return kernel.InspectVariables(s.text)
	case "set_scale":
		return kernel.SetTimeScale(s.number)
	case "hold_scale":
		return kernel.HoldTimeScale(s.number)
	case "set_scope_scale":
		return kernel.SetScopeScale(s.text, s.number)
	case "hold_scope_scale":
		return kernel.HoldScopeScale(s.text, s.number)
	case "step":
		return kernel.Step(s.n, options...)
	case "step_for":
		return kernel.StepFor(s.d, options...)
	case "step_until":
		return kernel.StepUntil(s.n, append(options, kernel.MaxFrames(s.max))...)
	}
	panic("unknown kind " + s.kind)
}

func (s *spec) condition() kernel.Condition {
	c := kernel.Truthy(s.text)
	switch s.test {
	case "==":
		c = kernel.Equals(s.text, s.value)
	case ">=":
		c = kernel.AtLeast(s.text, s.number)
	case "<=":
		c = kernel.AtMost(s.text, s.number)
	}
	if s.negate {
		c = kernel.Not(c)
	}
	return c
}

// String lists the fields that are set, for the log of a program that fails.
func (s *spec) String() string {
	var b strings.Builder
	b.WriteString(s.kind)
	field := func(name string, value any, set bool) {
		if set {
			fmt.Fprintf(&b, " %s=%v", name, value)
		}
	}
	field("id", s.id, s.id != 0)
	field("n", s.n, s.n != 0)
	field("d", s.d, s.d != 0)
	field("text", s.text, s.text != "")
	field("value", s.value, s.value != kernel.Value{})
	field("number", s.number, s.number != 0)
	field("missed", s.missed, s.missed != 0)
	field("test", s.test, s.test != "")
	field("negate", true, s.negate)
	field("saved", true, s.saved)
	field("delta", s.delta, s.delta != nil)
	field("max", s.max, s.max != 0)
	field("timing", s.timing, s.timing != 0)
	field("clock", s.clock, s.clock != 0)
	field("timeout", s.timeout, s.timeout != nil)
	field("timeoutClock", s.timeoutClock, s.timeoutClock != 0)
	field("scope", s.scope, s.scope != "")
	field("key", s.key, s.key != "")
	field("replace", true, s.replace)
	field("forget", true, s.forget)
	field("tasks", s.tasks, s.tasks != nil)
	return "{" + b.String() + "}"
}

// describe renders all of an event that the rules fix. Messages are for people,
// so only those that a task supplies count.
func describe(e kernel.Event) string {
	stamp := fmt.Sprintf("%d %v ", e.Frame, e.Timing)
	switch body := e.Body.(type) {
	case *kernel.Completion:
		return stamp + describeCompletion(body)
	case *kernel.Progress:
		return stamp + fmt.Sprintf("progress %+v", *body)
	case *kernel.Changes:
		return stamp + fmt.Sprintf("changes #%d %v %t", body.ID, body.Variables, body.More)
	}
	return stamp + fmt.Sprint(e.Body)
}

func describeCompletion(c *kernel.Completion) string {
	s := fmt.Sprintf("#%d %v", c.ID, c.Outcome)
	if c.Reason != 0 {
		s += " " + c.Reason.String()
	}
	if c.Reason == kernel.ReasonRaised {
		s += " " + c.Message
	}
	if c.HasIndex {
		s += fmt.Sprint(" index=", c.Index)
	}
	if c.Value.Kind() != kernel.NoValue {
		s += fmt.Sprintf(" value=%d:%v", c.Value.Kind(), c.Value)
	}
	if len(c.Results) > 0 {
		results := make([]string, len(c.Results))
		for i := range c.Results {
			results[i] = describeCompletion(&c.Results[i])
		}
		s += " [" + strings.Join(results, ", ") + "]"
	}
	if r, ok := c.Detail.(*kernel.Report); ok {
		s += fmt.Sprintf(" frame=%d owners=%d live=%d %v", r.Now.Frame, r.OwnerCount, r.LiveTasks, r.Variables)
	}
	return s
}
