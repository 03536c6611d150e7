package kernel

import (
	"github.com/frametide/frametide/kernel/internal/pass"
)

// Emit sends a signal to every running Listen of its topic, and succeeds at once.
func Emit(topic string, value Value) Task { return withText(kindEmit, topic, value) }

// Listen delivers the signals of a topic as *Signals, at the end of each frame, until it is cancelled.
// A topic that ends in a slash stands for all that begin with it.
func Listen(topic string) Task { return withText(kindListen, topic, Value{}) }

// ListenOnce delivers nothing, and succeeds with the value of the first signal that Listen would have.
func ListenOnce(topic string) Task {
	return Task{kind: kindListen, operands: &operands{text: topic, present: true}}
}

func init() {
	kinds[kindEmit] = behavior{
		name: "emit",
		check: func(c *checker, t spec) {
			c.subject(t.field(), "topic", t.args.text)
			c.value(t.field(), "value", t.args.value)
		},
		begin: func(r running, _ uint64, args *operands) {
			publishSignal(r.owner, args.text, args.value)
			r.succeed(Value{})
		},
		stage:  func(*Owner, *operands) (Value, *Problem) { return Value{}, nil },
		commit: func(o *Owner, args *operands) { publishSignal(o, args.text, args.value) },
	}
	kinds[kindListen] = behavior{
		name: "listen", holds: true, check: checkListen, begin: beginListen, fire: hear, waitingFor: describeListen,
		release: func(r running) { r.world().signals.Stop(r.detail().listener) },
	}
}

const (
	// signalBytes is more than a signal takes in a message, too, beyond its topic, its text and its player.
	// It is near the size of a Signal, and fixed because the documented limit on unheard bytes counts with it.
	signalBytes = 64
	// listenBytes includes a topic's own records, which the listen may be alone in using.
	listenBytes = 800
	// emittedBytesPerWork is dear, so that a frame's budget buys fewer signals than a listener that
	// keeps reading can take. Otherwise one owner's flood would fail everybody's listens.
	emittedBytesPerWork = 8
	// copiedBytesPerWork is for the copies of a signal, which is encoded only once.
	copiedBytesPerWork = 64
)

// publishSignal sends a signal, and charges its owner for a copy to each owner that listens.
func publishSignal(o *Owner, topic string, value Value) {
	size := signalBytes + len(topic) + len(value.text) + len(o.config.Player)
	lookups, copies := o.world.signals.Publish(topic, Signal{topic, value, o.sender()}, size)
	o.work.charge(lookups + size/emittedBytesPerWork + copies*size/copiedBytesPerWork)
}

func checkListen(c *checker, t spec) {
	c.subject(t.field(), "topic", t.args.text)
	if once := t.args.present; !once {
		c.delivers(t, t.field())
	}
}

func beginListen(r running, _ uint64, args *operands) {
	o, w := r.owner, r.world()
	if limit := w.config.Limits.OwnerListens; o.listens.Listeners() >= limit {
		r.refuse(&Problem{ReasonLimit, "listen", overLimit("the owner has too many listens", limit, "max-owner-listens")})
		return
	}
	listen(r, args)
}

func listen(r running, args *operands) {
	o, w := r.owner, r.world()
	r.detail().listener = w.signals.Listen(args.text, args.present, r.handle(), &o.listens)
	r.keep(listenBytes)
	o.work.charge(listenBytes / bytesPerWork)
}

// hear acts on the signals that have made a listen due.
func hear(r running) {
	switch d := r.detail(); {
	case d.operands.present:
		r.succeed(d.listener.First().Value)
	case d.listener.Overrun():
		r.fail(ReasonLimit, overLimit("listen: its owner fell too far behind the signals", r.world().config.Limits.UnheardBytes, "max-unheard-bytes"))
	default:
		sendSignals(r)
	}
}

func sendSignals(r running) {
	o, w, listener := r.owner, r.world(), r.detail().listener
	for listener.Behind() {
		if o.congested() {
			w.passes.Add(pass.Watches, r.handle())
			return
		}
		signals, sizeBytes := listener.Take()
		if listener.Duplicate() {
			o.work.charge(sizeBytes / copiedBytesPerWork) // The emitters paid for one copy.
		}
		w.bodies.signals = Signals{ID: r.ID, Signals: signals}
		o.emit(&w.bodies.signals)
		w.bodies.signals = Signals{}
	}
}

func describeListen(r running) string {
	args := r.detail().operands
	if args.present {
		return "a signal of " + quote(args.text)
	}
	return "a cancel; it listens to " + quote(args.text)
}
