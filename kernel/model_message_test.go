package kernel_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel"
)

var messageKinds = []string{"serve", "call", "call", "reply", "reply_error", "emit", "emit", "listen", "listen_once"}

// messageState is a modelTask's part in calls and signals.
type messageState struct {
	callNumber uint64
	server     *modelTask // of a call that has no answer yet
	delivered  bool
	parked     bool // a saved spawn's call waits for a serve
	answer     kernel.Completion
	unheard    []kernel.Signal
	// due says that a serve is among the handoffs, or that a watch has had a write.
	due bool
}

func (s *spec) message() kernel.Task {
	switch s.kind {
	case "serve":
		return kernel.Serve(s.text)
	case "call":
		return kernel.Call(s.text, s.value)
	case "reply":
		return kernel.Reply(s.n, s.value)
	case "reply_error":
		return kernel.ReplyError(s.n, s.text)
	case "emit":
		return kernel.Emit(s.text, s.value)
	case "listen":
		return kernel.Listen(s.text)
	default:
		return kernel.ListenOnce(s.text)
	}
}

func (d *dice) messageOperands(s *spec) {
	s.n, s.value, s.text = d.id(), pick(d, someValues...), pick(d, "a", "a", "a", "a/", "a/b")
	if d.oneIn(100) {
		s.text = ""
	}
	if s.kind == "serve" || s.kind == "listen" {
		s.id = d.id() + uint64(d.below(1000))
	}
}

func malformedMessage(s *spec, below bool) bool {
	if strings.HasPrefix(s.kind, "reply") {
		return s.n == 0
	}
	return s.text == "" || below && s.id == 0 && (s.kind == "serve" || s.kind == "listen")
}

// replyToSome answers a call that is waiting for it, which a random number seldom does.
func (p *pair) replyToSome(d *dice, calls []*modelTask) {
	call := pick(d, calls...)
	s := &spec{kind: pick(d, "reply", "reply", "reply_error"), n: call.callNumber, value: pick(d, someValues...), text: "no"}
	if d.oneIn(3) {
		s = &spec{kind: "sequence", tasks: []*spec{s, d.tree(1)}}
	}
	p.submit(p.owners[slices.IndexFunc(p.owners, func(o *pairOwner) bool { return o.model == call.server.owner })], s)
}

func (t *modelTask) awaitsReply() bool { return t.server != nil && t.delivered }

func (o *modelOwner) sender() kernel.Sender {
	return kernel.Sender{OwnerID: uint64(o.name), Admin: !o.denied}
}

// startMessage is rules 36, 37 and 40.
func (m *model) startMessage(t *modelTask) {
	switch t.kind {
	case "call":
		m.call(t)
	case "serve":
		for _, call := range m.callsWhere(func(c *modelTask) bool { return c.parked && c.text == t.text }) {
			m.answer(call, kernel.Completion{Outcome: kernel.Failed, Reason: kernel.ReasonUnavailable})
		}
	case "reply", "reply_error":
		m.reply(t)
	case "emit":
		m.publish(t.owner, t.spec)
		m.succeed(t, kernel.Value{})
	}
}

func (m *model) call(t *modelTask) {
	m.calls++
	t.callNumber, t.delivered = m.calls, false
	serves := m.find(func(s *modelTask) bool { return s.kind == "serve" && s.text == t.text })
	switch calls := m.callsWhere(func(c *modelTask) bool { return c.owner == t.owner }); {
	case len(calls) > m.config.Limits.OwnerCalls && t.owner != m.self:
		m.fail(t, kernel.ReasonLimit, "")
	case serves != nil:
		t.server = serves[len(serves)-1]
		m.deliverSoon(t.server)
	case t.root.spawnSaved:
		t.parked = true
	default:
		m.fail(t, kernel.ReasonUnavailable, "")
	}
}

// callsWhere lists running calls in the order in which they were last made.
func (m *model) callsWhere(match func(*modelTask) bool) []*modelTask {
	calls := m.find(func(c *modelTask) bool { return c.kind == "call" && match(c) })
	slices.SortFunc(calls, func(a, b *modelTask) int { return cmp.Compare(a.callNumber, b.callNumber) })
	return calls
}

func (m *model) publish(o *modelOwner, s *spec) {
	for _, l := range m.running {
		if strings.HasPrefix(l.kind, "listen") && (l.text == s.text || strings.HasSuffix(l.text, "/") && strings.HasPrefix(s.text, l.text)) {
			l.unheard = append(l.unheard, kernel.Signal{Topic: s.text, Value: s.value, Sender: o.sender()})
		}
	}
}

