package kernel

import (
	"fmt"
	"unsafe"

	"github.com/frametide/frametide/kernel/internal/fair"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/roster"
)

// Call asks whoever serves a method, and ends with the reply. It goes to a [MethodDriver] that has the
// method, or else to the newest running Serve.
func Call(method string, value Value) Task { return withText(kindCall, method, value) }

// Reply makes a call succeed that one of the owner's serves has delivered.
func Reply(call uint64, value Value) Task {
	return Task{kind: kindReply, number: call, operands: &operands{value: value}}
}

// ReplyError makes such a call fail with ReasonRaised.
func ReplyError(call uint64, message string) Task {
	return Task{kind: kindReply, number: call, operands: &operands{text: message, present: true}}
}

func init() {
	// A call has no waitingFor, since what it may say depends on who asks: see describeCall.
	kinds[kindCall] = behavior{name: "call", holds: true, check: checkCall, begin: beginCall, fire: endCall, release: releaseCall}
	kinds[kindReply] = behavior{name: "reply", frees: true, check: checkReply, begin: reply}
}

const (
	// replyWork covers a reply, even a late one. The caller pays it in advance, as part of callWork, so
	// that answering a flood does not pause the owner that serves it.
	replyWork = 8
	callWork  = replyWork + 8
	// maxPrepaidReplies keeps an owner from saving up the replies that it never made.
	maxPrepaidReplies = 1 << 16

	callBytes = int(unsafe.Sizeof(call{})) + 3*mapEntryBytes
)

// call is a running Call that has gone to a serve.
type call struct {
	number uint64
	caller *Owner
	task   node.Handle
	value  Value
	// callee is the id of the serve's owner.
	callee uint64
	// patient says that the call waits for a serve, and for the next if that one ends, instead of failing.
	patient bool
	// serve is nil while the call waits for one, and once it has its answer and waits for its owner to end it.
	serve *serve
	entry fair.Entry[*call]
	seat  roster.Seat
	// parked is taken while the call waits for a serve.
	parked roster.Seat
	answer answer
}

// answer is how a call is to end. It has no reason if the call succeeds.
type answer struct {
	value   Value
	reason  Reason
	message string
}

// callLedger is one owner's part in calls.
type callLedger struct {
	// unfinished counts the owner's running calls.
	unfinished int
	// delivered has the calls that the owner's serves have delivered, and that it may still answer.
	delivered map[uint64]*call
	// prepaid counts the replies that callers have paid for.
	prepaid int
	// serves counts the owner's running serves.
	serves int
	// lastSubmitted says that only a task that is running already can reply.
	lastSubmitted bool
}

func checkCall(c *checker, t spec) {
	c.subject(t.field(), "method", t.args.text)
	c.value(t.field(), "value", t.args.value)
	if driver := c.owner.world.drivers.methods[t.args.text]; driver != nil && !c.refused() {
		checkDriven(c, driver, callRequest(c.actor(), t.args))
	}
}

// subject checks a method or a topic.
func (c *checker) subject(parent, field, name string) {
	if name == "" {
		c.refuse(ReasonInvalid, join(parent, field), "is empty; give the name of a "+field)
	}
	c.name(parent, field, name)
}

func beginCall(r running, _ uint64, args *operands) {
	o, w := r.owner, r.world()
	o.calls.unfinished++
	number := w.methods.nextCall()
	if limit := w.config.Limits.OwnerCalls; o.calls.unfinished > limit && !o.isWorld {
		r.refuse(&Problem{ReasonLimit, "call", overLimit("the owner has too many calls waiting", limit, "max-owner-calls")})
		return
	}
	if driver := w.drivers.methods[args.text]; driver != nil {
		beginJob(r, 0, becomeJob(r, driver, args))
		return
	}
	// No client is there to call again for a spawn that outlives a restart, when nobody serves yet.
	patient := o.isWorld && (spawnOf(r).saved || spawnOf(r).restored)
	s := w.methods.newest(args.text)
	if s == nil && !patient {
		r.refuse(&Problem{ReasonUnavailable, "call.method", "nobody serves " + quote(args.text)})
		return
	}
	r.keep(callBytes)
	sendCall(r, s, &call{number: number, patient: patient})
}

// sendCall gives a call to a serve, or has it wait for one if that is nil.
func sendCall(r running, s *serve, c *call) {
	d := r.detail()
	c.caller, c.task, c.value, d.call = r.owner, r.handle(), d.operands.value, c
	r.owner.work.charge(callWork + len(c.value.text)/bytesPerWork)
	if s != nil {
		s.add(c)
	} else {
		r.world().methods.park(d.operands.text, c)
	}
}

// settle gives a call its answer, and hands it to its owner to end.
func (c *call) settle(a answer) {
	c.serve, c.answer = nil, a
	c.caller.world.handoffs.add(c.task)
}

func endCall(r running) {
	switch c := r.detail().call; {
	case c == nil:
		endJob(r)
	case c.patient && c.answer.reason == ReasonUnavailable:
		methods := &r.world().methods
		sendCall(r, methods.newest(r.detail().operands.text), &call{number: methods.nextCall(), patient: true})
	case c.answer.reason != 0:
		r.fail(c.answer.reason, c.answer.message)
	default:
		r.succeed(c.answer.value)
	}
}

func releaseCall(r running) {
	switch c := r.detail().call; {
	case c == nil:
		cancelJob(r)
	case c.serve != nil:
		c.serve.cancel(c)
	case c.parked.Taken():
		r.world().methods.unpark(r.detail().operands.text, c)
	}
}

// describeCall says what a call waits for, and names the owner that has it if namesOthers.
func describeCall(r running, namesOthers bool) string {
	c := r.detail().call
	if c == nil {
		return describeJob(r)
	}
	method := quote(r.detail().operands.text)
	text, link := "a reply to "+method, " from"
	switch {
	case c.parked.Taken():
		return "somebody to serve " + method
	case c.serve == nil:
		return "its owner to take the answer to " + method
	case !c.entry.Admitted():
		text, link = "room to deliver "+method, " to"
	}
	if namesOthers {
		text += fmt.Sprint(link, " owner ", c.callee)
	}
	return text
}

func checkReply(c *checker, t spec) {
	if t.number == 0 {
		c.refuse(ReasonInvalid, "reply.call", "is 0, which is no call; give the number that the serve delivered")
	}
	c.value(t.field(), "value", t.args.value)
	c.value(t.field(), "error", Text(t.args.text))
}

func reply(r running, number uint64, args *operands) {
	o := r.owner
	if o.calls.prepaid > 0 {
		o.calls.prepaid--
		o.work.charge(-replyWork)
	}
	c := o.calls.delivered[number]
	if c == nil {
		r.fail(ReasonNotFound, fmt.Sprint("reply.call: this owner has no unanswered call ", number))
		return
	}
	a := answer{value: args.value}
	if args.present {
		a = answer{reason: ReasonRaised, message: args.text}
	}
	c.caller.task(c.task.Index()).keep(len(a.value.text) + len(a.message))
	s := c.serve
	c.settle(a)
	s.remove(c)
	r.succeed(Value{})
}
