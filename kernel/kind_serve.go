package kernel

import (
	"container/list"
	"fmt"
	"unsafe"

	"github.com/frametide/frametide/kernel/internal/fair"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/roster"
)

// Serve delivers the calls of a method, each as an *IncomingCall, until it is cancelled. A newer Serve
// of the method takes the later calls, and leaves this one those that it has.
func Serve(method string) Task { return withText(kindServe, method, Value{}) }

func init() {
	kinds[kindServe] = behavior{
		name: "serve", holds: true, check: checkServe, begin: beginServe, waitingFor: describeServe,
		fire: fireServe, release: func(r running) { r.detail().serve.close() },
	}
}

const serveBytes = int(unsafe.Sizeof(serve{})) + 2*smallMapBytes

// serve is a running Serve.
type serve struct {
	owner   *Owner
	task    node.Handle
	id      uint64
	method  string
	listing *list.Element
	// calls has its unanswered calls, oldest first, and queue says which of them are delivered.
	calls roster.Roster[*call]
	queue fair.Queue[*call]
	// due says that the task is listed to be fired.
	due bool
}

func checkServe(c *checker, t spec) {
	c.subject(t.field(), "method", t.args.text)
	c.delivers(t, t.field())
	if c.owner.config.NotAdmin {
		c.refuse(ReasonDenied, t.field(), "only an admin may serve a method")
	}
}

func beginServe(r running, _ uint64, args *operands) {
	o, w := r.owner, r.world()
	s := &serve{owner: o, task: r.handle(), id: r.ID, method: args.text, queue: fair.New[*call](w.config.Limits.ServeCalls)}
	r.detail().serve = s
	r.keep(serveBytes)
	w.methods.add(s)
	o.calls.serves++
	if o.calls.delivered == nil {
		o.calls.delivered = map[uint64]*call{}
	}
	if o.cannotReply() {
		w.handoffs.add(s.task)
	}
}

func fireServe(r running) {
	if r.owner.cannotReply() {
		r.fail(ReasonUnavailable, "serve: nothing can reply, since its owner has stopped sending and has no other task")
		return
	}
	r.detail().serve.deliver()
}

// FinishSubmitting says that the owner will submit nothing more. Once it has no tasks but serves,
// nothing can reply, so they fail with ReasonUnavailable, and so do their calls.
func (o *Owner) FinishSubmitting() {
	if o.world.tape.Records() {
		defer o.record(callFinishSubmitting, 0).End()
	}
	o.world.phase.enter()
	defer o.world.phase.exit()
	o.calls.lastSubmitted = true
	o.endServesIfCannotReply()
	o.world.handoffs.runInOwnPass(o.world)
}

func (o *Owner) cannotReply() bool { return o.calls.lastSubmitted && o.usage.live == o.calls.serves }

func (o *Owner) endServesIfCannotReply() {
	if !o.cannotReply() || o.member.left {
		return
	}
	for _, h := range o.holders { // Those that still run are all serves.
		o.world.handoffs.add(h)
	}
}

func (s *serve) add(c *call) {
	c.serve, c.callee = s, s.owner.ID()
	s.calls.Add(c, &c.seat)
	s.queue.Add(&c.entry, c.caller.ID(), c)
	s.deliverSoon()
}

func (s *serve) remove(c *call) {
	s.calls.Remove(&c.seat)
	s.queue.Remove(&c.entry)
	delete(s.owner.calls.delivered, c.number)
	s.deliverSoon()
}

// cancel removes a call that has ended without an answer.
func (s *serve) cancel(c *call) {
	s.remove(c)
	if c.entry.Admitted() && !s.owner.member.left {
		s.send(IncomingCall{ID: s.id, Call: c.number, Cancelled: true})
	}
}

func (s *serve) deliverSoon() {
	if !s.due && s.queue.CanAdmit() {
		s.due = true
		s.owner.world.handoffs.add(s.task)
	}
}

func (s *serve) deliver() {
	o := s.owner
	o.work.charge(-1) // The callers have paid for this firing.
	for s.queue.CanAdmit() {
		if o.congested() {
			o.world.passes.Add(pass.Watches, s.task)
			return
		}
		c := s.queue.Admit()
		o.calls.delivered[c.number] = c
		o.calls.prepaid = min(o.calls.prepaid+1, maxPrepaidReplies)
		s.send(IncomingCall{ID: s.id, Call: c.number, Value: c.value, Sender: c.caller.sender()})
	}
	s.due = false
}

func (s *serve) send(incoming IncomingCall) {
	body := &s.owner.world.bodies.call
	*body = incoming
	s.owner.emit(body)
}

// close fails the calls of a serve that has ended.
func (s *serve) close() {
	s.owner.world.methods.remove(s)
	s.owner.calls.serves--
	if s.calls.Len() == 0 {
		return
	}
	stopped := answer{reason: ReasonUnavailable, message: "call: the serve of " + quote(s.method) + " ended before it replied"}
	for _, c := range s.calls.All() {
		if c.entry.Admitted() {
			delete(s.owner.calls.delivered, c.number)
		}
		c.settle(stopped)
	}
}

func describeServe(r running) string {
	s, w := r.detail().serve, r.world()
	text := "calls of " + quote(s.method)
	switch {
	case w.drivers.methods[s.method] != nil:
		text = "a cancel; a driver takes the " + text
	case w.methods.newest(s.method) != s:
		text = "a cancel; a newer serve takes the " + text
	}
	if s.calls.Len() > 0 {
		text += fmt.Sprint("; it has ", s.calls.Len(), " to answer")
	}
	return text
}