func (m *model) reply(t *modelTask) {
	found := m.find(func(c *modelTask) bool { return c.awaitsReply() && c.callNumber == t.n && c.server.owner == t.owner })
	if found == nil {
		m.fail(t, kernel.ReasonNotFound, "")
		return
	}
	answer := kernel.Completion{Outcome: kernel.Succeeded, Value: t.value}
	if t.kind == "reply_error" {
		answer = kernel.Completion{Outcome: kernel.Failed, Reason: kernel.ReasonRaised, Message: t.text}
	}
	server := found[0].server
	m.answer(found[0], answer)
	m.deliverSoon(server)
	m.succeed(t, kernel.Value{})
}

func (m *model) answer(call *modelTask, answer kernel.Completion) {
	call.server, call.answer, call.parked = nil, answer, false
	m.handoffs = append(m.handoffs, call)
}

// endMessage is what the end of a serve or of a call does to the other.
func (m *model) endMessage(t *modelTask) {
	for _, call := range m.callsWhere(func(c *modelTask) bool { return c.server == t }) {
		m.answer(call, kernel.Completion{Outcome: kernel.Failed, Reason: kernel.ReasonUnavailable})
	}
	if t.server == nil {
		return
	}
	m.deliverSoon(t.server)
	if t.delivered && !t.server.owner.left {
		m.emit(t.server.owner, &kernel.IncomingCall{ID: t.server.id, Call: t.callNumber, Cancelled: true})
	}
}

// nextCall is rule 39. It returns nil if no call may be delivered.
func (m *model) nextCall(server *modelTask) (next *modelTask) {
	calls := m.callsWhere(func(c *modelTask) bool { return c.server == server })
	free, slots := m.config.Limits.ServeCalls, map[*modelOwner]int{}
	for _, call := range calls {
		if call.delivered {
			free--
			slots[call.owner]++
		}
	}
	for _, call := range calls {
		if !call.delivered && slots[call.owner] < free && (next == nil || slots[call.owner] < slots[next.owner]) {
			next = call
		}
	}
	return next
}

func (m *model) deliverSoon(server *modelTask) {
	if !server.due && m.nextCall(server) != nil {
		server.due = true
		m.handoffs = append(m.handoffs, server)
	}
}

// handOff is rule 38. It follows each cascade.
func (m *model) handOff() {
	for len(m.handoffs) > 0 {
		t := m.handoffs[0]
		m.handoffs, t.due = m.handoffs[1:], false
		switch {
		case t.owner == m.self && m.startOrRemove(t):
		case t.kind == "call" && t.running && t.root.spawnSaved && t.answer.Reason == kernel.ReasonUnavailable:
			m.call(t)
		case t.kind == "call":
			m.end(t, t.answer)
		}
		for call := m.nextCall(t); call != nil; call = m.nextCall(t) {
			call.delivered = true
			m.emit(t.owner, &kernel.IncomingCall{ID: t.id, Call: call.callNumber, Value: call.value, Sender: call.owner.sender()})
		}
	}
}

// runWatches is rules 13 and 40.
func (m *model) runWatches() {
	m.passes++
	for _, t := range m.find(func(t *modelTask) bool { return t.kind == "watch" && t.due || t.unheard != nil }) {
		switch {
		case !t.running:
		case t.kind == "listen_once":
			m.succeed(t, t.unheard[0].Value)
			m.handOff()
		case t.kind == "listen":
			for signal := range slices.Chunk(t.unheard, 1) {
				m.emit(t.owner, &kernel.Signals{ID: t.id, Signals: signal})
			}
			t.unheard = nil
		default:
			t.due = false
			if changes := m.unsent(t); len(changes.Variables) > 0 {
				m.emit(t.owner, changes)
			}
		}
	}
}

// logLines has a line for each signal, since the rules do not say how signals are divided among events.
func logLines(owner int, e kernel.Event) (lines []string) {
	signals, ok := e.Body.(*kernel.Signals)
	if !ok {
		return []string{logLine(owner, e)}
	}
	for signal := range slices.Chunk(signals.Signals, 1) {
		e.Body = &kernel.Signals{ID: signals.ID, Signals: signal}
		lines = append(lines, logLine(owner, e))
	}
	return lines
}
