package kernel

import "fmt"

// Promise waits until Resolve or Reject ends it. It needs an id.
func Promise() Task { return Task{kind: kindPromise} }

// Resolve makes the promise with this id succeed.
func Resolve(id uint64, value Value) Task {
	return Task{kind: kindResolve, number: id, operands: &operands{value: value}}
}

// Reject makes the promise with this id fail with ReasonRaised.
func Reject(id uint64, message string) Task {
	return Task{kind: kindReject, number: id, operands: &operands{text: message}}
}

// Done succeeds at once with a value.
func Done(value Value) Task { return withText(kindDone, "", value) }

// Fail fails at once with ReasonRaised and a message.
func Fail(message string) Task { return withText(kindFail, message, Value{}) }

func init() {
	kinds[kindPromise] = behavior{
		name:       "promise",
		check:      checkPromise,
		begin:      func(running, uint64, *operands) {},
		waitingFor: func(running) string { return "a resolve" },
	}
	kinds[kindResolve] = behavior{name: "resolve", check: checkResolve, begin: resolve, frees: true}
	kinds[kindReject] = kinds[kindResolve]
	kinds[kindDone] = behavior{
		name:  "done",
		check: func(c *checker, t spec) { c.value("", "done", t.args.value) },
		begin: func(r running, _ uint64, args *operands) { r.succeed(args.value) },
	}
	kinds[kindFail] = behavior{
		name:  "fail",
		check: func(c *checker, t spec) { c.value("", "fail", Text(t.args.text)) },
		begin: func(r running, _ uint64, args *operands) { r.fail(ReasonRaised, args.text) },
	}
}

func checkPromise(c *checker, t spec) {
	if t.id == 0 {
		c.refuse(ReasonInvalid, t.field(), "needs an id, by which it is resolved")
	}
}

func checkResolve(c *checker, t spec) {
	c.someID("resolve.id", t.number)
	c.value(t.field(), "value", t.args.value)
	c.value(t.field(), "error", Text(t.args.text))
}

func resolve(r running, id uint64, args *operands) {
	o := r.owner
	promise := o.roots.anyWithID(id)
	if promise == 0 || o.task(promise).kind() != kindPromise {
		r.fail(ReasonNotFound, fmt.Sprint("resolve.id: this owner has no running promise ", id))
		return
	}
	r.thenSucceed(Value{})
	if r.kind() == kindReject {
		o.task(promise).fail(ReasonRaised, args.text)
	} else {
		o.task(promise).succeed(args.value)
	}
}
